"""A whole build from Python: stages the inputs and runs dbt, whose profile publishes the results."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

from mutuals.database import DEFAULT_NAME
from mutuals.files import lock_temporary_directory, resolve_output_path
from mutuals.progress import Progress
from mutuals.project import get_declared_settings
from mutuals.results import Results
from mutuals.runner import run_dbt
from mutuals.sources import validate_call


def build(
    source: object, *, db: str | os.PathLike[str] | None = None, quiet: bool = False, **settings: object
) -> Results:
    """Finds the common friends and recommendations of a graph.

    `source` is a path, a list of paths, a pandas, Polars or Arrow table, or a NetworkX graph. Each setting of the dbt
    project is a keyword, such as `top_k=20` or `score="adamic_adar"`. The results are published to `db`; without it
    they are in a temporary file that lasts as long as the returned object. Raises MutualsError if the build fails.
    With `source_url`, `source`, `users` and `exclusions` are tables or queries of that PostgreSQL or SQLite database.
    """
    validate_call(source, settings, [name for name in [*get_declared_settings(), "source_url"] if name != "input"])
    settings["input"] = source
    if db is not None:
        return build_and_publish(settings, db, Progress(quiet=quiet))

    directory = Path(tempfile.mkdtemp(prefix="mutuals-"))
    try:
        results = build_and_publish(settings, directory / DEFAULT_NAME, Progress(quiet=quiet))
    except BaseException:
        shutil.rmtree(directory)
        raise
    weakref.finalize(results, shutil.rmtree, directory, ignore_errors=True)
    return results


def build_and_publish(settings: Mapping[str, object], db: str | os.PathLike[str], progress: Progress) -> Results:
    """Leaves `db` as it was unless every model and data test passed. With no input, builds the bundled example."""
    path = resolve_output_path(db)
    with lock_temporary_directory(path, progress.log) as directory:
        run_dbt(directory, settings, progress, publish_path=path)
        if settings.get("input") is None:
            progress.log("no input was named, so this built the bundled example.")
        return Results(db)
