"""Lower bounds on the total weight that a candidate needs to replace the root of the top-k heap."""

import math

import numpy as np

from mutuals.kernel.compiler import jit_inline, uint64
from mutuals.kernel.heap import outranks
from mutuals.kernel.problem import Problem, Workspace

# Lowers a threshold by more than the rounding error, so that a pruning test never rejects a tie.
THRESHOLD_TOLERANCE = 1 - 1e-12


@jit_inline
def get_threshold(workspace: Workspace) -> float:
    return workspace.heap.sort_score[0] * THRESHOLD_TOLERANCE  # type: ignore[no-any-return]


@jit_inline
def _sum_terms(problem: Problem, row: int, candidate: int) -> float:
    """Most scores have no candidate_term, and reading one would miss the cache."""
    candidate_term = float(problem.candidate_term[candidate]) if problem.has_candidate_terms else 0.0
    return problem.row_term[row] + candidate_term  # type: ignore[no-any-return]


@jit_inline
def get_score_fraction(problem: Problem, row: int, candidate: int, total: int) -> tuple[float, float]:
    weight = float(np.int64(total))
    numerator = weight * weight if problem.is_squared else weight
    return numerator, _sum_terms(problem, row, candidate) + problem.overlap * weight


@jit_inline
def can_enter_heap(problem: Problem, workspace: Workspace, row: int, candidate: int, total: int) -> bool:
    numerator, denominator = get_score_fraction(problem, row, candidate, total)
    if numerator < get_threshold(workspace) * denominator:
        return False
    sort_score, heap = numerator / denominator, workspace.heap
    return sort_score > heap.sort_score[0] or outranks(
        sort_score, problem.candidate_rows[candidate], heap.sort_score[0], heap.row[0]
    )


@jit_inline
def _solve_min_total(problem: Problem, workspace: Workspace, terms: float, overlap: float) -> int:
    """The minimum total for which total ** power / (terms + overlap * total) passes the threshold."""
    constant, linear = get_threshold(workspace) * terms, get_threshold(workspace) * overlap
    root = (linear + math.sqrt(linear * linear + 4 * constant)) / 2 if problem.is_squared else constant / (1 - linear)
    return uint64(np.int64(root) + 1)  # type: ignore[no-any-return]


@jit_inline
def get_min_total(problem: Problem, workspace: Workspace, row: int) -> int:
    """No candidate of `row` with a lower total can enter the heap."""
    return _solve_min_total(problem, workspace, problem.row_term[row], problem.overlap + problem.term_per_weight)


@jit_inline
def get_min_total_from(problem: Problem, workspace: Workspace, row: int, candidate: int) -> int:
    """The bound of get_min_total, tightened for `candidate` and every higher index."""
    return _solve_min_total(problem, workspace, _sum_terms(problem, row, candidate), problem.overlap)
