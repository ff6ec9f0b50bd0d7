"""Builds a Problem, and ranks its rows."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mutuals.arrow import wrap_numbers
from mutuals.kernel.accumulation import rank_rows
from mutuals.kernel.compiler import BLOCK_SIZE
from mutuals.kernel.filters import allocate_filters
from mutuals.kernel.heap import Heap
from mutuals.kernel.hubs import MAX_HUBS, MAX_OVERLAP_WORDS, SkippedHubs, find_hubs
from mutuals.kernel.intersection import allocate_column_flags, list_shared_columns
from mutuals.kernel.problem import Problem, Workspace
from mutuals.kernel.sparse import Array, CsrMatrix
from mutuals.kernel.tasks import map_row_ranges
from mutuals.kernel.totals import MAX_NARROW_SLOT, allocate_totals

COLUMN_TYPES = {
    "row": pa.int32(),
    "candidate": pa.int32(),
    "rank": pa.int32(),
    "sort_score": pa.float64(),
    "shared_count": pa.int32(),
    "shared_columns": pa.list_(pa.int32()),
}


@dataclass(frozen=True)
class ScoreTerms:
    """The terms of the formula, by row or column. Weights are positive integers.

    `candidate_factor` is for matrices with values, which, like weights other than 1, need a candidate_term of 0.
    """

    weight: Array
    row_term: Array
    candidate_term: Array
    overlap: int = 0
    power: int = 1
    candidate_factor: Array | None = None


class TopKEntries(NamedTuple):
    row: Array
    candidate: Array
    sort_score: Array
    total: Array


class TopKRanker:
    def __init__(
        self,
        matrix: CsrMatrix,
        score_terms: ScoreTerms,
        *,
        excluded_pairs: CsrMatrix,
        is_candidate: Array,
        k: int | None,
        candidate_matrix: CsrMatrix | None = None,
        partitions: Array | None = None,
        is_ranked: Array | bool = True,
        min_shared_count: int = 1,
        thread_count: int = 1,
        columns: CsrMatrix | None = None,
    ) -> None:
        """`matrix` is A and `candidate_matrix` is B, by default the same; both are square and sorted.

        Only the rows that `is_ranked` selects get candidates. `columns`, the sorted transpose of B, saves work where
        the caller has it.
        """
        size = len(is_candidate)
        candidate_matrix = candidate_matrix or matrix
        partitions = np.zeros(size, np.int32) if partitions is None else np.array(partitions, np.int32)
        candidate_rows = np.flatnonzero(is_candidate).astype(np.uint32)
        terms = score_terms.candidate_term[candidate_rows]
        terms = terms.astype(np.min_scalar_type(terms.max(initial=0)))  # NumPy sorts narrow integers by radix
        candidate_rows = candidate_rows[np.argsort(terms, kind="stable")]
        candidate_index = np.full(size, len(candidate_rows), np.uint32)
        candidate_index[candidate_rows] = np.arange(len(candidate_rows))
        has_values = len(matrix.values) > 0
        if columns is None or not np.array_equal(candidate_rows, np.arange(size)):
            columns = candidate_matrix.transpose(thread_count, candidate_rows)
        elif has_values:
            columns = CsrMatrix(columns.indptr, columns.indices.copy(), columns.values.copy())
        weight = score_terms.weight.astype(np.uint64)
        max_weight: Array = weight
        if has_values:
            if score_terms.candidate_factor is not None:
                columns.values[:] *= score_terms.candidate_factor.astype(np.float32)[candidate_rows][columns.indices]
            columns.sort_rows(thread_count, by_value=True)
            max_weight = weight * columns.values.take(columns.indptr[:-1].astype(np.int64), mode="clip")

        is_counting = bool((weight == 1).all()) and not has_values
        lengths, candidate_lengths = matrix.get_row_lengths(), candidate_matrix.get_row_lengths()
        # An upper bound of each row's totals, with a margin for the rounding.
        weight_sum = lengths if is_counting else matrix.sum_rows(max_weight) * (1 + 1e-6) + lengths
        if weight_sum.max(initial=0) >= 2**63:
            raise ValueError("mutuals: the weights of one user's friendships overflow a 64-bit score.")
        self._row_weight_sum = weight_sum.astype(np.int64)
        self._path_counts = matrix.replace_values().sum_rows(columns.get_row_lengths()).astype(np.int64)
        has_candidates = (partitions >= 0) & (lengths >= min_shared_count) & is_ranked
        self._result_capacity = np.minimum(self._path_counts, min(k or size, size)) * has_candidates
        self._threads = thread_count
        self._local = threading.local()
        term_per_weight = np.min(
            score_terms.candidate_term / np.maximum(candidate_lengths, 1), where=candidate_lengths > 0, initial=1
        )
        self._problem = Problem(
            matrix=matrix,
            candidate_matrix=candidate_matrix,
            partitions=partitions,
            candidate_partitions=partitions[candidate_rows if partitions.any() else candidate_rows[:0]],
            columns=columns,
            excluded_pairs=excluded_pairs,
            hubs=find_hubs(columns, is_counting, thread_count),
            candidate_rows=candidate_rows,
            candidate_index=candidate_index,
            weight=weight,
            path_counts=self._path_counts,
            row_term=score_terms.row_term.astype(np.float64),
            candidate_term=score_terms.candidate_term[candidate_rows].astype(np.uint32),
            has_candidate_terms=bool(terms.any()),
            overlap=float(score_terms.overlap),
            is_squared=score_terms.power == 2,
            term_per_weight=float(term_per_weight) if is_counting else 0.0,
            is_counting=is_counting,
            min_shared_count=np.uint64(min_shared_count),  # type: ignore[arg-type]
        )

    def iter_top_k(self) -> Iterator[TopKEntries]:
        """The top k candidates of every row, ordered by row and then by rank."""
        return self.map_top_k(lambda entries: entries)

    def to_arrow_reader(
        self, preview_size: int, column_names: Sequence[str] = tuple(COLUMN_TYPES)
    ) -> pa.RecordBatchReader:
        """The rows of iter_top_k, with each pair's rank, count of shared columns and first `preview_size` of those."""
        schema = pa.schema(zip(column_names, COLUMN_TYPES.values(), strict=True))
        batches = self.map_top_k(
            lambda entries: pa.record_batch(self.add_previews(entries, preview_size), schema=schema)
        )
        return pa.RecordBatchReader.from_batches(schema, batches)

    def map_top_k[Result](self, function: Callable[[TopKEntries], Result]) -> Iterator[Result]:
        """Applies `function` to each batch of iter_top_k, on the thread that ranked it."""
        return map_row_ranges(
            lambda *row_range: function(self._rank_range(*row_range)),
            self._path_counts * (self._result_capacity > 0),
            self._threads,
            self._result_capacity,
        )

    def _get_workspace(self, *, is_narrow: bool = True) -> Workspace:
        if not hasattr(self._local, name := "narrow" if is_narrow else "wide"):
            slot_count = len(self._path_counts) + BLOCK_SIZE
            new_workspace = Workspace(
                totals=allocate_totals(slot_count, is_narrow=is_narrow),
                base=np.ones(1, np.uint64),
                repeats=np.zeros(2 * slot_count, np.uint32),
                path_weights=np.empty(slot_count, np.uint64),
                filters=allocate_filters(2),
                column_flags=allocate_column_flags(slot_count),
                intersection=np.empty(slot_count, np.uint32),
                heap=_allocate_heap(self._result_capacity.max(initial=0)),
                skipped=SkippedHubs(*(np.zeros(MAX_HUBS, dtype) for dtype in ("uint16", "uint64", "uint64", "float"))),
                planes=np.zeros(5 * MAX_OVERLAP_WORDS, np.uint64),
                sorted_weights=np.zeros(MAX_HUBS, np.uint64),
                threshold_estimates=np.zeros(34),
            )
            setattr(self._local, name, new_workspace)
        workspace: Workspace = getattr(self._local, name)
        return workspace

    def _rank_range(self, first_row: int, end_row: int) -> TopKEntries:
        result_capacity, row_weight_sum = (
            self._result_capacity[first_row:end_row],
            self._row_weight_sum[first_row:end_row],
        )
        workspace = self._get_workspace(is_narrow=bool(row_weight_sum.max(initial=0) < MAX_NARROW_SLOT))
        output_rows, output = np.empty(result_capacity.sum(), np.uint32), _allocate_heap(result_capacity.sum())
        size = rank_rows(self._problem, workspace, first_row, result_capacity, row_weight_sum, output_rows, output)
        return TopKEntries(output_rows[:size], output.row[:size], output.sort_score[:size], output.total[:size])

    def add_previews(self, entries: TopKEntries, preview_size: int) -> list[pa.Array]:
        """The columns of COLUMN_TYPES."""
        problem, workspace = self._problem, self._get_workspace()
        counts = entries.total.astype(np.int32) if problem.is_counting else np.zeros(len(entries.row), np.int32)
        indptr = problem.matrix.indptr
        previews = np.empty(
            int(np.minimum(indptr[entries.row + 1] - indptr[entries.row], preview_size).sum()), np.int32
        )
        pairs = entries.row, entries.candidate
        matrices = problem.matrix, problem.candidate_matrix
        size = list_shared_columns(
            matrices, pairs, counts, preview_size, workspace.column_flags, workspace.intersection, previews
        )
        offsets = np.r_[0, np.cumsum(np.minimum(counts, np.int64(preview_size)))].astype(np.int32)
        ranks = (np.arange(len(entries.row)) - np.repeat(*get_list_starts(entries.row)) + 1).astype(np.int32)
        numbers = entries.row.view(np.int32), entries.candidate.view(np.int32), ranks, entries.sort_score, counts
        shared_columns = pa.ListArray.from_arrays(wrap_numbers(offsets), wrap_numbers(previews[:size]))
        return [*map(wrap_numbers, numbers), shared_columns]


def get_list_starts(rows: Array) -> tuple[Array, Array]:
    """The first index and the length of each run of equal rows."""
    starts = np.flatnonzero(np.diff(rows.astype(np.int64), prepend=-1))
    return starts, np.diff(starts, append=len(rows))


def _allocate_heap(size: int) -> Heap:
    return Heap(np.zeros(size), np.zeros(size, np.uint32), np.zeros(size, np.uint64))
