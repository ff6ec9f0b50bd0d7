"""Streams PostgreSQL relations as Arrow batches through ADBC, which uses binary COPY.

ADBC's DB-API module is avoided: it replaces the SIGINT handler, as does Polars, which it imports if installed.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import pyarrow as pa

from mutuals.connectors.names import DatabaseUrl
from mutuals.database import quote_identifier
from mutuals.errors import MutualsError

# Types that arrive as their Arrow equivalents. An array's type is that of its elements after an underscore.
NATIVE_TYPE = re.compile(r"bool|_?(?:int[248]|float[48]|text|varchar|uuid)")
TIME_TYPE = re.compile("date|timestamp|timestamptz")
UNUSABLE_TYPE = re.compile("bytea|jsonb?|xml|hstore|inet|cidr|macaddr8?|tsvector|vector|geometry|geography")


class PostgresSnapshot:
    def __init__(self, statement: adbc.AdbcStatement) -> None:
        self.statement = statement
        self._execute("begin isolation level repeatable read read only").read_all()
        self._execute("set local client_encoding = 'UTF8'").read_all()
        # An error is safer than a policy that silently hides blocks.
        self._execute("set local row_security = off").read_all()

    def list_columns(self, relation: str, *, allows_lists: bool) -> dict[str, bool]:
        return {
            name: not UNUSABLE_TYPE.fullmatch(type_name.removeprefix("_")) and (allows_lists or type_name[0] != "_")
            for name, type_name in self._get_types(relation).items()
        }

    def read_batches(self, relation: str, columns: list[str]) -> Any:
        types = self._get_types(relation)
        expressions = (
            f"{_convert_column(quote_identifier(name), types[name])} as {quote_identifier(name)}" for name in columns
        )
        decimals = [name for name in columns if types[name] == "numeric" and self._is_integral(relation, name)]
        reader = self._execute(f"select {', '.join(expressions)} from {relation}")
        schema = pa.schema(
            (field.name, pa.decimal128(38, 0) if field.name in decimals else field.type) for field in reader.schema
        )
        return pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in reader))

    def _execute(self, query: str) -> Any:
        """A pyarrow.RecordBatchReader. The query runs in a thread, so that a signal can cancel it."""
        self.statement.set_sql_query(query)
        with ThreadPoolExecutor(1) as executor:
            try:
                return pa.RecordBatchReader.from_stream(executor.submit(self.statement.execute_query).result()[0])
            except KeyboardInterrupt:
                self.statement.cancel()
                raise

    def _get_types(self, relation: str) -> dict[str, str]:
        schema = self._execute(f"select * from {relation} limit 0").read_all().schema
        return {field.name: field.metadata[b"POSTGRESQL:type"].decode() for field in schema}

    def _is_integral(self, relation: str, name: str) -> bool:
        """Whether every value of a numeric column fits decimal(38, 0)."""
        column = quote_identifier(name)
        query = f"select 1 from {relation} where {column} != trunc({column}) or abs({column}) >= 1e38 limit 1"
        return not self._execute(query).read_all().num_rows


def _convert_column(column: str, type_name: str) -> str:
    if NATIVE_TYPE.fullmatch(type_name):
        return column
    if TIME_TYPE.fullmatch(type_name):  # Arrow has no infinite times. A time that never comes is null.
        return f"case {column} when 'infinity' then null when '-infinity' then '0001-01-02' else {column} end"
    return f"cast({column} as text{'[]' if type_name.startswith('_') else ''})"


@contextmanager
def open_postgres_snapshot(url: DatabaseUrl) -> Iterator[PostgresSnapshot]:
    try:
        with (
            adbc_driver_postgresql.connect(url.address) as database,
            adbc.AdbcConnection(database) as connection,
            adbc.AdbcStatement(connection) as statement,
        ):
            yield PostgresSnapshot(statement)
    except (adbc.Error, OSError, pa.ArrowException) as error:  # pyarrow raises the errors of a running query
        reason = re.sub(r"^.*?(?:ERROR|Failed to connect): +", "", str(error).partition("\n")[0])
        raise MutualsError(f"cannot read from {url.name}: {reason}") from None
