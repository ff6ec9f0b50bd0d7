"""explain_pair agrees with the oracle on the reason, the rank, the score and each friend's share of it."""

import random
from itertools import pairwise

import pytest
from oracle import SCORES, Oracle
from random_graphs import add_partitions, generate_graph, write_inputs

COLUMNS = "outcome, rank, score, mutual_friend_count, mutual_friends, explanation, would_be_rank, cutoff_score"


def get_expected_outcome(oracle, user, other):
    graph, kinds = oracle.graph, oracle.excluded_kinds.get((user, other), ())
    mutual = oracle.get_mutual_friends(user, other)
    reasons = {
        "unknown_user": not {user, other} <= graph.people,
        "same_user": user == other,
        "inactive": not {user, other} <= oracle.active,
        "blocked": "block" in kinds,
        "hides_friends": other in graph.hiding,
        "already_friends": other in oracle.friends[user]
        or (user in oracle.friends[other] and not oracle.is_follow_graph),
        "one_sided_entry": (user, other) in oracle.linked,
        **{kind: kind in kinds for kind in ["pending", "unfriended", "dismissed"]},
        "not_discoverable": other in graph.undiscoverable,
        "other_partition": not oracle.is_same_partition(user, other),
        "recommended": other in [row[0] for row in oracle.recommend(user)],
        "no_mutual_friends": not mutual,
        "too_few_mutual_friends": len(mutual) < oracle.min_mutual_friends,
        "below_the_cut": True,
    }
    return next(reason for reason, applies in reasons.items() if applies)


def pairs_by_outcome(oracle):
    """A few pairs of every outcome."""
    rng = random.Random(0)
    people = sorted(oracle.graph.people)
    pairs = [(user, other) for user in people for other in sorted(oracle.get_two_hop_users(user))]
    pairs = rng.sample(pairs, 600) + oracle.graph.entries + [row[:2] for row in oracle.graph.exclusions]
    pairs += [(people[0], "nobody's {0}"), ("nobody", people[0]), *pairwise(people[:40])]
    pairs += [(user, row[0]) for user in people for row in oracle.recommend(user) if row[2] == "popular"][:1]
    found = {}
    for pair in pairs:
        found.setdefault(get_expected_outcome(oracle, *pair), []).append(pair)
    return {name: [*pairs[:2], pairs[-1]] for name, pairs in found.items()}


@pytest.mark.parametrize(
    "score", [score if score == "adamic_adar" else pytest.param(score, marks=pytest.mark.slow) for score in SCORES]
)
def test_every_outcome(build, tmp_path, score):
    graph = generate_graph(30, rules=True)
    add_partitions(random.Random(0), graph)
    settings = {
        "friendship": "follows" if score == "cosine" else "both",
        "score": score,
        "top_k": 2,
        "min_mutual_friends": 2,
    }
    settings["cold_start"] = score == "jaccard"
    built, oracle = build(**write_inputs(graph, tmp_path), **settings), Oracle(graph, **settings)
    cases = pairs_by_outcome(oracle)
    assert len(cases) >= 16 - oracle.is_follow_graph

    for expected, pairs in cases.items():
        for user, other in pairs:
            ((found, rank, total, count, friends, text, *cutoff),) = built.fetch_private_rows(
                f"select {COLUMNS} from explain_pair(?, ?)", user, other
            )
            assert found == expected, (user, other)
            assert user in text or other in text or user == other
            shown = {row[0]: (rank, row[1]) for rank, row in enumerate(oracle.recommend(user), 1)}
            mutual = [] if other in graph.hiding or user == other else oracle.get_mutual_friends(user, other)
            assert [friend["friend_id"] for friend in friends] == mutual
            assert count == len(mutual)
            unlisted = (None, oracle.score(user, other) if mutual else None)
            assert (rank, total) == pytest.approx(shown.get(other, unlisted))
            shares = [oracle.score(user, other, [friend]) for friend in mutual]
            assert [friend["adds"] for friend in friends] == pytest.approx(shares if total else [0] * len(mutual))
            uncut = oracle.get_candidates(user)
            is_cut = expected == "below_the_cut"
            assert cutoff == pytest.approx(
                [uncut.index(other) + 1, oracle.score(user, uncut[1])] if is_cut else [None] * 2
            )
