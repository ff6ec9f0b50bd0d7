"""The features of (viewer, candidate) pairs that need a pass over their neighbours. The pairs are grouped by viewer."""

import math
from typing import NamedTuple

import numpy as np

from mutuals.kernel.compiler import jit, jit_inline, prefetch, uint64
from mutuals.kernel.filters import add_to_filter, clear_filter, list_matches, probe_filter
from mutuals.kernel.intersection import MatrixPair, get_column_flag, intersect_rows, prefetch_row, set_row_flags
from mutuals.kernel.sparse import Array, CsrMatrix

# A friend with more next hops than this is left out of the three-hop features.
MAX_FAN_OUT = 1024
# The three-hop features of a candidate with more friends than this are estimated from so many of them.
SAMPLE_SIZE = 256

PATH_FEATURES = (
    *("count", "adamic_adar", "resource_allocation", "inverse_root_degree", "max_inverse_degree"),
    *("clustering", "clustering_per_degree", "viewer_tie", "candidate_tie", "both_ties", "max_both_ties"),
    *("viewer_tie_per_degree", "candidate_tie_per_degree", "viewer_overlap", "candidate_overlap", "both_overlaps"),
    *("weak_viewer_ties", "weak_candidate_ties", "weak_tie_pairs"),
)
THREE_HOP_FEATURES = (
    *("walks", "paths", "walk_squares", "cosines", "cosine_squares", "max_cosine", "reached_count"),
    *("outer_walks", "outer_cosine_squares", "tied_walks", "tied_cosines", "outer_cosine_cubes"),
)
LIST_FEATURES = ("listed_friends", "listed_friend_scores", "listed_walks", "listed_cosines", "reverse_rank")


class Neighbourhoods(NamedTuple):
    """The values of the first two matrices are ties: one more than the number of the pair's mutual friends."""

    friends: CsrMatrix
    candidate_matrix: CsrMatrix
    next_hops: CsrMatrix  # by mutual friend
    friend_terms: Array  # by mutual friend: fan-out, its inverse root, its inverse logarithm, and clustering
    sample_index: Array  # by candidate: their row of `samples`
    samples: Array  # offsets into candidate_matrix
    top_lists: CsrMatrix  # by candidate: their own best candidates, with the scores


class Buffers(NamedTuple):
    """Thread-local, and indexed by person."""

    flags: Array
    viewer_ties: Array
    intersection: Array
    reach: Array  # two-hop paths from the viewer, their sum of 1 / fan-out, a stamp, and the inverse root degree
    stamps: Array  # `reach` as integers. The first two columns are stale unless the stamp is the current one.
    stamp: Array  # a mutable scalar, which is raised for each viewer
    needed: Array  # a filter
    reached: Array  # a filter of those with the current stamp


@jit_inline
def _list_samples(graph: Neighbourhoods, candidate: int, offsets: Array) -> int:
    """Writes the offsets of the friends from whom the three-hop features are computed, and returns their count."""
    start, end = graph.candidate_matrix.indptr[candidate], graph.candidate_matrix.indptr[candidate + uint64(1)]
    if end - start > SAMPLE_SIZE:
        for index in range(uint64(SAMPLE_SIZE)):
            offsets[index] = graph.samples[graph.sample_index[candidate], index]
        return uint64(SAMPLE_SIZE)  # type: ignore[no-any-return]
    for index in range(end - start):
        offsets[index] = start + index
    return end - start  # type: ignore[no-any-return]


@jit_inline
def _mark_needed(graph: Neighbourhoods, buffers: Buffers, candidates: Array) -> None:
    """Adds to the filter `needed` everyone whose `reach` a feature of `candidates` reads."""
    clear_filter(buffers.needed)
    for i in range(len(candidates)):
        prefetch_row(graph.candidate_matrix, candidates, i)
        prefetch_row(graph.top_lists, candidates, i)
        candidate = uint64(candidates[i])
        for j in buffers.intersection[: _list_samples(graph, candidate, buffers.intersection)]:
            add_to_filter(buffers.needed, graph.candidate_matrix.indices[j], 1)
        for j in range(graph.top_lists.indptr[candidate], graph.top_lists.indptr[candidate + uint64(1)]):
            add_to_filter(buffers.needed, graph.top_lists.indices[j], 1)


@jit_inline
def _spread_paths(graph: Neighbourhoods, buffers: Buffers, viewer: int) -> None:
    buffers.stamp[0] += 1
    clear_filter(buffers.reached)
    (indptr, indices, _), reach, stamp = graph.next_hops, buffers.reach, buffers.stamp[0]
    for i in range(graph.friends.indptr[viewer], graph.friends.indptr[viewer + uint64(1)]):
        prefetch_row(graph.next_hops, graph.friends.indices, np.int64(i))
        friend = graph.friends.indices[i]
        buffers.viewer_ties[friend] = graph.friends.values[i]
        start, end = indptr[friend], indptr[friend + uint64(1)]
        if end - start <= MAX_FAN_OUT:
            weight = np.float32(1) / np.float32(max(end - start, uint64(1)))
            for j in buffers.intersection[: list_matches(buffers.needed, indices, start, end, buffers.intersection)]:
                other = indices[j]
                is_current = np.float32(buffers.stamps[other, 2] == stamp)
                reach[other, 0] = reach[other, 0] * is_current + np.float32(1)
                reach[other, 1] = reach[other, 1] * is_current + weight
                buffers.stamps[other, 2] = stamp
                add_to_filter(buffers.reached, other, 1)


@jit_inline
def _add_path_features(graph: Neighbourhoods, buffers: Buffers, viewer: int, candidate: int, output: Array) -> None:
    matrices = friends, matrix = graph.friends, graph.candidate_matrix
    viewer_degree = np.float32(friends.indptr[viewer + uint64(1)] - friends.indptr[viewer])
    candidate_degree = np.float32(matrix.indptr[candidate + uint64(1)] - matrix.indptr[candidate])
    count = intersect_rows(matrices, viewer, candidate, buffers.flags, uint64(1 << 32), buffers.intersection)
    output[0] = count
    for j in buffers.intersection[:count]:
        friend = matrix.indices[j]
        terms, viewer_tie, candidate_tie = graph.friend_terms[friend], buffers.viewer_ties[friend], matrix.values[j]
        degree, inverse_root, clustering, inverse = terms[0], terms[1], terms[3], terms[1] * terms[1]
        both_ties = math.sqrt(viewer_tie * candidate_tie * inverse_root) * inverse_root
        viewer_overlap = viewer_tie / min(viewer_degree, degree)
        candidate_overlap = candidate_tie / min(candidate_degree, degree)
        output[1] += terms[2]
        output[2] += inverse
        output[3] += inverse_root
        output[4] = max(output[4], inverse)
        output[5] += clustering
        output[6] += clustering * inverse
        output[7] += viewer_tie * inverse_root
        output[8] += candidate_tie * inverse_root
        output[9] += both_ties
        output[10] = max(output[10], both_ties)
        output[11] += viewer_tie * inverse
        output[12] += candidate_tie * inverse
        output[13] += viewer_overlap
        output[14] += candidate_overlap
        output[15] += viewer_overlap * candidate_overlap
        output[16] += inverse_root / viewer_tie
        output[17] += inverse_root / candidate_tie
        output[18] += inverse_root / (viewer_tie * candidate_tie)


@jit_inline
def _add_three_hop_features(graph: Neighbourhoods, buffers: Buffers, candidate: int, output: Array) -> None:
    (indptr, indices, ties), reach, stamp = graph.candidate_matrix, buffers.reach, buffers.stamp[0]
    degree, offsets, count = indptr[candidate + uint64(1)] - indptr[candidate], buffers.intersection, uint64(0)
    for j in offsets[: _list_samples(graph, candidate, offsets)]:
        offsets[count] = j
        count += probe_filter(buffers.reached, indices[j])
    walks = paths = walk_squares = cosines = cosine_squares = max_cosine = reached_count = np.float32(0)
    outer_walks = outer_squares = tied_walks = tied_cosines = outer_cubes = np.float32(0)
    for j in offsets[:count]:
        other = indices[j]
        is_reached, inverse_root = np.float32(buffers.stamps[other, 2] == stamp), reach[other, 3]
        cosine, path = reach[other, 0] * inverse_root * is_reached, reach[other, 1] * inverse_root * is_reached
        walk, is_outer = path * inverse_root, np.float32(1) - np.float32(get_column_flag(buffers.flags, other))
        walks += walk
        paths += path
        walk_squares += path * path
        cosines += cosine
        cosine_squares += cosine * cosine
        max_cosine = max(max_cosine, cosine)
        reached_count += is_reached
        outer_walks += walk * is_outer
        outer_squares += cosine * cosine * is_outer
        tied_walks += walk * ties[j]
        tied_cosines += cosine * inverse_root * ties[j]
        outer_cubes += cosine * cosine * cosine * is_outer
    sums = (walks, paths, walk_squares, cosines, cosine_squares, max_cosine, reached_count)
    for index, total in enumerate((*sums, outer_walks, outer_squares, tied_walks, tied_cosines, outer_cubes)):
        output[index] = total * np.float32(max(degree / SAMPLE_SIZE, 1.0))
    output[5] = max_cosine


@jit_inline
def _add_list_features(
    graph: Neighbourhoods, buffers: Buffers, viewer: int, candidate: int, pair_score: float, output: Array
) -> None:
    (indptr, indices, scores), stamp = graph.top_lists, buffers.stamp[0]
    friend_count = friend_scores = walks = cosines = rank = np.float32(0)
    for j in range(indptr[candidate], indptr[candidate + uint64(1)]):
        other = indices[j]
        is_reached = np.float32((buffers.stamps[other, 2] == stamp) & (other != viewer))
        weight = scores[j] * buffers.reach[other, 3] * is_reached
        friend_count += np.float32(get_column_flag(buffers.flags, other))
        friend_scores += np.float32(get_column_flag(buffers.flags, other)) * scores[j]
        walks += weight * buffers.reach[other, 1]
        cosines += weight * buffers.reach[other, 0]
        rank += np.float32(scores[j] > pair_score * 1.0001)
    output[0], output[1], output[2], output[3], output[4] = friend_count, friend_scores, walks, cosines, rank


@jit
def compute_pair_features(
    graph: Neighbourhoods, buffers: Buffers, viewers: Array, candidates: Array, output: Array
) -> None:
    """Fills the zeroed `output` with PATH_FEATURES, THREE_HOP_FEATURES and LIST_FEATURES."""
    for i in range(len(viewers)):
        viewer, candidate, row = uint64(viewers[i]), uint64(candidates[i]), output[i]
        if i == 0 or viewers[i - 1] != viewer:
            set_row_flags(graph.friends, viewer, buffers.flags, 1)
            end = i + 1
            while end < len(viewers) and viewers[end] == viewer:
                end += 1
            _mark_needed(graph, buffers, candidates[i:end])
            _spread_paths(graph, buffers, viewer)
        upcoming = uint64(candidates[min(i + 2, len(candidates) - 1)])
        for matrix in (graph.candidate_matrix, graph.top_lists):
            start, stop = matrix.indptr[upcoming], matrix.indptr[upcoming + uint64(1)]
            for j in range(start, min(stop, start + uint64(SAMPLE_SIZE)), uint64(16)):
                prefetch(matrix.values, j)
        _add_path_features(graph, buffers, viewer, candidate, row)
        _add_three_hop_features(graph, buffers, candidate, row[len(PATH_FEATURES) :])
        _add_list_features(graph, buffers, viewer, candidate, row[2], row[-len(LIST_FEATURES) :])
        if i == len(viewers) - 1 or viewers[i + 1] != viewer:
            set_row_flags(graph.friends, viewer, buffers.flags, 0)


@jit
def sum_path_values(
    matrices: MatrixPair, weight: Array, buffers: Buffers, viewers: Array, candidates: Array, output: Array
) -> None:
    """Adds up weight * (viewer's value, candidate's value, their product) over each pair's shared columns."""
    first, second = matrices
    for i in range(len(viewers)):
        viewer, candidate = uint64(viewers[i]), uint64(candidates[i])
        if i == 0 or viewers[i - 1] != viewer:
            set_row_flags(first, viewer, buffers.flags, 1)
            for j in range(first.indptr[viewer], first.indptr[viewer + uint64(1)]):
                buffers.viewer_ties[first.indices[j]] = first.values[j]
        count = intersect_rows(matrices, viewer, candidate, buffers.flags, uint64(1 << 32), buffers.intersection)
        for j in buffers.intersection[:count]:
            column = second.indices[j]
            output[i, 0] += weight[column] * buffers.viewer_ties[column]
            output[i, 1] += weight[column] * second.values[j]
            output[i, 2] += weight[column] * buffers.viewer_ties[column] * second.values[j]
        if i == len(viewers) - 1 or viewers[i + 1] != viewer:
            set_row_flags(first, viewer, buffers.flags, 0)


@jit
def apply_layer(inputs: Array, weights: Array, biases: Array, outputs: Array) -> None:
    """outputs = ReLU(inputs @ weights + biases). Unlike in BLAS, a row's rounding does not depend on the others."""
    input_count, output_count = uint64(weights.shape[0]), uint64(weights.shape[1])
    for row in range(uint64(len(inputs))):
        x, y = inputs[row], outputs[row]
        for j in range(output_count):
            y[j] = biases[j]
        for i in range(uint64(0), input_count & ~uint64(3), uint64(4)):
            i1, i2, i3 = i + uint64(1), i + uint64(2), i + uint64(3)
            x0, x1, x2, x3 = x[i], x[i1], x[i2], x[i3]
            for j in range(output_count):
                y[j] += (x0 * weights[i, j] + x1 * weights[i1, j]) + (x2 * weights[i2, j] + x3 * weights[i3, j])
        for i in range(input_count & ~uint64(3), input_count):
            for j in range(output_count):
                y[j] += x[i] * weights[i, j]
        for j in range(output_count):
            y[j] = max(y[j], np.float32(0))


@jit
def average_runs(values: Array, starts: Array, lengths: Array, means: Array) -> None:
    """Fills each zeroed row of `means` from a run of rows of `values`. NumPy's reduceat takes ten times as long."""
    for run in range(len(starts)):
        mean = means[run]
        for row in values[starts[run] : starts[run] + lengths[run]]:
            for j in range(uint64(len(mean))):
                mean[j] += row[j]
        for j in range(uint64(len(mean))):
            mean[j] /= np.float32(lengths[run])
