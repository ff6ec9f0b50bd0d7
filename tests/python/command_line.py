"""Runs the `mutuals` command as a user would, in a process of its own."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from dbt_driver import ROOT

EXAMPLES = ROOT / "examples"
COMMAND = [sys.executable, "-m", "mutuals"]
DBT = Path(sys.executable).with_name("dbt")


def create_environment(**more):
    inherited = {name: value for name, value in os.environ.items() if name != "MUTUALS_DB"}
    return {**inherited, "PYTHONPATH": str(ROOT / "src"), **{name: str(value) for name, value in more.items()}}


def run_mutuals(directory, *arguments, code=0, env=None, command=COMMAND, **options):
    """Runs the command in `directory`, and checks its exit code and that it shows no traceback."""
    done = subprocess.run(
        [*command, *map(str, arguments)],
        cwd=directory,
        env=env or create_environment(),
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    return done


def run_mutuals_json(directory, *arguments, **options):
    return json.loads(run_mutuals(directory, *arguments, "--json", **options).stdout)


def start_mutuals(directory, *arguments, command=COMMAND):
    """Starts the command in a process group of its own, as a shell does."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*command, *map(str, arguments)], cwd=directory, env=create_environment(), process_group=0, **pipes
    )


def write_tables(directory, tables):
    for name, rows in tables.items():
        with (directory / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


def copy_checkout(directory):
    """The files that a commit of the working tree would hold."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, directory / name, follow_symlinks=False)
    return directory


def create_checkout_repository(directory):
    """The URL of a new git repository that holds the working tree."""
    copy_checkout(directory)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *step], cwd=directory, check=True)
    return directory.as_uri()
