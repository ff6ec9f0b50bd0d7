"""The models on a local Spark session, against a plain self-join on the same session, and with a hub added.

python benchmarks/spark.py [models] [plain] [hub] [--graph FILE]
"""

import argparse
import gzip
import json
import os
import random
import shlex
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dbt.cli.main import dbtRunner
from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[1]
HUB_FRIENDS = 10_000

# It is given integer ids, which is to its advantage.
PLAIN_EDGES = """
create table plain_edges using parquet as
with pairs as (
    select cast(ids[0] as int) as one, cast(ids[1] as int) as other
    from (select split(value, '[ \t]+') as ids from text.`{graph}`)
)
select one as user_id, other as friend_id from pairs where one != other
union
select other, one from pairs where one != other
"""
PLAIN_RECOMMENDATIONS = """
create table plain_recommendations using parquet as
with pairs as (
    select viewer.user_id, candidate.user_id as candidate_id, collect_list(viewer.friend_id) as mutual_friends
    from plain_edges as viewer
    join plain_edges as candidate on viewer.friend_id = candidate.friend_id and viewer.user_id != candidate.user_id
    group by viewer.user_id, candidate.user_id
),
ranked as (
    select *, row_number() over (partition by user_id order by size(mutual_friends) desc, candidate_id) as rank
    from pairs
    anti join plain_edges as known on pairs.user_id = known.user_id and pairs.candidate_id = known.friend_id
)
select user_id, candidate_id, rank, size(mutual_friends) as mutual_friend_count,
    slice(sort_array(mutual_friends), 1, 5) as mutual_friends_preview
from ranked
where rank <= 10
"""

Event = dict[str, Any]


def walk_plan(plan: Event) -> Iterator[Event]:
    yield plan
    for child in plan["children"]:
        yield from walk_plan(child)


def sum_task_metric(events: list[Event], *path: str) -> int:
    """The sum of the task metric at `path`."""
    values = [event["Task Metrics"] for event in events if "Task Metrics" in event]
    for key in path:
        values = [value[key] for value in values]
    return sum(values)


def sum_shuffle_bytes(events: list[Event]) -> int:
    return sum_task_metric(events, "Shuffle Write Metrics", "Shuffle Bytes Written")


def get_rows_by_task(events: list[Event], operator: str, column: str) -> list[int]:
    """The rows that each task emitted from the operator whose description names the column."""
    counters = {
        metric["accumulatorId"]
        for event in events
        if "sparkPlanInfo" in event
        for node in walk_plan(event["sparkPlanInfo"])
        if node["nodeName"] == operator and column in node["simpleString"]
        for metric in node["metrics"]
        if metric["name"] == "number of output rows"
    }
    updates = [update for event in events if "Task Metrics" in event for update in event["Task Info"]["Accumulables"]]
    return [int(update["Update"]) for update in updates if update["ID"] in counters]


class Benchmark:
    def __init__(self, directory: Path, graph: Path) -> None:
        self.directory, self.graph = directory, graph
        self.seconds: dict[str, float] = {}
        logging = {"enabled": "true", "dir": directory, "compress": "false", "rolling.enabled": "false"}
        options = [part for name, value in logging.items() for part in ("--conf", f"spark.eventLog.{name}={value}")]
        os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join([*options, "pyspark-shell"])
        os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "MUTUALS_SPARK_DIR": str(directory)}
        self.build(None)  # starts the session and warms it on the example
        self.spark = SparkSession.builder.getOrCreate()
        self.log = next(directory.glob("local-*")).open()

    def build(self, graph: Path | None) -> float:
        """Seconds from the first node to the last: reading the input, rendering SQL, every table and the data tests."""
        arguments = ["build", "--target", "spark", "--quiet", "--exclude-resource-type", "unit_test"]
        arguments += ["--project-dir", str(ROOT), "--profiles-dir", str(ROOT / "profiles")]
        arguments += ["--target-path", str(self.directory / "target"), "--log-path", str(self.directory / "logs")]
        outcome: Any = dbtRunner().invoke([*arguments, "--vars", json.dumps({"mutuals_input": graph and str(graph)})])
        if not outcome.success:
            sys.exit(f"The build failed. {outcome.exception or ''}")
        return outcome.result.elapsed_time

    def read_new_events(self) -> list[Event]:
        self.spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
        return [json.loads(line) for line in self.log]

    def run_models(self, name: str, graph: Path) -> list[Event]:
        self.read_new_events()
        self.seconds[name] = self.build(graph)
        events = self.read_new_events()
        ((paths, edges),) = self.spark.sql("select two_hop_paths, friendship_count from main.graph_summary").collect()
        self.print_cost(name, events)

        stages = defaultdict(list)
        for event in events:
            stages[event.get("Stage ID")].append(event)
        path_shuffle_bytes = max(map(sum_shuffle_bytes, stages.values()))
        print(f"  the paths' shuffle: {path_shuffle_bytes / paths:.2f} bytes for each of {paths:,} two-hop paths")
        other_bytes = sum_shuffle_bytes(events) - path_shuffle_bytes
        print(f"  all other shuffles: {other_bytes / edges:.0f} bytes for each of {edges:,} friendships")
        return events

    def run_plain(self) -> None:
        self.spark.conf.unset("spark.sql.shuffle.partitions")  # the profile's few would make it spill
        self.read_new_events()
        start_time = time.perf_counter()
        self.spark.sql(PLAIN_EDGES.format(graph=self.graph))
        self.spark.sql(PLAIN_RECOMMENDATIONS)
        self.seconds["plain"] = time.perf_counter() - start_time
        self.print_cost("plain", self.read_new_events())

    def compare_results(self) -> bool:
        columns = (
            "int(user_id), int(candidate_id), rank, mutual_friend_count, cast(mutual_friends_preview as array<int>)"
        )
        model_rows, plain_rows = (
            self.spark.sql(f"select {columns} from {table}")
            for table in ("main.recommendations", "plain_recommendations")
        )
        differences = model_rows.exceptAll(plain_rows).count() + plain_rows.exceptAll(model_rows).count()
        ratio = self.seconds["models"] / self.seconds["plain"]
        print(f"models / plain: {ratio:.2f} (at most 0.5); {differences} of {model_rows.count():,} rows differ")
        return ratio <= 0.5 and not differences

    def print_cost(self, name: str, events: list[Event]) -> None:
        task_seconds, megabytes = sum_task_metric(events, "Executor Run Time") / 1000, sum_shuffle_bytes(events) / 1e6
        print(f"{name}: {self.seconds[name]:.1f} s, {task_seconds:.0f} task-seconds, {megabytes:,.0f} MB shuffled")

    def run_with_hub(self) -> bool:
        text = gzip.decompress(self.graph.read_bytes()).decode()
        pairs = [line.split()[:2] for line in text.splitlines()]
        user_ids = sorted({int(user_id) for pair in pairs for user_id in pair})
        pairs += [[str(user_ids[-1] + 1), str(friend)] for friend in random.Random(0).sample(user_ids, HUB_FRIENDS)]
        (self.directory / "hub.txt").write_text("".join(f"{user} {friend}\n" for user, friend in pairs))
        self.spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")  # as on a graph too large to broadcast
        events = self.run_models("hub", self.directory / "hub.txt")

        skew_ratios = []
        for step, operator, column in [("join", "ShuffledHashJoin", "bucket"), ("unnesting", "Generate", "posexplode")]:
            rows = get_rows_by_task(events, operator, column)
            median = statistics.median(rows)
            skew_ratios.append(skew := max(rows) / median)
            print(f"  {step}: {len(rows)} tasks, median {median:,.0f} rows, largest {skew:.2f} times (at most 3)")
        return max(skew_ratios) <= 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["models", "plain", "hub"], metavar="models|plain|hub")
    wosn = Path(os.environ.get("MUTUALS_DATA_DIR", "data")) / "graphs/facebook-wosn-links-notime.txt.gz"
    parser.add_argument("--graph", type=Path, default=wosn, help="a gzipped list of pairs of integers")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {"models", "plain", "hub"}:
        parser.error(f"there is no part {unknown.pop()}")

    with tempfile.TemporaryDirectory() as directory:
        benchmark = Benchmark(Path(directory), arguments.graph.resolve())
        targets_met = []
        if "models" in arguments.parts:
            benchmark.run_models("models", benchmark.graph)
        if "plain" in arguments.parts:
            benchmark.run_plain()
        if len(benchmark.seconds) == 2:
            targets_met.append(benchmark.compare_results())
        if "hub" in arguments.parts:
            targets_met.append(benchmark.run_with_hub())
        benchmark.spark.stop()
    sys.exit(not all(targets_met))


if __name__ == "__main__":
    main()
