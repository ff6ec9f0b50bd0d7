"""The inner loops: accumulates each row's two-hop paths, and writes its top k candidates."""

import math

from mutuals.kernel.bounds import get_min_total
from mutuals.kernel.compiler import jit, jit_inline, jit_internal, prefetch, uint64
from mutuals.kernel.filters import add_to_filter, clear_filter, list_matches, probe_filter
from mutuals.kernel.heap import Heap, replace_heap_root
from mutuals.kernel.hubs import MAX_SCANNED_HUBS, add_hub_counts, get_scan_mask, select_skipped_hubs
from mutuals.kernel.intersection import set_row_flags
from mutuals.kernel.paths import get_first_factor, get_path_weight
from mutuals.kernel.problem import Problem, RowState, Workspace
from mutuals.kernel.selection import (
    raise_threshold,
    seed_heap,
    select_column_prefix,
    select_dense,
    select_hub_members,
    select_repeats,
)
from mutuals.kernel.sparse import Array, CsrMatrix
from mutuals.kernel.totals import count_slots, get_max_slot, set_slot

# These constants affect speed only. Hubs are skipped if they weigh at most this fraction of the k-th total.
MAX_SKIPPED_FRACTION = 0.5
MAX_FILTERED_SKIPPED_FRACTION = 0.25  # completing a total then misses the cache, and traversing does not
# Scanning this many slots costs about as much as recording one path.
SLOTS_PER_PATH = 4
MAX_CACHED_SLOTS = 500_000  # up to here, filtering the paths costs more than the cache misses that it saves
PREFETCH_DISTANCE = 48  # less than BLOCK_SIZE, by which the buffers are padded


@jit_inline
def _needs_filters(problem: Problem, workspace: Workspace) -> bool:
    return not problem.is_counting and count_slots(workspace.totals) > MAX_CACHED_SLOTS


@jit_inline
def _accumulate_column(totals: Array, base: int, columns: CsrMatrix, column: int, first_factor: float) -> None:
    for entry in range(columns.indptr[column], columns.indptr[column + uint64(1)]):
        candidate = columns.indices[entry]
        totals[candidate] = max(uint64(totals[candidate]), base) + get_path_weight(columns, first_factor, entry)


@jit_inline
def _traverse_paths(problem: Problem, workspace: Workspace, row: int, first_traversed_hub: int, is_dense: bool) -> int:
    """Accumulates the paths of a dense row. Those of any other are listed in `repeats`, and their count is returned."""
    (narrow, wide), ends, base = workspace.totals, workspace.repeats, workspace.base[0]
    row_columns, columns = problem.matrix.indices, problem.columns
    indptr, candidates, values = columns
    last_index = uint64(len(row_columns) - 1)
    count = uint64(0)
    for i in range(problem.matrix.indptr[row], problem.matrix.indptr[row + uint64(1)]):
        upcoming_column = uint64(row_columns[min(i + uint64(12), last_index)])
        prefetch(indptr, upcoming_column)
        prefetch(problem.hubs.rank, upcoming_column)
        prefetch(problem.candidate_index, upcoming_column)
        if not problem.is_counting:
            prefetch(problem.weight, upcoming_column)
        upcoming_column = uint64(row_columns[min(i + uint64(4), last_index)])
        upcoming_offset = indptr[upcoming_column] * uint64(problem.hubs.rank[upcoming_column] >= first_traversed_hub)
        for cache_line in range(4):
            prefetch(candidates, upcoming_offset + uint64(16 * cache_line))
            if len(values):
                prefetch(values, upcoming_offset + uint64(16 * cache_line))
        column = uint64(row_columns[i])
        if problem.hubs.rank[column] < first_traversed_hub:
            continue
        start, length = indptr[column], indptr[column + uint64(1)] - indptr[column]
        if is_dense:
            factor = 1.0 if problem.is_counting else get_first_factor(problem.matrix, problem.weight, i)
            if len(narrow):
                _accumulate_column(narrow, base, columns, column, factor)
            else:
                _accumulate_column(wide, base, columns, column, factor)
        else:
            for j in range(length):
                ends[count + j] = candidates[start + j]
            if _needs_filters(problem, workspace):
                for j in range(start + uint64(64), min(start + length, uint64(len(values))), uint64(16)):
                    prefetch(values, j)
            elif not problem.is_counting:
                factor = get_first_factor(problem.matrix, problem.weight, i)
                for j in range(length):
                    workspace.path_weights[count + j] = get_path_weight(columns, factor, start + j)
            count += length
    return count  # type: ignore[no-any-return]


@jit_inline
def _weigh_colliding_paths(
    problem: Problem, workspace: Workspace, row: int, first_traversed_hub: int, path_count: int
) -> int:
    """Compacts the listed paths to those whose end may be another's too, weighs them, and returns their count.

    Most paths are the only one to their end. Two filters find those without a cache miss in `totals`.
    """
    ends, weights, columns = workspace.repeats, workspace.path_weights, problem.columns
    visited, revisited = workspace.filters[0], workspace.filters[1]
    clear_filter(visited)
    clear_filter(revisited)
    for end in ends[:path_count]:
        add_to_filter(revisited, end, probe_filter(visited, end))
        add_to_filter(visited, end, 1)

    count = uint64(0)
    for i in range(problem.matrix.indptr[row], problem.matrix.indptr[row + uint64(1)]):
        column = uint64(problem.matrix.indices[i])
        if problem.hubs.rank[column] >= first_traversed_hub:
            start, end = columns.indptr[column], columns.indptr[column + uint64(1)]
            factor = get_first_factor(problem.matrix, problem.weight, i)
            for entry in workspace.intersection[
                : list_matches(revisited, columns.indices, start, end, workspace.intersection)
            ]:
                ends[count], weights[count] = columns.indices[entry], get_path_weight(columns, factor, entry)
                count += uint64(1)
    return count  # type: ignore[no-any-return]


@jit_internal
def _accumulate_listed(
    totals: Array, base: int, ends: Array, weights: Array, path_count: int, is_counting: bool
) -> int:
    """Accumulates listed paths, and compacts `ends` to the revisited candidates. One flat loop prefetches best."""
    count = uint64(0)
    # A count identifies the second visit of a candidate, and a weight sum does not.
    max_total = uint64(1) if is_counting else uint64(1 << 63)
    for i in range(path_count):
        prefetch(totals, uint64(ends[i + uint64(PREFETCH_DISTANCE)]))
        candidate = ends[count] = ends[i]
        previous = uint64(totals[candidate])
        totals[candidate] = max(previous, base) + (uint64(1) if is_counting else weights[i])
        count += uint64(previous - base - uint64(1) < max_total)
    return count  # type: ignore[no-any-return]


@jit_inline
def _rank_row(problem: Problem, workspace: Workspace, row: int, k: int, row_weight_sum: int) -> None:
    totals, base, hubs, skipped = workspace.totals, workspace.base[0], problem.hubs, workspace.skipped
    narrow, wide = totals
    row_columns = problem.matrix.indices[problem.matrix.indptr[row] : problem.matrix.indptr[row + uint64(1)]]
    size_class = math.frexp(float(len(row_columns)))[1]
    needs_filters = _needs_filters(problem, workspace)
    skipped_fraction = MAX_FILTERED_SKIPPED_FRACTION if needs_filters else MAX_SKIPPED_FRACTION
    threshold_estimate = workspace.threshold_estimates[size_class] * row_weight_sum
    hub_count, hub_weight, path_count = select_skipped_hubs(
        hubs,
        problem.matrix,
        problem.columns,
        row,
        problem.weight,
        problem.path_counts[row],
        threshold_estimate * skipped_fraction,
        skipped,
    )
    first_traversed_hub = skipped.rank[hub_count - 1] + 1 if hub_count else 0
    is_dense = path_count * SLOTS_PER_PATH > count_slots(totals)
    scan_mask = uint64(0)
    if is_dense and problem.is_counting and len(narrow):
        scan_mask = get_scan_mask(hubs, problem.columns, row_columns, problem.path_counts[row] - path_count)
    if scan_mask:
        add_hub_counts(hubs.first_bits, scan_mask, narrow, base)
        hub_count, hub_weight, first_traversed_hub = 0, uint64(0), MAX_SCANNED_HUBS
    word_count = 0
    for rank in skipped.rank[:hub_count]:
        if problem.is_counting:
            skipped.mask[rank >> 6] |= uint64(1) << uint64(rank & 63)
            word_count = (rank >> 6) + 1
    state = RowState(row, k, hub_count, word_count, hub_weight)
    listed_count = _traverse_paths(problem, workspace, row, first_traversed_hub, is_dense)
    if listed_count and needs_filters:
        listed_count = _weigh_colliding_paths(problem, workspace, row, first_traversed_hub, listed_count)
    arguments = base, workspace.repeats, workspace.path_weights, listed_count, problem.is_counting
    repeat_count = _accumulate_listed(narrow, *arguments) if len(narrow) else _accumulate_listed(wide, *arguments)

    set_slot(totals, problem.candidate_index[row], base)
    for column in row_columns:
        set_slot(totals, problem.candidate_index[column], base)
    for i in range(problem.excluded_pairs.indptr[row], problem.excluded_pairs.indptr[row + uint64(1)]):
        set_slot(totals, problem.candidate_index[problem.excluded_pairs.indices[i]], base)

    if problem.term_per_weight:
        seed_heap(problem, workspace, state, row_columns)
    if is_dense:
        select_dense(problem, workspace, state)
    else:
        if hub_count and not problem.is_counting and problem.min_shared_count == 1:
            repeat_count = raise_threshold(problem, workspace, state, repeat_count)
        select_repeats(problem, workspace, state, repeat_count)
        min_count = get_min_total(problem, workspace, row) if problem.is_counting else uint64(1)
        if uint64(hub_count + 1) >= max(min_count, problem.min_shared_count):
            for i in range(problem.matrix.indptr[row], problem.matrix.indptr[row + uint64(1)]):
                column = uint64(problem.matrix.indices[i])
                if hubs.rank[column] >= first_traversed_hub:
                    factor = get_first_factor(problem.matrix, problem.weight, i)
                    select_column_prefix(problem, workspace, state, column, factor, hub_weight, True)

    if uint64(hub_count) >= problem.min_shared_count and hub_weight >= get_min_total(problem, workspace, row):
        select_hub_members(problem, workspace, state)
    for word in range(state.hub_word_count):
        skipped.mask[word] = 0
    for rank in skipped.rank[:hub_count]:
        skipped.first_factor[rank] = 0

    # An overestimate costs far more than an underestimate, so the estimate falls quickly and rises slowly.
    observed = get_min_total(problem, workspace, row) / row_weight_sum if workspace.heap.sort_score[0] > 0 else 0.0
    error = observed - workspace.threshold_estimates[size_class]
    workspace.threshold_estimates[size_class] += error * (0.25 if error < 0 else 0.1)


@jit
def rank_rows(
    problem: Problem,
    workspace: Workspace,
    first_row: int,
    result_capacity: Array,
    row_weight_sum: Array,
    output_rows: Array,
    output: Heap,
) -> int:
    """Writes the top result_capacity[i] candidates of row first_row + i, in rank order, and returns the total count."""
    heap = workspace.heap
    size = 0
    for i in range(len(result_capacity)):
        row, k = uint64(first_row + i), result_capacity[i]
        if k == 0:
            continue
        if uint64(row_weight_sum[i]) >= get_max_slot(workspace.totals) - workspace.base[0]:
            for slot in range(count_slots(workspace.totals)):
                set_slot(workspace.totals, slot, 0)
            workspace.base[0] = 1
        for slot in range(k):
            heap.sort_score[slot] = 0
        if problem.min_shared_count > 1:
            set_row_flags(problem.matrix, row, workspace.column_flags, 1)
        _rank_row(problem, workspace, row, k, row_weight_sum[i])
        if problem.min_shared_count > 1:
            set_row_flags(problem.matrix, row, workspace.column_flags, 0)
        workspace.base[0] += uint64(row_weight_sum[i] + 1)

        result_count = 0
        for heap_size in range(k - 1, -1, -1):
            if heap.sort_score[0] > 0:
                index = size + heap_size
                output_rows[index], output.row[index] = row, heap.row[0]
                output.sort_score[index], output.total[index] = heap.sort_score[0], heap.total[0]
                result_count += 1
            replace_heap_root(heap, heap_size, heap.sort_score[heap_size], heap.row[heap_size], heap.total[heap_size])
        size += result_count
    return size
