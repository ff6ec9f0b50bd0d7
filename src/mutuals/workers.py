"""Starts the processes in which dbt runs, and keeps an idle one for the next build.

dbt keeps global state and an open database, and a query or kernel cannot always be interrupted. A separate process
leaves the caller untouched, and stops at once on Ctrl-C.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mutuals.connectors import CREDENTIAL_VARIABLES
from mutuals.errors import MutualsError

MAX_IDLE_SECONDS = 240  # less than the time after which a worker ends itself


def get_worker_environment() -> dict[str, str]:
    """DBT_* variables of another project, from the shell or from a .env file, must not configure this one."""
    names = [name for name in os.environ if not name.startswith("DBT_") and name not in CREDENTIAL_VARIABLES]
    return {name: os.environ[name] for name in names} | {"PYTHON_DOTENV_DISABLED": "1"}


class Worker:
    def __init__(self, *, is_verbose: bool) -> None:
        resources = ExitStack()
        self._log = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # The worker exits without freeing dbt's semaphores, which Python's tracker then does with a warning.
        command = [
            sys.executable,
            "-P",
            "-Wignore:resource_tracker",
            str(Path(__file__).resolve().with_name("worker.py")),
        ]
        pipes: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": None if is_verbose else self._log,
        }
        self._process = resources.enter_context(
            subprocess.Popen(command, cwd="/", env=get_worker_environment(), **pipes)
        )
        resources.callback(self._process.kill)
        self.stop = weakref.finalize(self, _close_in_owner, resources, os.getpid())
        self._owner_id, self._is_verbose, self._idle_since = os.getpid(), is_verbose, time.monotonic()

    @property
    def is_available(self) -> bool:
        is_fresh = time.monotonic() - self._idle_since < MAX_IDLE_SECONDS
        return self._owner_id == os.getpid() and is_fresh and self._process.poll() is None

    def run_job(self, job: Mapping[str, object], on_event: Callable[[dict[str, Any]], None]) -> Any:
        """Relays the job's events, and returns its failures. The worker then becomes the idle one, or is stopped."""
        assert self._process.stdin and self._process.stdout
        is_reusable = False
        try:
            self._process.stdin.write(json.dumps(job, default=str).encode() + b"\n")
            self._process.stdin.flush()
            for event in map(json.loads, self._process.stdout):
                if "failures" in event:
                    is_reusable, self._idle_since = event["is_reusable"] and not self._is_verbose, time.monotonic()
                    return event["failures"]
                on_event(event)
            if (status := self._process.wait()) == -signal.SIGKILL:
                raise MutualsError("dbt was killed, most likely for lack of memory. Set a lower memory_limit.")
            self._log.seek(0)
            last_stderr_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise MutualsError(f"dbt ended unexpectedly with status {status}. {last_stderr_line}".strip())
        finally:
            if is_reusable:
                _idle_workers[0] = self
            else:
                self.stop()


# At most one, under the key 0. Setting and popping a key are atomic.
_idle_workers: dict[int, Worker] = {}


def start_idle_worker() -> None:
    """Lets dbt load on another core, while the caller loads its own modules and stages the inputs."""
    _idle_workers[0] = acquire_worker(is_verbose=False)


def acquire_worker(*, is_verbose: bool) -> Worker:
    worker = _idle_workers.pop(0, None)
    return worker if worker and worker.is_available and not is_verbose else Worker(is_verbose=is_verbose)


def _close_in_owner(resources: ExitStack, owner_id: int) -> None:
    """A forked child must leave its parent's worker running."""
    if os.getpid() == owner_id:
        resources.close()
