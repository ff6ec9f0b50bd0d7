"""`mutuals train`, and the evaluation of its model and of another system's lists."""

from dataclasses import replace

import networkx as nx
import pytest
from command_line import EXAMPLES, run_mutuals, run_mutuals_json
from random_graphs import write_csv

import mutuals as api
from mutuals.learning import training

pytestmark = pytest.mark.slow


def test_a_trained_follow_model_is_measured_without_leakage_and_built_with(tmp_path, data_dir):
    source = [data_dir / "graphs/CollegeMsg.txt", "--friendship", "follows", "--time-column", 3]
    trained = run_mutuals_json(tmp_path, "train", *source, "--output", "model.json")
    assert trained["optional_features"] == ["activity", "direction"]
    assert trained["recall"] > trained["pretrained_recall"]

    evaluate = ["evaluate", *source, "--model", "model.json"]
    rows = run_mutuals_json(tmp_path, *evaluate, "--score", "mutual_count")["rows"]
    recall = {row["score"]: row["recall"] for row in rows if row["band"] == "all"}
    assert recall["learned"] > recall["mutual_count"]
    # Only the evaluation adds followers to short lists.
    assert recall["learned"] >= trained["recall"]
    (tmp_path / "earlier.txt").write_text("".join(source[0].read_text().splitlines(keepends=True)[:30_000]))
    refusal = run_mutuals(tmp_path, "evaluate", "earlier.txt", *evaluate[2:], code=1)
    assert "may have seen those that this evaluation hides" in refusal.stderr
    assert "measuring mutual_count" not in refusal.stderr

    assert run_mutuals_json(tmp_path, "build", *source, "--model", "model.json")["score"] == "learned"
    refusal = run_mutuals(tmp_path, "build", *source[:3], "--model", "model.json", code=1)
    assert refusal.stderr.endswith("mutuals: the model was trained with time_column, so this input needs it too.\n")


def test_a_worse_model_is_not_saved(tmp_path, monkeypatch):
    def fit_inverse(model, *_):
        return replace(model, parameters=[*model.parameters[:4], *(-array for array in model.parameters[4:])])

    monkeypatch.setattr(training, "fit_model", fit_inverse)
    network = nx.powerlaw_cluster_graph(300, 4, 0.8, seed=0)
    result = api.train(network, tmp_path / "model.json", quiet=True)
    assert result.path is None and not list(tmp_path.iterdir())
    learned, _ = api.evaluate(network, score="learned", quiet=True).overall
    assert (result.pretrained_recall, result.user_count) == (pytest.approx(learned.recall), learned.user_count)


def test_training_replaces_no_other_file(tmp_path):
    (tmp_path / "friends.txt").write_text("a,b\n")
    assert "is no model" in run_mutuals(tmp_path, "train", EXAMPLES / "qq.txt", "-o", "friends.txt", code=1).stderr
    assert (tmp_path / "friends.txt").read_text() == "a,b\n"


def test_a_baseline_file_is_scored_on_the_latest_pairs(tmp_path):
    ring = [(f"u{number}", f"u{(number + 1) % 18}", 1) for number in range(18)]
    source = write_csv(tmp_path / "pairs.csv", "user_id,friend_id,since", [*ring, ("u0", "u9", 2), ("u3", "u5", 2)])
    # u1 is already a friend of u0, so u9 comes first. u5 is second for u3, which is beyond a top 1.
    lists = [("u0", "u1", 0.9), ("u0", "u9", 0.5), ("u0", "gone", 0.7), ("u3", "u5", 0.1), ("u3", "u7", 0.2)]
    baseline = write_csv(tmp_path / "current.csv", "user_id,candidate_id,score", lists)
    found = api.evaluate(source, score="mutual_count", baseline=baseline, time_column="since", top_k=1, quiet=True)
    assert [(row.recall, row.user_count) for row in found.overall if row.score == "baseline"] == [(1 / 4, 4)]
    with pytest.raises(api.MutualsError, match="baseline needs time_column"):
        api.evaluate(source, baseline=baseline, quiet=True)
