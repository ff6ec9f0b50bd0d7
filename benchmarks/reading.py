"""The reader against DuckDB's own `read_csv` of clean pairs, and on ten times the input."""

import statistics
import time
from pathlib import Path

import duckdb

from benchmarks import graphs
from benchmarks.measure import (
    WORK_DIRECTORY,
    create_dbt_job,
    fetch_row,
    get_model_seconds,
    print_header,
    print_row,
    run_job,
)

MODELS = [f"stg_mutuals__{name}" for name in ("layout_requests", "layouts", "entries", "input")]


def get_lists_path(pairs: Path) -> Path:
    path = pairs.with_suffix(".lists.txt")
    if not path.exists():
        lists = duckdb.read_csv(str(pairs)).aggregate("user_id, string_agg(friend_id, ',')", "user_id")
        lists.write_csv(str(path.with_suffix(".part")), sep="\t", header=False, quoting=None, quotechar="")
        path.with_suffix(".part").rename(path)
    return path


def measure_read_csv(pairs: Path) -> tuple[float, int]:
    """The seconds to load a table in a new database file, and its rows."""
    db = WORK_DIRECTORY / "read_csv.duckdb"
    db.unlink(missing_ok=True)
    with duckdb.connect(db) as connection:
        start_time = time.perf_counter()
        ((count,),) = connection.execute("create table pairs as from read_csv(?)", [str(pairs)]).fetchall()
        return time.perf_counter() - start_time, count


def measure_reader(path: Path) -> tuple[float, int]:
    """The same for the models that detect, parse and check the input, from compiling their Jinja to their commits."""
    job = create_dbt_job("reading", "--select", "+stg_mutuals__input", "--indirect-selection", "empty", input=path)
    run_job(job)
    (count,) = fetch_row(job, "select count(friend_number) from main_mutuals_work.stg_mutuals__entries")
    return get_model_seconds(job, *MODELS), count


def benchmark_reading(run_count: int) -> None:
    print_header("Pairs", "`read_csv`", "Reader, pairs", "Reader, lists")
    for name in ("100k users", "1M users"):
        pairs = graphs.get_csv_path(name)
        lists = get_lists_path(pairs)
        rounds = [[measure_read_csv(pairs), measure_reader(pairs), measure_reader(lists)] for _ in range(run_count)]
        counts = {count for results in rounds for _, count in results}
        if len(counts) > 1:
            raise SystemExit(f"the readers disagree on the size of {name}: {counts}")
        floor, *ours = (statistics.median(seconds for seconds, _ in results) for results in zip(*rounds, strict=True))
        print_row(
            f"{counts.pop():,}", f"{floor:.2f} s", *(f"{seconds:.2f} s ({seconds / floor:.1f}×)" for seconds in ours)
        )
