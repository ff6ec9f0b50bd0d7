"""The working tables of a build as sparse matrices, for the Python models and for training."""

import json
import os
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from mutuals.kernel import CsrMatrix, ScoreTerms, TopKRanker
from mutuals.kernel.sparse import Array
from mutuals.kernel.triangles import count_triangles


@dataclass(frozen=True)
class FriendGraph:
    friends: CsrMatrix  # by viewer
    terms: dict[str, Array]  # the columns of int_mutuals__score_terms
    excluded_pairs: CsrMatrix
    job: dict[str, Any]  # the row of int_mutuals__job
    thread_count: int
    attributes: dict[str, Array] = field(default_factory=dict)  # by entry of `friends`

    @property
    def is_follow_graph(self) -> bool:
        return bool(self.job["friendship_rule"] == "follows")

    @property
    def is_symmetric(self) -> bool:
        return bool(self.job["is_symmetric"]) and not self.is_follow_graph

    def get_holdout(self) -> dict[str, Any] | None:
        """In an evaluation, what decides the hidden pairs. A split by time includes the last visible time."""
        holdout: dict[str, Any] | None = json.loads(self.job["holdout"])
        if holdout and holdout["split"] == "time":
            holdout["last_time"] = float(self.attributes["start_time"].max(initial=0))
        return holdout

    def get_public_mask(self) -> Array:
        """By entry of `friends`. Only its own user's ranking may depend on any other entry."""
        return np.repeat(~self.terms["hides_friends"], self.friends.get_row_lengths())

    def transpose_public(self, friends: CsrMatrix) -> CsrMatrix:
        """By person, those who publicly have them as a friend. `friends` has the entries of self.friends."""
        if self.terms["hides_friends"].any():
            friends = friends.select_entries(self.get_public_mask())
        return friends.transpose(self.thread_count)

    def get_candidate_matrix(self, friends: CsrMatrix) -> CsrMatrix:
        """By candidate, the mutual friends who can lead to them."""
        return self.transpose_public(friends) if self.is_follow_graph else friends

    def count_triangles(self) -> CsrMatrix:
        """`friends`, with the number of mutual friends of each pair as its value."""
        friends = self.friends.replace_values()
        candidate_matrix = self.get_candidate_matrix(friends)
        return count_triangles(friends, candidate_matrix, self.thread_count, is_symmetric=self.is_symmetric)

    def select_entries(self, is_selected: Array) -> FriendGraph:
        attributes = {name: values[is_selected] for name, values in self.attributes.items()}
        return replace(self, friends=self.friends.select_entries(is_selected), attributes=attributes)

    def create_ranker(self, friends: CsrMatrix, score_terms: ScoreTerms, k: int, **overrides: Any) -> TopKRanker:
        """The top-k operator under the build's rules."""
        options = {
            "excluded_pairs": self.excluded_pairs,
            "is_candidate": self.terms["is_candidate"],
            "candidate_matrix": self.get_candidate_matrix(friends),
            "partitions": self.terms["partition_index"],
            "min_shared_count": self.job["min_mutual_friends"],
            "thread_count": self.thread_count,
            "columns": friends if self.is_symmetric else None,
        }
        return TopKRanker(friends, score_terms, k=k, **options | overrides)

    def rank_candidates(self, column_names: list[str]) -> pa.RecordBatchReader:
        """The rows of int_mutuals__top_k."""
        weight, viewer_term, candidate_term = (self.terms[name] for name in ("weight", "viewer_term", "candidate_term"))
        overlap, power = self.job["overlap"], self.job["power"]
        terms = ScoreTerms(weight, viewer_term, candidate_term, overlap, power, self.terms.get("factor"))
        ranker = self.create_ranker(self.friends, terms, self.job["top_k"])
        return ranker.to_arrow_reader(self.job["preview_size"], column_names)


def load_graph(
    connection: DuckDBPyConnection,
    job_table: DuckDBPyRelation,
    score_terms: DuckDBPyRelation,
    edges: DuckDBPyRelation,
    excluded_pairs: DuckDBPyRelation | None = None,
    attributes: DuckDBPyRelation | None = None,
) -> FriendGraph:
    """`edges` has the columns user_key and other_key, and may have a weight."""
    ((duckdb_thread_count,),) = connection.sql("select current_setting('threads')").fetchall()
    thread_count = min(duckdb_thread_count, os.process_cpu_count() or 1)
    job = dict(zip(job_table.columns, job_table.fetchall()[0], strict=True))

    def load_matrix(entries: DuckDBPyRelation) -> CsrMatrix:
        """With sorted rows."""
        chunks = [[np.from_dlpack(column) for column in batch] for batch in entries.to_arrow_table().to_batches()]
        matrix = CsrMatrix.from_pairs(chunks, job["node_count"], thread_count)
        matrix.sort_rows(thread_count)
        return matrix

    friends = load_matrix(edges.select("user_key, other_key" + ", weight" * ("weight" in edges.columns)))
    terms = score_terms.select("* exclude (score) replace (coalesce(partition_index, -1) as partition_index)")
    # The operator excludes a row's own friends by itself.
    exclusions = (
        CsrMatrix.from_pairs([], job["node_count"])
        if excluded_pairs is None
        else load_matrix(excluded_pairs.filter("not is_friend").select("user_key, other_key"))
    )
    columns: dict[str, Any] = {}
    if attributes is not None and (names := sorted({"start_time", "strength"}.intersection(attributes.columns))):
        columns = attributes.order("user_key, other_key").select(*names).fetchnumpy()
    return FriendGraph(friends, terms.order("node_key").fetchnumpy(), exclusions, job, thread_count, columns)
