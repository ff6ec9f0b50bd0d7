"""A bounded min-heap of (sort_score, row, total weight), whose root is the lowest-ranked entry."""

from typing import NamedTuple

from mutuals.kernel.compiler import jit_inline
from mutuals.kernel.sparse import Array


class Heap(NamedTuple):
    sort_score: Array
    row: Array
    total: Array


@jit_inline
def outranks(sort_score: float, row: int, other_score: float, other_row: int) -> bool:
    return (sort_score > other_score) | ((sort_score == other_score) & (row < other_row))


@jit_inline
def replace_heap_root(heap: Heap, size: int, sort_score: float, row: int, total: int) -> None:
    parent, child = 0, 1
    while child < size:
        sibling = min(child + 1, size - 1)
        child += outranks(heap.sort_score[child], heap.row[child], heap.sort_score[sibling], heap.row[sibling])
        if not outranks(sort_score, row, heap.sort_score[child], heap.row[child]):
            break
        heap.sort_score[parent], heap.row[parent], heap.total[parent] = (
            heap.sort_score[child],
            heap.row[child],
            heap.total[child],
        )
        parent, child = child, 2 * child + 1
    heap.sort_score[parent], heap.row[parent], heap.total[parent] = sort_score, row, total
