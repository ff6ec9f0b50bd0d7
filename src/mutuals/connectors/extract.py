"""Copies the tables and queries that the settings name into Parquet files, from one snapshot of the database."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from mutuals.connectors import URL_VARIABLE
from mutuals.connectors.names import POSTGRES_SCHEME, DatabaseUrl, parse_table_name, parse_url
from mutuals.errors import MutualsError
from mutuals.project import get_source_names
from mutuals.sources import describe_source, split_kinds

QUERY_START = re.compile(r"\s*(?:\(|--|/\*|(?:select|with|values|table)[\s(*])", re.IGNORECASE)
COLUMN_SETTING = re.compile(r"(?!ignore_)\w+_columns?")
# Credentials and audit timestamps. A setting that names such a column overrides this.
UNUSED_COLUMN = re.compile(
    r".*(?:password|passwd|secret|(?:private|public|api|activation)_?key).*|(?:.*_)?(?:pass|token|salt|otp)"
    r"|(?:created|updated)_?at",
    re.IGNORECASE,
)
# In the other inputs, an e-mail address or a phone number may be the id.
UNUSED_USERS_COLUMN = re.compile(r"(?:.*_)?(?:email|phone|ip)(?:_?address|_?number)?", re.IGNORECASE)


class Snapshot(Protocol):
    """A read-only transaction. `relation` is SQL for a from clause."""

    def list_columns(self, relation: str, *, allows_lists: bool) -> dict[str, bool]:
        """Each column's name, and whether its type can hold an id, a flag, a status or a time."""

    def read_batches(self, relation: str, columns: list[str]) -> Any:
        """A pyarrow.RecordBatchReader."""


def extract_sources(
    settings: Mapping[str, object], directory: Path, log_info: Callable[[str], None]
) -> tuple[dict[str, object], dict[str, str]]:
    """The settings without source_url and with a file for each table or query, and the names of those sources."""
    settings = dict(settings)
    url_text = settings.pop("source_url", None)
    url_text = os.environ.get(URL_VARIABLE) if url_text is None else str(url_text)
    sources = {name: split_kinds(settings[name]) for name in get_source_names() if settings.get(name) is not None}
    for name, items in sources.items():
        if any(isinstance(item, str) and POSTGRES_SCHEME.match(item) for _, item in items):
            raise MutualsError(f"{name} is a database URL. Pass the URL as source_url, and a table's name as {name}.")
    if not url_text:
        return settings, {}
    if "input" not in sources:
        raise MutualsError(f"source_url or {URL_VARIABLE} is set, but input is not. Name the table of friendships.")

    url, source_names = parse_url(url_text), {}
    column_settings = [str(value) for name, value in settings.items() if value and COLUMN_SETTING.fullmatch(name)]
    with ExitStack() as stack:
        get_snapshot = cache(lambda: stack.enter_context(_open_snapshot(url)))
        for name, items in sources.items():
            if not any(_is_relation(item) for _, item in items):
                continue
            files: list[tuple[str, object]] = []
            descriptions = []
            for index, (prefix, item) in enumerate(items):
                if not _is_relation(item):
                    files.append((prefix, item))
                    descriptions.append(describe_source(item))
                    continue
                relation, label, file_name = _parse_relation(item)
                path = directory / f"{name}-{index + 1}" / file_name
                columns, omitted = _select_columns(get_snapshot(), name, relation, column_settings)
                if not columns:
                    raise MutualsError(f"{label} has no usable column. Its columns are: {', '.join(omitted)}.")
                row_count = _write_parquet(get_snapshot().read_batches(relation, columns), path)
                note = f"; did not copy {', '.join(omitted)}" if omitted else ""
                log_info(f"{name}: copied {row_count:,} row{'s' * (row_count != 1)} from {label}{note}.")
                files.append((prefix, str(path)))
                descriptions.append(f"{prefix}{label} in {url.name}")
            settings[name] = _join_kinds(files, settings[name])
            source_names[name] = ", ".join(descriptions)
    return settings, source_names


def _open_snapshot(url: DatabaseUrl) -> AbstractContextManager[Snapshot]:
    if url.is_sqlite:
        from mutuals.connectors.sqlite_source import open_sqlite_snapshot

        return open_sqlite_snapshot(url)
    from mutuals.connectors.postgres_source import open_postgres_snapshot

    return open_postgres_snapshot(url)


def _join_kinds(items: list[tuple[str, object]], original: object) -> object:
    """The inverse of split_kinds(original)."""
    if isinstance(original, Mapping):
        return {prefix.removesuffix("="): item for prefix, item in items}
    sources = [f"{prefix}{item}" if prefix else item for prefix, item in items]
    return sources[0] if len(sources) == 1 else sources


def _is_relation(item: object) -> TypeGuard[str]:
    """Text is a table or a query, unless it has a slash, names a file with an extension, or is -."""
    if not isinstance(item, str) or item == "-":
        return False
    return bool(QUERY_START.match(item)) or not ("/" in item or ("." in item and os.path.isfile(item)))


def _parse_relation(text: str) -> tuple[str, str, str]:
    """SQL for a from clause, its label in messages and results, and its file name."""
    if QUERY_START.match(text):  # its text may contain ids or credentials, so it is not recorded
        return f"(\n{text.rstrip().removesuffix(';')}\n) as source", "a query", "query.parquet"
    table = parse_table_name(text)
    return table.sql, f"table {table}", re.sub(r"\W", "_", table.name) + ".parquet"


def _select_columns(
    snapshot: Snapshot, setting_name: str, relation: str, column_settings: list[str]
) -> tuple[list[str], list[str]]:
    """The names of the columns to copy, and of the others."""
    is_input = setting_name == "input"
    # A setting is text such as a,b or user_id=id, or a list or dict from Python.
    named = {part.strip().lower() for value in column_settings for part in re.split(r"[,=:'\[\]{}]", value)}
    # Omitting a column would renumber those after it.
    last_number = max((int(part) for part in named if part.isdecimal() and is_input), default=0)
    selected: list[str] = []
    omitted: list[str] = []
    for number, (name, has_usable_type) in enumerate(snapshot.list_columns(relation, allows_lists=is_input).items(), 1):
        is_unused = UNUSED_COLUMN.fullmatch(name) or (setting_name == "users" and UNUSED_USERS_COLUMN.fullmatch(name))
        is_selected = (has_usable_type and not is_unused) or name.lower() in named or number <= last_number
        (selected if is_selected else omitted).append(name)
    return selected, omitted


def _write_parquet(reader: Any, path: Path) -> int:
    import pyarrow.parquet as pq

    path.parent.mkdir()
    row_count = 0
    with reader, pq.ParquetWriter(path, reader.schema, use_dictionary=False, write_statistics=False) as writer:
        for batch in reader:
            writer.write_batch(batch)
            row_count += batch.num_rows
    return row_count
