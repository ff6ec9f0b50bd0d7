"""The learned score obeys every rule, and depends on nothing but the visible graph."""

import random
from dataclasses import replace

import pytest
import yaml
from dbt_driver import ROOT
from oracle import Oracle
from random_graphs import add_partitions, generate_graph, write_inputs
from weighted_oracle import assert_lists_are_valid, fetch_lists

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("friendship", ["either", "listed", "follows"])
def test_concealed_edges_input_order_and_threads_change_nothing(build, tmp_path, monkeypatch, friendship):
    graph = generate_graph(50, rules=True)
    graph.entries += [entry for person in sorted(graph.people)[:300] for entry in [(person, "hub"), ("hub", person)]]
    add_partitions(random.Random(0), graph)
    meaning = {"friendship": friendship, "top_k": 4, "min_mutual_friends": 1 + (friendship == "listed")}
    oracle = Oracle(graph, **meaning)
    lists = fetch_lists(build(**write_inputs(graph, tmp_path), **meaning, score="learned"))
    assert_lists_are_valid(lists, oracle)
    assert all(0 < rows[-1][1] <= rows[0][1] <= 1 for rows in lists.values())
    assert any([row[0] for row in rows] != oracle.get_candidates(user)[:4] for user, rows in lists.items())

    concealed = graph.hiding | graph.inactive
    visible = [entry for entry in graph.entries if concealed.isdisjoint(entry) and not oracle.is_blocked(*entry)]
    profile = yaml.safe_load((ROOT / "profiles/profiles.yml").read_text())
    profile["mutuals"]["outputs"]["duckdb"]["config_options"] = {"threads": 5}
    monkeypatch.setattr("os.process_cpu_count", lambda: 5)  # the kernel takes at most one thread for each core
    (tmp_path / "profiles.yml").write_text(yaml.safe_dump(profile))
    settings = write_inputs(replace(graph, entries=visible[::-1], friendless=graph.people), tmp_path)
    other_lists = fetch_lists(build("--profiles-dir", tmp_path, **settings, **meaning, score="learned"))
    assert other_lists == {user: rows for user, rows in lists.items() if user not in graph.hiding}


def test_explain_names_what_raised_and_lowered_a_candidate(build):
    built = build(score="learned", top_k=2)
    ((best, score, *_), _), query = (
        fetch_lists(built)["A"],
        "select explanation, score, outcome from explain_pair('A', ?)",
    )
    ((text, explained, _),) = built.fetch_private_rows(query, best)
    assert "Raised above the average candidate by: " in text and explained == score
    outcomes = {built.fetch_private_rows(query, candidate)[0][1:] for candidate in "JLM"}
    assert (None, "below_the_cut") in outcomes
