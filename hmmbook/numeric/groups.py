"""Sequences in groups, one in each lane. A shorter one waits, so that they all end together."""

from typing import Any, NamedTuple

import numpy as np

from hmmbook.compiling.kernel import inlined
from hmmbook.compiling.words import LANES, padded, smaller
from hmmbook.parameters.arrays import Ints

FEWEST_IN_LANES = 3
_ROWS_WORTH_LANES, _MOST_FLOATS_PER_LANE = 1_000, 1 << 19
_ONLY = np.zeros(1, dtype=np.int64)


class Groups(NamedTuple):
    order: Ints
    """The sequences to run, which are never empty. In lanes, the longest come first."""
    lanes: int
    steps: int
    """The lengths of the groups, added up."""

    @classmethod
    def of(cls, bounds: Ints, floats_per_lane: int = 0) -> "Groups":
        """Use lanes if enough of them would be busy. The sizes alone decide."""
        rows = int(bounds[-1])
        if len(bounds) == 2 and rows:
            return cls(_ONLY, 1, rows)
        lengths = bounds[1:] - bounds[:-1]
        order = lengths.nonzero()[0]
        few = len(order) < FEWEST_IN_LANES or rows < _ROWS_WORTH_LANES
        if few or floats_per_lane > _MOST_FLOATS_PER_LANE:
            return cls(order, 1, rows)
        if (longest := int(lengths.max())) * len(order) == rows:
            return cls(order, LANES, longest * padded(len(order)) // LANES)
        shortfalls = (longest - lengths).astype(np.min_scalar_type(longest))  # sorts by radix
        by_length = shortfalls.argsort(kind="stable")[: len(order)]
        steps = int(lengths[by_length[::LANES]].sum())
        return (
            cls(by_length, LANES, steps) if rows >= FEWEST_IN_LANES * steps else cls(order, 1, rows)
        )


@inlined
def group(bounds: Any, order: Any, place: int, lane: Any) -> tuple[Any, tuple[Any, Any, int]]:
    """Return the sequences from `place` on in `order`, and their span. The last fills spare lanes.

    A span is (origin, first, length): step t reads row origin + t, or waits at row `first`.
    """
    s = order[smaller(place + lane, len(order) - 1)]
    length = bounds[order[place] + 1] - bounds[order[place]]
    return s, (bounds[s + 1] - length, bounds[s], length)
