"""One replacement of the public and private files."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import duckdb

from mutuals.database import (
    LockedError,
    attach,
    get_first_line,
    get_private_path,
    get_wal_path,
    quote_identifier,
    quote_literal,
)
from mutuals.errors import MutualsError
from mutuals.files import replace_atomically
from mutuals.publishing.catalog import GRAPH_SCHEMA, drop_build_outputs, list_objects, validate_ownership

# The macros and dbt_project.yml use these two names.
PRIVATE = "mutuals_private"
PREVIOUS = "mutuals_previous"
# BI drivers embed DuckDB 1.5. From this version on, a write-ahead log records the file that it belongs to.
STORAGE_VERSION = "v1.4.0"


class Publication:
    """Attaches two empty databases, `public` and PRIVATE, and a snapshot of the published file as PREVIOUS.

    The caller holds the lock on `path` and owns `directory`. Nothing outside it changes until commit().
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path, directory: Path, public: str) -> None:
        self._connection, self._path, self._directory, self._public = connection, path, directory, public
        self._files: dict[str, Path] = {}
        self._signature = self._get_signature()
        self._attach_snapshot(path, PREVIOUS)
        self._previous_objects = list_objects(connection, PREVIOUS) if path.exists() else []
        validate_ownership(connection, PREVIOUS, self._previous_objects, path)
        self._validate_no_writer()
        self._attach(public)
        self._attach(PRIVATE)
        connection.execute(f"create schema {quote_identifier(public)}.{GRAPH_SCHEMA}")

    def copy_user_objects(self) -> None:
        """Carries over everything in the published file that a build does not create."""
        if not all(entry.is_build_output for entry in self._previous_objects):
            self._attach_snapshot(self._files[PREVIOUS], "mutuals_copy")
            drop_build_outputs(self._connection, "mutuals_copy", self._previous_objects)
            self._copy_database("mutuals_copy", self._public)
            self._detach("mutuals_copy").unlink()

    def copy_public_file(self) -> None:
        self._copy_database(PREVIOUS, self._public)

    def copy_private_file(self) -> None:
        self._attach_snapshot(get_private_path(self._path), "mutuals_copy")
        self._copy_database("mutuals_copy", PRIVATE)
        self._detach("mutuals_copy").unlink()

    def copy_private_tables(self, tables: Iterable[tuple[str, str]]) -> None:
        """Carries over the (schema, name) tables, if they can be read: a build must not need the old private file."""
        with suppress(MutualsError):
            attach(self._connection, get_private_path(self._path), "mutuals_copy")
            for schema, name in (map(quote_identifier, table) for table in tables):
                with suppress(duckdb.CatalogException):
                    self._connection.execute(f"create schema if not exists {PRIVATE}.{schema}")
                    self._connection.execute(
                        f"create table {PRIVATE}.{schema}.{name} as from mutuals_copy.{schema}.{name}"
                    )
            self._connection.execute("detach mutuals_copy")

    def copy_table(self, source: Path, table: str) -> None:
        """Replaces a table of the public file by that of another file, with its comments."""
        attach(self._connection, source, "mutuals_copy")
        target = f"{quote_identifier(self._public)}.main.{quote_identifier(table)}"
        self._connection.execute(
            f"create or replace table {target} as from mutuals_copy.main.{quote_identifier(table)}"
        )
        condition = f"database_name = 'mutuals_copy' and schema_name = 'main' and table_name = {quote_literal(table)}"
        comments = self._connection.execute(f"""
            select null, comment from duckdb_tables() where {condition}
            union all select column_name, comment from duckdb_columns() where {condition}
        """).fetchall()
        for column, comment in comments:
            subject = f"column {target}.{quote_identifier(column)}" if column else f"table {target}"
            self._connection.execute(f"comment on {subject} is {quote_literal(comment or '')}")

    def has_previous_relation(self, relations: Iterable[tuple[str, str]]) -> bool:
        return not {(entry.schema, entry.name) for entry in self._previous_objects}.isdisjoint(relations)

    def compact_public_file(self) -> None:
        """Rewrites the new public file. Replaced and deleted rows stay in a file's bytes until then."""
        self._attach("mutuals_compacted")
        self._copy_database(self._public, "mutuals_compacted")
        self._detach(self._public).unlink()
        self._public = "mutuals_compacted"

    def commit(self, *, include_private: bool = True) -> None:
        """The private file goes first. After a crash between the two, their build ids differ, which readers detect."""
        self._validate_no_writer()
        public_file, private_file = self._detach(self._public), self._detach(PRIVATE)
        if self._get_signature() != self._signature:
            raise MutualsError(f"another program changed {self._path} during the build, so it was not replaced.")
        replacements = [(private_file, get_private_path(self._path), 0o600)] if include_private else []
        for file, target, mode in [*replacements, (public_file, self._path, None)]:
            get_wal_path(target).unlink(missing_ok=True)
            replace_atomically(file, target, mode=mode)

    def _attach(self, database: str, file: Path | None = None) -> None:
        options = "" if file else f", storage_version '{STORAGE_VERSION}'"
        self._files[database] = file = file or self._create_file_name()
        self._connection.execute(f"attach {quote_literal(file)} as {quote_identifier(database)} (type duckdb{options})")

    def _create_file_name(self) -> Path:
        return self._directory / f"{uuid4().hex}.duckdb"

    def _attach_snapshot(self, source: Path, database: str) -> None:
        """A copy leaves the source free for other programs, and can be read while one of them has it locked."""
        if not source.exists() or source.stat().st_size == 0:
            return self._attach(database)
        snapshot = shutil.copyfile(source, self._create_file_name())
        with suppress(FileNotFoundError):
            shutil.copyfile(get_wal_path(source), get_wal_path(snapshot))
        try:
            try:
                self._attach(database, snapshot)
            except duckdb.IOException as error:
                if "WAL does not match" not in str(error):
                    raise
                get_wal_path(snapshot).unlink()  # its writer had an earlier file open
                self._attach(database, snapshot)
        except duckdb.Error as error:
            reason = get_first_line(error).replace(str(snapshot), str(source))
            raise MutualsError(f"cannot open {source} as a DuckDB database ({reason}). It was not changed.") from error
        self._connection.execute(f"checkpoint {database}")

    def _copy_database(self, source: str, target: str) -> None:
        self._connection.execute(f"copy from database {quote_identifier(source)} to {quote_identifier(target)}")

    def _detach(self, database: str) -> Path:
        self._connection.execute(f"checkpoint {quote_identifier(database)}; detach {quote_identifier(database)}")
        return self._files.pop(database)

    def _get_signature(self) -> list[tuple[int, int, int]]:
        statuses = [file.stat() for file in (self._path, get_wal_path(self._path)) if file.exists()]
        return [(status.st_ino, status.st_size, status.st_mtime_ns) for status in statuses]

    def _validate_no_writer(self) -> None:
        """A dashboard that only reads often opens the file for writing, which is harmless until it writes."""
        try:
            attach(self._connection, self._path, "mutuals_probe")
        except LockedError:
            ((storage_version,),) = self._connection.execute(
                f"select tags['storage_version'] from duckdb_databases() where database_name = '{PREVIOUS}'"
            ).fetchall()
            # An older file's log would be replayed into the new file, if that program wrote later.
            if get_wal_path(self._path).exists() or storage_version < STORAGE_VERSION:
                raise MutualsError(
                    f"another program has {self._path} open for writing, so it was not replaced. Close it there."
                ) from None
        except MutualsError:
            return  # the snapshot decides whether the file is usable
        else:
            self._connection.execute("detach mutuals_probe")
