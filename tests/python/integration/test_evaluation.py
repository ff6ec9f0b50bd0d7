"""The evaluation's models, run through dbt: the split, the measures, and what must stay untouched."""

import csv
import random
from dataclasses import replace

import duckdb
import networkx as nx
import pytest
from command_line import copy_checkout
from dbt_driver import Build, Project
from evaluation_oracle import assert_measures_equal, expected_rows, get_training_graph, select_hidden_pairs
from oracle import Graph, Oracle
from random_graphs import add_partitions, write_inputs


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def generate_irregular_graph(size=160):
    """Clustered, with a hub, ids of both kinds, and one-sided, repeated and self-entries."""
    draw = random.Random(1)
    edges = [*nx.powerlaw_cluster_graph(size, 4, 0.7, seed=1).edges, *((0, other) for other in range(10, size))]
    entries = [entry for a, b in edges for entry in draw.choice([[(a, b)], [(b, a)], *[[(a, b), (b, a)]] * 4])]
    entries += [*draw.sample(entries, 60), (3, 3), (size, 5), (size + 1, 6), (7, size + 2)]
    return Graph([tuple(str(person) if person % 3 else f"u{person}" for person in entry) for entry in entries])


def write_pairs(directory, graph):
    return write_csv(directory / "pairs.csv", "user_id friend_id", graph.entries)


def read_evaluation(built):
    names = [name for name, *_ in built.fetch_rows("describe evaluation")]
    return [dict(zip(names, row, strict=True)) for row in built.fetch_rows("from evaluation")]


def read_contents(db):
    """Every relation that a build made, with its rows."""
    with duckdb.connect(db, read_only=True) as connection:
        names = connection.sql("""
            select table_schema || '.' || table_name from information_schema.tables
            where table_schema != 'main_mutuals_evaluation' and table_name != 'evaluation'
        """).fetchall()
        queries = [f"from {name}" for (name,) in names] + ["from recommend('1')", "from mutual_friends('1', '2')"]
        return {query: connection.sql(f"{query} order by all").fetchall() for query in queries}


def assert_nothing_leaks(built, graph, hidden_pairs, read_rows=Build.fetch_private_rows, **settings):
    """The degrees, the barred pairs and the rule must be those of a graph that never had the hidden pairs."""
    known = Oracle(get_training_graph(graph, hidden_pairs), **settings)
    work = "main_mutuals_evaluation.int_mutuals_"
    degrees = read_rows(
        built, f"select node_id, friend_count, in_degree from {work}_score_terms join {work}_nodes using (node_key)"
    )
    assert set(degrees) == {(p, len(known.friends[p]), len(known.followers_of[p])) for p in graph.people}, "degrees"
    linked = read_rows(
        built,
        f"""
        select viewer.node_id, other.node_id from {work}_edges
        join {work}_nodes as viewer on user_key = viewer.node_key
        join {work}_nodes as other on other_key = other.node_key
    """,
    )
    assert set(linked) == known.linked, "barred pairs"
    assert built.fetch_rows("select distinct friendship_rule from evaluation") == [(known.rule,)], "rule"


@pytest.mark.slow
class TestBesideABuild:
    graph = generate_irregular_graph()

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, tmp_path_factory):
        directory = tmp_path_factory.mktemp("evaluation")
        project, source = Project(directory), write_pairs(directory, cls.graph)
        built = project.build(command="run", input=source, max_stored_paths=0)
        assert not built.fetch_rows("from information_schema.tables where table_schema || table_name like '%eval%'")
        before = read_contents(built.db)
        settings = {"input": source, "evaluate": True, "friendship": "listed", "score": "adamic_adar", "top_k": 5}
        return project, before, project.build(**settings), settings

    def test_the_measures_equal_the_independent_ones(self, run):
        expected = expected_rows(self.graph, select_hidden_pairs(self.graph), ["adamic_adar"], 5, friendship="listed")
        assert_measures_equal(read_evaluation(run[2]), expected)

    def test_nothing_hidden_reaches_the_training_graph(self, run):
        hidden = select_hidden_pairs(self.graph)
        assert len(hidden) > 50
        assert_nothing_leaks(run[2], self.graph, hidden, friendship="listed")

    def test_what_the_build_made_is_as_it_was(self, run):
        _, before, evaluated, _ = run
        assert read_contents(evaluated.db) == before

    def test_it_does_not_replace_a_public_table(self, run):
        project, before, _, settings = run
        refused = project.build("--select", "friendships", "recommend", command="run", fails=True, **settings)
        assert all("an evaluation may not replace main." in message for message in refused.errors.values())
        assert len(refused.errors) == 2
        assert read_contents(refused.db) == before


@pytest.mark.slow
def test_a_split_by_time_hides_the_latest_pairs_and_keeps_the_rules(build, tmp_path):
    graph = generate_irregular_graph()
    draw = random.Random(2)
    rows = [(*entry, draw.choice([None, *range(2000, 2030)])) for entry in graph.entries]
    pairs = {frozenset(entry) for entry in graph.entries if entry[0] != entry[1]}
    years = {pair: [year for *entry, year in rows if year and frozenset(entry) == pair] for pair in pairs}
    since = [{pair for pair in pairs if min(years[pair], default=0) >= year} for year in range(2029, 1999, -1)]
    hidden = min(since, key=lambda latest: abs(len(latest) - len(pairs) * 0.25))

    # The rules fall on hidden pairs, where they change what is sought.
    sought = sorted(map(sorted, hidden))
    kinds = ["block", "pending", "unfriended", "dismissed"] * 3
    exclusions = [(*pair, kind) for pair, kind in zip(draw.sample(sought, len(kinds)), kinds, strict=True)]
    people = draw.sample(sorted({person for pair in sought for person in pair} - {"u0"}), 12)
    flags = {"inactive": set(people[:4]), "undiscoverable": set(people[4:8]), "hiding": set(people[8:])}
    graph = replace(graph, exclusions=exclusions, **flags)
    users = [(p, p not in graph.inactive, p not in graph.undiscoverable, p in graph.hiding) for p in people]

    settings = {"friendship": "both", "min_mutual_friends": 2, "cold_start": True}
    dated = [(user, friend, year and f"{year}-06-01") for user, friend, year in rows]
    built = build(
        input=write_csv(tmp_path / "pairs.csv", "user_id friend_id since", dated),
        users=write_csv(tmp_path / "users.csv", "user_id is_active is_discoverable hides_friends", users),
        exclusions=write_csv(tmp_path / "exclusions.csv", "user_id other_id kind", exclusions),
        time_column="since",
        evaluate=True,
        hidden_percent=25,
        score="resource_allocation",
        **settings,
    )
    assert_nothing_leaks(built, graph, hidden, **settings)
    assert_measures_equal(read_evaluation(built), expected_rows(graph, hidden, ["resource_allocation"], **settings))
    assert built.fetch_rows("select distinct split, seed, hidden_percent from evaluation") == [("time", None, 25)]


@pytest.mark.slow
def test_a_partitioned_follow_graph_is_split_by_ordered_pair(build, tmp_path):
    graph = generate_irregular_graph()
    add_partitions(random.Random(3), graph)
    hidden = select_hidden_pairs(graph, pair_type=tuple)
    assert any(entry[::-1] in hidden and entry not in hidden for entry in graph.entries)
    built = build(**write_inputs(graph, tmp_path), evaluate=True, friendship="follows", score="cosine")
    assert_measures_equal(read_evaluation(built), expected_rows(graph, hidden, ["cosine"], friendship="follows"))


@pytest.mark.slow
def test_a_hidden_pair_does_not_decide_the_auto_rule(build, tmp_path):
    graph = Graph([(str(a), str(b)) for a, b in nx.karate_club_graph().edges], shape="lists")
    hidden = select_hidden_pairs(graph)
    graph.entries += [entry[::-1] for entry in graph.entries if frozenset(entry) in hidden]
    lines = [f"{user}:" + ",".join(b for a, b in graph.entries if a == user) for user in sorted(graph.people)]
    (tmp_path / "lists.txt").write_text("\n".join(lines))
    assert Oracle(graph).rule == "listed"

    built = build(input=tmp_path / "lists.txt", evaluate=True)
    assert built.fetch_rows("select distinct friendship_rule from evaluation") == [("either",)]
    assert_measures_equal(read_evaluation(built), expected_rows(graph, hidden, ["mutual_count"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "leak",
    ["true", "not is_hidden or hash(user_number, user_label) < hash(friend_number, friend_label)"],
    ids=["every hidden entry", "one direction"],
)
def test_the_checks_catch_a_leak(tmp_path, leak):
    project = copy_checkout(tmp_path / "leaky")
    model = project / "models/evaluation/eval_mutuals__training.sql"
    model.write_text(model.read_text().replace("where not is_hidden", f"where {leak}"))
    graph = generate_irregular_graph()
    built = Project(tmp_path, "scratch", project).build(input=write_pairs(tmp_path, graph), evaluate=True, fails=True)

    assert "hidden friendships reached the training graph" in built.error
    with pytest.raises(AssertionError, match="degrees"):
        assert_nothing_leaks(built, graph, select_hidden_pairs(graph), Build.fetch_rows)


@pytest.mark.slow
def test_runs_add_up_only_while_they_measure_the_same_trial(build, tmp_path):
    graph = generate_irregular_graph()
    source = write_pairs(tmp_path, graph)
    build(input=source, evaluate=True, score="jaccard")
    both = build(input=source, evaluate=True, score="cosine", engine="kernel")
    assert_measures_equal(
        read_evaluation(both), expected_rows(graph, select_hidden_pairs(graph), ["jaccard", "cosine"])
    )

    reseeded = build(input=source, evaluate=True, seed=7)
    assert_measures_equal(
        read_evaluation(reseeded), expected_rows(graph, select_hidden_pairs(graph, seed=7), ["mutual_count"])
    )

    hidden = select_hidden_pairs(graph, seed=7)
    dropped = next(frozenset(entry) for entry in graph.entries if frozenset(entry) not in hidden)
    graph.entries = [entry for entry in graph.entries if frozenset(entry) != dropped]
    changed = build(input=write_pairs(tmp_path, graph), evaluate=True, seed=7, score="cosine")
    assert {row["score"] for row in read_evaluation(changed)} == {"cosine", "most_popular"}

    assert any("kept the evaluation of" in line for line in build(command="run", input=source).messages)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top_k": "all"}, "top_k must be a number"),
        ({"hidden_percent": 100}, "a whole number from 1 to 99"),
        ({}, "no friendship was hidden, so there is nothing to measure. On a graph this small"),
        ({"time_column": "since"}, "at least two different times"),
    ],
)
def test_what_cannot_be_measured_is_rejected(build, tmp_path, settings, message):
    graph = Graph([("a", "b"), ("b", "c")])
    assert not select_hidden_pairs(graph)
    source = write_csv(tmp_path / "pairs.csv", "user_id friend_id since", [(*e, "2020-01-01") for e in graph.entries])
    assert message in build(input=source, evaluate=True, fails=True, **settings).error
