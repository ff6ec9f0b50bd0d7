"""The process in which dbt runs. It reads jobs from standard input and writes events, both as JSON lines."""

import gc
import json
import logging
import os
import pickle
import queue
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

IDLE_SECONDS = 300
# A worker that still holds more than this ends with its job, and gives the memory back.
MAX_IDLE_BYTES = 1 << 30


def read_jobs(jobs: queue.Queue[bytes]) -> None:
    """Standard input ends when the parent does, even if that was killed outright."""
    for line in os.fdopen(0, "rb"):
        jobs.put(line)
    os._exit(1)


def run_job(job: dict[str, Any], send_event: Callable[..., None]) -> list[dict[str, Any]]:
    """Runs the job's commands until one fails, and returns the failures."""
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    from mutuals.cache import load_entry, store_entry

    def forward_event(event: Any) -> None:
        if event.info.name == "JinjaLogInfo":
            send_event(message=event.data.msg)
        elif event.info.name == "LogStartLine" and event.data.node_info.resource_type != "test":
            send_event(step=[event.data.node_info.node_name, event.data.index, event.data.total])

    os.chdir(job["directory"])
    os.environ.clear()
    os.environ.update(job["environment"])
    tempfile.tempdir = None  # so that TMPDIR is read again
    parse, *builds = job["commands"]
    variables, snapshot = load_entry(job["manifest_path"]) or ({}, None)
    if any(os.environ.get(name) != value for name, value in variables.items()):
        snapshot = None
    for command in builds if snapshot else [parse, *builds]:
        # A build changes its manifest, so each gets a copy.
        outcome = dbtRunner(pickle.loads(snapshot) if snapshot else None, [forward_event]).invoke(command)
        if not outcome.success:
            break
        if command is parse:
            manifest: Any = outcome.result
            snapshot = pickle.dumps(manifest)
            store_entry(job["manifest_path"], ({name: os.environ.get(name) for name in manifest.env_vars}, snapshot))
    DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
    os.chdir("/")
    failures = [
        {
            "node": result.node.name,
            "message": result.message,
            "row_count": result.failures if result.status == "fail" else 0,
        }
        for result in getattr(outcome.result, "results", [])
        if result.status in ("error", "fail")
    ]
    if not outcome.success and not failures:
        return [{"node": "dbt", "message": str(outcome.exception), "row_count": 0}]
    return failures


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this process
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever dbt or a model prints goes to the log
    jobs = queue.Queue[bytes]()
    threading.Thread(target=read_jobs, args=[jobs], daemon=True).start()
    # The kernel must come from the same copy of mutuals as the models.
    if (package_home := str(Path(__file__).parents[1])) not in sys.path:
        sys.path.insert(0, package_home)

    # dbt makes millions of objects that live to the end, and searching them for garbage is time lost.
    gc.disable()
    from mutuals.cache import get_cache_path, load_entry, store_entry
    from mutuals.memoization import CompiledCode, memoize_libraries

    code_path = get_cache_path("", ".code")
    code = CompiledCode(**load_entry(code_path) or {})
    memoize_libraries(code)
    import dbt.cli.main  # noqa: F401

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()

    def send_event(**event: object) -> None:
        events.write(json.dumps(event) + "\n")
        events.flush()

    class EventHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send_event(message=record.getMessage())

    logging.getLogger("mutuals").addHandler(EventHandler())
    with suppress(queue.Empty):
        while True:
            template_count = len(code.templates)
            failures = run_job(json.loads(jobs.get(timeout=IDLE_SECONDS)), send_event)
            if len(code.templates) > template_count:  # some methods have random names, so their count always grows
                store_entry(code_path, vars(code))
            sys.stdout.flush()
            send_event(
                failures=failures, is_reusable=not failures and psutil.Process().memory_info().rss < MAX_IDLE_BYTES
            )
    os._exit(0)  # unloading dbt piece by piece takes a noticeable time


if __name__ == "__main__":
    main()
