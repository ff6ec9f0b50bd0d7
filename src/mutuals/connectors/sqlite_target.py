"""Writes the synced table in SQLite, where a list of ids is a JSON array."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa

from mutuals.connectors.batches import BATCH_ROW_COUNT, read_cursor_batches
from mutuals.connectors.names import DatabaseUrl, TableName
from mutuals.connectors.sqlite_source import connect_sqlite
from mutuals.connectors.target import SyncTarget
from mutuals.database import quote_identifier
from mutuals.errors import MutualsError

INTEGER_TYPE = re.compile("U?(?:TINYINT|SMALLINT|INTEGER)|BIGINT")
ROWS_BY_EVENT = {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}
# Without WAL, readers are locked out from when the written pages exceed the cache until the commit.
CACHE_KIBIBYTES = 256 * 1024


class SqliteTarget(SyncTarget):
    def map_id_type(self, duckdb_type: str) -> str:
        return "integer" if INTEGER_TYPE.fullmatch(duckdb_type) else "text"

    def get_list_type(self, id_type: str) -> str:
        return "text"

    def get_id_type(self, table: TableName) -> str | None:
        types = dict(self.connection.execute("select name, lower(type) from pragma_table_info(?)", [table.name]))
        return types.get("user_id", "") if types else None

    def has_triggers(self) -> bool:
        query = "select 1 from sqlite_master where tbl_name = ? collate nocase and name = ? collate nocase"
        return bool(self.connection.execute(query, [self.table.name, self._get_trigger_name("insert")]).fetchone())

    def suspend_triggers(self) -> None:
        for event in ROWS_BY_EVENT:
            self.connection.execute(f"drop trigger if exists {quote_identifier(self._get_trigger_name(event))}")

    def finish_write(self, *, is_new: bool) -> None:
        if is_new:
            index = quote_identifier(f"{self.table.name}_mutuals_key")
            self.connection.execute(f"create unique index {index} on {self.table.sql} (user_id, rank)")
        for event, rows in ROWS_BY_EVENT.items():
            values = ", ".join(f"({row}.user_id)" for row in rows)
            self.connection.execute(f"""
                create trigger {quote_identifier(self._get_trigger_name(event))} after {event} on {self.table.sql}
                begin insert into {self.digests.sql} (user_id) values {values}; end
            """)

    def read_digests(self, query: str) -> Any:
        return read_cursor_batches(self.connection.execute(query), pa.schema({"digest": pa.int64()})).read_all()

    def insert_rows(self, table: str, rows: duckdb.DuckDBPyRelation) -> None:
        columns = list(map(quote_identifier, rows.columns))
        cells = rows.select(", ".join(map(_format_cell, columns, map(str, rows.types), strict=True)))
        statement = f"insert into {table} ({', '.join(columns)}) values ({', '.join('?' * len(columns))})"
        for batch in cells.to_arrow_reader(BATCH_ROW_COUNT):
            self.connection.executemany(statement, zip(*(column.to_pylist() for column in batch.columns), strict=True))

    def _get_trigger_name(self, event: str) -> str:
        return f"{self.table.name}_mutuals_{event}"


def _format_cell(column: str, duckdb_type: str) -> str:
    is_number = duckdb_type == "DOUBLE" or INTEGER_TYPE.fullmatch(duckdb_type.removesuffix("[]"))
    if duckdb_type.endswith("[]"):
        return f"to_json({column}{'' if is_number else '::varchar[]'})::varchar"
    return column if is_number else f"{column}::varchar"


@contextmanager
def open_sqlite_target(url: DatabaseUrl, table: TableName) -> Iterator[SqliteTarget]:
    """Commits if the block ends without an error."""
    if table.schema not in (None, "main"):
        raise MutualsError(f"table {table} has a schema, which SQLite does not support.")
    with connect_sqlite(url, "rwc", "sync to") as connection:
        connection.execute(f"pragma cache_size = -{CACHE_KIBIBYTES}")
        connection.execute("begin immediate")
        yield SqliteTarget(connection, replace(table, schema=None))
        connection.execute("commit")
