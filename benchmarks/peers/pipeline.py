"""The fastest peer that we know: DuckDB reads and writes, and sparse_dot_topn ranks. It breaks ties arbitrarily.

python -m benchmarks.peers.pipeline PAIRS.csv OUT.duckdb
"""

import os
import sys

import duckdb
import numpy as np
import pyarrow as pa
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

BATCH_SIZE = 200_000


def read_graph(connection: duckdb.DuckDBPyConnection, file: str) -> tuple[sparse.csr_matrix, pa.Array]:
    connection.execute("create temp table entries as from read_csv(?, all_varchar = true)", [file])
    connection.execute("""
        create temp table nodes as
        select id, cast(row_number() over (order by try_cast(id as hugeint), id) - 1 as integer) as key
        from (select user_id as id from entries union select friend_id from entries)
    """)
    users, friends = connection.sql("""
        select one.key as users, other.key as friends
        from entries join nodes as one on user_id = one.id join nodes as other on friend_id = other.id
        where one.key != other.key
    """).fetchnumpy().values()  # fmt: skip
    ids = connection.sql("select id from nodes order by key").to_arrow_table().column(0).combine_chunks()
    directed = sparse.csr_matrix((np.ones(len(users), np.int32), (users, friends)), shape=(len(ids), len(ids)))
    graph = directed + directed.T
    graph.data.fill(1)
    return graph, ids


def build_factors(graph: sparse.csr_matrix) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Their product counts mutual friends, less a huge penalty for the user and their friends."""
    identity = sparse.identity(graph.shape[0], np.int32, "csr")
    return sparse.hstack([graph, identity], "csr"), sparse.vstack([graph, -10_000_000 * (graph + identity)], "csr")


def compute_top_ten(left: sparse.csr_matrix, right: sparse.csr_matrix) -> sparse.csr_matrix:
    return sp_matmul_topn(left, right, top_n=10, threshold=0, sort=True, n_threads=os.cpu_count())


def list_previews(graph: sparse.csr_matrix, users: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    shared = graph[users].multiply(graph[candidates]).tocsr()
    offsets = shared.indptr[:-1, None] + np.arange(5)
    return shared.indices[offsets[offsets < shared.indptr[1:, None]]]


def main(file: str, database: str) -> None:
    connection = duckdb.connect(database)
    graph, ids = read_graph(connection, file)
    top_k = compute_top_ten(*build_factors(graph))
    users = np.repeat(np.arange(len(ids)), np.diff(top_k.indptr))
    chunks = [slice(start, start + BATCH_SIZE) for start in range(0, top_k.nnz, BATCH_SIZE)]
    previews = np.concatenate([list_previews(graph, users[chunk], top_k.indices[chunk]) for chunk in chunks])
    offsets = np.r_[0, np.minimum(top_k.data, 5).cumsum()]
    columns = {
        "user_id": ids.take(users),
        "candidate_id": ids.take(top_k.indices),
        "rank": np.arange(1, top_k.nnz + 1) - top_k.indptr[users],
        "mutual_friend_count": top_k.data,
        "mutual_friends_preview": pa.LargeListArray.from_arrays(offsets, ids.take(previews)),
    }
    connection.from_arrow(pa.table(columns)).create("recommendations")


if __name__ == "__main__":
    main(*sys.argv[1:])
