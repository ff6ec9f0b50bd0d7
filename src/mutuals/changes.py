"""Defines when a user's list of recommendations has changed, for `sync` and `export --since`."""

import duckdb


def select_digests(recommendations: str) -> str:
    """A query of (user_id, digest): a 63-bit hash of the user's id and list, without the scores.

    DuckDB may change its hash function between releases. Every list then counts as changed, once.
    """
    # hash(0) is 0, so the length tells [0, 5] from [5]. The outer hash mixes the last argument's bits.
    columns = "user_id, rank, candidate_id, mutual_friend_count, reason, mutual_friends_preview"
    row_hash = f"hash(hash({columns}, len(mutual_friends_preview)))"
    return f"select user_id, (bit_xor({row_hash}) >> 1)::bigint as digest from {recommendations} group by user_id"


def get_id_type(connection: duckdb.DuckDBPyConnection, recommendations: str) -> str:
    return str(connection.sql(f"select user_id from {recommendations}").types[0])
