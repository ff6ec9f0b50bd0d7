"""`mutuals evaluate` and `mutuals.evaluate`: all the scores at once, the verdict, and publishing."""

from dataclasses import asdict, fields, replace
from datetime import UTC, datetime

import duckdb
import networkx as nx
import pytest
from command_line import EXAMPLES, run_mutuals, run_mutuals_json, write_tables
from evaluation_oracle import assert_measures_equal, expected_rows, select_hidden_pairs
from oracle import SCORES, Graph
from test_evaluation import generate_irregular_graph, read_contents, write_pairs

import mutuals as api
from mutuals.evaluation.outcome import Evaluation, Measures


def fetch_rows(db, query):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.sql(query).fetchall()


def assert_is_fit_for_bi_tools(db):
    for catalog in ("duckdb_columns()", "duckdb_tables()"):
        comments = fetch_rows(db, f"select comment from {catalog} where table_name = 'evaluation'")
        assert comments and all(comment for (comment,) in comments)
    assert fetch_rows(db, "select tags['storage_version'] from duckdb_databases() where not internal") == [("v1.4.0+",)]


@pytest.mark.slow
def test_all_scores_equal_the_independent_measures(tmp_path):
    graph = generate_irregular_graph()
    options = ["--hidden-percent", 20, "--seed", 3, *(f"--score={score}" for score in SCORES)]
    found = run_mutuals_json(tmp_path, "evaluate", write_pairs(tmp_path, graph), *options)
    expected = expected_rows(graph, select_hidden_pairs(graph, seed=3, percent=20), SCORES)
    assert_measures_equal(found["rows"], expected)
    assert len({expected[score, "all"]["ndcg"] for score in SCORES}) == len(SCORES)
    assert expected[found["winner"], "all"]["place"] == 1

    db = tmp_path / "mutuals.duckdb"
    assert fetch_rows(db, "select table_name from information_schema.tables") == [("evaluation",)]
    assert fetch_rows(db, "select distinct input from evaluation") == [(str(tmp_path / "pairs.csv"),)]
    assert_is_fit_for_bi_tools(db)


def test_the_verdict_names_the_winner_only_beyond_noise():
    blank = Measures(**{field.name: 0 for field in fields(Measures)} | {"band": "all"})
    gap = {"recall_gap": 0.1, "recall_gap_low": 0.08, "recall_gap_high": 0.12}
    best, second = replace(blank, score="cosine", recall=0.4), replace(blank, score="jaccard", is_behind=True, **gap)
    third = replace(second, score="most_popular")

    def verdict(*measures):
        return Evaluation("x", 10, "hash", 10, 0, "either", 1, False, datetime.now(UTC), list(measures)).verdict

    assert verdict(best, second, third, replace(blank, band="0")) == (
        "cosine wins, with a recall@10 of 0.400. Its lead of 0.1000 over jaccard is beyond noise "
        "(95% interval 0.0800 to 0.1200, paired by user)."
    )
    assert verdict(best, second, replace(third, is_behind=False)) == (
        "No clear winner. cosine comes first, with a recall@10 of 0.400, but is within noise of most_popular."
    )
    assert verdict(replace(best, score="most_popular"), second).endswith("a build can use, jaccard comes first.")
    assert verdict(replace(best, recall=0), second).startswith("No score wins")


def test_a_row_describes_only_a_build_with_the_same_score_settings():
    evaluation = Evaluation("x", 10, "time", 10, None, "either", 1, False, datetime.now(UTC), [], half_life="2w")
    assert evaluation.has_measured("adamic_adar", {"half_life": "2w"}) and evaluation.has_measured("learned", {})
    assert not evaluation.has_measured("adamic_adar", {}) and not evaluation.has_measured("learned", {"model": "m"})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"score": ["cosine", "best"]}, "score cannot be 'best'. Valid values: mutual_count, adamic_adar"),
        ({"hold_out": 5}, "there is no setting hold_out. .* hidden_percent, .*seed"),
    ],
)
def test_a_bad_call_is_rejected_before_any_work(call, message):
    with pytest.raises(api.MutualsError, match=message):
        api.evaluate("no such file", **call)


@pytest.mark.slow
def test_a_graph_in_python():
    network = nx.powerlaw_cluster_graph(80, 3, 0.8, seed=2)
    graph = Graph([*network.edges])
    found = api.evaluate(network, score="jaccard", top_k=3, quiet=True)
    assert_measures_equal(
        [asdict(row) for row in found.rows], expected_rows(graph, select_hidden_pairs(graph), ["jaccard"], 3)
    )
    assert found.input == "a Graph in Python"


@pytest.mark.slow
def test_the_evaluation_joins_the_published_results_and_follows_their_input(tmp_path):
    source, db = write_pairs(tmp_path, generate_irregular_graph()), tmp_path / "mutuals.duckdb"
    run_mutuals(tmp_path, "build", source)
    before = read_contents(db)
    shown = run_mutuals(tmp_path, "evaluate", source, "--score", "cosine").stdout
    assert read_contents(db) == before
    ((recall,),) = fetch_rows(db, "select recall from evaluation where score = 'cosine' and band = 'all'")
    assert f"{recall:.3f} (" in shown and "within two hops" in shown and "noise" in shown

    published = db.read_bytes()
    assert "top_k must be a number" in run_mutuals(tmp_path, "evaluate", source, "--top-k", "all", code=1).stderr
    assert db.read_bytes() == published

    measured = fetch_rows(db, "from evaluation")
    assert "kept the evaluation of" in run_mutuals(tmp_path, "build", source, "--score", "cosine").stderr
    assert fetch_rows(db, "from evaluation") == measured
    assert_is_fit_for_bi_tools(db)

    assert f"dropped the evaluation of {source}" in run_mutuals(tmp_path, "build", EXAMPLES / "qq.txt").stderr
    assert not fetch_rows(db, "from duckdb_tables() where table_name = 'evaluation'")


@pytest.mark.slow
def test_a_build_may_follow_an_evaluation_into_a_new_file(tmp_path):
    run_mutuals(tmp_path, "evaluate", EXAMPLES / "qq.txt", "--score", "cosine", "--hidden-percent", 30)
    assert "kept the evaluation" in run_mutuals(tmp_path, "build", EXAMPLES / "qq.txt").stderr


def test_a_database_of_somebody_else_is_left_alone(tmp_path):
    with duckdb.connect(tmp_path / "theirs.duckdb") as connection:
        connection.execute("create table evaluation as select 1 as grade")
    with pytest.raises(api.MutualsError, match="which mutuals did not create"):
        api.evaluate(EXAMPLES / "qq.txt", db=tmp_path / "theirs.duckdb")
    assert fetch_rows(tmp_path / "theirs.duckdb", "from evaluation") == [(1,)]


@pytest.mark.slow
def test_recall_on_wosn_agrees_with_a_sampled_computation(data_dir):
    """The references come from samples of 3,000 users under another draw, and are good to about 0.02."""
    references = {"mutual_count": 0.32, "adamic_adar": 0.34, "jaccard": 0.27}
    found = api.evaluate(data_dir / "graphs/facebook-wosn-links-notime.txt.gz", quiet=True)
    recall = {row.score: row.recall for row in found.overall if row.score in references}
    assert recall == pytest.approx(references, abs=0.02)
    assert [row.score for row in found.overall[:3]] == ["learned", "triangle_weighted", "adamic_adar"]
    assert found.is_beyond_noise


@pytest.mark.slow
def test_the_scores_that_the_settings_rule_out_are_named(tmp_path):
    write_tables(tmp_path, {"pairs.csv": [["user_id", "friend_id"], *nx.karate_club_graph().edges]})
    done = run_mutuals(tmp_path, "evaluate", "pairs.csv", "--engine", "sql")
    assert "left out the scores that these settings do not allow: learned." in done.stderr
    assert "cosine" in done.stdout and "learned" not in done.stdout
