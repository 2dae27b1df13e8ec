"""The plan of a job: a share of the sequences for each thread, in blocks of one kernel call each.

It is all made before a thread starts, because two threads that run Python hold each other up.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmbook.compiling.words import LANES
from hmmbook.numeric.groups import FEWEST_IN_LANES, Groups
from hmmbook.numeric.threads import first_share, worth_splitting
from hmmbook.parameters.arrays import Ints

_CELLS_PER_BLOCK, _MOVES_PER_BLOCK = 1 << 18, 1 << 30
MOST_ROWS = LANES * _CELLS_PER_BLOCK // 4


class Block(NamedTuple):
    """Some rows: whole sequences from number `sequence` on, or a piece of that one."""

    rows: slice
    sequence: int
    bounds: Ints
    """Counted from the block's first row."""
    groups: Groups
    continued: bool = False
    continues: bool = False


def block_rows(states: int) -> int:
    """Return a number of rows that fits the cache and leaves room to interrupt."""
    return max(_CELLS_PER_BLOCK // max(states, 4), min(2048, _MOVES_PER_BLOCK // states**2))


def block_of(bounds: Ints, sequence: int, after: int, floats_per_lane: int = 0) -> Block:
    first, local = int(bounds[sequence]), bounds[sequence : after + 1]
    local = local - first if first else local
    return Block(
        slice(first, int(bounds[after])), sequence, local, Groups.of(local, floats_per_lane)
    )


def parts_of(first: int, stop: int, sequence: int, states: int, open_ended: bool) -> list[Block]:
    """Cut one sequence into even blocks. If `open_ended`, it goes on past `stop`."""
    count, parts = round((stop - first) / block_rows(states)) or 1, []
    for a, b in pairwise(first + (stop - first) * k // count for k in range(count + 1)):
        local, continues = np.array((0, b - a)), b < stop or open_ended
        parts.append(Block(slice(a, b), sequence, local, Groups.of(local), a > first, continues))
    return parts


def shares(
    bounds: Ints, states: int, whole: bool = False, floats_per_lane: int = 0
) -> list[list[Block]]:
    """Return the blocks of one thread or two. A long sequence is cut unless it stays `whole`."""
    count, rows = len(bounds) - 1, int(bounds[-1])
    if count < 2 or not worth_splitting(rows, states):
        return [_blocks(bounds, 0, count, states, whole, floats_per_lane)]
    cut = int(bounds.searchsorted(first_share(rows, states)))
    step = LANES if count >= 2 * LANES else 1
    cut = min(max(round(cut / step), 1), (count - 1) // step) * step
    return [
        _blocks(bounds, *ends, states, whole, floats_per_lane) for ends in ((0, cut), (cut, count))
    ]


def _blocks(
    bounds: Ints, sequence: int, end: int, states: int, whole: bool, floats_per_lane: int
) -> list[Block]:
    size, stop, blocks = block_rows(states), int(bounds[end]), []
    while stop - (first := int(bounds[sequence])) > size + size // 2:
        # To fill the lanes a block may overflow the cache, but must still leave room to interrupt.
        most = min(LANES * size, max(size, 2 * _MOVES_PER_BLOCK // states**2))
        fitting = int(bounds.searchsorted(first + size, side="right")) - 1 - sequence
        after = min(sequence + max(fitting // LANES, 1) * LANES, end)
        if after - sequence < FEWEST_IN_LANES or bounds[after] - first > most:
            after = sequence + max(fitting, whole)
        if bounds[after] > first:
            blocks.append(block_of(bounds, sequence, after, floats_per_lane))
        elif after == sequence:
            after = sequence + 1
            blocks += parts_of(first, int(bounds[after]), sequence, states, open_ended=False)
        sequence = after
    return [*blocks, block_of(bounds, sequence, end, floats_per_lane)] if stop > first else blocks
