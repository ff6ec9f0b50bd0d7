"""Writes the synced table in PostgreSQL. psycopg's text COPY works for ids and arrays of any type."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.csv

from mutuals.arrow import wrap_numbers
from mutuals.connectors.batches import BATCH_ROW_COUNT
from mutuals.connectors.names import DatabaseUrl, TableName
from mutuals.connectors.target import STALE_USERS, SyncTarget
from mutuals.database import get_first_line, quote_identifier, quote_literal
from mutuals.errors import MutualsError

ID_TYPES = {
    "smallint": "TINYINT|UTINYINT|SMALLINT",
    "integer": "USMALLINT|INTEGER",
    "bigint": "UINTEGER|BIGINT",
    "numeric": "UBIGINT|U?HUGEINT|DECIMAL.*",
    "uuid": "UUID",
}
SESSION_SETTINGS = """
    set transaction isolation level read committed;
    set local standard_conforming_strings = on;
    set local jit = off
"""


class PostgresTarget(SyncTarget):
    # An array makes the planner use the index. For a subquery it scans the table when 1% of the lists are stale.
    stale_user_condition = f"user_id = any(array({STALE_USERS}))"

    def map_id_type(self, duckdb_type: str) -> str:
        return next((name for name, pattern in ID_TYPES.items() if re.fullmatch(pattern, duckdb_type)), "text")

    def get_list_type(self, id_type: str) -> str:
        return f"{id_type}[]"

    def get_id_type(self, table: TableName) -> str | None:
        query = """
            select coalesce(format_type(atttypid, null), '')
            from pg_class left join pg_attribute on attrelid = pg_class.oid and attname = 'user_id'
            where pg_class.oid = to_regclass(%s)
        """
        row = self.connection.execute(query, [table.sql]).fetchone()
        return str(row[0]) if row else None

    def has_triggers(self) -> bool:
        query = "select 1 from pg_trigger where tgrelid = to_regclass(%s) and tgname = %s"
        return bool(self.connection.execute(query, [self.table.sql, f"{self.table.name}_mutuals_write"]).fetchone())

    def suspend_triggers(self) -> None:
        self.connection.execute("set local mutuals.is_syncing = on")

    def reset_digests(self, id_type: str) -> None:
        super().reset_digests(id_type)
        # A table without a primary key refuses deletes if it is in a publication.
        self.connection.execute(f"alter table {self.digests.sql} replica identity full")

    def finish_write(self, *, is_new: bool) -> None:
        if not is_new:
            return
        table, digests = self.table.sql, self.digests.sql
        function = replace(self.table, name=f"{self.table.name}_mutuals_trigger").sql
        body = f"""
            begin
                if tg_op = 'TRUNCATE' then
                    delete from {digests};
                else
                    insert into {digests} (user_id)
                    select distinct id from (values (old.user_id), (new.user_id)) as ids (id) where id is not null;
                end if;
                return null;
            end
        """
        # As security definer, the function lets a role write the table without a grant on the digests.
        self.connection.execute(f"""
            alter table {table} add primary key (user_id, rank);
            create or replace function {function}() returns trigger
                language plpgsql security definer set search_path = pg_catalog, pg_temp as {quote_literal(body)};
            revoke all on function {function}() from public;
            create trigger {quote_identifier(f"{self.table.name}_mutuals_write")}
                after insert or update or delete on {table}
                for each row when (current_setting('mutuals.is_syncing', true) is distinct from 'on')
                execute function {function}();
            create trigger {quote_identifier(f"{self.table.name}_mutuals_truncate")} after truncate on {table}
                execute function {function}();
            analyze {table}, {digests}
        """)

    def read_digests(self, query: str) -> Any:
        """The server packs them into 64 values, which is several times faster than a row for each."""
        packed = f"select string_agg(int8send(digest), '') from ({query}) as digests group by digest & 63"
        chunks = (np.frombuffer(chunk, ">i8") for (chunk,) in self.connection.execute(packed, binary=True))
        digests = np.concatenate([np.empty(0, np.int64), *chunks], dtype=np.int64)
        return pa.table([wrap_numbers(digests)], ["digest"])

    def insert_rows(self, table: str, rows: duckdb.DuckDBPyRelation) -> None:
        cells = map(_format_cell, map(quote_identifier, rows.columns), map(str, rows.types), strict=True)
        options = pyarrow.csv.WriteOptions(include_header=False)
        statement = f"copy {table} ({', '.join(map(quote_identifier, rows.columns))}) from stdin (format csv)"
        with self.connection.cursor().copy(statement) as copy:
            for batch in rows.select(", ".join(cells)).to_arrow_reader(BATCH_ROW_COUNT):
                buffer = pa.BufferOutputStream()
                pyarrow.csv.write_csv(batch, buffer, options)
                copy.write(buffer.getvalue().to_pybytes())


def _format_cell(column: str, duckdb_type: str) -> str:
    """SQL for a value in PostgreSQL's input syntax."""
    if duckdb_type == "VARCHAR[]":
        quoted = r"""'"' || replace(replace(id, '\', '\\'), '"', '\"') || '"'"""
        return f"concat('{{', array_to_string(list_transform({column}, lambda id: {quoted}), ','), '}}')"
    if duckdb_type.endswith("[]"):
        return f"concat('{{', ({column}::varchar)[2:-2], '}}')"
    return column if duckdb_type in ("INTEGER", "BIGINT", "DOUBLE") else f"{column}::varchar"


@contextmanager
def open_postgres_target(url: DatabaseUrl, table: TableName) -> Iterator[PostgresTarget]:
    """Commits if the block ends without an error."""
    try:
        with psycopg.connect(url.address, client_encoding="UTF8", prepare_threshold=None) as connection:
            connection.execute(SESSION_SETTINGS)
            # An existing table on the search path, which a new one in the first schema must not shadow.
            query = """
                select coalesce(%s, min(nspname), current_schema())
                from pg_class join pg_namespace on relnamespace = pg_namespace.oid where pg_class.oid = to_regclass(%s)
            """
            table = replace(table, schema=connection.execute(query, [table.schema, table.sql]).fetchall()[0][0])
            connection.execute("select pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"mutuals {table.sql}"])
            yield PostgresTarget(connection, table)
    except psycopg.Error as error:
        raise MutualsError(f"cannot sync to {url.name}: {get_first_line(error)}") from None
