"""What every public table should hold, worked out with plain sets and fractions. It shares nothing with the models."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

import pytest

RULES = ["either", "both", "listed", "listed_by"]
SCORES = ["mutual_count", "adamic_adar", "resource_allocation", "jaccard", "cosine"]


@dataclass
class Graph:
    """An input: its entries as (user, friend) with any repeats, and exclusions in force as (user, other, kind)."""

    entries: list = field(default_factory=list)
    friendless: set = field(default_factory=set)
    shape: str = "pairs"
    exclusions: list = field(default_factory=list)
    inactive: set = field(default_factory=set)
    undiscoverable: set = field(default_factory=set)
    hiding: set = field(default_factory=set)
    names: dict = field(default_factory=dict)
    partitions: dict | None = None  # (tenant, is_minor) by person

    @property
    def user_row_ids(self):
        """Everyone who needs a row in the users input."""
        return self.inactive | self.undiscoverable | self.hiding | set(self.names) | set(self.partitions or ())

    @property
    def people(self):
        return {person for entry in self.entries for person in entry} | self.friendless | self.user_row_ids


def get_id_sort_key(person):
    text = str(person)
    return (0, int(text), text) if re.fullmatch("[0-9]+", text) else (1, 0, text)


@cache
def factor_power(number):
    """(base, exponent) with the smallest base: 64 is 2 ** 6."""
    for exponent in range(number.bit_length(), 0, -1):
        base = round(number ** (1 / exponent))
        if base**exponent == number:
            return base, exponent


def compute_adamic_adar(degrees):
    """Collects the terms by base first, so that equal sums such as 2 / ln 9 and 1 / ln 3 give the very same float."""
    shares = Counter()
    for degree in degrees:
        base, exponent = factor_power(max(degree, 2))
        shares[base] += Fraction(1, exponent)
    return math.fsum(share / math.log(base) for base, share in shares.items())


class Oracle:
    def __init__(
        self,
        graph,
        friendship="auto",
        score="mutual_count",
        top_k=10,
        min_mutual_friends=1,
        preview_size=5,
        cold_start=False,
    ):
        self.graph, self.score_name, self.cold_start = graph, score, cold_start
        self.top_k = None if top_k == "all" else top_k
        self.min_mutual_friends, self.preview_size = min_mutual_friends, preview_size
        self.active = graph.people - graph.inactive
        self.recommendable = self.active - graph.undiscoverable - graph.hiding

        self.named = {(user, friend) for user, friend in graph.entries if user != friend}
        named_by = {(friend, user) for user, friend in self.named}
        self.linked, self.returned = self.named | named_by, self.named & named_by
        self.rule = friendship
        if friendship == "auto":
            visible = [entry in self.returned for entry in self.named if graph.hiding.isdisjoint(entry)]
            self.rule = "listed" if graph.shape == "lists" and sum(visible) >= len(visible) / 20 else "either"
        pairs = {"either": self.linked, "both": self.returned, "listed_by": named_by}.get(self.rule, self.named)
        self.is_follow_graph = self.rule == "follows"
        if self.is_follow_graph:
            self.linked = self.named

        self.excluded_kinds = defaultdict(set)
        for user, other, kind in graph.exclusions:
            self.excluded_kinds[user, other].add(kind)
            if kind != "dismissed":
                self.excluded_kinds[other, user].add(kind)

        # friends[U] is what U may see; admirers[F] are those who openly have F as a friend.
        self.friends, self.followers_of = defaultdict(set), defaultdict(set)
        for user, friend in pairs:
            if {user, friend} <= self.active and friend not in graph.hiding and not self.is_blocked(user, friend):
                self.friends[user].add(friend)
                if user not in graph.hiding:
                    self.followers_of[friend].add(user)
        # A path is user -> friend -> candidate, where the candidate is in next_hops[friend].
        self.next_hops, self.previous_hops = self.followers_of, self.friends
        if self.is_follow_graph:
            self.next_hops, self.previous_hops = self.friends, self.followers_of
        known = [person for person in self.recommendable if self.followers_of[person]]
        self.popular = sorted(known, key=self.get_popularity_order)

    def get_popularity_order(self, person):
        return -len(self.followers_of[person]), get_id_sort_key(person)

    def is_blocked(self, user, other):
        return "block" in self.excluded_kinds.get((user, other), ())

    def is_same_partition(self, user, other):
        partitions = self.graph.partitions
        return partitions is None or (user in partitions and partitions[user] == partitions.get(other))

    def is_eligible(self, user, other):
        pair = (user, other)
        is_excluded = user == other or pair in self.linked or pair in self.excluded_kinds
        return other in self.recommendable and not is_excluded and self.is_same_partition(user, other)

    def get_mutual_friends(self, user, other):
        return sorted(self.friends[user] & self.previous_hops[other], key=get_id_sort_key)

    def get_two_hop_users(self, user):
        return {other for friend in self.friends[user] for other in self.next_hops[friend]} - {user}

    def score(self, user, other, mutual=None):
        """Equal scores are equal floats: each is rounded once, from an exact value."""
        user_friends, other_friends = self.friends[user], self.previous_hops[other]
        degrees = [len(self.next_hops[friend]) for friend in mutual or user_friends & other_friends]
        match self.score_name:
            case "mutual_count":
                return len(degrees)
            case "adamic_adar":
                return compute_adamic_adar(degrees)
            case "resource_allocation":
                return float(sum(Fraction(1, degree) for degree in degrees))
            case "jaccard":
                return len(degrees) / len(user_friends | other_friends)
            case "cosine":
                return math.sqrt(Fraction(len(degrees) ** 2, len(user_friends) * len(other_friends)))

    def get_candidates(self, user):
        """Everyone who qualifies through mutual friends, best first."""
        eligible = [
            other
            for other in self.get_two_hop_users(user)
            if self.is_eligible(user, other) and len(self.get_mutual_friends(user, other)) >= self.min_mutual_friends
        ]
        return sorted(eligible, key=lambda other: (-self.score(user, other), get_id_sort_key(other)))

    def recommend(self, user):
        """(candidate, score, reason), best first."""
        ranked = self.get_candidates(user)[: self.top_k]
        rows = [(other, self.score(user, other), "mutual_friends") for other in ranked]
        followers = self.followers_of[user] if self.is_follow_graph else ()
        fills = dict.fromkeys(sorted(followers, key=self.get_popularity_order), "follows_you")
        fills |= {other: fills.get(other, "popular") for other in self.popular if self.cold_start}
        for other, reason in fills.items():
            if len(rows) == self.top_k:
                break
            if self.is_eligible(user, other) and other not in ranked:
                rows.append((other, 0, reason))
        return rows

    def get_tables(self):
        """The rows of each public table, in the column order of COLUMNS."""
        public = self.active - self.graph.hiding
        friendships = [(user, friend) for user in public for friend in self.friends[user]]
        common = [
            (a, b, shared, len(shared), a in self.friends[b] or b in self.friends[a])
            for a in public
            for b in {other for friend in self.friends[a] for other in self.followers_of[friend]}
            for shared in [sorted(self.friends[a] & self.friends[b], key=get_id_sort_key)]
            if get_id_sort_key(a) < get_id_sort_key(b) and not self.is_blocked(a, b)
        ]
        lists = {user: self.recommend(user) for user in self.active}
        recommendations = [
            (user, other, rank, pytest.approx(score, abs=1e-8), len(mutual), reason, preview)
            for user, rows in lists.items()
            for rank, (other, score, reason) in enumerate(rows, 1)
            for mutual in [self.get_mutual_friends(user, other)]
            for preview in [mutual[: self.preview_size] if user in public else []]
        ]
        self_entries = sum(user == friend for user, friend in self.graph.entries)
        summary = (
            len(self.active),
            len(friendships),
            len(self.graph.entries),
            len(self.graph.entries) - self_entries - len(self.named),
            self_entries,
            len(self.named - self.returned),
            max((len(self.friends[user]) for user in public), default=0),
            sum(len(self.followers_of[person]) * len(self.next_hops[person]) for person in public),
            len(recommendations),
            self.rule,
        )
        return {
            "friendships": friendships,
            "common_friends": common,
            "common_friends_flat": [(a, b, friend) for a, b, mutual, *_ in common for friend in mutual],
            "recommendations": recommendations,
            "recommendations_flat": [
                (*row[:2], friend, *row[2:-1]) for row in recommendations for friend in row[-1] or [None]
            ],
            "users": [
                (user, self.graph.names.get(user), len(self.friends[user]) if user in public else None, len(rows))
                for user, rows in lists.items()
            ],
            "graph_summary": [summary],
        }


# Each table's columns, and how many of the first of them identify a row.
COLUMNS = {
    "friendships": ("user_id, friend_id", 2),
    "common_friends": ("user_a, user_b, mutual_friends, mutual_friend_count, are_friends", 2),
    "common_friends_flat": ("user_a, user_b, mutual_friend_id", 3),
    "recommendations": ("user_id, candidate_id, rank, score, mutual_friend_count, reason, mutual_friends_preview", 2),
    "recommendations_flat": ("user_id, candidate_id, mutual_friend_id, rank, score, mutual_friend_count, reason", 3),
    "users": ("user_id, name, friend_count, recommendation_count", 1),
    "graph_summary": (
        "user_count, friendship_count, entry_count, repeated_entries, self_entries, one_sided_entries, "
        "largest_friend_count, two_hop_paths, recommendation_count, friendship_rule",
        1,
    ),
}


def assert_matches_oracle(rows, oracle):
    """Compares every public table with the oracle. `rows` runs a query and returns its rows."""
    for table, expected in oracle.get_tables().items():
        columns, key_size = COLUMNS[table]
        found = [tuple(row) for row in rows(f"select {columns} from {table}")]
        found_by_key, expected_by_key = ({row[:key_size]: row for row in side} for side in (found, expected))
        differences = [
            f"found {found_by_key.get(key)}, expected {expected_by_key.get(key)}"
            for key in found_by_key | expected_by_key
            if found_by_key.get(key) != expected_by_key.get(key)
        ]
        assert not differences, f"{len(differences)} wrong rows in {table}:\n" + "\n".join(sorted(differences)[:10])
        assert len(found) == len(expected), f"{table} repeats rows"
