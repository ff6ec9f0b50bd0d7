"""Opens a results file."""

import os
import tempfile
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from mutuals.errors import MutualsError

DEFAULT_NAME = "mutuals.duckdb"


class LockedError(MutualsError):
    """Another program has the file open for writing."""


def quote_literal(value: object) -> str:
    """A value as a SQL string. Binding a parameter would import pandas, which takes longer than a whole look-up."""
    return "'" + str(value).replace("'", "''") + "'"


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def get_private_path(path: Path) -> Path:
    """mutuals.private.duckdb for mutuals.duckdb."""
    return path.with_name(f"{path.stem}.private{path.suffix}")


def get_wal_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def connect(path: str | os.PathLike[str]) -> duckdb.DuckDBPyConnection:
    """A read-only connection to the file that is at `path` now, as the catalog `mutuals` whatever its name.

    The file is attached, because duckdb.connect(path) would return the old file while this process still has it open.
    """
    # DuckDB creates this only if a query spills, and removes it. Its default is .tmp in the working directory.
    spill_directory = Path(tempfile.gettempdir(), f"mutuals-{uuid4().hex}")
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": str(spill_directory)})
    try:
        attach(connection, path, "mutuals")
    except MutualsError:
        connection.close()
        raise
    return connection.execute("use mutuals")


def attach(connection: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], database: str) -> None:
    """Attaches an existing file read-only."""
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise MutualsError(f"there are no results at {path}. Run `mutuals build FILE` first, or name them with --db.")
    try:
        connection.execute(f"attach {quote_literal(file)} as {quote_identifier(database)} (type duckdb, read_only)")
    except duckdb.Error as error:
        if "Could not set lock" in str(error) or "file handle conflict" in str(error):
            raise LockedError(
                f"another program has {path} open for writing. Close it there, or open it read-only (duckdb -readonly)."
            ) from error
        if "WAL does not match" in str(error):
            raise MutualsError(
                f"{get_wal_path(file)} was written by a program that had an earlier version of {path} open. "
                "Close that program, or delete the log."
            ) from error
        raise MutualsError(f"cannot open {path} as a DuckDB database ({get_first_line(error)})") from error


def get_first_line(error: Exception) -> str:
    """DuckDB's error message, without the query that follows it."""
    return str(error).partition("\n")[0]


def fetch_records(connection: duckdb.DuckDBPyConnection, query: str, **parameters: object) -> list[dict[str, Any]]:
    """Each row of the query, by column name."""
    cursor = connection.execute(query, parameters or None)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
