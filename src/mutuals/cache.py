"""Caches dbt's parse of the project, and compiled code. Making them takes longer than a small build."""

import hashlib
import marshal
import os
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs

from mutuals.errors import MutualsError
from mutuals.files import open_replacement
from mutuals.project import PROJECT_DIR, list_project_files

MAX_FILES_PER_SUFFIX = 20
LIBRARIES = ("dbt-core", "dbt-duckdb", "dbt-adapters", "dbt-common", "jinja2", "mashumaro")


def get_cache_path(key: str, suffix: str) -> Path | None:
    """The cache file for `key` and the present project files, or None if there is no private cache directory."""
    directory = platformdirs.user_cache_path("mutuals")
    with suppress(OSError):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    # These files hold code, so nobody else may be able to write one.
    if not os.access(directory, os.W_OK) or directory.stat().st_uid != os.getuid() or directory.stat().st_mode & 0o022:
        return None
    files = [(file, file.stat().st_mtime_ns, file.stat().st_size) for file in list_project_files()]
    versions = [sys.version, *map(version, LIBRARIES)]
    digest = hashlib.sha256(ascii([PROJECT_DIR, key, files, versions]).encode()).hexdigest()
    return directory / f"{digest[:32]}{suffix}"


def load_entry(path: Path | str | None) -> Any:
    """What store_entry() wrote, or None. The cache only saves time."""
    with suppress(OSError, ValueError, EOFError):
        if path:
            os.utime(path)
            return marshal.loads(Path(path).read_bytes())
    return None


def store_entry(path: Path | str | None, value: Any) -> None:
    with suppress(OSError, MutualsError):
        if path:
            with open_replacement(path) as file:
                file.write_bytes(marshal.dumps(value))
            files = Path(path).parent.glob(f"*{Path(path).suffix}")
            for stale in sorted(files, key=os.path.getmtime)[:-MAX_FILES_PER_SUFFIX]:
                stale.unlink()
