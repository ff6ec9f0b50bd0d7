"""Seeded social graphs: power-law degrees, communities, shuffled ids."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Pairs = tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True)
class SocialGraph:
    """The defaults give about 10,000 two-hop paths a user."""

    users: int
    mean_degree: int = 50
    exponent: float = 2.5
    max_degree: int = 6_500
    community_size: int = 150
    local_share: float = 0.6
    seed: int = 1

    def generate_pairs(self) -> Pairs:
        """Each friendship once, in random order and direction."""
        rng = np.random.default_rng(self.seed)
        edge_count = self.users * self.mean_degree // 2
        expected_degree = rng.pareto(self.exponent - 1, self.users) + 1
        expected_degree = np.minimum(expected_degree * self.mean_degree / expected_degree.mean(), self.max_degree)
        # Each user has stubs in proportion to their expected degree, and a community is a contiguous range of stubs.
        stubs = np.repeat(np.arange(self.users), np.maximum(expected_degree.round().astype(np.int64), 1))
        width = min(self.community_size * self.mean_degree, len(stubs))
        packed = np.empty(0, np.int64)
        while len(packed) < edge_count:
            sample_size = (edge_count - len(packed)) * 3 // 2 + 100
            first = rng.integers(len(stubs), size=sample_size)
            local_stub = (first // width * width + rng.integers(width, size=sample_size)) % len(stubs)
            second = np.where(
                rng.random(sample_size) < self.local_share, local_stub, rng.integers(len(stubs), size=sample_size)
            )
            a, b = stubs[first], stubs[second]
            packed = np.sort(np.r_[packed, (np.minimum(a, b) << 32 | np.maximum(a, b))[a != b]])
            packed = packed[np.r_[True, packed[1:] != packed[:-1]]]
        packed = rng.permutation(packed)[:edge_count]
        ids = rng.permutation(self.users)
        return ids[packed >> 32], ids[packed & 0xFFFFFFFF]


@dataclass(frozen=True)
class HubGraph:
    """Each user's friends are a random few of the hubs."""

    users: int
    hubs_per_user: int
    hub_count: int

    def generate_pairs(self) -> Pairs:
        hubs = np.random.default_rng(0).random((self.users, self.hub_count)).argsort()[:, : self.hubs_per_user]
        return np.arange(self.users).repeat(self.hubs_per_user), self.users + hubs.ravel()


def write_pairs(pairs: Pairs, path: Path) -> None:
    table = pa.table({"user_id": pairs[0], "friend_id": pairs[1]})
    duckdb.from_arrow(table).write_csv(str(path))
