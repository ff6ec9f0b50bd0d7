"""The benchmark's graphs. Each is written once as a clean CSV of pairs, which every program reads."""

import gzip
import os
import re
import sys
from pathlib import Path

import numpy as np

from benchmarks.generate import HubGraph, Pairs, SocialGraph, write_pairs
from benchmarks.measure import WORK_DIRECTORY

PUBLIC = {
    "Facebook circles": "facebook_combined.txt.gz",
    "LiveJournal": "soc-LiveJournal1Adj.txt",
    "WOSN": "facebook-wosn-links-notime.txt.gz",
    "GitHub": "musae_git_edges.csv",
    "BlogCatalog": "BlogCatalog.tsv.gz",
    "Gowalla": "gowalla.txt.gz",
}
TIMESTAMPED = {
    "CollegeMsg": "CollegeMsg.txt",
    "BitcoinOTC": "soc-sign-bitcoinotc.csv",
    "MathOverflow": "sx-mathoverflow-c2a.txt.gz",
}
GENERATED = {
    "100k users": SocialGraph(100_000),
    "240k users": SocialGraph(240_000),
    "1M users": SocialGraph(1_000_000),
    "4M users": SocialGraph(4_000_000),
    "1M users, sparse": SocialGraph(1_020_000, mean_degree=8),  # a few stay friendless
    "300k users, steep": SocialGraph(300_000, mean_degree=24, exponent=2.1, max_degree=20_000, local_share=0.3, seed=7),
    "300k users, flat": SocialGraph(300_000, mean_degree=80, exponent=4, community_size=600, local_share=0.85, seed=8),
    "60k users, 8 of 80 hubs": HubGraph(60_000, 8, 80),
    "15k users, 10 of 100 hubs": HubGraph(15_000, 10, 100),
    "150k users, 10 of 100 hubs": HubGraph(150_000, 10, 100),
}
WITH_HUBS = {"Gowalla and 1 hub": 1, "Gowalla and 3 hubs": 3}
HUB_FRIENDS = 100_000


def get_public_path(name: str) -> Path:
    if "MUTUALS_DATA_DIR" not in os.environ:
        sys.exit(f"{name} is a public graph. Set MUTUALS_DATA_DIR: see docs/development.md.")
    return Path(os.environ["MUTUALS_DATA_DIR"], "graphs", (PUBLIC | TIMESTAMPED)[name]).resolve()


def get_csv_path(name: str) -> Path:
    path = WORK_DIRECTORY / "graphs" / (re.sub(r"\W+", "_", name) + ".csv")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_pairs(_load_pairs(name), path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def _load_pairs(name: str) -> Pairs:
    if name in GENERATED:
        return GENERATED[name].generate_pairs()
    if name in WITH_HUBS:
        users, friends = _load_pairs("Gowalla")
        user_ids, rng = np.union1d(users, friends), np.random.default_rng(0)
        hubs = user_ids[-1] + 1 + np.arange(WITH_HUBS[name])
        hub_friends = np.concatenate([rng.choice(user_ids, HUB_FRIENDS, replace=False) for _ in hubs])
        return np.r_[users, hubs.repeat(HUB_FRIENDS)], np.r_[friends, hub_friends]
    file = get_public_path(name)
    with gzip.open(file, "rt") if file.suffix == ".gz" else file.open() as lines:
        lists = [[int(number) for number in re.findall(r"\d+", line)] for line in lines if line[0].isdigit()]
    pairs = np.array([(user, friend) for user, *friends in lists for friend in friends])
    pairs = np.unique(np.sort(pairs), axis=0)
    return pairs[:, 0], pairs[:, 1]
