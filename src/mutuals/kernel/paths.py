"""The integer weight of a two-hop path, from the factors of its two steps."""

import math

import numpy as np

from mutuals.kernel.compiler import jit_inline, uint64
from mutuals.kernel.sparse import Array, CsrMatrix


@jit_inline
def get_first_factor(matrix: CsrMatrix, weight: Array, entry: int) -> float:
    column_weight = float(np.int64(weight[matrix.indices[entry]]))
    return column_weight * matrix.values[entry] if len(matrix.values) else column_weight


@jit_inline
def get_path_weight(columns: CsrMatrix, first_factor: float, entry: int) -> int:
    second_factor = columns.values[entry] if len(columns.values) else 1.0
    return uint64(math.ceil(first_factor * second_factor))  # type: ignore[no-any-return]


@jit_inline
def skip_equal_values(values: Array, low: int, high: int) -> int:
    """The first index after `low` with a lower value, or `high`. The values descend."""
    value = values[low]
    while low < high:
        middle = (low + high) >> uint64(1)
        low, high = (middle + uint64(1), high) if values[middle] == value else (low, middle)
    return low
