"""Bloom filters of one hash. They fit the fastest caches, so a test saves most of the misses in an array by person."""

from typing import Any

import numpy as np

from mutuals.kernel.compiler import jit_inline, uint64
from mutuals.kernel.sparse import Array

WORD_COUNT = 2048


def allocate_filters(count: int) -> Array:
    return np.zeros((count, WORD_COUNT), np.uint64)


@jit_inline
def clear_filter(words: Array) -> None:
    for index in range(uint64(WORD_COUNT)):
        words[index] = 0


@jit_inline
def add_to_filter(words: Array, member: Any, bit: Any) -> None:
    """Adds `member` if `bit` is 1, without a branch."""
    words[uint64(member) >> uint64(6) & uint64(WORD_COUNT - 1)] |= uint64(bit) << (uint64(member) & uint64(63))


@jit_inline
def probe_filter(words: Array, member: Any) -> Any:
    """1 if `member` may have been added, and otherwise 0."""
    return words[uint64(member) >> uint64(6) & uint64(WORD_COUNT - 1)] >> (uint64(member) & uint64(63)) & uint64(1)


@jit_inline
def list_matches(words: Array, members: Array, start: int, end: int, offsets: Array) -> Any:
    """Writes the offsets from `start` to `end` whose members may have been added, and returns their count."""
    count = uint64(0)
    for offset in range(start, end):
        offsets[count] = offset
        count += probe_filter(words, members[offset])
    return count
