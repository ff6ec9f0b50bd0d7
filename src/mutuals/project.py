"""Where the dbt project is, and what it declares."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the dbt project inside the package. In a checkout it is the root of the repository.
PROJECT_DIR = PACKAGE_DIR / "dbt_project" if (PACKAGE_DIR / "dbt_project").is_dir() else PACKAGE_DIR.parents[1]
# These change what the name of a score means.
SCORE_SETTINGS = ("half_life", "weight_column", "model")
NON_TRAINING_SETTINGS = (
    *("input", "evaluate", "score", "model", "half_life", "baseline", "baseline_columns", "cold_start", "engine"),
    *("preview_size", "batch_paths", "max_stored_paths", "allow_shrink", "allow_privacy_shrink"),
)


@dataclass(frozen=True)
class Setting:
    """One entry of vars.mutuals_settings in dbt_project.yml."""

    help: str
    default: object = None
    choices: list[object] = field(default_factory=list)
    minimum: int | None = None
    source: bool = False
    flag: bool = False
    multiple: bool = False
    evaluation: bool = False


@cache
def _load_project() -> Any:
    return yaml.load((PROJECT_DIR / "dbt_project.yml").read_bytes(), yaml.CSafeLoader)


def list_project_files() -> list[Path]:
    """Every file that dbt may parse."""
    directories = {
        "models",
        "macros",
        "seeds",
        "snapshots",
        "tests",
        "analyses",
        "functions",
        "dbt_packages",
        "profiles",
    }
    directories.update(*(paths for name, paths in _load_project().items() if name.endswith("-paths")))
    files = [file for name in directories for file in (PROJECT_DIR / name).rglob("*", recurse_symlinks=True)]
    return sorted(file for file in [*files, *PROJECT_DIR.glob("*.yml")] if file.is_file() and file.suffix != ".pyc")


@cache
def get_declared_settings(*, evaluation: bool = False) -> dict[str, Setting]:
    """The settings of a build, or those that only an evaluation has."""
    settings = {name: Setting(**spec) for name, spec in _load_project()["vars"]["mutuals_settings"].items()}
    return {name: setting for name, setting in settings.items() if setting.evaluation == evaluation}


def get_seed_names() -> set[str]:
    return {path.stem for path in (PROJECT_DIR / "seeds").rglob("*.csv")}


def get_source_names() -> list[str]:
    """The settings that name a file or a table."""
    settings = get_declared_settings() | get_declared_settings(evaluation=True)
    return [name for name, setting in settings.items() if setting.source]
