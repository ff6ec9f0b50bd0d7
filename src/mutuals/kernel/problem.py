"""The inputs and the mutable state of the inner loops.

Candidates are indexed in order of (candidate_term, row), so among those of equal total weight the lower index ranks
higher. A column with values is sorted by those first. So for candidates reached through one column alone, which most
are, only a prefix of that column is read.

A slot of `totals` holds `base` plus the candidate's total weight. Raising `base` for each row clears all slots in O(1),
and a slot equal to `base` is a candidate that is excluded or already processed.
"""

from typing import NamedTuple

from mutuals.kernel.heap import Heap
from mutuals.kernel.hubs import Hubs, SkippedHubs
from mutuals.kernel.sparse import Array, CsrMatrix
from mutuals.kernel.totals import Totals


class Problem(NamedTuple):
    matrix: CsrMatrix
    candidate_matrix: CsrMatrix
    partitions: Array  # by row
    candidate_partitions: Array  # by candidate; empty if all rows share one
    columns: CsrMatrix  # by column: the candidates that contain it
    excluded_pairs: CsrMatrix
    hubs: Hubs
    candidate_rows: Array  # by candidate
    candidate_index: Array  # by row; one past the last candidate for a row that cannot be one
    weight: Array
    path_counts: Array  # by row
    row_term: Array
    candidate_term: Array  # by candidate
    has_candidate_terms: bool
    overlap: float
    is_squared: bool
    term_per_weight: float  # the minimum, over candidates, of candidate_term / row_weight_sum
    is_counting: bool  # every weight is 1
    min_shared_count: int


class Workspace(NamedTuple):
    """Thread-local buffers."""

    totals: Totals
    base: Array  # a mutable scalar
    repeats: Array
    path_weights: Array
    filters: Array  # the ends of at least one path, and of at least two
    column_flags: Array
    intersection: Array
    heap: Heap
    skipped: SkippedHubs
    planes: Array  # for mark_overlaps
    sorted_weights: Array  # of the skipped hubs, largest first
    threshold_estimates: Array  # by bit length of the row length: moving average of k-th total / row_weight_sum


class RowState(NamedTuple):
    """The row being ranked."""

    row: int
    k: int
    hub_count: int  # of the skipped hubs
    hub_word_count: int  # of their mask
    hub_weight: int
