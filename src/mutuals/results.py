"""Typed access to a results file."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

import duckdb

from mutuals.database import DEFAULT_NAME, connect, fetch_records, get_private_path, quote_identifier, quote_literal
from mutuals.errors import MutualsError, UnknownUserError
from mutuals.summary import read_summary

if TYPE_CHECKING:
    from mutuals.connectors.sync import SyncSummary

UserId = str | int | UUID

FORMAT_VERSION = 2
# Format 1 stored the previews of users who hide their friends. These views shadow its relations.
FORMAT_1_VIEWS = """
    create temp view hiding_users as select user_id from mutuals.main.users where friend_count is null;
    create temp view recommendations as
        select * replace (if(user_id in (from hiding_users), [], mutual_friends_preview) as mutual_friends_preview)
        from mutuals.main.recommendations;
    create temp view recommendations_flat as
        select
            * exclude (mutual_friends_preview),
            unnest(if(mutual_friends_preview = [], [null], mutual_friends_preview)) as mutual_friend_id
        from temp.main.recommendations;
"""


@dataclass(frozen=True)
class Recommendation:
    candidate_id: UserId
    rank: int
    score: float
    mutual_friend_count: int
    mutual_friends_preview: list[UserId]
    reason: str


@dataclass(frozen=True)
class CommonFriends:
    """What a user shares with one other person."""

    other_id: UserId
    mutual_friends: list[UserId]
    mutual_friend_count: int
    are_friends: bool


@dataclass(frozen=True)
class Contribution:
    """What one mutual friend adds to a score, or None under the learned score, which is no sum."""

    friend_id: UserId
    adds: float | None


@dataclass(frozen=True)
class Explanation:
    user_id: UserId
    candidate_id: UserId
    outcome: str
    explanation: str
    rank: int | None
    score: float | None
    mutual_friend_count: int | None
    mutual_friends: list[Contribution]
    would_be_rank: int | None = None
    cutoff_score: float | None = None


class Results:
    """The results that are in a file now. They stay the same for this object, even if a build replaces the file."""

    def __init__(self, db: str | os.PathLike[str] = DEFAULT_NAME) -> None:
        self.path = Path(db).expanduser().absolute()
        self.connection = connect(db)
        self._private_connection: duckdb.DuckDBPyConnection | None = None
        summary = read_summary(self.connection)
        if summary is None:
            self.close()
            raise MutualsError(f"{db} holds no finished results of mutuals. Run `mutuals build FILE` first.")
        self.summary = summary
        (row,) = fetch_records(self.connection, "from graph_summary")
        self._format_version, self._build_id = row.get("format_version", 1), row.get("build_id")
        if self._format_version > FORMAT_VERSION:
            self.close()
            raise MutualsError(f"{db} was written by a later release of mutuals. Upgrade mutuals to open it.")
        if self._format_version == 1:
            self.connection.execute(FORMAT_1_VIEWS)
        else:  # opened now, because a later build may replace it; most look-ups do not need it to be readable
            with suppress(MutualsError):
                self._private_connection = connect(get_private_path(self.path.resolve()))

    def __repr__(self) -> str:
        sizes = f"{self.summary.user_count:,} users, {self.summary.recommendation_count:,} recommendations"
        return f"<mutuals.Results: {sizes}, in {self.path}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()
        if self._private_connection:
            self._private_connection.close()

    def recommend(self, user: UserId) -> list[Recommendation]:
        """The user's recommendations, best first. Empty if there is no candidate; an error if there is no such user."""
        columns = ", ".join(field.name for field in fields(Recommendation))
        rows = self._fetch_rows(f"select {columns} from recommend({quote_literal(self.user_id(user))}) order by rank")
        return [Recommendation(*row) for row in rows]

    def recommend_for_friends(
        self, friends: Iterable[UserId], *, excluded: Iterable[UserId] = (), partition: Iterable[object] = ()
    ) -> list[Recommendation]:
        """The recommendations of someone who is not in the build, and has these friends. Unknown ids are ignored.

        `excluded` are people whom they have blocked or dismissed, and `partition` their value of each partition_column.
        """
        if self._format_version == 1:
            raise MutualsError(f"{self.path} was written before mutuals could rank for new users. Build again.")
        connection = self._get_private_connection("ranking for a new user")
        values = [str(value).lower() if isinstance(value, bool) else value for value in _wrap_scalar(partition)]
        has_partitions = "select bool_or(partition_key is distinct from '') from main_mutuals_work.int_mutuals__nodes"
        if connection.execute(has_partitions).fetchall()[0][0] != bool(values):
            raise MutualsError(
                "the build has no partitions."
                if values
                else "the build has partitions, so give the new user's with --partition (in Python, partition=)."
            )
        friend_ids, excluded_ids, partition_values = (
            f"[{', '.join(map(_quote_id, _wrap_scalar(items)))}]" for items in (friends, excluded, values)
        )
        arguments = f"{friend_ids}, excluded_ids := {excluded_ids}, partition_values := {partition_values}"
        return [
            Recommendation(*row) for row in connection.execute(f"from recommend_for_friends({arguments})").fetchall()
        ]

    def mutual_friends(self, a: UserId, b: UserId) -> list[UserId]:
        """All the mutual friends of any two users, in id order."""
        pair = f"{quote_literal(self.user_id(a))}, {quote_literal(self.user_id(b))}"
        return [friend for (friend,) in self._fetch_rows(f"select mutual_friend_id from mutual_friends({pair})")]

    def common_friends_of(self, user: UserId) -> list[CommonFriends]:
        """Everyone who shares a friend with the user: most mutual friends first, then in id order."""
        rows = self._fetch_rows(f"""
            select {", ".join(field.name for field in fields(CommonFriends))}
            from common_friends_of({quote_literal(self.user_id(user))}) join users on other_id = users.user_id
            order by mutual_friend_count desc, users.rowid
        """)
        return [CommonFriends(*row) for row in rows]

    def explain(self, user: UserId, candidate: UserId) -> Explanation:
        """Why the candidate is or is not recommended to the user. For staff only, since it reveals blocks."""
        query = f"from explain_pair({_quote_id(user)}, {_quote_id(candidate)})"
        (values,) = fetch_records(self._get_private_connection("explain"), query)
        values["mutual_friends"] = [Contribution(**friend) for friend in values["mutual_friends"] or []]
        return Explanation(**values)

    def user_id(self, user: UserId) -> UserId:
        """The id in its stored type: 7 for "7" where ids are numbers. A cast would also take "007" and "7.2" for 7."""
        text = _quote_id(user)
        rows = self._fetch_rows(f"""
            select user_id from users
            where cast(user_id as varchar) = if(typeof(user_id) = 'UUID', lower({text}), {text})
        """)
        if not rows:
            raise UnknownUserError(user)
        stored: UserId = rows[0][0]
        return stored

    def names(self, users: Iterable[UserId]) -> dict[UserId, str]:
        """The names of those of the users who have one."""
        ids = ", ".join(map(_quote_id, set(users))) or "null"
        query = f"select user_id, name from users where name is not null and cast(user_id as varchar) in ({ids})"
        return dict(self._fetch_rows(query))

    def table(self, name: str) -> duckdb.DuckDBPyRelation:
        """A public table, not yet read: filter it, or call .df(), .pl(), .to_arrow_table() or .fetchall()."""
        if name not in self.tables():
            raise MutualsError(f"there is no table {name!r}. The tables are: {', '.join(self.tables())}.")
        return self.sql(f"from {quote_identifier(name)}")

    def tables(self) -> list[str]:
        return [name for (name,) in self._fetch_rows("show tables from mutuals.main")]

    def sql(self, query: str, *parameters: object) -> duckdb.DuckDBPyRelation:
        """Any read-only query, with a ? for each parameter."""
        return self.connection.sql(query, params=parameters or None)

    def export(
        self,
        table: str,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        since: str | os.PathLike[str] | None = None,
        verbatim: bool = False,
        yes: bool = False,
        quiet: bool = False,
    ) -> int:
        """Writes a table as `mutuals export` does, and returns the row count. `yes` confirms over a billion rows."""
        from mutuals.export import ExportOptions, export_to_file
        from mutuals.files import resolve_output_path
        from mutuals.progress import Progress

        self.table(table)  # raises if there is no such table
        target = resolve_output_path(path, results_path=self.path)
        if target.exists() and self.summary.is_built_from(target):
            raise MutualsError(f"{path} is an input of these results, and was not replaced. Write to another path.")
        if since is not None:
            resolve_output_path(path, results_path=Path(since).expanduser())
        options = ExportOptions(table, format, verbatim, yes, Progress(quiet=quiet).log, since)
        return export_to_file(self.connection, path, options)

    def sync(self, url: str, *, table: str = "recommendations", allow_replace: bool = False) -> SyncSummary:
        """Makes `table` in the PostgreSQL or SQLite database at `url` equal to the recommendations."""
        from mutuals.connectors.sync import sync_recommendations

        return sync_recommendations(self.connection, url, table, allow_replace=allow_replace)

    def report(self, path: str | os.PathLike[str], *, users: UserId | Iterable[UserId] = ()) -> Path:
        """Writes the page that `mutuals report` does, with `users` (ids or names) in it, and returns its path."""
        from mutuals.report import write_report
        from mutuals.report.search import find_user_ids

        user_ids = []
        for user in _wrap_scalar(users):
            try:
                user_ids.append(str(self.user_id(user)))
            except UnknownUserError:
                user_ids += find_user_ids(self.connection, str(user))
        return write_report(self.connection, path, list(dict.fromkeys(user_ids)), database_path=self.path)

    def _get_private_connection(self, operation: str) -> duckdb.DuckDBPyConnection:
        if self._format_version == 1:  # it has one file
            return self.connection
        path = get_private_path(self.path.resolve())
        if self._private_connection is None:
            raise MutualsError(f"{operation} needs {path}, which is missing, locked or readable only by its owner.")
        with suppress(duckdb.CatalogException):
            query = "select build_id from main_mutuals_work.int_mutuals__job"
            if self._private_connection.execute(query).fetchall() == [(self._build_id,)]:
                return self._private_connection
        raise MutualsError(f"{path} is not from the same build as {self.path}. Build again.")

    def _fetch_rows(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()


def _quote_id(value: object) -> str:
    """A whole float is that integer, as in a build."""
    if isinstance(value, Real) and not isinstance(value, Integral) and float(value).is_integer():
        if abs(float(value)) >= 2**53:
            raise MutualsError(f"the id {value} is a floating-point number that may have lost digits.")
        value = int(float(value))
    return quote_literal(value)


def _wrap_scalar(values: Any) -> Iterable[Any]:
    """A string is one value, not a sequence of characters."""
    return [values] if isinstance(values, UserId | Real) else values
