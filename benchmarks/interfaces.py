"""The cost of each interface: look-ups, small builds, an evaluation, an export and a report."""

import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial

import duckdb

import mutuals
from benchmarks import graphs
from benchmarks.measure import (
    ROOT,
    WORK_DIRECTORY,
    Job,
    create_dbt_job,
    create_mutuals_job,
    fetch_row,
    measure_medians,
    print_header,
    print_row,
    run_job,
)


def compare_jobs(run_count: int, jobs: dict[str, Job]) -> None:
    """Each job against the next, after a round that warms the caches."""
    measure_medians(1, *jobs.values(), clean=False)
    names, seconds = list(jobs), [cost.seconds for cost in measure_medians(run_count, *jobs.values(), clean=False)]
    for name, baseline_name, job_seconds, baseline_seconds in zip(names, names[1:], seconds, seconds[1:], strict=False):
        print_row(
            name, f"{job_seconds:.2f} s", baseline_name, f"{baseline_seconds:.2f} s", job_seconds / baseline_seconds
        )


def create_one_model_job() -> Job:
    project = WORK_DIRECTORY / "tiny"
    (project / "models").mkdir(parents=True, exist_ok=True)
    (project / "models/one.sql").write_text("select 1 as one")
    (project / "dbt_project.yml").write_text(
        "{name: tiny, profile: mutuals, flags: {send_anonymous_usage_stats: false}}"
    )
    return create_dbt_job("tiny", "--select", "one", project=project)


def benchmark_startup(run_count: int) -> None:
    """The example against a one-model project, in turns. The first round warms the caches."""
    example, one_model_job = ROOT / "examples/qq.txt", create_one_model_job()
    steps: dict[str, Callable[[int], object]] = {
        "`dbt build` of a one-model project": lambda _: run_job(one_model_job),
        "`mutuals build`": lambda _: run_job(create_mutuals_job("example", "build", example)),
        "A repeated `mutuals.build`": lambda _: mutuals.build(example, quiet=True),
        "`dbt build` with changed vars": lambda index: run_job(create_dbt_job("bare", top_k=10 + index)),
    }
    rounds = [
        [timeit.timeit(partial(step, index), number=1) for step in steps.values()] for index in range(3 * run_count + 1)
    ]
    medians = [statistics.median(seconds) for seconds in zip(*rounds[1:], strict=True)]
    print_header("command", "time", "÷ the one-model project")
    for name, seconds in zip(steps, medians, strict=True):
        print_row(name, f"{seconds:.2f} s", seconds / medians[0])


def benchmark_commands(run_count: int) -> None:
    print_header("command", "time", "against", "time", "ratio")
    gowalla = graphs.get_public_path("Gowalla")
    build, evaluate = (
        create_mutuals_job("gowalla", "build", gowalla),
        create_mutuals_job("evaluated", "evaluate", gowalla),
    )
    compare_jobs(run_count, {"`mutuals evaluate`, Gowalla, all scores": evaluate, "`mutuals build`, Gowalla": build})

    (hub,) = fetch_row(build, "select arg_max(user_id, friend_count) from users")
    lookup = {
        "`mutuals recommend`, Gowalla's largest hub": create_mutuals_job("gowalla", "recommend", hub),
        '`python -c "import duckdb"`': Job([sys.executable, "-c", "import duckdb"], build.directory),
    }
    compare_jobs(run_count, lookup)


def benchmark_outputs(_run_count: int) -> None:
    """One run each. The export is checked against a count of the paths that it must hold."""
    print_header("command", "cost", "size")
    build = create_mutuals_job("export", "build", graphs.get_public_path("WOSN"))
    run_job(build)
    file = build.directory / "common_friends.parquet"
    cost = run_job(create_mutuals_job("export", "export", "common_friends", file), clean=False)
    ((pairs, paths),) = duckdb.read_parquet(str(file)).aggregate("count(*), sum(len(mutual_friends))").fetchall()
    expected = "select sum(n * (n - 1) // 2) from (select count(*) as n from friendships group by friend_id)"
    if fetch_row(build, expected) != (paths,):
        sys.exit("the export is incomplete")
    print_row("`mutuals export common_friends`, WOSN", cost, f"{pairs:,} pairs")

    build = create_mutuals_job("report", "build", graphs.get_csv_path("1M users, sparse"))
    run_job(build)
    cost = run_job(create_mutuals_job("report", "report", "report.html"), clean=False)
    (users,) = fetch_row(build, "select count(*) from users")
    print_row(
        f"`mutuals report`, {users:,} users", cost, f"{(build.directory / 'report.html').stat().st_size / 1e6:.1f} MB"
    )
