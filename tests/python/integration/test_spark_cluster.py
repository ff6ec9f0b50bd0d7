"""The build on a standalone cluster that loses an executor, the plans that it runs there, and the Thrift target."""

import json
import os
import signal

import pytest
from dbt_driver import Project
from oracle import COLUMNS
from random_graphs import generate_graph, write_inputs
from spark_driver import SparkBuild, assert_same_rows
from spark_servers import LOOPBACK, Servers, get_executor_pid, wait_until

pytestmark = pytest.mark.spark
STORED = [table for table in COLUMNS if not table.endswith("_flat")]
COUNTING_TASKS = 23  # no other stage has so many


class EventLog(list):
    def __init__(self, directory):
        super().__init__()
        self.directory, self.offset = directory, 0

    def read_more(self):
        """The events since the last call. The last line may be half written."""
        text = b""
        for log in self.directory.glob("app-*"):
            with log.open("rb") as file:
                file.seek(self.offset)
                text = file.read()
        lines = text[: text.rfind(b"\n") + 1]
        self.offset += len(lines)
        events = [json.loads(line) for line in lines.splitlines()]
        self.extend(events)
        return events

    def has_started(self, task_count):
        jobs = [event for event in self.read_more() if event["Event"] == "SparkListenerJobStart"]
        return any(stage["Number of Tasks"] == task_count for job in jobs for stage in job["Stage Infos"])


@pytest.fixture(scope="module")
def cluster_run(tmp_path_factory):
    """One build, planned as for a graph too large to broadcast. An executor dies while the paths are being counted."""
    directory = tmp_path_factory.mktemp("cluster")
    graph = generate_graph(8, rules=True)
    graph.entries += [entry for person in sorted(graph.people) for entry in [(person, "hub"), ("hub", person)]]
    settings = {**write_inputs(graph, directory), "cold_start": True, "top_k": 3}
    on_duckdb = Project(directory).build(**settings)
    ((paths,),) = on_duckdb.fetch_rows("select two_hop_paths from graph_summary")
    settings["batch_paths"] = paths // COUNTING_TASKS + 1
    built = SparkBuild(directory / "warehouse", True, [], {})
    events = EventLog(directory / "events")
    events.directory.mkdir()
    configuration = {
        "spark.sql.autoBroadcastJoinThreshold": -1,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events.directory,
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.shuffle.io.maxRetries": 0,
        "spark.locality.wait": 0,
    }
    with Servers(directory, configuration) as servers:
        url, workers = servers.start_cluster()
        dbt = servers.start_build(
            "spark_cluster",
            settings,
            "--exclude-resource-type=unit_test",
            MUTUALS_SPARK_MASTER=url,
            MUTUALS_SPARK_WAREHOUSE=built.db,
        )
        wait_until(lambda: events.has_started(COUNTING_TASKS), dbt)
        os.kill(get_executor_pid(workers[0]), signal.SIGKILL)
        assert dbt.wait(timeout=600) == 0, dbt.log.read_text()[-5000:]
    events.read_more()
    return built, on_duckdb, events


def walk_plan(plan):
    yield plan
    for child in plan["children"]:
        yield from walk_plan(child)


def list_nodes_after_shuffle(node):
    """The steps that feed a node within its task, and last the shuffle that they read."""
    while node["children"] and node["nodeName"] != "Exchange":
        node = node["children"][0]
        yield node


def test_the_rows_are_the_same_after_an_executor_is_killed(cluster_run):
    on_spark, on_duckdb, events = cluster_run
    assert_same_rows(on_spark, on_duckdb, STORED)

    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    assert {"0", "1"} <= {task["Task Info"]["Executor ID"] for task in tasks}
    assert {"ExecutorLostFailure", "FetchFailed"} & {task["Task End Reason"]["Reason"] for task in tasks}


def test_no_window_runs_on_one_task(cluster_run):
    plans = [event["sparkPlanInfo"] for event in cluster_run[2] if "sparkPlanInfo" in event]
    windows = [node for plan in plans for node in walk_plan(plan) if node["nodeName"] == "Window"]
    assert windows
    assert not [
        step for node in windows for step in list_nodes_after_shuffle(node) if "SinglePartition" in step["simpleString"]
    ]


def test_the_top_k_is_cut_in_the_task_that_unnests_the_paths(cluster_run):
    plans = [event["sparkPlanInfo"] for event in cluster_run[2] if "sparkPlanInfo" in event]
    limits = [node for plan in plans for node in walk_plan(plan) if node["nodeName"] == "WindowGroupLimit"]
    cuts = [node for node in limits if "sort_score" in node["simpleString"]]
    assert cuts
    assert all("Generate" in [step["nodeName"] for step in list_nodes_after_shuffle(cut)] for cut in cuts)


def test_the_thrift_target_builds_the_example_and_passes_the_unit_tests(tmp_path, build):
    configuration = {"spark.sql.warehouse.dir": tmp_path / "warehouse", "spark.sql.shuffle.partitions": 2}
    with Servers(tmp_path, configuration) as servers:
        port = servers.start_thrift()
        dbt = servers.start_build("spark_thrift", {}, MUTUALS_SPARK_HOST=LOOPBACK, MUTUALS_SPARK_PORT=port)
        assert dbt.wait(timeout=600) == 0, dbt.log.read_text()[-5000:]
    assert_same_rows(SparkBuild(tmp_path / "warehouse", True, [], {}), build(), STORED)
