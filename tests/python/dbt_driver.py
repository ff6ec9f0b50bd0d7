"""Runs dbt in this process, which is several times quicker than starting one for each build."""

import json
import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import duckdb
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

from mutuals.database import get_private_path
from mutuals.memoization import CompiledCode, memoize_libraries
from mutuals.runner import get_parse_variables

ROOT = Path(__file__).parents[2]
MANIFESTS = {}
memoize_libraries(CompiledCode())


def fetch_rows(db, sql, *parameters):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.execute(sql, parameters).fetchall()


@dataclass
class Build:
    db: Path
    success: bool
    messages: list[str]
    errors: dict[str, str]

    @property
    def error(self):
        """The message of the one node that failed."""
        (message,) = self.errors.values()
        return message

    def fetch_rows(self, sql, *parameters):
        return fetch_rows(self.db, sql, *parameters)

    def fetch_private_rows(self, sql, *parameters):
        return fetch_rows(get_private_path(self.db), sql, *parameters)


@dataclass
class Project:
    directory: Path
    target: str = "duckdb"
    root: Path = ROOT

    def build(self, *arguments, command="build", fails=False, **settings):
        """Extra arguments go to dbt, keywords are settings. Unit tests have a test of their own and are left out."""
        db = self.directory / "mutuals.duckdb"
        target = arguments[arguments.index("--target") + 1] if "--target" in arguments else self.target
        options = ["--project-dir", self.root, "--profiles-dir", self.root / "profiles", "--target", target]
        options += [
            "--target-path",
            self.directory / "target",
            "--log-path",
            self.directory / "logs",
            "--no-write-json",
        ]
        variables = {f"mutuals_{name}": value for name, value in settings.items()}
        selection = ["--exclude-resource-type", "unit_test"] if command == "build" else []
        messages = []

        def collect_message(event):
            if event.info.name == "JinjaLogInfo":
                messages.append(event.info.msg)

        with mock.patch.dict(os.environ, MUTUALS_DB=str(db), MUTUALS_SCRATCH_DB=str(db)):
            parse_variables = json.dumps(get_parse_variables(settings), default=str)
            if (key := (self.root, target, parse_variables)) not in MANIFESTS:
                parsed = dbtRunner().invoke(["parse", "--vars", parse_variables, *map(str, options)])
                assert parsed.success, parsed.exception
                MANIFESTS[key] = pickle.dumps(parsed.result)  # a build changes its manifest
            line = [*command.split(), "--vars", json.dumps(variables, default=str), *options, *arguments, *selection]
            outcome = dbtRunner(pickle.loads(MANIFESTS[key]), [collect_message]).invoke(list(map(str, line)))
        DuckDBConnectionManager.close_all_connections()
        results = getattr(outcome.result, "results", [])
        errors = {result.node.name: result.message for result in results if result.status in ("error", "fail")}
        if outcome.exception:
            errors["dbt"] = str(outcome.exception)
        assert outcome.success != fails, errors
        return Build(db, outcome.success, messages, errors)
