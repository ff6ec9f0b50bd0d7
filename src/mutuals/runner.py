"""Runs the dbt project in a worker process."""

import json
import os
import re
import tempfile
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from mutuals.cache import get_cache_path
from mutuals.connectors.extract import extract_sources
from mutuals.database import DEFAULT_NAME
from mutuals.errors import MutualsError
from mutuals.progress import Progress
from mutuals.project import PACKAGE_DIR, PROJECT_DIR, SCORE_SETTINGS, get_seed_names, get_source_names
from mutuals.sources import describe_source, split_kinds, stage_settings
from mutuals.workers import acquire_worker, get_worker_environment

PREFIX = "mutuals: "


def run_dbt(
    directory: Path,
    settings: Mapping[str, object],
    progress: Progress,
    *,
    publish_path: Path | None = None,
    runs: Sequence[tuple[Mapping[str, object], Sequence[str]]] = (({}, ()),),
) -> None:
    """Runs `dbt build` in the temporary `directory`, or raises a MutualsError that says why it failed.

    The results are published to `publish_path`, whose lock the caller holds. Without one, they stay in DEFAULT_NAME
    in `directory`. Each of `runs` is the settings that it changes, and its arguments for dbt. The runs share one
    parse, so those settings must not affect parsing.
    """
    if "?" in str(directory):  # DuckDB takes the rest of the path for the query of a URL
        raise MutualsError("DuckDB cannot write a database in a directory with a ? in its name. Choose another --db.")
    settings, database_source_names = extract_sources(settings, directory, progress.log)
    staged = stage_settings(settings, directory)
    if "model" in staged:  # dbt would reject it only after reading the graph
        from mutuals.learning.model import load_model

        load_model(str(staged["model"]))
    variables = {f"mutuals_{name}": _make_relative(value, directory) for name, value in staged.items()}
    parse_variables = _format_yaml(get_parse_variables(staged))
    target = "duckdb" if publish_path else "scratch"
    manifest_path = get_cache_path(target + parse_variables, ".manifest")
    # dbt knows only the files that it is given, which may be converted copies.
    variables["mutuals_source_names"] = {
        name: describe_source(settings[name]) for name in get_source_names() if name in staged
    } | database_source_names

    def relay_event(event: dict[str, Any]) -> None:
        if event.get("message", "").startswith(PREFIX):
            progress.log(event["message"].removeprefix(PREFIX))
        elif "step" in event:
            progress.log_step(*event["step"])

    with tempfile.TemporaryDirectory(dir=directory) as target_path:
        options = [
            "--project-dir",
            str(PROJECT_DIR),
            "--profiles-dir",
            str(PROJECT_DIR / "profiles"),
            "--target",
            target,
        ]
        options += ["--target-path", target_path, "--log-path", target_path, "--no-write-json", "--no-partial-parse"]
        options += ["--log-level", "info" if progress.verbose else "none", "--no-use-colors", "--fail-fast"]
        commands = [["parse", "--vars", parse_variables, *options]]
        options += ["--exclude-resource-type", "unit_test"]
        for seed in sorted(get_seed_names()):
            if staged.get("input") and seed not in json.dumps(variables, default=str):
                options += ["--exclude", f"resource_type:seed,{seed}"]
        for changes, arguments in runs:
            run_variables = variables | {f"mutuals_{name}": value for name, value in changes.items()}
            commands.append(["build", *arguments, "--vars", _format_yaml(run_variables), *options])

        environment = get_worker_environment() | {
            "TMPDIR": target_path,
            "MUTUALS_DB": DEFAULT_NAME,
            "MUTUALS_SCRATCH_DB": DEFAULT_NAME,
            "MUTUALS_PUBLISH_PATH": str(publish_path),
            "MUTUALS_PUBLISH_DIRECTORY": str(directory),
        }
        if not manifest_path and not os.access(PACKAGE_DIR, os.W_OK):
            environment.setdefault("NUMBA_CACHE_DIR", target_path)  # Numba does not run without a writable cache
        job = {"commands": commands, "directory": directory, "environment": environment, "manifest_path": manifest_path}
        with progress.show_status():
            failures = acquire_worker(is_verbose=progress.verbose).run_job(job, relay_event)
    if failures:
        raise MutualsError(_describe_failure(**failures[0]))


def _format_yaml(variables: Mapping[str, object]) -> str:
    return yaml.safe_dump(json.loads(json.dumps(variables, default=str)), default_flow_style=True)


def get_parse_variables(settings: Mapping[str, object]) -> dict[str, object]:
    """The vars that decide dbt's graph. Builds that agree on them share a parse, which outlasts a small build."""
    variables = {"mutuals_evaluate": settings["evaluate"]} if settings.get("evaluate") else {}
    score = str(settings.get("score")).strip().lower()
    if score in ("triangle_weighted", "learned") or any(settings.get(name) is not None for name in SCORE_SETTINGS):
        variables["mutuals_score"] = "triangle_weighted"  # enables the models of has_extended_scores()
    for name in get_source_names():
        if settings.get(name) is not None:
            # A seed or a ref(...) is a node of the graph, and no file is opened while dbt parses.
            names_files = all(os.path.isabs(str(item)) for _, item in split_kinds(settings[name]))
            variables[f"mutuals_{name}"] = "/any" if names_files else settings[name]
    return variables


def _make_relative(value: object, directory: Path) -> object:
    """Temporary files get their relative names, which read better in messages and are the same in every build."""
    if isinstance(value, list):
        return [_make_relative(item, directory) for item in value]
    return value.replace(f"{directory}{os.sep}", "", 1) if isinstance(value, str) else value


def _describe_failure(node: str, message: str, row_count: int) -> str:
    """One message for a failed node: the project's own message if there is one, without dbt's frames and SQL."""
    if row_count:
        rows = "1 row" if row_count == 1 else f"{row_count:,} rows"
        return f"the data test {node} failed on {rows}, so the new results were discarded."
    heading, _, body = message.partition("\n")
    if "Traceback (most recent call last)" in body:
        body = re.split(r"\n(?=\S)", textwrap.dedent(body).strip())[-1]
    text = re.split(r"\n\s*(?:> in macro|> called by|LINE \d+:)", textwrap.dedent(body).strip() or heading)[0].strip()
    if match := re.search(f"(?s)(?:{PREFIX}|MutualsError: )(.*)", text):
        return match[1]
    if "Out of Memory" in text:
        return f"{node} ran out of memory. Raise memory_limit, or lower top_k. ({text.splitlines()[0]})"
    return f"{node} failed: {text}"
