"""The manual agrees with the product: its settings, its links, and the README's commands as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from command_line import copy_checkout, create_environment
from dbt_driver import ROOT
from doc_examples import read_blocks

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_settings_page_has_every_setting_with_its_default():
    declared = yaml.safe_load((ROOT / "dbt_project.yml").read_text())["vars"]["mutuals_settings"]
    rows = re.findall(r"(?m)^\| (`.*?) \| (?:`(.*?)` )?", (ROOT / "docs/settings.md").read_text())
    documented = {name: default for names, default in rows for name in re.findall(r"\w+", names)}
    assert documented == {name: str(spec.get("default", "")).lower() for name, spec in declared.items()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], path


@pytest.mark.slow
def test_the_readme_runs_as_written(tmp_path):
    """CI itself runs its make targets. The commands for PostgreSQL are those of the guide, which has its own test."""
    commands = re.findall(r"(?m)^\$ (?!make|.*postgresql:)(.*)", "".join(read_blocks("../README.md", "console")))
    assert len(commands) > 8
    environment = create_environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    copy_checkout(tmp_path)
    for command in [*commands, *([sys.executable, "-c", block] for block in read_blocks("../README.md", "python"))]:
        options = {"shell": isinstance(command, str), "cwd": tmp_path, "env": environment}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, (command, done.stdout + done.stderr)
