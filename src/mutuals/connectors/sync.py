"""Makes a table in an application's database equal to `recommendations`, by rewriting the lists that differ."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import duckdb

from mutuals.changes import get_id_type, select_digests
from mutuals.connectors.names import DatabaseUrl, TableName, parse_table_name, parse_url
from mutuals.connectors.target import SyncTarget
from mutuals.errors import MutualsError

COLUMNS = "user_id, candidate_id, rank, score, mutual_friend_count, mutual_friends_preview, reason"
# PostgreSQL truncates names at 63 bytes, and those of the triggers and digests add up to 17.
MAX_TABLE_NAME_BYTES = 46


@dataclass(frozen=True)
class SyncSummary:
    """Each count is of lists, that is, of users. `database` is the URL without credentials."""

    database: str
    table: str
    is_new: bool
    written_count: int
    removed_count: int
    unchanged_count: int


def sync_recommendations(
    connection: duckdb.DuckDBPyConnection, url_text: str, table_text: str, *, allow_replace: bool = False
) -> SyncSummary:
    """Writes in one transaction. `connection` is that of the results."""
    url, table = parse_url(url_text), parse_table_name(table_text)
    if len(table.name.encode()) > MAX_TABLE_NAME_BYTES:
        raise MutualsError(f"the table name {table.name!r} is longer than {MAX_TABLE_NAME_BYTES} bytes.")
    try:
        with _open_target(url, table) as target:
            is_new = _prepare_tables(target, get_id_type(connection, "recommendations"), f"{table} in {url.name}")
            counts = _write_changes(connection, target, allow_replace=allow_replace)
            target.finish_write(is_new=is_new)
    finally:
        connection.interrupt()  # a query keeps running after KeyboardInterrupt
        connection.execute("drop table if exists temp.sync_digests").unregister("sync_stored_digests")
    return SyncSummary(url.name, str(table), is_new, *counts)


def _open_target(url: DatabaseUrl, table: TableName) -> AbstractContextManager[SyncTarget]:
    if url.is_sqlite:
        from mutuals.connectors.sqlite_target import open_sqlite_target

        return open_sqlite_target(url, table)
    from mutuals.connectors.postgres_target import open_postgres_target

    return open_postgres_target(url, table)


def _prepare_tables(target: SyncTarget, duckdb_id_type: str, description: str) -> bool:
    """Validates or creates the table and its digests, and returns whether the table is new."""
    id_type, stored_id_type = target.map_id_type(duckdb_id_type), target.get_id_type(target.table)
    is_new = stored_id_type is None
    if is_new:
        target.create_table(id_type)
    elif not target.has_triggers():
        raise MutualsError(
            f"{description} was not created by mutuals sync, or has lost its triggers, and was left unchanged. "
            "Name another table with --table."
        )
    elif stored_id_type != id_type:
        raise MutualsError(
            f"the ids of {description} are {stored_id_type}, but those of the results are {id_type}. "
            "If these are the right results, alter or drop the table."
        )
    target.suspend_triggers()
    if is_new or target.get_id_type(target.digests) != id_type:
        target.reset_digests(id_type)
    return is_new


def _write_changes(
    connection: duckdb.DuckDBPyConnection, target: SyncTarget, *, allow_replace: bool
) -> tuple[int, int, int]:
    """The numbers of written, removed and unchanged lists. A digest covers the user's id, so it identifies a list."""
    connection.register("sync_stored_digests", target.read_valid_digests())
    connection.execute(f"""
        create temp table sync_digests as
        select user_id, digest, stored.digest is not null as is_stored
        from ({select_digests("recommendations")}) full join sync_stored_digests as stored using (digest)
    """)
    target.delete_lists(connection.sql("select digest from sync_digests where user_id is null"))
    changed = "from sync_digests where not is_stored"
    rows = f"select {COLUMNS} from recommendations where user_id in (select user_id {changed})"
    target.insert_rows(target.table.sql, connection.sql(rows))
    target.insert_rows(target.digests.sql, connection.sql(f"select user_id, digest {changed}"))
    counts = "select count(user_id) filter (not is_stored), count(user_id) filter (is_stored) from sync_digests"
    ((written_count, unchanged_count),) = connection.execute(counts).fetchall()
    deleted_count, rewritten_count = target.count_stale_lists()
    if deleted_count and written_count and not (rewritten_count or unchanged_count or allow_replace):
        raise MutualsError(
            f"none of the {deleted_count:,} users in {target.table} has a list in these results, so the table was "
            "left unchanged. If these are the right results, sync with --allow-replace."
        )
    return written_count, deleted_count - rewritten_count, unchanged_count
