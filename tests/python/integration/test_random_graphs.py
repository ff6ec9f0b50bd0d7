"""Every public table agrees with the oracle on random graphs, whatever the engine, batch size and thread count."""

from itertools import product

import pytest
import yaml
from dbt_driver import ROOT
from oracle import RULES, SCORES, Graph, Oracle, assert_matches_oracle
from random_graphs import generate_graph, write_inputs

ENGINES = ["sql", "kernel"]


@pytest.fixture
def check(build, tmp_path, monkeypatch):
    """Builds a graph and compares. `meaning` holds the settings that may change the answer; the rest must not."""
    monkeypatch.setattr("os.process_cpu_count", lambda: 5)  # the kernel takes at most one thread for each core

    def check(graph, meaning, engine, threads=2, **tuning):
        profile = yaml.safe_load((ROOT / "profiles/profiles.yml").read_text())
        profile["mutuals"]["outputs"]["duckdb"]["config_options"] = {"threads": threads}
        (tmp_path / "profiles.yml").write_text(yaml.safe_dump(profile))
        built = build("--profiles-dir", tmp_path, engine=engine, **write_inputs(graph, tmp_path), **meaning, **tuning)
        assert built.fetch_rows("select engine from graph_summary") == [(engine,)]
        assert_matches_oracle(built.fetch_rows, Oracle(graph, **meaning))

    return check


def make_case(number, rule, score):
    """The other settings turn at different rates, so that a few cases meet many combinations."""
    meaning = {
        "friendship": rule,
        "score": score,
        "top_k": [3, 10, "all", 1, 2][number % 5],
        "min_mutual_friends": [1, 1, 2][number % 3],
        "preview_size": [5, 1, 12, 0][number % 4],
    }
    tuning = {"threads": [1, 2, 5][number % 3], "batch_paths": [3000, None][number % 2]}
    return meaning, tuning | {"max_stored_paths": [None, 0][number // 2 % 2]}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("rule", [RULES[0], *(pytest.param(rule, marks=pytest.mark.slow) for rule in RULES[1:])])
def test_each_friendship_rule(check, rule, engine):
    number = RULES.index(rule)
    meaning, tuning = make_case(number, rule, SCORES[number])
    check(generate_graph(number), meaning, engine, **tuning)


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "is_returned"), list(product(["pairs", "lists"], [True, False])))
def test_auto_follows_the_shape_and_whether_any_entry_is_returned(check, shape, is_returned):
    graph = generate_graph(20, shape)
    if not is_returned:
        graph.entries = [(user, friend) for user, friend in graph.entries if user <= friend]
    check(graph, {}, "sql")


@pytest.mark.slow
def test_a_batch_for_every_user(check):
    check(generate_graph(21, parts=3), {"top_k": 2}, "sql", batch_paths=1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_a_graph_with_no_mutual_friends(check, engine):
    check(Graph([("a", "b"), ("c", "c")]), {"friendship": "both"}, engine)


def make_rules_case(number, score, engine):
    """Every score meets both engines with and without cold start; two of the cases are in the quick run."""
    is_quick = (number, engine) in [(1, "kernel"), (7, "sql")]
    return pytest.param(number, score, engine, marks=[] if is_quick else pytest.mark.slow)


@pytest.mark.parametrize(
    ("number", "score", "engine"),
    [make_rules_case(number, score, engine) for number, score in enumerate(SCORES * 2) for engine in ENGINES],
)
def test_each_score_under_random_exclusions_and_flags(check, number, score, engine):
    meaning, tuning = make_case(number, RULES[number % 4], score)
    if number >= len(SCORES):
        meaning |= {"top_k": [3, 10, 1][number % 3], "cold_start": True}
    check(generate_graph(100 + number, rules=True), meaning, engine, **tuning)
