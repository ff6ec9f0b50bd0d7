"""Writes a public relation to a file in id order, in batches of users so that memory stays bounded."""

import glob
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import duckdb
from duckdb.sqltypes import DuckDBPyType

from mutuals import xlsx
from mutuals.changes import get_id_type, select_digests
from mutuals.database import attach, get_first_line, quote_identifier, quote_literal
from mutuals.errors import MutualsError
from mutuals.files import open_replacement

TABULAR_FORMATS = ("parquet", "csv", "jsonl", "xlsx")
FORMATS = (*TABULAR_FORMATS, "text", "pair-counts")
FORMAT_BY_SUFFIX = {f".{format}": format for format in TABULAR_FORMATS} | {".ndjson": "jsonl", ".txt": "text"}
COMPRESSION_BY_SUFFIX = {".gz": "gzip", ".zst": "zstd"}
MEMORY_LIMIT = "1GB"
BATCH_SIZE = 2_000_000  # rows, or two-hop paths for PAIR_TABLES
MAX_UNCONFIRMED_ROWS = 1_000_000_000
PROGRESS_INTERVAL_SECONDS = 5
XLSX_FETCH_SIZE = 50_000

# These may be views that run the self-join on demand.
PAIR_TABLES = ("common_friends", "common_friends_flat")
LIST_TABLES = ("recommendations", "recommendations_flat")
# The first key of each is a user id, and partitions the rows into batches. Other tables are written in one batch.
USER_TABLES = ("users", "friendships", *LIST_TABLES, *PAIR_TABLES)
SORT_KEYS = ("user_id", "user_a", "user_b", "rank", "friend_id", "mutual_friend_id")
ID_COLUMN = re.compile(r".*_id|user_[ab]")

# The users of the results, then those who have left them.
CHANGED_USERS = """
    select user_id, row_number() over (order by users.rowid, user_id) as position
    from users full join export_changes using (user_id)
"""

# Upper bounds on each user's cost in a batch. The minimum of 100 keeps a batch's list of ids short.
ROWS_PER_USER = "select user_id, 1 + coalesce(friend_count, 0) + recommendation_count as cost from users"
IN_DEGREES = "select friend_id, count(*) as in_degree from friendships group by friend_id"
PATHS_PER_USER = f"""
    select user_id, 100 + sum(in_degree) as cost from friendships join ({IN_DEGREES}) using (friend_id) group by user_id
"""

# One row per unordered pair. The counts of its two directions differ if one is a cold-start row.
RECOMMENDED_PAIRS = """(
    select
        if(viewer.position < candidate.position, viewer.user_id, candidate.user_id) as user_a,
        if(viewer.position < candidate.position, candidate.user_id, viewer.user_id) as user_b,
        max(mutual_friend_count) as mutual_friend_count
    from recommendations
    join export_positions as viewer on recommendations.user_id = viewer.user_id
    join export_positions as candidate on recommendations.candidate_id = candidate.user_id
    group by user_a, user_b
)"""
RANKED_LISTS = "(select user_id, list(candidate_id order by rank) as candidates from recommendations group by user_id)"
PAIR_COUNT_FIELDS = ("concat(user_a, ':', user_b)", "mutual_friend_count::varchar")

# (table, format): the relation with a row for each line, and the fields before and after the tab.
TEXT_LAYOUTS = {
    ("common_friends", "text"): (
        "common_friends",
        ("concat(user_a, '-', user_b)", "concat('[', array_to_string(mutual_friends, ', '), ']')"),
    ),
    ("common_friends", "pair-counts"): ("common_friends", PAIR_COUNT_FIELDS),
    ("recommendations", "text"): (RANKED_LISTS, ("user_id::varchar", "array_to_string(candidates, ',')")),
    ("recommendations", "pair-counts"): (RECOMMENDED_PAIRS, PAIR_COUNT_FIELDS),
}


class LargeExportError(MutualsError):
    """An unconfirmed export may exceed MAX_UNCONFIRMED_ROWS. Nothing has been written."""

    def __init__(self, table: str, estimated_row_count: int) -> None:
        self.estimate = f"{table} has up to {estimated_row_count:,} rows."
        super().__init__(
            f"{self.estimate} To export over {MAX_UNCONFIRMED_ROWS:,} rows, pass --yes (in Python, yes=True)."
        )


@dataclass(frozen=True)
class ExportOptions:
    table: str
    format: str | None = None
    verbatim: bool = False
    is_confirmed: bool = False
    log_progress: Callable[[str], None] = lambda _message: None
    since: str | os.PathLike[str] | None = None


def export_to_file(connection: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], options: ExportOptions) -> int:
    """Replaces the file at `path` atomically, and returns the row count."""
    name = Path(Path(path).name.lower())
    compression = COMPRESSION_BY_SUFFIX.get(name.suffix)
    format = options.format or FORMAT_BY_SUFFIX.get((name.with_suffix("") if compression else name).suffix)
    if format not in FORMATS:
        raise MutualsError(
            f"cannot infer the format of {path}. Use one of the suffixes {', '.join(FORMAT_BY_SUFFIX)}, "
            f"or pass --format: {', '.join(FORMATS)}."
        )
    if compression and format in ("parquet", "xlsx"):
        raise MutualsError(f"{format} is already compressed. Remove the suffix {name.suffix}.")
    try:
        with open_replacement(path) as file, file.open("wb") as output:
            return export_to_stream(connection, output, replace(options, format=format), compression, file.parent)
    except duckdb.IOException as error:
        raise MutualsError(f"cannot write {path}: {get_first_line(error)}") from error


def export_to_stream(
    connection: duckdb.DuckDBPyConnection,
    output: IO[bytes],
    options: ExportOptions,
    compression: str | None = None,
    temporary_root: Path | None = None,
) -> int:
    """Writes to `output`, as CSV by default, and returns the row count."""
    options = replace(options, format=options.format or "csv")
    relation, columns = _get_projection(connection, options)
    needs_confirmation = not options.is_confirmed and options.format != "xlsx"  # which has a lower limit of its own
    if needs_confirmation and (estimate := _estimate_row_count(connection, options.table)) > MAX_UNCONFIRMED_ROWS:
        raise LargeExportError(options.table, estimate)
    connection.execute(f"set memory_limit = '{MEMORY_LIMIT}'")
    try:
        users = "select user_id, rowid as position from users"
        if options.since is not None:
            _find_changed_users(connection, options, options.since)
            users, relation = CHANGED_USERS, f"(from export_changes left join {relation} using (user_id))"
        batches = _plan_batches(connection, options.table, relation, users)
        queries = [f"select {columns} {batch}" for batch in batches]
        if options.format == "xlsx":
            return _write_sheet(connection, queries, output, options)
        with tempfile.TemporaryDirectory(prefix="mutuals-", dir=temporary_root) as directory:
            return _write_batches(connection, queries, output, Path(directory), options, compression)
    finally:
        connection.interrupt()  # a query keeps running after KeyboardInterrupt
        connection.execute("reset memory_limit; drop table if exists temp.export_positions")
        connection.execute("drop table if exists temp.export_changes; detach database if exists export_since")


def _find_changed_users(
    connection: duckdb.DuckDBPyConnection, options: ExportOptions, since: str | os.PathLike[str]
) -> None:
    """Creates export_changes: the users whose list is new, different or gone."""
    if options.table not in LIST_TABLES or options.format not in TABULAR_FORMATS:
        raise MutualsError(f"--since works with {' and '.join(LIST_TABLES)}, as one of {', '.join(TABULAR_FORMATS)}.")
    if not Path(since).expanduser().is_file():
        raise MutualsError(f"--since names {since}, which is not a file.")
    attach(connection, since, "export_since")
    tables = ("export_since.main.recommendations", "recommendations")
    try:
        old_type, new_type = (get_id_type(connection, table) for table in tables)
        old_digests, new_digests = map(select_digests, tables)
        if old_type != new_type:
            raise MutualsError(f"the ids of {since} are {old_type}, but those of the results are {new_type}.")
        connection.execute(f"""
            create temp table export_changes as
            select user_id from ({old_digests}) as old_lists full join ({new_digests}) as new_lists using (user_id)
            where old_lists.digest is distinct from new_lists.digest
        """)
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise MutualsError(f"--since names {since}, which holds no results of mutuals.") from error


def _estimate_row_count(connection: duckdb.DuckDBPyConnection, table: str) -> int:
    """An upper bound that does not run the self-join."""
    query = f"select count(*) from {quote_identifier(table)}"
    if table in PAIR_TABLES:
        query = f"select coalesce(sum(in_degree * (in_degree - 1) // 2), 0) from ({IN_DEGREES})"
    if table == "common_friends":
        query = f"select least(({query}), count(*) * (count(*) - 1) // 2) from users"
    return int(connection.execute(query).fetchall()[0][0])


def _write_batches(
    connection: duckdb.DuckDBPyConnection,
    queries: list[str],
    output: IO[bytes],
    directory: Path,
    options: ExportOptions,
    compression: str | None,
) -> int:
    """DuckDB writes a part file per query. Text parts are concatenated, even if compressed; Parquet is merged."""
    row_count = 0
    start_time = last_log_time = time.monotonic()
    for index, query in enumerate(queries):
        part = directory / f"{index:08}"
        copy_options = _get_copy_options(options.format, compression, has_header=index == 0)
        row_count += connection.execute(f"copy ({query}) to {quote_literal(part)} ({copy_options})").fetchall()[0][0]
        if options.format != "parquet":
            _append_part(part, output)
        if time.monotonic() - last_log_time >= PROGRESS_INTERVAL_SECONDS:
            options.log_progress(f"exported batch {index + 1:,} of {len(queries):,}: {row_count:,} rows so far")
            last_log_time = time.monotonic()
    if options.format == "parquet":
        if len(queries) > 1:
            if last_log_time > start_time:
                options.log_progress(f"merging {len(queries):,} Parquet parts")
            files = ", ".join(quote_literal(glob.escape(str(file))) for file in sorted(directory.iterdir()))
            part = directory / "merged"
            merge_query = f"from read_parquet([{files}], hive_partitioning = false)"
            connection.execute(f"copy ({merge_query}) to {quote_literal(part)} (format parquet)")
        _append_part(part, output)
    return row_count


def _write_sheet(
    connection: duckdb.DuckDBPyConnection, queries: list[str], output: IO[bytes], options: ExportOptions
) -> int:
    """Counts the rows first, and stops at the batch that exceeds the limit."""
    row_count = 0
    for query in queries:
        row_count += connection.execute(f"select count(*) from ({query})").fetchall()[0][0]
        if row_count > xlsx.MAX_ROWS:
            raise MutualsError(
                f"{options.table} has more than the {xlsx.MAX_ROWS:,} rows that an xlsx sheet holds. "
                "Use csv, jsonl or parquet."
            )

    def iterate_rows() -> Iterator[tuple[object, ...]]:
        written_count = 0
        for query in queries:
            cursor = connection.execute(query)
            while rows := cursor.fetchmany(XLSX_FETCH_SIZE):
                yield from rows
                written_count += len(rows)
                if len(rows) == XLSX_FETCH_SIZE:
                    options.log_progress(f"exported {written_count:,} of {row_count:,} rows")

    xlsx.write_workbook(output, connection.sql(queries[0]).columns, iterate_rows())
    return row_count


def _get_projection(connection: duckdb.DuckDBPyConnection, options: ExportOptions) -> tuple[str, str]:
    """The relation to read, and the select list over it."""
    relation = quote_identifier(options.table)
    if options.format in TABULAR_FORMATS:
        schema = connection.sql(f"from {relation}")
        columns = zip(schema.columns, schema.types, strict=True)
        return relation, ", ".join(
            f"{_convert_cell(name, column_type, options)} as {quote_identifier(name)}" for name, column_type in columns
        )

    layout = TEXT_LAYOUTS.get((options.table, str(options.format)))
    if layout is None:
        raise MutualsError("only common_friends and recommendations have a text layout. Use csv, jsonl or parquet.")
    query = r"select user_id from users where regexp_matches(user_id::varchar, '[\t\r\n]') limit 1"
    for (user_id,) in connection.execute(query).fetchall():
        raise MutualsError(f"user id {user_id!r} contains a tab or a line break. Use csv, jsonl or parquet.")
    relation, fields = layout
    return relation, " || chr(9) || ".join(field if options.verbatim else _escape_formula(field) for field in fields)


def _convert_cell(column: str, column_type: DuckDBPyType, options: ExportOptions) -> str:
    cell = f"batch.{quote_identifier(column)}"
    if options.format in ("csv", "xlsx") and column_type.id == "list":
        return f"to_json({cell})::varchar"
    if options.format == "xlsx" and ID_COLUMN.fullmatch(column):
        return f"{cell}::varchar"
    if options.format == "csv" and column_type.id == "varchar" and not options.verbatim:
        return _escape_formula(cell)
    # Parquet has no 128-bit integer, and DuckDB would round it to a double. An id may have 39 digits.
    if options.format == "parquet" and (match := re.fullmatch(r"U?HUGEINT(\[\])?", str(column_type))):
        return f"{cell}::{'varchar' if options.table in USER_TABLES else 'decimal(38, 0)'}{match[1] or ''}"
    return cell


def _escape_formula(cell: str) -> str:
    """Prefixes an apostrophe to text that a spreadsheet would evaluate, quoted or not. A number like -5 is kept."""
    return rf"""if(regexp_matches({cell}, '^"?(\s*[=+@]|[\t\r]|\s*-.*\D)'), '''' || {cell}, {cell})"""


def _get_copy_options(format: str | None, compression: str | None, *, has_header: bool) -> str:
    if format == "parquet":
        return "format parquet"
    by_format = {"csv": f"format csv, header {has_header}", "jsonl": "format json"}
    unquoted_lines = "format csv, header false, quote '', escape ''"
    return f"{by_format.get(str(format), unquoted_lines)}, compression {compression or 'none'}"


def _plan_batches(connection: duckdb.DuckDBPyConnection, table: str, relation: str, users: str) -> list[str]:
    """The from, where and order by clauses of each batch. There is always at least one.

    `users` is a query of (user_id, position).
    """
    if table not in USER_TABLES:
        return [f"from {relation} as batch"]
    connection.execute(f"""
        create or replace temp table export_positions as
        select
            user_id,
            position,
            sum(coalesce(cost, 100)) over (order by position) // {BATCH_SIZE} as batch_number
        from ({users}) left join ({PATHS_PER_USER if table in PAIR_TABLES else ROWS_PER_USER}) using (user_id)
    """)
    columns = connection.sql(f"from {relation}").columns
    keys = [key for key in SORT_KEYS if key in columns]
    id_keys = [key for key in keys if key != "rank"]
    # Outer joins, because sorting must not drop a row whose key is null.
    positions = "(select user_id as id, position from export_positions)"
    joins = " ".join(f"left join {positions} as by_{key} on batch.{key} = by_{key}.id" for key in id_keys)
    order = ", ".join(f"by_{key}.position" if key in id_keys else key for key in keys)

    numbers = connection.execute("select distinct batch_number from export_positions order by all").fetchall()
    batches = []
    for (number,) in numbers or [(0,)]:
        user_ids = f"select user_id from export_positions where batch_number = {number}"
        if table in PAIR_TABLES:  # only constants are pushed down into the self-join of an on-demand view
            user_ids = (
                ", ".join(quote_literal(user_id) for (user_id,) in connection.execute(user_ids).fetchall()) or "null"
            )
        batches.append(f"from (from {relation} where {keys[0]} in ({user_ids})) as batch {joins} order by {order}")
    return batches


def _append_part(part: Path, output: IO[bytes]) -> None:
    with part.open("rb") as source:
        shutil.copyfileobj(source, output)
    part.unlink()
