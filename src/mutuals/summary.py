"""The table `graph_summary` as a Python object."""

import os
from dataclasses import dataclass, fields
from datetime import UTC, datetime

import duckdb


@dataclass(frozen=True)
class Summary:
    """The main columns of graph_summary."""

    input: str
    input_reading: str
    users_input: str | None
    exclusions_input: str | None
    user_count: int
    friendship_count: int
    entry_count: int
    repeated_entries: int
    self_entries: int
    one_sided_entries: int
    input_issue_count: int
    largest_friend_count: int
    two_hop_paths: int
    recommendation_count: int
    friendship_rule: str
    score: str
    top_k: str
    engine: str
    common_friends_stored: bool
    built_at: datetime

    def is_built_from(self, path: str | os.PathLike[str]) -> bool:
        """Whether the build named this file as its input, users or exclusions."""
        sources = filter(None, [self.input, self.users_input, self.exclusions_input])
        paths = {os.path.realpath(part) for source in sources for part in [source, *source.split(", ")]}
        return os.path.realpath(path) in paths


def read_summary(connection: duckdb.DuckDBPyConnection) -> Summary | None:
    """None unless the database holds a finished build."""
    columns = ", ".join(field.name for field in fields(Summary) if field.name != "built_at")
    try:
        rows = connection.execute(f"select epoch(built_at), {columns} from graph_summary").fetchall()
    except duckdb.CatalogException, duckdb.BinderException:
        return None
    return Summary(*rows[0][1:], datetime.fromtimestamp(rows[0][0], UTC)) if rows else None  # type: ignore[call-arg]
