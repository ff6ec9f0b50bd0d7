"""Streams SQLite relations as Arrow batches. A column's type follows from all of its values, not its declaration."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pyarrow as pa

from mutuals.connectors.batches import read_cursor_batches
from mutuals.connectors.names import DatabaseUrl
from mutuals.database import quote_identifier
from mutuals.errors import MutualsError

BUSY_TIMEOUT_SECONDS = 60
ARROW_TYPES = {frozenset(["integer"]): pa.int64(), frozenset(["real"]): pa.float64()}


class SqliteSnapshot:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._storage_classes: dict[str, dict[str, frozenset[str]]] = {}

    def list_columns(self, relation: str, *, allows_lists: bool) -> dict[str, bool]:
        return {name: classes != {"blob"} for name, classes in self._get_storage_classes(relation).items()}

    def read_batches(self, relation: str, columns: list[str]) -> Any:
        classes = self._get_storage_classes(relation)
        schema = pa.schema((name, ARROW_TYPES.get(classes[name], pa.string())) for name in columns)
        expressions = ", ".join(_convert_column(quote_identifier(name), classes[name]) for name in columns)
        return read_cursor_batches(self.connection.execute(f"select {expressions} from {relation}"), schema)

    def _get_storage_classes(self, relation: str) -> dict[str, frozenset[str]]:
        """Those of each column's non-null values."""
        if relation not in self._storage_classes:
            names = [name for name, *_ in self.connection.execute(f"select * from {relation} limit 0").description]
            aggregates = ", ".join(f"group_concat(distinct typeof({quote_identifier(name)}))" for name in names)
            row = self.connection.execute(f"select {aggregates} from {relation}").fetchone()
            self._storage_classes[relation] = {
                name: frozenset((classes or "null").split(",")) - {"null"}
                for name, classes in zip(names, row, strict=True)
            }
        return self._storage_classes[relation]


def _convert_column(column: str, storage_classes: frozenset[str]) -> str:
    """A column of mixed classes becomes text, in which 7, 7.0 and '7' are all 7."""
    if storage_classes in ARROW_TYPES:
        return column
    is_integral = f"typeof({column}) = 'real' and {column} = cast({column} as integer)"
    return f"cast(case when {is_integral} then cast({column} as integer) else {column} end as text)"


@contextmanager
def connect_sqlite(url: DatabaseUrl, mode: str, action: str) -> Iterator[sqlite3.Connection]:
    """`mode` is SQLite's: ro or rwc. Closing the connection rolls back an open transaction."""
    address = f"{url.address}?mode={mode}"
    try:
        with closing(sqlite3.connect(address, timeout=BUSY_TIMEOUT_SECONDS, uri=True, autocommit=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise MutualsError(f"cannot {action} {url.name}: {error}") from error


@contextmanager
def open_sqlite_snapshot(url: DatabaseUrl) -> Iterator[SqliteSnapshot]:
    with connect_sqlite(url, "ro", "read from") as connection:
        connection.execute("begin")
        yield SqliteSnapshot(connection)
