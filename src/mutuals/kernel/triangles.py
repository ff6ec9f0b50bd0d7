"""Counts the triangles on each entry of a matrix."""

import numpy as np

from mutuals.kernel.compiler import jit, prefetch, uint64
from mutuals.kernel.intersection import MatrixPair, allocate_column_flags, get_column_flag, set_row_flags
from mutuals.kernel.sparse import Array, CsrMatrix
from mutuals.kernel.tasks import map_row_ranges


def count_triangles(matrix: CsrMatrix, other: CsrMatrix, thread_count: int, *, is_symmetric: bool) -> CsrMatrix:
    """`matrix`, with the number of columns that its row x shares with row y of `other` as the value of (x, y).

    Each entry is counted by scanning the shorter of its two rows, so a hub costs no more than its entries.
    `is_symmetric` says that both matrices equal the transpose of the first.
    """

    def count_entries(entries: CsrMatrix, matrices: MatrixPair) -> CsrMatrix:
        counts = np.zeros(len(entries.indices), np.float32)

        def count_range(first_row: int, end_row: int) -> None:
            _count_from_longer_rows(entries, matrices, first_row, end_row, allocate_column_flags(len(lengths)), counts)

        lengths = entries.get_row_lengths()
        list(map_row_ranges(count_range, lengths, thread_count))
        return entries.replace_values(counts)

    forward = count_entries(matrix, (matrix, other))
    backward = forward if is_symmetric else count_entries(matrix.transpose(thread_count), (other, matrix))
    return matrix.replace_values(np.maximum(forward.values, backward.transpose(thread_count).values))


@jit
def _count_from_longer_rows(
    entries: CsrMatrix, matrices: MatrixPair, first_row: int, end_row: int, column_flags: Array, counts: Array
) -> None:
    (marked, scanned), last_index = matrices, uint64(len(entries.indices) - 1)
    for row in range(uint64(first_row), uint64(end_row)):
        set_row_flags(marked, row, column_flags, 1)
        length = marked.indptr[row + uint64(1)] - marked.indptr[row]
        for i in range(entries.indptr[row], entries.indptr[row + uint64(1)]):
            prefetch(scanned.indptr, uint64(entries.indices[min(i + uint64(24), last_index)]))
            upcoming_row = entries.indices[min(i + uint64(8), last_index)]
            upcoming_start, upcoming_end = scanned.indptr[upcoming_row], scanned.indptr[upcoming_row + uint64(1)]
            for cache_line in range(3):  # only of a row that will be scanned
                offset = upcoming_start + uint64(16 * cache_line)
                prefetch(scanned.indices, offset * uint64(upcoming_end - upcoming_start <= length))
            start, end = scanned.indptr[entries.indices[i]], scanned.indptr[entries.indices[i] + uint64(1)]
            if end - start <= length:
                count = uint64(0)
                for j in range(start, end):
                    count += get_column_flag(column_flags, scanned.indices[j])
                counts[i] = count
        set_row_flags(marked, row, column_flags, 0)
