"""The published examples and the oracle's answers again, with every build run on both Spark and DuckDB."""

import gzip
import random
import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dbt_driver import Project
from oracle import Graph, Oracle, assert_matches_oracle
from random_graphs import add_partitions, generate_graph, write_inputs
from spark_driver import assert_same_rows, get_session
from test_known_answers import (  # noqa: F401
    test_the_default_build_gives_the_published_qq_pairs,
    test_the_names_example_gives_the_published_pairs_best_first,
)
from weighted_oracle import WeightedOracle, assert_scores_match, fetch_lists, write_weighted_inputs

pytestmark = pytest.mark.spark


@pytest.fixture
def build(spark, tmp_path):
    """Spark's build, once its rows and messages are known to be DuckDB's."""

    def build(*arguments, **settings):
        on_spark, on_duckdb = (project.build(*arguments, **settings) for project in (spark, Project(tmp_path)))
        assert_same_rows(on_spark, on_duckdb)
        assert sorted(on_spark.messages) == sorted(on_duckdb.messages)
        return on_spark

    return build


@pytest.mark.parametrize(
    ("meaning", "tuning"),
    [
        ({"score": "adamic_adar", "friendship": "both", "top_k": "all", "preview_size": 12}, {}),
        ({"score": "jaccard", "friendship": "follows", "min_mutual_friends": 2, "cold_start": True}, {}),
        # With such small batches, paths are counted as they are for a viewer who has too many to sort.
        ({"score": "cosine", "friendship": "listed_by", "top_k": 2, "preview_size": 0}, {"batch_paths": 100}),
    ],
    ids=["adamic_adar", "jaccard", "cosine"],
)
def test_scores_and_rules_with_awkward_ids_exclusions_and_flags(build, tmp_path, meaning, tuning):
    graph = generate_graph(30, parts=12, rules=meaning["score"] != "cosine")
    odd = ["null", "None", "O'Neil", "back\\slash", "${x}", "0", "00", "\uff5e", "😀", "1e3", "9223372036854775808"]
    fans = [*odd, *sorted(graph.people)[:20], *(f"fan{number}" for number in range(140))]  # more than one bucket
    graph.entries += [entry for fan in fans for entry in [(fan, "hub"), ("hub", fan)]]
    if meaning["score"] == "jaccard":
        add_partitions(random.Random(0), graph)
    built = build(command="run", **write_inputs(graph, tmp_path), **meaning, **tuning, allow_privacy_shrink=True)
    assert_matches_oracle(built.fetch_rows, Oracle(graph, **meaning))


def test_edge_weights(build, tmp_path):
    graph = generate_graph(32, shape="pairs", parts=9, rules=True)
    graph.entries += [(f"fan{number}", "hub") for number in range(140)]
    settings, rows = write_weighted_inputs(graph, tmp_path)
    meaning = {"score": "triangle_weighted", "half_life": "20d", "weight_column": "messages"}
    built = build(command="run", **settings, **meaning, allow_privacy_shrink=True, allow_shrink=True)
    assert_scores_match(fetch_lists(built), WeightedOracle(graph, rows, **meaning))


def test_integer_ids_from_parquet_with_common_friends_on_demand(build, tmp_path):
    entries = generate_graph(31, parts=9).entries
    numbers = {
        person: index * 3**index % 10**15 for index, person in enumerate(dict(entries) | dict(map(reversed, entries)))
    }
    graph = Graph([(numbers[user], numbers[friend]) for user, friend in entries])
    graph.exclusions = [(*graph.entries[0], "block"), (graph.entries[1][0], graph.entries[2][0], "pending")]
    rows = [(*entry, "Accepted") for entry in graph.entries] + graph.exclusions
    users, friends, statuses = zip(*rows, strict=True)
    pq.write_table(pa.table({"user_id": users, "friend_id": friends, "status": statuses}), tmp_path / "pairs.parquet")
    meaning = {"score": "resource_allocation", "friendship": "listed"}
    built = build(command="run", input=tmp_path / "pairs.parquet", max_stored_paths=0, **meaning)
    assert not built.get_table_directory("common_friends").exists()
    assert_matches_oracle(built.fetch_rows, Oracle(graph, **meaning))


def test_livejournal_matches_the_published_answers(spark, data_dir):
    built = spark.build(command="run", input=data_dir / "graphs/soc-LiveJournal1Adj.txt", max_stored_paths=0)
    with gzip.open(data_dir / "published/livejournal_top10.tsv.gz", "rt") as file:
        published = {user: top for user, *top in (re.findall(r"\d+", line) for line in file)}
    assert len(published) == 49_023
    found = built.fetch_rows("select user_id, list(candidate_id order by rank) from recommendations group by 1")
    assert dict(found) == published

    lines = (data_dir / "published/livejournal_common_friends_5pairs.txt").read_text().splitlines()
    numbers = [[int(number) for number in re.findall(r"\d+", line)] for line in lines]
    pairs = {(min(a, b), max(a, b)): sorted(friends) for a, b, *friends in numbers}
    assert len(pairs) == 5
    query = f"select * from main.common_friends where user_a in {tuple(str(a) for a, _ in pairs)}"
    found = {(int(a), int(b)): list(map(int, friends)) for a, b, friends, *_ in get_session().sql(query).collect()}
    assert {pair: found.get(pair, []) for pair in pairs} == pairs


def test_a_build_replaces_the_files_of_a_lost_catalog(spark):
    built = spark.build(command="run", input="names_friend_pairs", friendship="either")
    directory = built.get_table_directory("recommendations")
    shutil.copytree(directory, backup := spark.directory / "backup")
    get_session().sql("drop table main.recommendations")
    shutil.copytree(backup, directory)
    assert spark.build(command="run").fetch_rows("select count(distinct user_id) from recommendations") == [(14,)]


def test_a_damaged_rebuild_is_stopped(spark, tmp_path):
    spark.build(command="run")
    (tmp_path / "part.csv").write_text("user_id,friend_id\nA,B\nA,C\nA,D\n")
    stopped = spark.build(command="run", input=tmp_path / "part.csv", fails=True)
    assert "- the graph has shrunk by more than half, from 57 to 3 entries." in stopped.error
    assert "- friendship: auto chose the rule either instead of listed." in stopped.error
    assert stopped.fetch_rows("select entry_count from graph_summary") == [(57,)]
