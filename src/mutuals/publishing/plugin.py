"""The dbt-duckdb plugin through which every build in this project's own profile is published."""

import os
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.flags import get_flags

from mutuals.database import attach, get_first_line, get_private_path, quote_identifier, quote_literal
from mutuals.errors import MutualsError
from mutuals.evaluation.outcome import read_evaluation
from mutuals.files import lock_temporary_directory, resolve_output_path
from mutuals.progress import print_message
from mutuals.publishing.catalog import PUBLIC_MODELS
from mutuals.publishing.publication import PRIVATE, Publication

WRITING_COMMANDS = {"build", "run", "seed", "snapshot"}
SUCCESS_STATUSES = {"success", "pass", "warn", "no-op"}
# The command line holds the lock itself, and names the real destination and its temporary directory in these.
PATH_VARIABLE = "MUTUALS_PUBLISH_PATH"
DIRECTORY_VARIABLE = "MUTUALS_PUBLISH_DIRECTORY"

type Node = dict[str, Any]


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._publication: Publication | None = None
        self._setup_error: str | None = None
        self._selected_models: set[str] | None = None  # None while there is nothing to publish
        self._is_full_build = self._needs_compaction = False
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """Keeps dbt from opening the published file. The profile's path still names the database."""
        self._path = Path(os.environ.get(PATH_VARIABLE, creds.path))
        self._database = creds.database
        self._has_default_threads = "threads" not in config
        creds.path = ":memory:"

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        self._connection = conn
        if get_flags().WHICH not in WRITING_COMMANDS:  # type: ignore[no-untyped-call]
            return self._attach_published_files()
        if self._has_default_threads:
            # With two threads, DuckDB aggregates in hash tables that outgrow the cache. With more, it partitions them.
            conn.execute("set threads = if(current_setting('threads') = 2, 3, current_setting('threads'))")
        try:
            self._path = resolve_output_path(self._path)
            directory = os.environ.get(DIRECTORY_VARIABLE) or self._cleanup.enter_context(
                lock_temporary_directory(self._path, print_message)
            )
            conn.execute(f"set temp_directory = {quote_literal(Path(directory, 'spill'))}")
            self._publication = Publication(conn, self._path, Path(directory), self._database)
        except (MutualsError, OSError, duckdb.Error) as error:
            # The first hook reports it. From here, dbt would print a traceback.
            self._setup_error = self._describe_error(error)
            for database in (self._database, PRIVATE):
                conn.execute(f"attach if not exists ':memory:' as {quote_identifier(database)}")

    def configure_cursor(self, cursor: duckdb.DuckDBPyConnection) -> None:
        cursor.execute(f"use {quote_identifier(self._database)}")

    def store(self, target_config: Any) -> None:
        """Runs a step for the macro run_publishing_step, and returns messages and any error in its request."""
        request = target_config.config
        try:
            if request["step"] == "commit":
                with self._cleanup:
                    self._commit(request)
            elif self._setup_error:
                request["error"] = self._setup_error
            elif self._publication:
                self._begin(self._publication, request)
        except (MutualsError, OSError, duckdb.Error) as error:
            request["error"] = self._describe_error(error)

    def _attach_published_files(self) -> None:
        for path, database in ((self._path, self._database), (get_private_path(self._path.resolve()), PRIVATE)):
            if os.access(path, os.R_OK):
                attach(self._connection, path, database)
            else:
                self._connection.execute(f"attach ':memory:' as {quote_identifier(database)}")

    def _begin(self, publication: Publication, request: dict[str, Any]) -> None:
        """Carries over what the selection does not rebuild."""
        nodes = [node for node in request["nodes"].values() if _is_relation(node)]
        selected = [node for node in nodes if node["unique_id"] in request["selected"]]
        own_models = {node["name"] for node in nodes if _is_own_model(node)}
        selected_names = {node["name"] for node in selected}
        missing_models = sorted(own_models - selected_names)

        if not missing_models:
            self._is_full_build = True
            publication.copy_user_objects()
            if private_tables := [
                _locate(node) for node in nodes if node not in selected and node["database"] == PRIVATE
            ]:
                publication.copy_private_tables(private_tables)
        elif request["is_evaluating"] or own_models.isdisjoint(selected_names):
            publication.copy_public_file()
            publication.copy_private_file()
        elif PUBLIC_MODELS.isdisjoint(selected_names):
            request["messages"].append("the selection has only working tables, so nothing will be published.")
            return
        else:
            raise MutualsError(
                f"the results are published as a whole, but the selection leaves out {len(missing_models)} of their "
                f"models, such as {missing_models[0]}. Run dbt build without --select, --exclude or retry."
            )
        self._selected_models = {node["unique_id"] for node in selected}
        self._needs_compaction = publication.has_previous_relation(
            _locate(node) for node in selected if node["database"] != PRIVATE and not _is_own_model(node)
        )

    def _commit(self, request: dict[str, Any]) -> None:
        if self._publication is None or self._selected_models is None:
            return
        succeeded = {result.node.unique_id for result in request["results"] if result.status in SUCCESS_STATUSES}
        if len(succeeded) < len(request["results"]) or not self._selected_models <= succeeded:
            if DIRECTORY_VARIABLE not in os.environ:  # the command line reports a failure in one message
                request["messages"].append(f"nothing was published, so {self._path} is unchanged.")
            return
        if self._is_full_build:
            request["messages"].extend(self._review_evaluation())
        if self._needs_compaction:
            self._publication.compact_public_file()
        self._publication.commit()

    def _review_evaluation(self) -> list[str]:
        """Keeps an evaluation through a build of the same files, since a build of the winning score usually follows."""
        with self._connection.cursor() as cursor:
            self.configure_cursor(cursor)
            if (evaluation := read_evaluation(cursor)) is None:
                return []
            ((source,),) = cursor.execute("select input from graph_summary").fetchall()
            # Two tables from Python, or two standard inputs, have the same name without being the same data.
            is_anonymous = source.endswith(" in Python") or "standard input" in source
            if os.path.realpath(evaluation.input) == os.path.realpath(source) and not is_anonymous:
                return [
                    f"kept the evaluation of {evaluation.evaluated_at:%Y-%m-%d %H:%M} UTC. "
                    "Evaluate again if the data or the settings have changed."
                ]
            cursor.execute("drop table evaluation")
        return [f"dropped the evaluation of {evaluation.input}, which may not describe this input."]

    def _describe_error(self, error: Exception) -> str:
        return str(error) if isinstance(error, MutualsError) else f"cannot write {self._path}: {get_first_line(error)}"


def _is_relation(node: Node) -> bool:
    return node["resource_type"] in ("model", "seed", "snapshot") and node["config"]["materialized"] != "ephemeral"


def _is_own_model(node: Node) -> bool:
    return node["package_name"] == "mutuals" and (node["name"] in PUBLIC_MODELS or "_mutuals__" in node["name"])


def _locate(node: Node) -> tuple[str, str]:
    return node["schema"], node["alias"]
