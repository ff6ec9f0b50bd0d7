"""Full builds, from file to table: against the peers, with hubs, at scale, on the sql engine and with rules."""

import shutil
import statistics
import sys
import time
from collections.abc import Iterable

import duckdb

from benchmarks import graphs
from benchmarks.chart import Timing, save_chart
from benchmarks.measure import (
    ROOT,
    WORK_DIRECTORY,
    Job,
    create_dbt_job,
    create_mutuals_job,
    fetch_row,
    get_model_seconds,
    measure_medians,
    print_header,
    print_row,
    run_job,
)
from benchmarks.peers import self_join

PEERS = {"peer pipeline": "pipeline", "self-join": "self_join", "NetworkX": "graph_library", "MapReduce": "map_reduce"}
# The slow peers need many minutes, or more memory than there is, for anything larger.
SLOW_PEER_GRAPHS = ["Facebook circles", "LiveJournal"]
MILLION_USERS = "1M users"


def create_build_job(graph: str, *options: object, name: str = "ours") -> Job:
    return create_mutuals_job(name, "build", graphs.get_csv_path(graph), *options)


def create_peer_job(name: str, graph: str) -> Job:
    command = [sys.executable, "-m", f"benchmarks.peers.{PEERS[name]}", graphs.get_csv_path(graph), "mutuals.duckdb"]
    return Job(command, WORK_DIRECTORY / PEERS[name])


def assert_equal_results(jobs: Iterable[Job], table: str = "recommendations") -> None:
    """Recommendations are compared by each user's count at each rank, since one peer breaks ties arbitrarily."""
    key = "user_id::varchar, rank::int, mutual_friend_count::int" if table == "recommendations" else "*columns(*)"
    checksums = {job.directory.name: fetch_row(job, f"select count(*), sum(hash({key})) from {table}") for job in jobs}
    if len(set(checksums.values())) > 1:
        sys.exit(f"the results differ: {checksums}")


def warm_up() -> None:
    """Compiles the kernel, and parses the project under each set of settings. Both happen once for an install."""
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    flags = WORK_DIRECTORY / "flags.csv"
    flags.write_text("user_id,is_active,other_id,kind\nA,true,B,block\n")
    kernel, rule_options = ["--engine", "kernel"], ["--users", flags, "--exclusions", flags]
    for options in [kernel, ["--score", "learned"], ["--engine", "sql"], rule_options, []]:
        run_job(create_mutuals_job("ours", "build", ROOT / "examples/qq.txt", *options))


def benchmark_peers(run_count: int) -> None:
    timings = []
    print_header("graph", "two-hop paths", "`mutuals build`", *PEERS, "fastest peer ÷ mutuals")
    for graph in [
        *graphs.PUBLIC,
        "100k users",
        "300k users, steep",
        "300k users, flat",
        "60k users, 8 of 80 hubs",
        MILLION_USERS,
    ]:
        names = list(PEERS) if graph in SLOW_PEER_GRAPHS else ["peer pipeline"]
        names = [name for name in names if name != "MapReduce" or shutil.which("javac")]
        jobs = {"mutuals": create_build_job(graph)} | {name: create_peer_job(name, graph) for name in names}
        costs = dict(zip(jobs, measure_medians(run_count, *jobs.values()), strict=True))
        assert_equal_results(jobs.values())
        (paths,) = fetch_row(jobs["mutuals"], "select two_hop_paths from graph_summary")
        ratio = min(costs[name].seconds for name in names) / costs["mutuals"].seconds
        print_row(graph, f"{paths / 1e6:,.0f} M", costs["mutuals"], *(costs.get(name, "") for name in PEERS), ratio)
        timings += [Timing(graph, name, cost.seconds) for name, cost in costs.items()]
    save_chart(timings, WORK_DIRECTORY / "performance.svg")


def benchmark_hubs(run_count: int) -> None:
    names = ["Gowalla", *graphs.WITH_HUBS]
    costs = measure_medians(run_count, *map(create_build_job, names))
    print_header("graph", "`mutuals build`", "÷ Gowalla")
    for name, cost in zip(names, costs, strict=True):
        print_row(name, cost, cost.seconds / costs[0].seconds)
    names = ["15k users, 10 of 100 hubs", "150k users, 10 of 100 hubs"]
    costs = measure_medians(run_count, *(create_build_job(name, "--score", "jaccard") for name in names))
    for name, cost in zip(names, costs, strict=True):
        print_row(f"{name}, `jaccard`", cost, "")


def benchmark_scores(run_count: int) -> None:
    scores = ["mutual_count", "triangle_weighted", "learned"]
    print_header("graph", *(f"`{score}`" for score in scores))
    for graph in ["Gowalla", MILLION_USERS]:
        costs = measure_medians(run_count, *(create_build_job(graph, "--score", score) for score in scores))
        print_row(graph, *(f"{cost} (× {cost.seconds / costs[0].seconds:.2f})" for cost in costs))


def benchmark_scale(run_count: int) -> None:
    print_header("graph", "friendships", "two-hop paths", "`mutuals build`", "ns a path", "bytes a friendship")
    for graph in ["100k users", MILLION_USERS, "4M users"]:
        job = create_build_job(graph)
        (cost,) = measure_medians(run_count, job)
        friendships, paths = fetch_row(job, "select friendship_count // 2, two_hop_paths from graph_summary")
        sizes = f"{friendships / 1e6:g} M", f"{paths / 1e9:.1f} G"
        print_row(graph, *sizes, cost, cost.seconds * 1e9 / paths, round(cost.gb * 1e9 / friendships))


def benchmark_storage(run_count: int) -> None:
    """What text ids and a stored common_friends cost, and the size of the public file."""
    uuid_path = WORK_DIRECTORY / "graphs/uuids.csv"
    pairs = duckdb.read_csv(str(graphs.get_csv_path("240k users")), all_varchar=True)
    pairs.select("cast(md5(columns(*)) as uuid)").write_csv(str(uuid_path))
    comparisons = {
        "6 million friendships, UUIDs against integers": (
            create_mutuals_job("other", "build", uuid_path),
            create_build_job("240k users"),
        ),
        "LiveJournal, `common_friends` stored against on demand": (
            create_build_job("LiveJournal", name="other"),
            create_build_job("LiveJournal", "--max-stored-paths", 0),
        ),
    }
    print_header("builds", "cost", "against", "ratio", "public files")
    for name, jobs in comparisons.items():
        cost, reference = measure_medians(run_count, *jobs)
        sizes = " and ".join(f"{job.db.stat().st_size / 1e6:.0f} MB" for job in jobs)
        print_row(name, cost, reference, cost.seconds / reference.seconds, sizes)


def benchmark_rules(run_count: int) -> None:
    """A million users with flags and a million exclusions, one in ten of them between friends. Also plain dbt,
    ten partitions that ignore the graph's communities, and the same pairs as follows.
    """
    users, exclusions, partitions = (WORK_DIRECTORY / f"{name}.csv" for name in ("users", "exclusions", "partitions"))
    duckdb.sql("select i as user_id, hash(i) % 10 as partition_key from range(1000000) as numbers (i)").write_csv(
        str(partitions)
    )
    duckdb.sql("""
        select i as user_id, 'User ' || i as name, hash(i, 1) % 50 != 0 as is_active,
            hash(i, 2) % 20 != 0 as is_discoverable, hash(i, 3) % 50 = 0 as hides_friends
        from range(1000000) as numbers (i)
    """).write_csv(str(users))
    duckdb.read_csv(str(graphs.get_csv_path(MILLION_USERS))).limit(1_000_000).select("""
        user_id,
        case when hash(user_id, friend_id) % 10 = 0 then friend_id else hash(friend_id) % 1000000 end as other_id,
        ['block', 'pending', 'unfriended', 'dismissed'][1 + (friend_id % 4)] as kind
    """).write_csv(str(exclusions))
    rule_options = ["--users", users, "--exclusions", exclusions]
    jobs = {
        "`mutuals build`": create_build_job(MILLION_USERS),
        "`dbt build`": create_dbt_job("dbt", input=graphs.get_csv_path(MILLION_USERS)),
        "`mutuals build` with flags and exclusions": create_build_job(MILLION_USERS, *rule_options),
        "`mutuals build` with 10 partitions": create_build_job(MILLION_USERS, "--users", partitions),
        "`mutuals build --friendship follows`": create_build_job(MILLION_USERS, "--friendship", "follows"),
    }
    run_job(create_dbt_job("dbt", command="parse", input=graphs.get_csv_path(MILLION_USERS)))
    costs = measure_medians(run_count, *jobs.values())
    print_header(MILLION_USERS, "cost", "÷ `mutuals build`")
    for name, cost in zip(jobs, costs, strict=True):
        print_row(name, cost, cost.seconds / costs[0].seconds)


def time_statement(job: Job, graph: str, statement: str) -> float:
    """Times one plain statement in a new database, once the edges are loaded."""
    job.directory.mkdir(exist_ok=True)
    job.db.unlink(missing_ok=True)
    with duckdb.connect(job.db) as connection:
        connection.execute("set enable_progress_bar = false")
        connection.execute(self_join.EDGES, [str(graphs.get_csv_path(graph))])
        start_time = time.perf_counter()
        connection.execute(statement)
        return time.perf_counter() - start_time


def print_comparison(name: str, seconds: float, plain_seconds: float) -> None:
    print_row(name, f"{seconds:.2f} s", f"{plain_seconds:.2f} s", plain_seconds / seconds)


def benchmark_sql(run_count: int) -> None:
    print_header("job", "mutuals", "plain SQL", "plain ÷ mutuals")
    ranking_job = create_dbt_job("dbt", input=graphs.get_csv_path("WOSN"), engine="sql")
    plain_job = create_peer_job("self-join", "WOSN")
    steps = []
    for _ in range(run_count):
        build_cost = run_job(ranking_job)
        model_seconds = get_model_seconds(ranking_job, "int_mutuals__sql_top_k", "recommendations")
        steps.append((build_cost.seconds, model_seconds, time_statement(plain_job, "WOSN", self_join.RECOMMENDATIONS)))
    assert_equal_results([ranking_job, plain_job])
    build, ranking, plain_seconds = map(statistics.median, zip(*steps, strict=True))
    print_comparison("WOSN, from edges to `recommendations`", ranking, plain_seconds)
    print_comparison("The same statement against all of `dbt build`", build, plain_seconds)

    selection = ["--select", "+common_friends", "--indirect-selection", "empty"]
    storing_job = create_dbt_job("dbt", *selection, input=graphs.get_csv_path("LiveJournal"))
    rounds = []
    for _ in range(run_count):
        run_job(storing_job)
        model_seconds = get_model_seconds(storing_job, "common_friends")
        rounds.append((model_seconds, time_statement(plain_job, "LiveJournal", self_join.COMMON_FRIENDS)))
    assert_equal_results([storing_job, plain_job], "common_friends")
    model, plain_seconds = map(statistics.median, zip(*rounds, strict=True))
    print_comparison("Storing LiveJournal's `common_friends`, that step alone", model, plain_seconds)

    sql_job = create_build_job("Gowalla", "--engine", "sql", "--memory-limit", "1GB")
    jobs = sql_job, create_build_job("Gowalla", name="kernel")
    limited_cost, _ = measure_medians(1, *jobs)
    assert_equal_results(jobs)
    print_row("Gowalla on the `sql` engine under `memory_limit` 1GB, one run", limited_cost, "", "")
