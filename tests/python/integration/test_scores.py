"""The scores agree with NetworkX on a real graph, and equal scores tie exactly."""

from itertools import count

import networkx as nx
import pytest
from oracle import SCORES, Graph, Oracle, assert_matches_oracle
from random_graphs import write_inputs

pytestmark = pytest.mark.slow

NETWORKX = {
    "mutual_count": lambda graph, pairs: ((a, b, len(nx.common_neighbors(graph, a, b))) for a, b in pairs),
    "adamic_adar": nx.adamic_adar_index,
    "resource_allocation": nx.resource_allocation_index,
    "jaccard": nx.jaccard_coefficient,
    "cosine": lambda graph, pairs: (
        (a, b, len(nx.common_neighbors(graph, a, b)) / (graph.degree[a] * graph.degree[b]) ** 0.5) for a, b in pairs
    ),
}


@pytest.mark.parametrize("score", SCORES)
def test_both_engines_agree_with_networkx_on_facebook(build, data_dir, score, record_property):
    path = data_dir / "graphs/facebook_combined.txt.gz"
    sql, kernel = (
        build(input=path, score=score, engine=engine, max_stored_paths=0).fetch_rows(
            "select user_id, candidate_id, score, * from recommendations order by user_id, rank"
        )
        for engine in ("sql", "kernel")
    )
    assert sql == kernel

    graph = nx.read_edgelist(path)
    expected = NETWORKX[score](graph, [row[:2] for row in sql])
    difference = max(abs(row[2] - value) for row, (_, _, value) in zip(sql, expected, strict=True))
    record_property("largest_difference", difference)
    assert difference < 1e-6

    # The right scores could still belong to the wrong people: rank all the candidates of some users.
    for user in list(graph)[::100]:
        candidates = {other for friend in graph[user] for other in graph[friend]} - {user, *graph[user]}
        values = [value for _, _, value in NETWORKX[score](graph, [(user, other) for other in candidates])]
        assert [row[2] for row in sql if row[0] == user] == pytest.approx(sorted(values)[::-1][:10], abs=1e-6)


# The degrees of two candidates' mutual friends, with equal sums.
TIES = {
    "adamic_adar": [
        *(([base], [base**2] * 2) for base in (2, 3, 5, 6, 7, 10)),
        ([2], [8] * 3),
        ([3], [27] * 3),
        ([4] * 2, [8] * 3),
    ],
    "resource_allocation": [([2, 6], [3, 3]), ([2], [4, 7, 14, 28]), ([3], [4, 12]), ([13], [26] * 2)],
}


@pytest.mark.parametrize("engine", ["sql", "kernel"])
@pytest.mark.parametrize("score", TIES)
def test_equal_sums_of_different_terms_tie(build, tmp_path, score, engine):
    graph, ids = Graph(), map(str, count())
    for tie in TIES[score]:
        for sides in (tie, tie[::-1]):
            viewer = next(ids)
            for candidate, degrees in [(next(ids), degrees) for degrees in sides]:
                for degree, friend in zip(degrees, ids, strict=False):
                    others = [next(ids) for _ in range(degree - 2)]
                    graph.entries += [(friend, person) for person in [viewer, candidate, *others]]
    built = build(**write_inputs(graph, tmp_path), score=score, engine=engine, top_k=2)
    assert_matches_oracle(built.fetch_rows, Oracle(graph, score=score, top_k=2))
