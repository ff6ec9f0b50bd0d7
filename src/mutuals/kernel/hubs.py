"""MaxScore pruning: a row skips its longest columns (hubs), and probes their bitsets for the remaining candidates."""

from typing import Any, NamedTuple

import numpy as np

from mutuals.kernel.compiler import count_bits, jit, jit_inline, jit_internal, uint64
from mutuals.kernel.intersection import BINARY_SEARCH_RATIO, find_lower_bound
from mutuals.kernel.paths import get_first_factor, get_path_weight
from mutuals.kernel.sparse import Array, CsrMatrix

MAX_HUBS = 32768
MAX_INDEXED_HUBS = 512  # a bit each, in one cache line
MAX_SCANNED_HUBS = 64  # those of the first word
MIN_HUB_LENGTH = 256
MAX_OVERLAP_WORDS = 128  # that one call of mark_overlaps covers
# The cost of one bitset probe, and of one slot of a bitset scan, in traversed paths.
PATHS_PER_PROBE = 2.0
PATHS_PER_SCANNED_SLOT = 0.25


class Hubs(NamedTuple):
    rank: Array  # by column: 0 for the longest, and MAX_HUBS for a column that is not a hub
    column: Array  # by hub rank
    entries: CsrMatrix  # by candidate: the ranks of the hubs that contain it, unless every weight is 1
    bits: Array  # by candidate: a bit for each hub that contains it, if every weight is 1
    first_bits: Array  # a contiguous copy of bits[:, 0]
    members: Array  # by hub rank: a bit for each candidate that it contains


class SkippedHubs(NamedTuple):
    """The hubs that the current row does not traverse."""

    rank: Array  # longest first
    mask: Array  # a bit for each hub rank
    weight: Array  # by hub rank: the largest weight of a path through it
    first_factor: Array  # by hub rank; 0 for any other hub


def find_hubs(columns: CsrMatrix, is_counting: bool, thread_count: int) -> Hubs:
    # Where all weights are equal, a hub without a bitset costs more to skip than to traverse.
    max_count = MAX_INDEXED_HUBS if is_counting else MAX_HUBS
    lengths = columns.get_row_lengths()
    hubs = np.flatnonzero(lengths >= MIN_HUB_LENGTH)
    hubs = hubs[np.argsort(-lengths[hubs])[:max_count]].astype(np.uint32)
    rank = np.full(len(lengths), MAX_HUBS, np.uint16)
    rank[hubs] = np.arange(len(hubs))
    indexed = hubs[:MAX_INDEXED_HUBS]
    bits = np.zeros((len(lengths) * is_counting, -(-len(indexed) // 64)), np.uint64)
    members = np.zeros((len(indexed), -(-len(lengths) // 64)), np.uint64)
    _set_bits(columns, indexed, bits, members)
    entries = columns.transpose(thread_count, hubs[:0] if is_counting else hubs)
    return Hubs(rank, hubs, entries, bits, bits[:, :1].flatten(), members)


@jit
def _set_bits(columns: CsrMatrix, hubs: Array, bits: Array, members: Array) -> None:
    for rank, hub in enumerate(hubs):
        for i in range(columns.indptr[hub], columns.indptr[hub + uint64(1)]):
            candidate = columns.indices[i]
            if len(bits):
                bits[candidate, rank >> 6] |= uint64(1) << uint64(rank & 63)
            members[rank, candidate >> 6] |= uint64(1) << uint64(candidate & 63)


@jit_inline
def select_skipped_hubs(
    hubs: Hubs,
    matrix: CsrMatrix,
    columns: CsrMatrix,
    row: int,
    weight: Array,
    path_count: int,
    max_skipped_weight: float,
    skipped: SkippedHubs,
) -> tuple[int, int, float]:
    """Selects the hubs to skip among the columns of `row`: up to `max_skipped_weight`, or more if that is cheaper.

    Returns their count, their weight, and the number of paths left to traverse.
    """
    hub_count = 0
    for entry in range(matrix.indptr[row], matrix.indptr[row + uint64(1)]):
        column = matrix.indices[entry]
        rank = hubs.rank[column]
        if rank < MAX_HUBS:
            skipped.first_factor[rank] = get_first_factor(matrix, weight, entry)
            skipped.weight[rank] = get_path_weight(columns, skipped.first_factor[rank], columns.indptr[column])
            index = hub_count
            while index and skipped.rank[index - 1] > rank:
                skipped.rank[index] = skipped.rank[index - 1]
                index -= 1
            skipped.rank[index] = rank
            hub_count += 1

    selection = 0, uint64(0), float(path_count)
    total, hub_paths = uint64(0), 0.0
    for i in range(hub_count):
        column = hubs.column[skipped.rank[i]]
        length = float(columns.indptr[column + uint64(1)] - columns.indptr[column])
        total += skipped.weight[skipped.rank[i]]
        hub_paths += length
        probe_count = (i + 1) * (path_count - hub_paths + length / 4)
        is_probing_cheaper = skipped.rank[i] < MAX_INDEXED_HUBS and hub_paths > PATHS_PER_PROBE * probe_count
        if total <= max_skipped_weight or is_probing_cheaper:
            selection = i + 1, total, path_count - hub_paths
    for rank in skipped.rank[selection[0] : hub_count]:
        skipped.first_factor[rank] = 0
    return selection


@jit_internal
def _sum_hub_paths(entries: CsrMatrix, ranks: Array, first_factor: Array, candidate: int) -> Any:
    start, end, total = entries.indptr[candidate], entries.indptr[candidate + uint64(1)], uint64(0)
    if end - start > uint64(BINARY_SEARCH_RATIO * len(ranks)):
        for rank in ranks:
            start = find_lower_bound(entries.indices, start, end, rank)
            if start < end and entries.indices[start] == rank:
                total += get_path_weight(entries, first_factor[rank], start)
    else:
        for entry in range(start, end):
            total += get_path_weight(entries, first_factor[entries.indices[entry]], entry)
    return total


@jit_inline
def probe_hubs(
    hubs: Hubs, skipped: SkippedHubs, hub_count: int, word_count: int, candidate: int, is_counting: bool
) -> Any:
    """What the `hub_count` skipped hubs add to `candidate`. Their mask has `word_count` words."""
    if hub_count and not is_counting:
        return _sum_hub_paths(hubs.entries, skipped.rank[:hub_count], skipped.first_factor, candidate)
    if word_count == 1:
        return count_bits(hubs.first_bits[candidate] & skipped.mask[0])
    total = uint64(0)
    for word in range(uint64(word_count)):
        total += count_bits(hubs.bits[candidate, word] & skipped.mask[word])
    return total


@jit_inline
def get_scan_mask(hubs: Hubs, columns: CsrMatrix, row_columns: Array, min_saving: float) -> Any:
    """A bit for each hub that add_hub_counts can add, or 0 unless that saves over `min_saving` paths."""
    mask, hub_paths = uint64(0), 0.0
    for column in row_columns:
        if hubs.rank[column] < MAX_SCANNED_HUBS:
            mask |= uint64(1) << uint64(hubs.rank[column])
            hub_paths += columns.indptr[column + uint64(1)] - columns.indptr[column]
    return mask if hub_paths > min_saving + PATHS_PER_SCANNED_SLOT * len(hubs.first_bits) else uint64(0)


@jit_internal
def add_hub_counts(first_bits: Array, mask: int, totals: Array, base: int) -> None:
    """Adds to every candidate's total the number of hubs in `mask` that contain it."""
    for candidate in range(uint64(len(first_bits))):
        totals[candidate] = max(uint64(totals[candidate]), base) + count_bits(first_bits[candidate] & mask)


@jit_internal
def mark_overlaps(members: Array, ranks: Array, first_word: int, end_word: int, min_count: int, planes: Array) -> None:
    """Starts `planes` with a bit for each candidate of those words who is in min(`min_count`, 16) of the hubs `ranks`.

    Four bit-sliced planes follow, so one operation adds to 64 or more counters. That bit is their overflow.
    """
    word_count, size = uint64(end_word - first_word), uint64(MAX_OVERLAP_WORDS)
    for plane in range(5):
        initial_bits = ~uint64(0) if 2 * max(16 - min_count, 0) >> plane & 1 else uint64(0)
        for word in range(word_count):
            planes[uint64(plane) * size + word] = initial_bits
    for index in range(0, len(ranks), 2):
        first, second = members[ranks[index], first_word:], members[ranks[min(index + 1, len(ranks) - 1)], first_word:]
        second_mask = ~uint64(0) if index + 1 < len(ranks) else uint64(0)
        for word in range(word_count):
            one, other, ones = first[word], second[word] & second_mask, planes[size + word]
            carry = (one & other) | (ones & (one ^ other))
            planes[size + word] = ones ^ one ^ other
            for plane in range(2, 5):
                bits = planes[uint64(plane) * size + word]
                planes[uint64(plane) * size + word], carry = bits ^ carry, bits & carry
            planes[word] |= carry
