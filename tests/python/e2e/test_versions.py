"""The project under other versions of Python, dbt and DuckDB than those of constraints.txt."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import Distribution, version

import pytest
from command_line import copy_checkout, create_environment, run_mutuals
from dbt_driver import ROOT, fetch_rows
from packaging.requirements import Requirement

RUN_DBT = [sys.executable, "-c", "from dbt.cli.main import cli; cli()"]


def install_overlay(directory, *requirements):
    """Installs into a directory that PYTHONPATH puts before the environment."""
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", directory]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *requirements], check=True)
    return create_environment(PYTHONPATH=directory)


def create_path(directory, **programs):
    """A PATH with these programs, the tools that make needs, and no other Python."""
    directory.mkdir()
    for name, program in ({name: shutil.which(name) for name in ("make", "touch")} | programs).items():
        (directory / name).symlink_to(program)
    return str(directory)


def test_make_names_the_python_to_install_in_one_line(tmp_path):
    (tmp_path / "old-python").write_text("#!/bin/sh\nexit 1\n")  # as the version probe does on an older Python
    (tmp_path / "old-python").chmod(0o755)
    env = {"PATH": create_path(tmp_path / "bin", python3=tmp_path / "old-python")}
    done = subprocess.run([ROOT / "scripts/find-python"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "needs Python 3.14" in done.stderr


@pytest.mark.packaging
def test_make_build_installs_only_wheels_on_python_3_15(tmp_path):
    probe = ["python3.15", "-c", "import sys; print(sys.executable)"]
    if not shutil.which(probe[0]):
        pytest.skip("Python 3.15 is not on the PATH")
    python = subprocess.check_output(probe, env=os.environ | {"PYENV_VERSION": "3.15"}, text=True).strip()
    clone = copy_checkout(tmp_path / "clone")
    path = create_path(tmp_path / "bin", python3=python)
    done = run_mutuals(clone, command=["make", "build"], env=create_environment(PATH=path, PIP_ONLY_BINARY=":all:"))
    assert "[D, E, F]" in done.stdout
    assert (clone / ".venv/lib/python3.15").is_dir()


@pytest.mark.packaging
def test_the_example_builds_under_the_newest_dbt_core(tmp_path):
    overlay = tmp_path / "overlay"
    install_overlay(overlay, "dbt-core>=1.12.1,<1.13")
    (metadata,) = overlay.glob("dbt_core-*.dist-info")
    requirements = [Requirement(text) for text in Distribution.at(metadata).requires]
    outdated = [
        str(requirement)
        for requirement in requirements
        if not requirement.marker and "parser" not in requirement.name
        if version(requirement.name) not in requirement.specifier
    ]
    env = install_overlay(overlay, *outdated) if outdated else create_environment(PYTHONPATH=overlay)
    clone = copy_checkout(tmp_path / "clone")
    done = run_mutuals(clone, "build", command=RUN_DBT, env=env)
    assert f"dbt={Distribution.at(metadata).version}" in done.stdout
    assert fetch_rows(clone / "mutuals.duckdb", "select count(*) from common_friends") == [(74,)]


@pytest.mark.packaging
@pytest.mark.parametrize(("duckdb_version", "exit_code"), [("1.4.5", 1), ("1.5.6", 0)])
def test_the_package_needs_duckdb_1_5(tmp_path, duckdb_version, exit_code):
    env = install_overlay(tmp_path / "overlay", f"duckdb=={duckdb_version}") | {"MUTUALS_GIT_URL": "unused"}
    host = shutil.copytree(ROOT / "integration_tests", tmp_path / "host")
    copy_checkout(host / "dbt_packages/mutuals")
    output = run_mutuals(host, "build", command=RUN_DBT, env=env, code=exit_code).stdout
    assert ("mutuals: DuckDB v1.4.5 is too old. Install 1.5 or later" in output) == bool(exit_code)
