"""Strategies that select a row's top k candidates into the heap, once its paths are accumulated."""

import numpy as np

from mutuals.kernel.bounds import can_enter_heap, get_min_total, get_min_total_from, get_score_fraction, get_threshold
from mutuals.kernel.compiler import (
    BLOCK_SIZE,
    count_trailing_zeros,
    jit_inline,
    jit_internal,
    prefetch,
    uint64,
)
from mutuals.kernel.heap import replace_heap_root
from mutuals.kernel.hubs import MAX_INDEXED_HUBS, MAX_OVERLAP_WORDS, mark_overlaps, probe_hubs
from mutuals.kernel.intersection import intersect_rows
from mutuals.kernel.paths import get_path_weight, skip_equal_values
from mutuals.kernel.problem import Problem, RowState, Workspace
from mutuals.kernel.sparse import Array
from mutuals.kernel.totals import find_block, get_slot, mask_slots, set_slot

# Reading one entry of a hub costs about as much as counting this many of its bits.
BITS_PER_ENTRY = 128
PREFIX_BATCH_SIZE = 16  # entries of a column that are prefetched together


@jit_inline
def _shares_partition(problem: Problem, row: int, candidate: int) -> bool:
    return not len(problem.candidate_partitions) or problem.candidate_partitions[candidate] == problem.partitions[row]


@jit_inline
def _prefetch_candidates(problem: Problem, state: RowState, candidates: Array) -> None:
    """Starts the dependent loads of _push_candidate, one level at a time, so that their cache misses overlap."""
    indptr, ranks, values = problem.hubs.entries
    has_entries = state.hub_count > 0 and not problem.is_counting
    if len(problem.candidate_partitions):
        for candidate in candidates:
            prefetch(problem.candidate_partitions, uint64(candidate))
    for candidate in candidates:
        if not _shares_partition(problem, state.row, candidate):
            continue
        prefetch(problem.candidate_rows, uint64(candidate))
        if has_entries:
            prefetch(indptr, uint64(candidate))
        elif state.hub_word_count > 1:
            prefetch(problem.hubs.bits, uint64(candidate) * uint64(problem.hubs.bits.shape[1]))
        elif state.hub_word_count:
            prefetch(problem.hubs.first_bits, uint64(candidate))
    if has_entries:
        for candidate in candidates:
            prefetch(ranks, indptr[candidate])
            if len(values):
                prefetch(values, indptr[candidate])


@jit_inline
def _probe_hubs(problem: Problem, workspace: Workspace, state: RowState, candidate: int) -> int:
    return probe_hubs(  # type: ignore[no-any-return]
        problem.hubs, workspace.skipped, state.hub_count, state.hub_word_count, candidate, problem.is_counting
    )


@jit_internal
def _count_shared_columns(problem: Problem, workspace: Workspace, row: int, other_row: int) -> int:
    """It may stop at min_shared_count."""
    matrices, flags = (problem.matrix, problem.candidate_matrix), workspace.column_flags
    return intersect_rows(matrices, row, other_row, flags, problem.min_shared_count, workspace.intersection)


@jit_inline
def _push_candidate(problem: Problem, workspace: Workspace, state: RowState, candidate: int) -> None:
    """Marks `candidate` as processed, and inserts it if its total, with the skipped hubs, outranks the heap root."""
    base = workspace.base[0]
    total = max(get_slot(workspace.totals, candidate), base) - base
    set_slot(workspace.totals, candidate, base)
    if not _shares_partition(problem, state.row, candidate):
        return
    total += _probe_hubs(problem, workspace, state, candidate)
    if not can_enter_heap(problem, workspace, state.row, candidate, total):
        return
    row, min_count = problem.candidate_rows[candidate], problem.min_shared_count
    if min_count > 1:
        shared_count = (
            total if problem.is_counting else _count_shared_columns(problem, workspace, state.row, uint64(row))
        )
        if shared_count < min_count:
            return
    numerator, denominator = get_score_fraction(problem, state.row, candidate, total)
    replace_heap_root(workspace.heap, state.k, numerator / denominator, row, total)


@jit_inline
def _get_min_slot(workspace: Workspace, state: RowState, total: int) -> int:
    """The minimum slot value with which a traversed candidate can reach `total` through the skipped hubs."""
    return workspace.base[0] + max(total, state.hub_weight + uint64(1)) - state.hub_weight  # type: ignore[no-any-return]


@jit_inline
def seed_heap(problem: Problem, workspace: Workspace, state: RowState, row_columns: Array) -> None:
    """Pushes the first k candidates of the row's longest column. Under a ratio score they raise the threshold early."""
    indptr, candidates, _ = problem.columns
    start, end = uint64(0), uint64(0)
    for column in row_columns:
        if indptr[column + uint64(1)] - indptr[column] > end - start:
            start, end = indptr[column], indptr[column + uint64(1)]
    for candidate in candidates[start : min(end, start + uint64(state.k))]:
        if get_slot(workspace.totals, candidate) != workspace.base[0]:
            _push_candidate(problem, workspace, state, uint64(candidate))


@jit_inline
def _filter_repeats(problem: Problem, workspace: Workspace, state: RowState, start: int, stop: int) -> int:
    """Compacts repeats[start:stop] to the candidates that can pass the threshold, without branches. Returns the end."""
    totals, repeats, terms = workspace.totals, workspace.repeats, problem.candidate_term
    end = uint64(start)
    if problem.term_per_weight:
        min_score, offset = get_threshold(workspace), np.int64(state.hub_weight) - np.int64(workspace.base[0])
        quadratic = 1.0 if problem.is_squared else 0.0
        linear, constant = 1 - quadratic - min_score * problem.overlap, min_score * problem.row_term[state.row]
        for i in range(start, stop):
            candidate = repeats[end] = repeats[i]
            max_total = float(np.int64(get_slot(totals, candidate)) + offset)
            end += uint64(
                max_total * (quadratic * max_total + linear) >= constant + min_score * float(np.int64(terms[candidate]))
            )
    else:
        min_slot = _get_min_slot(workspace, state, get_min_total(problem, workspace, state.row))
        for i in range(start, stop):
            candidate = repeats[end] = repeats[i]
            end += uint64(get_slot(totals, candidate) >= min_slot)
    return end  # type: ignore[no-any-return]


@jit_inline
def raise_threshold(problem: Problem, workspace: Workspace, state: RowState, count: int) -> int:
    """Fills the empty heap with placeholders just below the k-th traversed total, so that few are completed.

    It compacts the first `count` repeats to the distinct candidates, and returns their number.
    """
    heap, totals, repeats, base = workspace.heap, workspace.totals, workspace.repeats, workspace.base[0]
    saved_slots, end, min_slot = workspace.path_weights, uint64(0), base
    for candidate in repeats[:count]:
        repeats[end], saved_slots[end] = candidate, get_slot(totals, candidate)
        end += uint64(get_slot(totals, candidate) > base)
        set_slot(totals, candidate, base)
    for i in range(end):
        set_slot(totals, repeats[i], saved_slots[i])
        if saved_slots[i] > min_slot and _shares_partition(problem, state.row, repeats[i]):
            numerator, denominator = get_score_fraction(problem, state.row, uint64(repeats[i]), saved_slots[i] - base)
            replace_heap_root(heap, state.k, numerator / denominator, repeats[i], saved_slots[i] - base)
            min_slot = base + heap.total[0] if heap.sort_score[0] else base
    threshold = get_threshold(workspace)
    for slot in range(state.k):
        heap.sort_score[slot], heap.row[slot] = threshold, 0
    return end  # type: ignore[no-any-return]


@jit_inline
def select_repeats(problem: Problem, workspace: Workspace, state: RowState, count: int) -> None:
    """Pushes the candidates that the traversal visited more than once."""
    for start in range(uint64(0), uint64(count), uint64(BLOCK_SIZE)):
        stop = min(start + uint64(BLOCK_SIZE), uint64(count))
        stop = _filter_repeats(problem, workspace, state, start, stop)
        _prefetch_candidates(problem, state, workspace.repeats[start:stop])
        for i in range(start, stop):
            if get_slot(workspace.totals, workspace.repeats[i]) > workspace.base[0]:
                _push_candidate(problem, workspace, state, uint64(workspace.repeats[i]))


@jit_inline
def select_dense(problem: Problem, workspace: Workspace, state: RowState) -> None:
    """Scans every slot. A ratio score starts at the row's own index, and prunes blocks by their candidate_term."""
    totals = workspace.totals
    row_index = uint64(problem.candidate_index[state.row])
    middle = row_index & ~uint64(BLOCK_SIZE - 1) if problem.term_per_weight else uint64(0)
    for first, end in ((middle, uint64(len(problem.candidate_rows))), (uint64(0), middle)):
        min_slot = workspace.base[0] + uint64(1)
        min_term = (get_min_total(problem, workspace, state.row) - 0.5) * problem.term_per_weight
        start = find_block(totals, first, end, min_slot)
        while start < end:
            last_index = min(start + uint64(BLOCK_SIZE), end) - uint64(1)
            if problem.candidate_term[last_index] >= min_term:
                min_slot = _get_min_slot(workspace, state, get_min_total_from(problem, workspace, state.row, start))
                mask = mask_slots(totals, start, min_slot)
                while mask:
                    _push_candidate(problem, workspace, state, start + count_trailing_zeros(mask))
                    mask &= mask - uint64(1)
            start = find_block(totals, start + uint64(BLOCK_SIZE), end, min_slot)


@jit_inline
def select_column_prefix(
    problem: Problem,
    workspace: Workspace,
    state: RowState,
    column: int,
    first_factor: float,
    hub_weight: int,
    is_traversed: bool,
) -> None:
    """Pushes the candidates of `column` that no other traversed column holds, while they can outrank the root.

    Other skipped hubs add at most `hub_weight` to each.
    """
    totals, base, columns = workspace.totals, workspace.base[0], problem.columns
    indptr, candidates, values = columns
    is_counting = problem.is_counting
    j, end = indptr[column], indptr[column + uint64(1)]
    prefetched_end = j
    while j < end:
        weight, candidate = get_path_weight(columns, first_factor, j), uint64(candidates[j])
        min_total = problem.min_shared_count if is_counting else get_min_total(problem, workspace, state.row)
        if weight + hub_weight < min_total:
            return
        if not can_enter_heap(problem, workspace, state.row, candidate, weight + hub_weight):
            if not len(values):
                return
            j = skip_equal_values(values, j, end)  # a lower value may round to the same weight, and win the tie
            continue
        if j >= prefetched_end:
            prefetched_end = min(j + uint64(PREFIX_BATCH_SIZE), end)
            _prefetch_candidates(problem, state, candidates[j:prefetched_end])
        unprobed_total = weight if is_traversed else uint64(0)
        if get_slot(totals, candidate) < base or (is_traversed and get_slot(totals, candidate) == base + weight):
            set_slot(totals, candidate, base + unprobed_total)
            _push_candidate(problem, workspace, state, candidate)
        j += uint64(1)
        min_total = unprobed_total + uint64(problem.min_shared_count > 1)
        deficit = max(get_min_total_from(problem, workspace, state.row, candidate), min_total) - unprobed_total
        while j < prefetched_end and not (
            _shares_partition(problem, state.row, candidates[j])
            and _probe_hubs(problem, workspace, state, uint64(candidates[j])) >= deficit
        ):
            j += uint64(1)


@jit_inline
def _select_overlaps(problem: Problem, workspace: Workspace, state: RowState, ranks: Array) -> None:
    """Scans the bitsets of the hubs `ranks` in index order, for candidates who are in enough of them."""
    weights = workspace.sorted_weights
    for count, rank in enumerate(ranks):
        index = count
        while index and weights[index - 1] < workspace.skipped.weight[rank]:
            weights[index] = weights[index - 1]
            index -= 1
        weights[index] = workspace.skipped.weight[rank]

    first_word, word_count, min_count, max_total = 0, (len(problem.candidate_rows) + 63) >> 6, 1, weights[0]
    while first_word < word_count:
        while uint64(min_count) < problem.min_shared_count or not can_enter_heap(
            problem, workspace, state.row, uint64(first_word << 6), max_total
        ):
            if min_count == len(ranks):
                return
            max_total += weights[min_count]
            min_count += 1
        # The first blocks are short, since the threshold rises fastest there.
        end_word = min(first_word + min(first_word + 1, MAX_OVERLAP_WORDS), word_count)
        mark_overlaps(problem.hubs.members, ranks, first_word, end_word, min_count, workspace.planes)
        for word in range(first_word, end_word):
            mask = workspace.planes[word - first_word]
            while mask:
                candidate = uint64(word << 6) + count_trailing_zeros(mask)
                if get_slot(workspace.totals, candidate) < workspace.base[0]:
                    _push_candidate(problem, workspace, state, candidate)
                mask &= mask - uint64(1)
        first_word = end_word


@jit_internal
def select_hub_members(problem: Problem, workspace: Workspace, state: RowState) -> None:
    """Pushes the candidates who are in skipped hubs only."""
    skipped, indptr, ranks = workspace.skipped, problem.columns.indptr, workspace.skipped.rank[: state.hub_count]
    entry_count = uint64(0)
    for rank in ranks[1:]:
        entry_count += indptr[problem.hubs.column[rank] + uint64(1)] - indptr[problem.hubs.column[rank]]
    if ranks[-1] < MAX_INDEXED_HUBS and np.int64(entry_count) * BITS_PER_ENTRY > len(ranks) * len(
        problem.candidate_rows
    ):
        _select_overlaps(problem, workspace, state, ranks)
        return
    # A candidate who is first visited in one hub is in none of the shorter hubs.
    hub_weight = state.hub_weight
    for rank in ranks[np.int64(problem.min_shared_count) - 1 :][::-1]:
        hub_weight -= skipped.weight[rank]
        column = uint64(problem.hubs.column[rank])
        select_column_prefix(problem, workspace, state, column, skipped.first_factor[rank], hub_weight, False)
