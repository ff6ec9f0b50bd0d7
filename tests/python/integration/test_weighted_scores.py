"""triangle_weighted, weight_column and half_life agree with plain sets, and to the last bit between the engines."""

import random
from datetime import UTC, datetime

import pytest
from random_graphs import add_partitions, generate_graph
from weighted_oracle import WeightedOracle, assert_scores_match, fetch_lists, write_weighted_inputs

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("meaning", "format_time"),
    [
        ({"score": "triangle_weighted", "friendship": "listed", "top_k": 3}, int),
        (
            {"score": "triangle_weighted", "friendship": "follows", "half_life": "20d", "weight_column": "messages"},
            lambda time: time * 1000,
        ),
        (
            {"score": "adamic_adar", "half_life": "7d", "min_mutual_friends": 2},
            lambda time: f"{datetime.fromtimestamp(time, UTC):%Y%m%d}",
        ),
        (
            {"score": "mutual_count", "weight_column": "messages", "top_k": 2, "half_life": "9d"},
            lambda time: time // 86400 + 25569,
        ),
    ],
    ids=["triangles", "everything", "half_life", "weight_column"],
)
def test_both_engines_and_explain_agree_with_the_formula(build, tmp_path, meaning, format_time):
    graph = generate_graph(40, shape="pairs", parts=18, rules=True)
    graph.entries += [(person, "hub") for person in sorted(graph.people)[:60]]
    if meaning.get("friendship") == "follows":
        add_partitions(random.Random(0), graph)
    settings, rows = write_weighted_inputs(graph, tmp_path, format_time)
    oracle = WeightedOracle(graph, rows, **meaning)
    sql_lists = fetch_lists(build(**settings, **meaning, engine="sql", batch_paths=3000))
    built = build(**settings, **meaning, engine="kernel")
    assert fetch_lists(built) == sql_lists
    assert_scores_match(sql_lists, oracle)

    user, (candidate, score, *_) = max(
        ((user, rows[0]) for user, rows in sql_lists.items()), key=lambda item: item[1][2]
    )
    ((explained, friends),) = built.fetch_private_rows(
        "select score, mutual_friends from explain_pair(?, ?)", user, candidate
    )
    shares = {friend: oracle.score(user, candidate, [friend]) for friend in oracle.get_mutual_friends(user, candidate)}
    assert explained == score
    assert {friend["friend_id"]: friend["adds"] for friend in friends} == pytest.approx(shares, rel=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"half_life": "90d"}, "half_life needs time_column"),
        ({"half_life": "90", "time_column": "year"}, "Give a duration with its unit"),
        ({"half_life": "90d", "time_column": "year"}, "half_life needs dates or Unix times"),
        ({"half_life": "90d", "time_column": "position"}, "half_life needs dates or Unix times"),
        ({"weight_column": "year", "score": "jaccard"}, "jaccard is a ratio"),
        ({"score": "learned", "engine": "sql"}, "runs only on the kernel"),
        ({"score": "learned", "weight_column": "year"}, "does not use weight_column"),
        ({"score": "cosine", "model": "model.json"}, "model is for the score learned"),
    ],
)
def test_settings_that_cannot_apply_stop_the_build(build, tmp_path, settings, message):
    (tmp_path / "pairs.csv").write_text("user_id,friend_id,year,position\na,b,2019,1\nb,c,2020,30000\n")
    assert message in build(input=tmp_path / "pairs.csv", **settings, fails=True).error
