"""The accumulator: a slot for each candidate, of 16 bits where the totals fit, which stay in cache, or else of 64.

The width is chosen at run time, so that one compilation serves every score. The hottest loops take the array itself.
"""

from typing import Any, NamedTuple

import numpy as np

from mutuals.kernel.compiler import BLOCK_SIZE, jit_inline, jit_internal, mask_at_least, uint64
from mutuals.kernel.sparse import Array

MAX_NARROW_SLOT = 2**16 - 1


class Totals(NamedTuple):
    """One of the two is empty."""

    narrow: Array
    wide: Array


def allocate_totals(slot_count: int, *, is_narrow: bool) -> Totals:
    return Totals(np.zeros(slot_count * is_narrow, np.uint16), np.zeros(slot_count * (not is_narrow), np.uint64))


@jit_inline
def count_slots(totals: Totals) -> int:
    return len(totals.narrow) + len(totals.wide)


@jit_inline
def get_max_slot(totals: Totals) -> Any:
    return uint64(MAX_NARROW_SLOT) if len(totals.narrow) else ~uint64(0)


@jit_inline
def get_slot(totals: Totals, candidate: Any) -> Any:
    return uint64(totals.narrow[candidate]) if len(totals.narrow) else totals.wide[candidate]


@jit_inline
def set_slot(totals: Totals, candidate: Any, value: Any) -> None:
    if len(totals.narrow):
        totals.narrow[candidate] = value
    else:
        totals.wide[candidate] = value


@jit_inline
def mask_slots(totals: Totals, start: Any, min_slot: Any) -> Any:
    """A bit for each of BLOCK_SIZE slots from `start` that holds at least `min_slot`, or the maximum of its width."""
    if len(totals.narrow):
        return mask_at_least(totals.narrow, start, min(min_slot, uint64(MAX_NARROW_SLOT)))
    return mask_at_least(totals.wide, start, min_slot)


@jit_inline
def find_block(totals: Totals, start: Any, end: Any, min_slot: Any) -> Any:
    """The start of the first block from `start` on that has such a slot, or at least `end`."""
    if len(totals.narrow):
        return _find_block(totals.narrow, start, end, min(min_slot, uint64(MAX_NARROW_SLOT)))
    return _find_block(totals.wide, start, end, min_slot)


@jit_internal
def _find_block(slots: Array, start: Any, end: Any, min_slot: Any) -> Any:
    while start < end and not mask_at_least(slots, start, min_slot):
        start += uint64(BLOCK_SIZE)
    return start
