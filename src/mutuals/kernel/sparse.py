"""Sparse matrices, in compressed sparse row (CSR) format."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutuals.kernel.compiler import jit, prefetch, uint64

type Array = NDArray[Any]

MAX_ENTRIES = 2**32 - 1
SORT_CHUNK_SIZE = 2**16
NO_VALUES = np.empty(0, np.float32)


class CsrMatrix(NamedTuple):
    """Row r holds the columns indices[indptr[r]:indptr[r + 1]]. Without `values`, every entry is 1."""

    indptr: NDArray[np.uint64]
    indices: NDArray[np.uint32]
    values: NDArray[np.float32] = NO_VALUES

    @staticmethod
    def from_pairs(chunks: Sequence[Sequence[Array]], size: int, thread_count: int = 1) -> CsrMatrix:
        """Groups chunks of (rows, columns) or (rows, columns, values) by row. Columns keep their input order."""
        entry_count = sum(len(chunk[0]) for chunk in chunks)
        if entry_count > MAX_ENTRIES:
            raise ValueError(
                f"the matrix has {entry_count:,} entries, and the kernel's 32-bit offsets allow at most {MAX_ENTRIES:,}"
            )
        partitions = [
            [[_as_readonly_uint32(array) for array in (*chunk, NO_VALUES)[:3]] for chunk in chunks[first:end]]
            for first, end in pairwise(len(chunks) * thread // thread_count for thread in range(thread_count + 1))
        ]
        counts = np.zeros((thread_count, size), np.uint32)
        indices = np.empty(entry_count, np.uint32)
        values = np.empty(sum(len(chunk[2]) for partition in partitions for chunk in partition), np.float32)

        def count_partition(thread: int) -> None:
            for rows, _, _ in partitions[thread]:
                _count_rows(rows, counts[thread])

        def scatter_partition(thread: int) -> None:
            for rows, columns, chunk_values in partitions[thread]:
                _scatter_entries(rows, columns, chunk_values, cursors[thread], indices, values.view(np.uint32))

        with ThreadPoolExecutor(thread_count) as pool:
            list(pool.map(count_partition, range(thread_count)))
            indptr = _compute_indptr(counts.sum(axis=0))
            cursors = list(accumulate(counts[:-1], initial=indptr[:-1].astype(np.uint32)))
            list(pool.map(scatter_partition, range(thread_count)))
        return CsrMatrix(indptr, indices, values)

    def get_row_lengths(self) -> NDArray[np.int64]:
        return np.diff(self.indptr).astype(np.int64)

    def get_entry_rows(self) -> NDArray[np.uint32]:
        return np.repeat(np.arange(len(self.indptr) - 1, dtype=np.uint32), self.get_row_lengths())

    def replace_values(self, values: Array = NO_VALUES) -> CsrMatrix:
        return CsrMatrix(self.indptr, self.indices, values.astype(np.float32, copy=False))

    def select_entries(self, is_selected: Array) -> CsrMatrix:
        lengths = self.replace_values(is_selected).sum_rows(np.ones(len(self.indptr) - 1))
        values = self.values[is_selected] if len(self.values) else NO_VALUES
        return CsrMatrix(_compute_indptr(lengths), self.indices[is_selected], values)

    def transpose(self, thread_count: int, order: Array | None = None) -> CsrMatrix:
        """The transpose, with sorted rows. With `order`, only those rows are taken, and row order[i] becomes i."""
        size = len(self.indptr) - 1
        order = np.arange(size, dtype=np.uint32) if order is None else order
        offsets = _compute_indptr(self.get_row_lengths()[order])
        bounds = np.searchsorted(offsets, np.linspace(0, offsets[-1], thread_count + 1)).tolist()

        def gather_partition(first: int, end: int) -> tuple[Array, Array, Array]:
            columns, positions = np.empty((2, int(offsets[end] - offsets[first])), np.uint32)
            values = np.empty(len(columns) if len(self.values) else 0, np.float32)
            _gather_rows(self, order, first, end, columns, positions, values)
            return columns, positions, values

        with ThreadPoolExecutor(thread_count) as pool:
            return CsrMatrix.from_pairs(list(pool.map(gather_partition, bounds, bounds[1:])), size, thread_count)

    def sort_rows(self, thread_count: int, *, by_value: bool = False) -> None:
        """Sorts each row in place, by column or, stably, by descending value. The values must be positive."""

        def sort_chunk(first_row: int, end_row: int) -> None:
            offsets = self.indptr[first_row : end_row + 1]
            indices, values = (array[offsets[0] : offsets[-1]] for array in (self.indices, self.values))
            # One sort of (row offset, key, offset) in 64 bits. A longer chunk has one row, whose offset is 0.
            shift = 16 if len(indices) <= SORT_CHUNK_SIZE else 32
            packed = np.repeat((offsets[:-1] - offsets[0]) << 32, np.diff(offsets).astype(np.int64))
            packed |= ~values.view(np.uint32) if by_value else indices
            packed <<= shift
            packed |= np.arange(len(packed), dtype=np.uint32)
            packed.sort()
            order = packed.view(np.int64) & (1 << shift) - 1
            indices[:] = indices[order]
            if len(values):
                values[:] = values[order]

        bounds = [0]
        while bounds[-1] < len(self.indptr) - 1:
            end_row = np.searchsorted(self.indptr, self.indptr[bounds[-1]] + SORT_CHUNK_SIZE, side="right") - 1
            bounds.append(max(int(end_row), bounds[-1] + 1))
        with ThreadPoolExecutor(thread_count) as pool:
            list(pool.map(sort_chunk, bounds, bounds[1:]))

    def sum_rows(self, vector: Array) -> NDArray[np.float64]:
        """The product of the matrix and `vector`."""
        totals = np.zeros(len(self.indptr) - 1)
        _sum_rows(self, vector.astype(np.float64), totals)
        return totals


def pack_pairs(rows: Array, columns: Array) -> Array:
    """One integer for each pair, which sorts as the pair does."""
    return np.asarray(rows.astype(np.int64) << 32 | columns)


def _compute_indptr(lengths: Array) -> NDArray[np.uint64]:
    indptr = np.zeros(len(lengths) + 1, np.uint64)
    np.cumsum(lengths, dtype=np.uint64, out=indptr[1:])
    return indptr


def _as_readonly_uint32(indices: Array) -> Array:
    """One array type for every input dtype, so that each loop compiles once."""
    view = np.ascontiguousarray(indices).view(np.uint32)
    view.flags.writeable = False
    return view


@jit
def _count_rows(rows: Array, counts: Array) -> None:
    for row in rows:
        counts[row] += 1


@jit
def _scatter_entries(rows: Array, columns: Array, values: Array, cursors: Array, indices: Array, output: Array) -> None:
    last_index = uint64(len(rows) - 1)
    for i in range(uint64(len(rows))):
        prefetch(cursors, uint64(rows[min(i + uint64(48), last_index)]))
        upcoming_offset, offset = uint64(cursors[rows[min(i + uint64(24), last_index)]]), cursors[rows[i]]
        prefetch(indices, upcoming_offset)
        indices[offset] = columns[i]
        if len(values):
            prefetch(output, upcoming_offset)
            output[offset] = values[i]
        cursors[rows[i]] += 1


@jit
def _gather_rows(
    matrix: CsrMatrix, order: Array, first: int, end: int, columns: Array, positions: Array, values: Array
) -> None:
    offset = uint64(0)
    for position in range(first, end):
        prefetch(matrix.indices, matrix.indptr[order[min(position + 8, end - 1)]])
        for i in range(matrix.indptr[order[position]], matrix.indptr[order[position] + uint64(1)]):
            columns[offset], positions[offset] = matrix.indices[i], position
            if len(values):
                values[offset] = matrix.values[i]
            offset += uint64(1)


@jit
def _sum_rows(matrix: CsrMatrix, vector: Array, totals: Array) -> None:
    for row in range(len(totals)):
        total = 0.0
        for i in range(matrix.indptr[row], matrix.indptr[row + 1]):
            total += vector[matrix.indices[i]] * (matrix.values[i] if len(matrix.values) else 1.0)
        totals[row] = total
