"""The features against plain sets, the compiled network against NumPy, and the model file."""

import json
import math

import networkx as nx
import numpy as np
import pytest

from mutuals import MutualsError
from mutuals.graph import FriendGraph
from mutuals.kernel import CsrMatrix
from mutuals.learning.features import FeatureExtractor
from mutuals.learning.model import PRETRAINED_PATH, load_model


@pytest.mark.slow
def test_features_equal_their_definitions():
    network = nx.powerlaw_cluster_graph(60, 3, 0.6, seed=0)
    pairs = np.array(sorted(network.to_directed().edges), np.uint32).T
    terms = {"hides_friends": np.zeros(60, bool), "is_candidate": np.ones(60, bool), "partition_index": np.zeros(60)}
    job = {"node_count": 60, "friendship_rule": "either", "is_symmetric": True, "min_mutual_friends": 1}
    extractor = FeatureExtractor(
        FriendGraph(CsrMatrix.from_pairs([pairs], 60), terms, CsrMatrix.from_pairs([], 60), job, 2), []
    )
    degree, pair_count = network.degree, 0

    def get_mutual(one, other):
        return nx.common_neighbors(network, one, other)

    for shortlists in extractor.create_shortlister(1).iter_top_k():
        extractor.compute_features(shortlists)  # what this leaves in the buffers must not affect the next call
        for u, c, row in zip(shortlists.row, shortlists.candidate, extractor.compute_features(shortlists), strict=True):
            expected = {
                "mutual_friends.count": len(get_mutual(u, c)),
                "mutual_friends.adamic_adar": next(nx.adamic_adar_index(network, [(u, c)]))[2],
                "closeness.clustering": sum(nx.clustering(network, w) for w in get_mutual(u, c)),
                "closeness.both_ties": sum(
                    math.sqrt((1 + len(get_mutual(u, w))) * (1 + len(get_mutual(w, c)))) / degree[w] ** 0.75
                    for w in get_mutual(u, c)
                ),
                "circles.walks": sum(1 / degree[x] / degree[v] for v in network[c] for x in get_mutual(u, v)),
                "circles.max_cosine": max(len(get_mutual(u, v)) / math.sqrt(degree[v]) for v in network[c]),
                "popularity.clustering": nx.clustering(network, c),
                "viewer.degree": degree[u],
            }
            assert {name: row[extractor.names.index(name)] for name in expected} == pytest.approx(expected, rel=1e-5)
            pair_count += 1
    assert pair_count == 2 * sum(bool(get_mutual(*pair)) for pair in nx.non_edges(network))


def test_a_prediction_equals_the_matrix_products_whatever_its_batch():
    model = load_model()
    inputs = np.random.default_rng(0).normal(size=(2500, len(model.features))).astype(np.float32)
    weights_1, biases_1, weights_2, biases_2, output_weights, input_weights = model.parameters
    hidden = np.maximum(np.maximum(inputs @ weights_1 + biases_1, 0) @ weights_2 + biases_2, 0)
    assert model.predict(inputs) == pytest.approx(hidden @ output_weights + inputs @ input_weights, abs=1e-3)
    assert model.predict(inputs[7:20]).tolist() == model.predict(inputs)[7:20].tolist()


def test_a_model_file_survives_a_round_trip():
    assert load_model().format_json() == PRETRAINED_PATH.read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "a later release"),
        ({"format": "other"}, "is no model"),
        ({"weights_2": [[1.0]]}, "is corrupt"),
        ({"biases_1": [math.nan] * 64}, "is corrupt"),
        ({"features": None}, "is corrupt"),
    ],
)
def test_a_damaged_model_is_rejected(tmp_path, change, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(PRETRAINED_PATH.read_text()) | change))
    with pytest.raises(MutualsError, match=message):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("change", "expected"),
    [({}, True), ({"hidden_percent": 5}, True), ({"hidden_percent": 11}, False), ({"seed": 1}, False)],
)
def test_an_evaluation_may_hide_only_what_the_training_held_out(change, expected):
    assert load_model().has_held_out({"split": "hash", "seed": 0, "hidden_percent": 10} | change) == expected
