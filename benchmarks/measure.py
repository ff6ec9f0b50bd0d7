"""Times whole processes, and prints the results as Markdown tables."""

import contextlib
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import psutil

ROOT = Path(__file__).resolve().parents[1]
WORK_DIRECTORY = ROOT / "target/bench"
DBT = Path(sys.executable).with_name("dbt")


class Job(NamedTuple):
    """A command, and its working directory, which holds its database."""

    command: Sequence[object]
    directory: Path

    @property
    def db(self) -> Path:
        return self.directory / "mutuals.duckdb"


class Cost(NamedTuple):
    seconds: float
    gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s, {self.gb:.2f} GB"


def create_mutuals_job(name: str, *arguments: object) -> Job:
    return Job([sys.executable, "-m", "mutuals", *arguments], WORK_DIRECTORY / name)


def create_dbt_job(
    name: str, *arguments: object, command: str = "build", project: Path = ROOT, **settings: object
) -> Job:
    """A partial selection runs on the scratch target, which writes every table in place into the job's database."""
    variables = json.dumps({f"mutuals_{setting}": value for setting, value in settings.items()}, default=str)
    options = ["--project-dir", project, "--profiles-dir", ROOT / "profiles", "--vars", variables]
    options += ["--target-path", WORK_DIRECTORY / name / "target", "--log-path", WORK_DIRECTORY / name / "logs"]
    options += ["--target", "scratch"] if "--select" in arguments else []
    return Job([DBT, command, *options, *arguments], WORK_DIRECTORY / name)


def get_model_seconds(job: Job, *models: str) -> float:
    """What dbt recorded for these models in the job's last run."""
    results = json.loads((job.directory / "target/run_results.json").read_text())["results"]
    seconds = {result["unique_id"]: result["execution_time"] for result in results}
    return sum(seconds[f"model.mutuals.{model}"] for model in models)


def fetch_row(job: Job, query: str) -> tuple[int, ...]:
    with duckdb.connect(job.db, read_only=True) as connection:
        return connection.sql(query).fetchall()[0]


def run_job(job: Job, *, clean: bool = True) -> Cost:
    """Memory is the peak of the resident sizes of the process and its children, sampled at 20 Hz."""
    job.directory.mkdir(parents=True, exist_ok=True)
    if clean:
        for database in job.directory.glob("mutuals*.duckdb"):
            database.unlink()
    environment = {**os.environ, "PYTHONPATH": f"{ROOT / 'src'}{os.pathsep}{ROOT}"}
    environment |= dict.fromkeys(["MUTUALS_DB", "MUTUALS_SCRATCH_DB"], str(job.db))
    peak_bytes = 0
    with tempfile.TemporaryFile("w+") as log:
        start_time = time.perf_counter()
        process = psutil.Popen(list(map(str, job.command)), cwd=job.directory, env=environment, stdout=log, stderr=log)
        for sample_index in itertools.takewhile(lambda _: process.poll() is None, itertools.count()):
            with contextlib.suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                if sample_index % 10 == 0:  # at 20 Hz, listing the children would take 5% of a core from the job
                    members = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in members))
                process.wait(0.05)
        seconds = time.perf_counter() - start_time
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return Cost(seconds, peak_bytes / 1e9)


def measure_medians(run_count: int, *jobs: Job, clean: bool = True) -> list[Cost]:
    """The median time and highest peak of each. The jobs are interleaved, so that noise affects all equally."""
    rounds = [[run_job(job, clean=clean) for job in jobs] for _ in range(run_count)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.gb for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
