"""Detects the layout of an input. macros/input/ turns that layout into the SQL that parses it.

dbt loads this directory as a top-level package, and Spark runs it on an executor. So it uses relative imports and the
syntax of Python 3.11, and imports only the standard library at module level.
"""

import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any


def run_spark_job(job: dict[str, Any]) -> None:
    """Unpacks this package from `job["sources"]` on a Spark executor, and prints the layouts of the job's samples."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "mutuals_reader").mkdir()
        for name, source in json.loads(job["sources"]).items():
            Path(directory, "mutuals_reader", f"{name}.py").write_text(source, "utf-8")
        sys.path.insert(0, directory)
        import_module("mutuals_reader.spark_inputs").print_layouts(job)
