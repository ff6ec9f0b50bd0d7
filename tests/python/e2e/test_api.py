"""mutuals.build on tables and graphs, several times in one process."""

import gc
import os
import uuid

import duckdb
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mutuals


@pytest.mark.slow
def test_a_graph_keeps_its_ids_and_isolated_nodes_and_outlives_the_next_build(tmp_path):
    graph = nx.karate_club_graph()
    graph.add_node(99)
    before = (os.getcwd(), dict(os.environ))
    first = mutuals.build(graph, db=tmp_path / "main.duckdb", top_k="all", score="jaccard")

    # The missing end makes pandas hold the friends as floats.
    pairs = pd.DataFrame({"from": [1, 2, 3], "to": [2, 3, None]})
    names = pl.DataFrame({"user_id": [2], "name": ["Two"]})
    settings = {"user_column": "from", "friend_column": "to", "users": names}
    # Both pairs are friendships of the first graph, so this is a rebuild.
    second = mutuals.build(pairs, db=tmp_path / "main.duckdb", friendship="either", allow_shrink=True, **settings)
    assert second.recommend(1) == [mutuals.Recommendation(3, 1, 1, 1, [2], "mutual_friends")]
    assert [row.candidate_id for row in second.recommend_for_friends([2.0], excluded=pairs["to"][1:])] == [1]
    assert second.names([1, 2]) == {2: "Two"}
    assert second.summary.input_issue_count == 1

    assert first.summary.user_count == 35
    assert first.recommend(99) == []
    assert first.mutual_friends(0, "33") == sorted(nx.common_neighbors(graph, 0, 33))
    shared = {other: sorted(nx.common_neighbors(graph, 8, other)) for other in graph if other != 8}
    assert first.common_friends_of("8") == [
        mutuals.CommonFriends(other, shared[other], len(shared[other]), graph.has_edge(8, other))
        for other in sorted(shared, key=lambda other: (-len(shared[other]), other))
        if shared[other]
    ]
    assert first.common_friends_of(99) == []
    expected = {
        other: score
        for _, other, score in nx.jaccard_coefficient(graph, [(0, n) for n in nx.non_neighbors(graph, 0)])
        if score
    }
    assert {row.candidate_id: row.score for row in first.recommend(0)} == pytest.approx(expected, abs=1e-6)
    assert first.table("users").df()["user_id"].tolist() == sorted(graph)
    assert first.sql("select friend_count from users where user_id = ?", 33).fetchall() == [(graph.degree[33],)]
    for unknown in ("007", 1.2, "x"):
        with pytest.raises(mutuals.UnknownUserError):
            first.recommend(unknown)
    assert (os.getcwd(), dict(os.environ)) == before


@pytest.mark.slow
def test_categorical_uuids_keep_their_values():
    a, b, c = (uuid.UUID(int=n) for n in (1, 2, 3))
    results = mutuals.build(pd.DataFrame({"user_id": [a, b], "friend_id": [b, c]}).astype("category"), quiet=True)
    assert [row.candidate_id for row in results.recommend(a)] == [c]


@pytest.mark.slow
def test_float_ids_in_sql_exclude_a_candidate_of_a_new_user(tmp_path):
    mutuals.build(nx.path_graph(3), db=tmp_path / "path.duckdb", quiet=True).close()
    with duckdb.connect(tmp_path / "path.private.duckdb", read_only=True) as connection:
        query = "select candidate_id from recommend_for_friends([1.0], excluded_ids := [0::double])"
        assert connection.sql(query).fetchall() == [(2,)]


@pytest.mark.slow
def test_an_arrow_table_of_uuid_lists_builds_into_a_temporary_file(capfd):
    a, b, c = (uuid.UUID(int=n * 0xABC) for n in (1, 2, 3))
    ids = pa.array([user.bytes for user in (b, a, c)], pa.uuid())
    results = mutuals.build(
        pa.table({"user_id": ids[:1], "friends": pa.ListArray.from_arrays([1, 3], ids)}), quiet=True
    )
    assert [row.candidate_id for row in results.recommend(str(a).upper())] == [c]
    assert capfd.readouterr() == ("", "")

    directory = results.path.parent
    del results
    gc.collect()
    assert not directory.exists()


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        ("friends.txt", {"topk": 3}, "no setting topk"),
        (42, {}, "cannot read this int"),
        (nx.Graph([(1, "a")]), {}, "one type"),
        (nx.grid_2d_graph(2, 2), {}, "relabel_nodes"),
        (pd.DataFrame({"user_id": [1, "a"], "friend_id": [2, 3]}), {}, "user_id"),
        (pd.DataFrame({"user_id": [1, 2], "friend_id": [2**60 + 1, None]}), {}, "may have lost digits"),
        (pl.DataFrame({"user_id": [uuid.UUID(int=1)], "friend_id": [uuid.UUID(int=2)]}), {}, "Polars type Object"),
    ],
)
def test_what_cannot_be_built_is_rejected_in_words(tmp_path, source, settings, words):
    with pytest.raises(mutuals.MutualsError, match=words):
        mutuals.build(source, db=tmp_path / "out.duckdb", **settings)
    assert not list(tmp_path.iterdir())
