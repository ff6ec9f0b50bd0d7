"""The scores with a weight on each edge, from plain sets, and random times and weights for a graph."""

import math
import random
from collections import defaultdict

import pytest
from oracle import Oracle
from random_graphs import write_csv, write_inputs

DAY = 86400


def write_weighted_inputs(graph, directory, format_time=int):
    """The settings, and each entry as (user, friend, time in seconds, weight). Some have no time or weight."""
    rng = random.Random(0)
    graph.entries += [(person, person) for person in sorted(graph.people)]  # keeps the friendless in the pairs
    rows = [
        (*entry, rng.choice([None, *[(19700 + rng.randrange(100)) * DAY] * 9]), rng.choice([None, 0, 0.5, 3, 40]))
        for entry in graph.entries
    ]
    scaled = [(user, friend, time and format_time(time), weight) for user, friend, time, weight in rows]
    settings = write_inputs(graph, directory) | {"time_column": "since"}
    return settings | {"input": write_csv(directory / "timed.csv", "user_id,friend_id,since,messages", scaled)}, rows


class WeightedOracle(Oracle):
    def __init__(self, graph, rows=(), half_life=None, weight_column=None, **settings):
        super().__init__(graph, **settings)
        self.has_half_life, self.weights, times = half_life is not None, defaultdict(float), defaultdict(list)
        for user, friend, time, weight in rows:
            self.weights[user, friend] += (weight or 0) * bool(weight_column)
            for pair in [(user, friend), (friend, user)][: 1 if self.is_follow_graph else 2]:
                times[pair] += [time] if time else []
        starts = {
            (user, friend): min(times[user, friend], default=0)
            for friend in graph.people
            for user in self.followers_of[friend]
        }
        latest, self.activity = max(starts.values()), defaultdict(float)
        for pair, start in starts.items() if half_life else []:
            for person in pair:
                self.activity[person] += 0.5 ** ((latest - start) / DAY / int(half_life[:-1])) / 2

    def get_tie(self, user, friend):
        return 1 + len(self.friends[user] & self.previous_hops[friend]) * (self.score_name == "triangle_weighted")

    def get_edge_factor(self, user, friend):
        weight = max(self.weights[user, friend], 0 if self.is_follow_graph else self.weights[friend, user])
        return math.sqrt(self.get_tie(user, friend)) * (1 + math.log(1 + weight))

    def score(self, user, other, mutual=None):
        edges = {
            friend: (friend, other) if self.is_follow_graph else (other, friend) for friend in self.previous_hops[other]
        }
        total = 0
        for friend in mutual or self.get_mutual_friends(user, other):
            is_triangle = self.score_name == "triangle_weighted"
            weight = len(self.next_hops[friend]) ** -0.75 if is_triangle else super().score(user, other, [friend])
            total += weight * self.get_edge_factor(user, friend) * self.get_edge_factor(*edges[friend])
        total *= math.sqrt(len(edges) / sum(self.get_tie(*edge) for edge in edges.values()))
        return total * (math.sqrt(self.activity[other] + 0.1) if self.has_half_life else 1)


def fetch_lists(built):
    """By user: (candidate, score, mutual friend count, preview) of each row that is no fill, best first."""
    lists = defaultdict(list)
    for user, *row in built.fetch_rows("""
        select user_id, candidate_id, score, mutual_friend_count, mutual_friends_preview
        from recommendations where reason = 'mutual_friends' order by user_id, rank
    """):
        lists[user].append(tuple(row))
    return lists


def assert_lists_are_valid(lists, oracle):
    """Everything but the scores: who may be listed, how many are, and their mutual friends."""
    assert set(lists) <= oracle.active
    for user in oracle.active:
        candidates, rows = oracle.get_candidates(user), lists.get(user, [])
        assert len({row[0] for row in rows} & set(candidates)) == len(rows) == len(candidates[: oracle.top_k]), user
        for candidate, _, count, preview in rows:
            mutual = oracle.get_mutual_friends(user, candidate)
            assert (count, preview) == (
                len(mutual),
                [] if user in oracle.graph.hiding else mutual[: oracle.preview_size],
            )


def assert_scores_match(lists, oracle):
    """Rounding may order two mathematically equal scores either way, so ranks are compared by their scores."""
    assert_lists_are_valid(lists, oracle)
    for user, rows in lists.items():
        scores = pytest.approx([row[1] for row in rows], rel=1e-6, abs=1e-8)
        assert [oracle.score(user, row[0]) for row in rows] == scores, user
        assert [oracle.score(user, other) for other in oracle.get_candidates(user)[: oracle.top_k]] == scores, user
