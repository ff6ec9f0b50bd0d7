"""Statuses, follow graphs, partitions and new users, from an application's tables to the results."""

import random
from dataclasses import astuple, replace

import pytest
from dbt_driver import ROOT, Project
from oracle import SCORES, Graph, Oracle, assert_matches_oracle
from random_graphs import add_partitions, generate_graph, write_csv, write_inputs

from mutuals import MutualsError, Results

slow = pytest.mark.slow
STATUSES = {"accepted": None, "pending": "pending", "declined": "unfriended", "blocked": "block"}


@slow
def test_a_follow_header_recommends_whom_the_followed_follow(build):
    built = build(input=ROOT / "tests/python/fixtures/input/follows.csv")
    assert built.fetch_rows("select candidate_id, reason, mutual_friends_preview from recommend('me')") == [
        ("star", "mutual_friends", ["x", "y"]),
        ("fan", "follows_you", []),
    ]


@pytest.mark.parametrize(
    ("seed", "score", "engine"),
    [
        (0, "mutual_count", "kernel"),
        *(pytest.param(seed, SCORES[seed % 5], ["kernel", "sql"][seed % 2], marks=slow) for seed in range(1, 10)),
    ],
)
def test_follows_and_partitions_agree_with_the_oracle(build, tmp_path, seed, score, engine):
    graph = generate_graph(200 + seed, rules=True)
    if seed % 3 != 1:
        add_partitions(random.Random(seed), graph)
    settings = {
        "friendship": "either" if seed in (6, 9) else "follows",
        "score": score,
        "top_k": "all" if seed == 1 else [4, 10, 2][seed % 3],
        "min_mutual_friends": 1 + seed // 4 % 2,
        "cold_start": seed % 4 != 1,
    }
    built = build(**write_inputs(graph, tmp_path), **settings, engine=engine, batch_paths=[None, 3000][seed // 2 % 2])
    assert_matches_oracle(built.fetch_rows, Oracle(graph, **settings))


def test_statuses_deleted_users_and_several_exclusion_sources(build, tmp_path):
    rng, people = random.Random(1), [f"u{index}" for index in range(40)]
    rows = [(*rng.sample(people, 2), rng.choice([*STATUSES, *["accepted"] * 4])) for _ in range(300)]
    blocks, mutes = ([tuple(rng.sample(people, 2)) for _ in range(15)] for _ in range(2))
    accounts = [(user, user.upper(), "2026-01-01" * (user == "u1"), 2 * (user == "u2"), "NY") for user in people[1:]]
    graph = Graph(
        [row[:2] for row in rows if row[2] == "accepted"],
        exclusions=[(*row[:2], STATUSES[row[2]]) for row in rows if row[2] != "accepted"]
        + [(*pair, "block") for pair in blocks]
        + [(*pair, "dismissed") for pair in mutes],
        inactive={"u0", "u1", "u2"},
        names={user: user.upper() for user in people[1:]},
    )
    built = build(
        input=write_csv(tmp_path / "friendships.csv", "requester_id,addressee_id,status", rows),
        users=write_csv(tmp_path / "accounts.csv", "id,display_name,banned_at,user_status,state", accounts),
        exclusions=[
            write_csv(tmp_path / "blocks.csv", "blocker_id,blocked_id", blocks),
            f"dismissed={write_csv(tmp_path / 'mutes.csv', 'whom,who', [pair[::-1] for pair in mutes])}",
        ],
        users_columns="name=display_name",
        users_status_map="0=active,2=inactive",
        exclusions_columns={"user_id": "who", "other_id": "whom"},
        ignore_columns="state",
        require_user_row=True,
    )
    oracle = Oracle(graph)
    assert_matches_oracle(built.fetch_rows, oracle)
    conflicts = {frozenset((a, b)) for a, b, kind in graph.exclusions if kind != "dismissed" and b in oracle.friends[a]}
    assert conflicts
    assert built.fetch_rows("select conflicting_pair_count from graph_summary") == [(len(conflicts),)]


@pytest.mark.parametrize(
    ("friendship", "score", "is_partitioned"),
    [("either", "adamic_adar", True), pytest.param("follows", "jaccard", False, marks=slow)],
)
def test_a_new_user_gets_the_list_that_the_next_build_would_give(tmp_path, friendship, score, is_partitioned):
    rng, graph = random.Random(2), generate_graph(220, parts=9, rules=True)
    if is_partitioned:
        add_partitions(rng, graph)
    settings = {"friendship": friendship, "score": score, "cold_start": True, "top_k": 6}
    built = Project(tmp_path).build(**write_inputs(graph, tmp_path), **settings)

    with Results(built.db) as results:
        for _ in range(10):
            blocked, *friends = rng.sample(sorted(graph.people), 6)
            friends.append(blocked)
            partition = rng.choice([("acme", True), ("acme", False)]) if is_partitioned else ()
            next_graph = replace(
                graph,
                entries=graph.entries + [("new", friend) for friend in friends],
                exclusions=[*graph.exclusions, ("new", blocked, "block")],
                partitions=graph.partitions and graph.partitions | {"new": partition},
            )
            expected = [
                row[1:] for row in Oracle(next_graph, **settings).get_tables()["recommendations"] if row[0] == "new"
            ]
            actual = results.recommend_for_friends([*friends, "nobody"], excluded=[blocked], partition=partition)
            assert [(*row[:4], row[5], row[4]) for row in map(astuple, actual)] == expected
        with pytest.raises(MutualsError, match="the build has"):
            results.recommend_for_friends(friends, partition=() if is_partitioned else "acme")
