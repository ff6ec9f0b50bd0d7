"""Turns what a caller gives as input into files that the dbt project reads."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mutuals.conversion import STANDARD_INPUT, convert_inputs
from mutuals.errors import MutualsError
from mutuals.project import get_declared_settings
from mutuals.reader.files import split_container_path

KIND_PREFIX = re.compile("(?:block|pending|unfriended|dismissed)=")


def stage_settings(settings: Mapping[str, object], temporary_directory: Path) -> dict[str, object]:
    """The settings for dbt: each source is a list of absolute paths or a seed's name, and all text is UTF-8."""
    declared = get_declared_settings() | get_declared_settings(evaluation=True)
    staged = {name: value for name, value in settings.items() if value is not None}
    encoding = str(staged.pop("encoding", declared["encoding"].default))
    if "model" in staged:
        staged["model"] = os.path.abspath(os.path.expanduser(str(staged["model"])))
    for name, source in staged.items():
        if name not in declared or not declared[name].source:
            continue
        files = []
        for index, (prefix, item) in enumerate(split_kinds(source) if declared[name].multiple else [("", source)]):
            if (paths := get_source_paths(item)) is None:
                files.append(
                    prefix
                    + str(_write_table(name, item, temporary_directory / f"{name} {index + 1} from Python.parquet"))
                )
            else:
                files += [
                    prefix + resolve_source_path(path) for path in convert_inputs(paths, encoding, temporary_directory)
                ]
        staged[name] = files[0] if len(files) == 1 else files
    return staged


def split_kinds(source: object) -> list[tuple[str, object]]:
    """Each source of `exclusions` with its prefix, such as "block=", or with "". A dict maps kinds to sources."""
    if isinstance(source, Mapping):
        return [(f"{kind}=", item) for kind, item in source.items()]
    sources: list[tuple[str, object]] = []
    for item in source if isinstance(source, list | tuple) else [source]:
        match = KIND_PREFIX.match(item) if isinstance(item, str) else None
        sources.append((match[0], match.string[match.end() :]) if match else ("", item))
    return sources


def validate_call(source: object, settings: Iterable[str], names: Sequence[str]) -> None:
    """Rejects a Python call that has no source, or a keyword that is not among `names`."""
    if unknown := sorted(set(settings) - set(names)):
        raise MutualsError(f"there is no setting {unknown[0]}. The settings are: {', '.join(names)}.")
    if source is None:
        raise MutualsError("the source is None. Give a path, a table or a graph.")


def describe_source(source: object) -> str:
    """The name that the results record for an input."""
    if isinstance(source, Mapping | list | tuple):
        return ", ".join(describe_source(item) for _, item in split_kinds(source))
    source = split_kinds(source)[0][1]
    paths = (
        "standard input" if path == STANDARD_INPUT else resolve_source_path(path)
        for path in get_source_paths(source) or []
    )
    return ", ".join(paths) or f"a {type(source).__name__} in Python"


def get_source_paths(source: object) -> list[str] | None:
    """The paths that a source names, or None if it is a table or graph."""
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return [os.path.expanduser(item) for item in items]
    return None


def resolve_source_path(path: str) -> str:
    """Makes a path or glob absolute. Anything else, such as a seed's name, is returned unchanged."""
    if os.path.exists(split_container_path(path)[0]):
        return str(Path(path).absolute())
    if glob.escape(path) != path:
        return os.path.join(glob.escape(os.getcwd()), path)
    return path


def _write_table(name: str, source: object, path: Path) -> Path:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        pq.write_table(_to_arrow(name, source), path)
    except (pa.ArrowException, OverflowError, ValueError) as error:
        reason = "; ".join(map(str, error.args))
        raise MutualsError(f"cannot read {name} as a table. Each column needs values of one type: {reason}") from error
    return path


def _to_arrow(name: str, source: Any) -> Any:
    import pyarrow as pa

    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "networkx" in libraries and hasattr(source, "adj"):
        # As lists, so that a node without edges is still a user.
        users = pa.array(list(source))
        if pa.types.is_nested(users.type):
            raise MutualsError("the graph's nodes must be all numbers or all text. See networkx.relabel_nodes.")
        friends = pa.array([list(source.adj[user]) for user in source], pa.list_(users.type))
        return pa.table({"user_id": users, "friends": friends})
    if "pandas" in libraries and hasattr(source, "reset_index"):
        frame = source.reset_index() if any(source.index.names) or source.ndim == 1 else source
        # Parquet cannot hold a dictionary of UUIDs.
        categoricals = frame.select_dtypes("category").dtypes.items()
        frame = frame.astype({name: object for name, dtype in categoricals if dtype.categories.dtype == object})
        return pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    if "polars" in libraries and hasattr(source, "lazy"):
        frame = source.lazy().collect()
        for column, dtype in frame.schema.items():
            if dtype.is_object():  # Arrow would get the objects' addresses
                raise MutualsError(f"the column {column} of {name} has the Polars type Object. Convert it to String.")
        return frame.to_arrow()
    if hasattr(source, "__arrow_c_stream__"):
        return pa.table(source)
    raise MutualsError(
        f"cannot read this {type(source).__name__} as {name}. Give one or more paths, "
        "a pandas, Polars or Arrow table, or a NetworkX graph."
    )
