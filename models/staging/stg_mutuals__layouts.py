"""One row per input, with the layouts that src/mutuals/reader/ detects."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any


def model(dbt: Any, session: Any) -> Any:
    dbt.config(materialized="table")
    rows = dbt.ref("stg_mutuals__layout_requests").fetchall()
    return import_reader(Path(rows[0][1])).select_layouts([request for request, _ in rows], session)


def import_reader(directory: Path) -> Any:
    """Loads the reader that came with these macros, so that a package consumer installs nothing."""
    if not directory.is_dir():  # the dbt project is inside the installed wheel
        return import_module("mutuals.reader.duckdb_inputs")
    spec = spec_from_file_location("mutuals_reader", directory / "__init__.py")
    sys.modules["mutuals_reader"] = module_from_spec(spec)
    return import_module("mutuals_reader.duckdb_inputs")
