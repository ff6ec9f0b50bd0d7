"""NetworkX and a Counter.

python -m benchmarks.peers.graph_library PAIRS.csv OUT.duckdb
"""

import heapq
import sys
from collections import Counter
from itertools import chain

import duckdb
import networkx as nx
import pyarrow as pa


def main(file: str, database: str) -> None:
    with open(file) as lines:
        next(lines)
        graph = nx.parse_edgelist(lines, delimiter=",", nodetype=int, data=False)
    friends = {user: set(graph[user]) for user in graph}
    rows = []
    for user, user_friends in friends.items():
        counts = Counter(chain.from_iterable(friends[friend] for friend in user_friends))
        candidates = counts.keys() - user_friends - {user}
        for rank, (_, candidate) in enumerate(heapq.nsmallest(10, ((-counts[node], node) for node in candidates)), 1):
            rows.append((user, candidate, rank, counts[candidate], sorted(user_friends & friends[candidate])[:5]))
    names = ["user_id", "candidate_id", "rank", "mutual_friend_count", "mutual_friends_preview"]
    duckdb.connect(database).from_arrow(pa.table(list(zip(*rows, strict=True)), names)).create("recommendations")


if __name__ == "__main__":
    main(*sys.argv[1:])
