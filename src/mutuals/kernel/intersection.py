"""Intersects the columns of two rows."""

from typing import Any

import numpy as np

from mutuals.kernel.compiler import jit, jit_inline, prefetch, uint64
from mutuals.kernel.sparse import Array, CsrMatrix

# A row this many times longer than the other is binary-searched instead of scanned.
BINARY_SEARCH_RATIO = 32

MatrixPair = tuple[CsrMatrix, CsrMatrix]  # those of the marked row and of the other row


def allocate_column_flags(column_count: int) -> Array:
    """A bit for each column."""
    return np.zeros(column_count // 64 + 1, np.uint64)


@jit_inline
def set_row_flags(matrix: CsrMatrix, row: int, column_flags: Array, value: int) -> None:
    for i in range(matrix.indptr[row], matrix.indptr[row + uint64(1)]):
        index, bit = uint64(matrix.indices[i]) >> uint64(6), uint64(1) << (uint64(matrix.indices[i]) & uint64(63))
        column_flags[index] = (column_flags[index] | bit) * uint64(value)


@jit_inline
def get_column_flag(column_flags: Array, column: Any) -> Any:
    return column_flags[uint64(column) >> uint64(6)] >> (uint64(column) & uint64(63)) & uint64(1)


@jit_inline
def find_lower_bound(indices: Array, low: int, high: int, column: int) -> int:
    """The first offset from `low` to `high` whose column is at least `column`, or `high`."""
    length = high - low
    while length > 1:  # without a branch on the comparison, which is unpredictable
        half = length >> uint64(1)
        low += half * uint64(indices[low + half - uint64(1)] < column)
        length -= half
    return low + uint64(length > 0 and indices[low] < column)  # type: ignore[no-any-return]


@jit_inline
def prefetch_row(matrix: CsrMatrix, rows: Array, index: Any) -> None:
    """Starts loading the rows that follow rows[index]."""
    last_index = len(rows) - 1
    prefetch(matrix.indptr, uint64(rows[min(index + 8, last_index)]))
    upcoming_offset = matrix.indptr[rows[min(index + 3, last_index)]]
    for cache_line in range(4):
        prefetch(matrix.indices, upcoming_offset + uint64(16 * cache_line))


@jit_inline
def intersect_rows(
    matrices: MatrixPair, marked_row: int, other_row: int, column_flags: Array, limit: int, intersection: Array
) -> int:
    """Writes the other row's offsets of the shared columns to `intersection`, and returns their count.

    It may stop early after `limit`.
    """
    (marked_indptr, marked_indices, _), (indptr, indices, _) = matrices
    low, end = indptr[other_row], indptr[other_row + uint64(1)]
    count = uint64(0)
    if end - low > uint64(BINARY_SEARCH_RATIO) * (marked_indptr[marked_row + uint64(1)] - marked_indptr[marked_row]):
        for i in range(marked_indptr[marked_row], marked_indptr[marked_row + uint64(1)]):
            low = find_lower_bound(indices, low, end, marked_indices[i])
            if low < end and indices[low] == marked_indices[i]:
                intersection[count] = low
                count += uint64(1)
    else:
        while low < end and count < limit:
            stop = min(low + uint64(32), end)
            for i in range(low, stop):
                intersection[count] = i
                count += get_column_flag(column_flags, indices[i])
            low = stop
    return count  # type: ignore[no-any-return]


@jit
def list_shared_columns(
    matrices: MatrixPair,
    pairs: tuple[Array, Array],
    counts: Array,
    preview_size: int,
    column_flags: Array,
    intersection: Array,
    previews: Array,
) -> int:
    """Appends each pair's first `preview_size` shared columns to `previews`, and computes each count that is 0."""
    (matrix, candidate_matrix), (left, right) = matrices, pairs
    last_index = len(left) - 1
    size = 0
    for i in range(len(left)):
        prefetch_row(candidate_matrix, right, i)
        if i == 0 or left[i] != left[i - 1]:
            set_row_flags(matrix, uint64(left[i]), column_flags, 1)
        limit = min(counts[i], preview_size) if counts[i] else len(intersection)
        count = intersect_rows(matrices, uint64(left[i]), uint64(right[i]), column_flags, uint64(limit), intersection)
        if not counts[i]:
            counts[i] = count
        for j in range(min(counts[i], preview_size)):
            previews[size] = candidate_matrix.indices[intersection[j]]
            size += 1
        if i == last_index or left[i] != left[i + 1]:
            set_row_flags(matrix, uint64(left[i]), column_flags, 0)
    return size
