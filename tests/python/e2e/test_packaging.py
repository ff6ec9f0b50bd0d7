"""The Python package, installed into a new environment far from the checkout."""

import gzip
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from command_line import (
    EXAMPLES,
    copy_checkout,
    create_checkout_repository,
    create_environment,
    run_mutuals,
    run_mutuals_json,
)
from dbt_driver import ROOT

pytestmark = pytest.mark.packaging

# Root may write anywhere, unless it gives up the capability to.
WITHOUT_PRIVILEGES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []


class Installation:
    def __init__(self, directory):
        self.venv = directory / "venv"
        self.site_packages = self.venv / sysconfig.get_path("purelib", "venv", {"base": "."})
        self.env = create_environment(HOME=directory / "home", XDG_CACHE_HOME=directory / "home/.cache")
        for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):
            self.env.pop(name, None)
        subprocess.run([sys.executable, "-m", "venv", self.venv], check=True)

    def pip(self, *arguments):
        environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([self.venv / "bin/pip", "--quiet", *arguments], env=environ, check=True)

    def install(self, *arguments):
        self.pip("uninstall", "--yes", "mutuals")
        shutil.rmtree(self.site_packages / "mutuals", ignore_errors=True)  # pip leaves the compiled kernel
        self.pip("install", "--constraint", ROOT / "constraints.txt", *arguments)

    def options(self):
        return {"command": [*WITHOUT_PRIVILEGES, self.venv / "bin/mutuals"], "env": self.env}

    def files(self):
        paths = (path for path in self.site_packages.rglob("*") if "__pycache__" not in path.parts)
        return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """One environment for all the tests, each of which installs mutuals anew: the dependencies take a minute."""
    return Installation(tmp_path_factory.mktemp("installation"))


@pytest.fixture(scope="module")
def wheel(installation, tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    installation.pip("wheel", "--no-deps", "--wheel-dir", directory, ROOT)
    (path,) = directory.glob("*.whl")
    return path


def test_the_wheel_carries_the_whole_dbt_project_and_no_pytest_files(wheel):
    carried = {name.partition("mutuals/dbt_project/")[2] for name in zipfile.ZipFile(wheel).namelist()}
    needed = {"dbt_project.yml", "profiles/profiles.yml"}
    for pattern in ("models/**/*.sql", "models/**/*.py", "models/**/*.yml", "macros/**/*.sql", "tests/*.sql"):
        needed |= {str(path.relative_to(ROOT)) for path in ROOT.glob(pattern)}
    assert needed <= carried
    assert not any(name.startswith("tests/python") for name in carried)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_command_reproduces_livejournal(installation, wheel, origin, data_dir, tmp_path):
    installation.install(wheel if origin == "wheel" else f"git+{create_checkout_repository(tmp_path / 'repository')}")
    before = installation.files()
    options = installation.options()
    run_mutuals(tmp_path, "build", data_dir / "graphs/soc-LiveJournal1Adj.txt", **options)

    run_mutuals(tmp_path, "export", "recommendations", "top10.txt", **options)
    published = gzip.decompress((data_dir / "published/livejournal_top10.tsv.gz").read_bytes())
    assert (tmp_path / "top10.txt").read_bytes() == published
    for line in (data_dir / "published/livejournal_common_friends_5pairs.txt").read_text().splitlines():
        pair, _, friends = line.partition("\t")
        found = run_mutuals_json(tmp_path, "common", *pair.split(","), **options)
        assert found["mutual_friends"] == friends.replace(",", " ").split()
    assert installation.files() == before


def test_a_read_only_install_compiles_the_kernel_once(installation, wheel, tmp_path):
    installation.install(wheel)
    build = ["build", EXAMPLES / "qq.txt", "--engine", "kernel"]
    home = installation.venv.parent / "home"
    subprocess.run(["chmod", "-R", "a-w", installation.venv], check=True)
    try:
        assert run_mutuals_json(tmp_path, *build, **installation.options())["engine"] == "kernel"
        compiled = {path: path.stat().st_mtime_ns for path in home.rglob("*.nbc")}
        assert compiled
        run_mutuals(tmp_path, *build, **installation.options())
        assert {path: path.stat().st_mtime_ns for path in home.rglob("*.nbc")} == compiled

        nowhere = installation.venv / "home"
        without_home = {**installation.env, "HOME": str(nowhere), "XDG_CACHE_HOME": str(nowhere)}
        run_mutuals(tmp_path, *build, **{**installation.options(), "env": without_home})
        assert not list(installation.venv.rglob("*.nbc"))
    finally:
        subprocess.run(["chmod", "-R", "u+w", installation.venv], check=True)


def test_an_editable_install_builds_the_models_of_the_checkout(installation, tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    installation.install("--editable", checkout)
    (checkout / "models/added_later.sql").write_text("select 42 as answer")
    run_mutuals(tmp_path, "build", **installation.options())
    assert run_mutuals(tmp_path, "export", "added_later", "-", **installation.options()).stdout == "answer\n42\n"
