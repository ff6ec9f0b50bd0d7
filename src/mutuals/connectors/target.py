"""The table that a sync maintains, and its SQL that is the same on every database.

A second table has a row (user_id, digest) for each stored list. When anything but a sync changes a list, a trigger
adds a row with a null digest, which invalidates that user's. The triggers also mark the table as created by a sync.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import duckdb

from mutuals.connectors.names import TableName
from mutuals.database import quote_identifier

STALE_USERS = "select user_id from mutuals_stale_users"


class SyncTarget(ABC):
    """An open transaction that excludes other syncs of `table`."""

    stale_user_condition = f"user_id in ({STALE_USERS})"

    def __init__(self, connection: Any, table: TableName) -> None:
        self.connection = connection
        self.table = table
        self.digests = replace(table, name=f"{table.name}_mutuals_digests")

    @abstractmethod
    def map_id_type(self, duckdb_type: str) -> str:
        """The database's type for ids of this type."""

    @abstractmethod
    def get_list_type(self, id_type: str) -> str: ...

    @abstractmethod
    def get_id_type(self, table: TableName) -> str | None:
        """The type of user_id: empty if there is no such column, and None if there is no such relation."""

    @abstractmethod
    def has_triggers(self) -> bool: ...

    @abstractmethod
    def suspend_triggers(self) -> None:
        """For this transaction only."""

    @abstractmethod
    def finish_write(self, *, is_new: bool) -> None:
        """Leaves the table with its index and triggers."""

    @abstractmethod
    def read_digests(self, query: str) -> Any:
        """The query's one column, digest, as Arrow data."""

    @abstractmethod
    def insert_rows(self, table: str, rows: duckdb.DuckDBPyRelation) -> None: ...

    def create_table(self, id_type: str) -> None:
        self.connection.execute(f"""
            create table {self.table.sql} (
                user_id {id_type} not null,
                candidate_id {id_type} not null,
                rank integer not null,
                score double precision not null,
                mutual_friend_count integer not null,
                mutual_friends_preview {self.get_list_type(id_type)} not null,
                reason text not null
            )
        """)

    def reset_digests(self, id_type: str) -> None:
        """Starts again with every stored list invalid."""
        digests, index = self.digests.sql, quote_identifier(f"{self.table.name}_mutuals_invalid")
        self.connection.execute(f"drop table if exists {digests}")
        self.connection.execute(f"create table {digests} (user_id {id_type} not null, digest bigint)")
        self.connection.execute(f"create index {index} on {digests} (user_id) where digest is null")
        self.connection.execute(f"insert into {digests} (user_id) select distinct user_id from {self.table.sql}")

    def read_valid_digests(self) -> Any:
        return self.read_digests(f"""
            select digest from {self.digests.sql} as stored
            where not exists (select 1 from {self.digests.sql} where digest is null and user_id = stored.user_id)
        """)

    def delete_lists(self, stale_digests: duckdb.DuckDBPyRelation) -> None:
        """Deletes the lists with these digests, and the invalid ones."""
        self.connection.execute("create temporary table mutuals_stale_digests (digest bigint)")
        self.insert_rows("mutuals_stale_digests", stale_digests)
        self.connection.execute("analyze mutuals_stale_digests")
        self.connection.execute(f"""
            create temporary table mutuals_stale_users as
            select user_id from {self.digests.sql} where digest is null
            union
            select user_id from {self.digests.sql} where digest in (select digest from mutuals_stale_digests)
        """)
        self.connection.execute("analyze mutuals_stale_users")
        if not self.connection.execute("select 1 from mutuals_stale_users limit 1").fetchall():
            return  # a new table has no primary key yet, without which a publication refuses any delete
        # In this order, a concurrent write is either deleted too or keeps the row that its trigger added.
        self.connection.execute(f"delete from {self.digests.sql} where user_id in ({STALE_USERS})")
        self.connection.execute(f"delete from {self.table.sql} where {self.stale_user_condition}")

    def count_stale_lists(self) -> tuple[int, int]:
        """How many lists were deleted, and how many of those were written again. Drops the temporary tables."""
        query = f"""
            select (select count(*) from mutuals_stale_users), count(distinct user_id)
            from {self.digests.sql} where user_id in ({STALE_USERS})
        """
        deleted_count, rewritten_count = self.connection.execute(query).fetchone()
        for name in ("mutuals_stale_digests", "mutuals_stale_users"):
            self.connection.execute(f"drop table {name}")
        return deleted_count, rewritten_count
