"""What the table `evaluation` should hold, from the plain-set oracle's lists and the textbook formulas."""

import hashlib
import math
import statistics
from collections import defaultdict
from dataclasses import replace

import pytest
from oracle import Oracle

BANDS = {"all": range(10**9), "0": [0], "1-4": range(1, 5), "5-19": range(5, 20), "20-99": range(20, 100)}
BANDS["100+"] = range(100, 10**9)


def select_hidden_pairs(graph, seed=0, percent=10, pair_type=frozenset):
    """The hidden pairs, as the docs define them. Those of a follow graph are tuples."""

    def get_bucket(pair):
        digest = hashlib.md5(
            " ".join([str(seed), *(pair if pair_type is tuple else sorted(map(str, pair)))]).encode()
        ).digest()
        return int.from_bytes(digest[8:], "little") % 100

    return {pair_type(pair) for pair in graph.entries if pair[0] != pair[1] and get_bucket(pair) < percent}


def get_training_graph(graph, hidden_pairs):
    entries = [entry for entry in graph.entries if hidden_pairs.isdisjoint([frozenset(entry), entry])]
    return replace(graph, entries=entries, friendless=graph.people)


def compute_interval(name, values, lowest=0):
    mean = statistics.fmean(values)
    if len(values) == 1:
        return {name: mean, f"{name}_low": None, f"{name}_high": None}
    margin = statistics.NormalDist().inv_cdf(0.975) * statistics.stdev(values) / math.sqrt(len(values))
    return {name: mean, f"{name}_low": max(mean - margin, lowest), f"{name}_high": min(mean + margin, 1)}


def compute_metrics(recommended, relevant, k):
    ranks = [rank for rank, person in enumerate(recommended, 1) if person in relevant]
    ideal = range(1, min(k, len(relevant)) + 1)
    return {
        "precision": len(ranks) / k,
        "recall": len(ranks) / len(relevant),
        "ndcg": sum(1 / math.log2(rank + 1) for rank in ranks) / sum(1 / math.log2(rank + 1) for rank in ideal),
        "hit_rate": float(bool(ranks)),
    }


def expected_rows(graph, hidden_pairs, scores, top_k=10, **settings):
    """{(score, band): {column: value}}"""
    training = get_training_graph(graph, hidden_pairs)
    known = Oracle(training, top_k=top_k, **settings)
    whole = Oracle(graph, friendship=known.rule)
    relevant = defaultdict(set)
    for user in known.active - graph.hiding:
        for friend in whole.friends[user] - known.friends[user]:
            if known.is_eligible(user, friend):
                relevant[user].add(friend)
    reachable_counts = {user: len(friends & known.get_two_hop_users(user)) for user, friends in relevant.items()}

    lists = {"most_popular": {u: [p for p in known.popular if known.is_eligible(u, p)][:top_k] for u in relevant}}
    for score in scores:
        oracle = Oracle(training, score=score, top_k=top_k, **settings)
        lists[score] = {user: [candidate for candidate, *_ in oracle.recommend(user)] for user in relevant}

    rows = {}
    for band, counts in BANDS.items():
        users = [user for user in relevant if len(known.friends[user]) in counts]
        if not users:
            continue
        measured = {score: [compute_metrics(lists[score][u], relevant[u], top_k) for u in users] for score in lists}
        for score, each in measured.items():
            row = rows[score, band] = {"user_count": len(users), "hidden_count": sum(len(relevant[u]) for u in users)}
            for name in each[0]:
                row |= compute_interval(name, [one[name] for one in each])
            row["two_hop_share"] = sum(reachable_counts[user] for user in users) / row["hidden_count"]
            row["recall_ceiling"] = statistics.fmean(
                min(reachable_counts[user], top_k) / len(relevant[user]) for user in users
            )

        means = {s: [-round(rows[s, band][name], 10) for name in ("recall", "ndcg")] for s in measured}
        order = sorted(measured, key=lambda score: (means[score], score == "most_popular", score))
        for place, score in enumerate(order, 1):
            differences = [
                best["recall"] - own["recall"] for best, own in zip(measured[order[0]], measured[score], strict=True)
            ]
            row = rows[score, band]
            row |= {"place": place, **compute_interval("recall_gap", differences, lowest=-1)}
            row["is_behind"] = len(users) >= 30 and row["recall_gap_low"] > 0
    return rows


def assert_measures_equal(found, expected):
    """`found` holds a dict for each row of the table."""
    assert sorted((row["score"], row["band"]) for row in found) == sorted(expected)
    for row in found:
        relevant = expected[row["score"], row["band"]]
        assert {name: row[name] for name in relevant} == pytest.approx(relevant, abs=1e-7), (row["score"], row["band"])
