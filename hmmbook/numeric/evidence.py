"""Emission likelihoods as the kernels read them, a block of rows at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hmmbook.compiling.kernel import RowKernel
from hmmbook.compiling.words import (
    LANES,
    choose,
    exp,
    filling_lanes,
    lane_numbers,
    larger,
    room,
    row_of,
    set_row,
    rows_from,
)
from hmmbook.numeric.columns import centre
from hmmbook.numeric.groups import FEWEST_IN_LANES
from hmmbook.parameters.arrays import Floats, Ints, packed
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.families import Family
from hmmbook.parameters.observations import Observations, family_logs, log_emissions_by_code

_LEAST_LOG = -708.0  # exp of this is still a normal float
_CELLS_PER_BLOCK, _MOVES_PER_BLOCK = 1 << 18, 1 << 30
_CELLS_PER_PASS = 64
_OWN_ROWS = np.arange(LANES * _CELLS_PER_BLOCK // 4, dtype=np.uint32)


@RowKernel
def _centred_weights(states: Any, lanes: Any, logs: Any, weights: Any, shifts: Any) -> None:
    """shifts = the largest of each row, and weights = exp(logs - shifts)."""
    n, step = len(states), len(lanes)
    # Three short loops over a few rows keep the processor far busier than one long one.
    groups = min(_CELLS_PER_PASS // n + 1, len(logs) // step + 1)
    cells = room((groups * n,), lane_numbers(lanes))
    for first in range(0, len(logs), groups * step):
        count = min(groups, (len(logs) - first + step - 1) // step)
        for g in range(count):
            row, line = rows_from(first + g * step, lanes, logs), cells[g * n :]
            given = row_of(logs, row, n, line)
            for j in range(n):
                line[j] = given[j]
            shifts[row] = centre(states, line)
        for k in range(count * n):
            cells[k] = choose(cells[k] > -math.inf, exp(larger(cells[k], _LEAST_LOG)), 0.0)
        for g in range(count):
            set_row(weights, rows_from(first + g * step, lanes, logs), n, cells[g * n :])


@dataclass(eq=False)
class Lookup:
    """One row of log-likelihoods per code."""

    logs: Floats
    unbounded: bool
    """Whether a row may be far from 0 in every state at once, as an outlier's is."""
    _for_sums: tuple[Floats, Floats, Floats] | None = None

    @property  # before Python 3.12, a cached_property would make the two threads take turns
    def for_sums(self) -> tuple[Floats, Floats, Floats]:
        """The logs; exp(logs - shifts), which is 0 only where they are -inf; and any shifts."""
        self._for_sums = self._for_sums or self._weighed(self.logs)
        return self._for_sums

    def _weighed(self, logs: Floats) -> tuple[Floats, Floats, Floats]:
        if not self.unbounded:
            return logs, np.exp(np.maximum(logs, _LEAST_LOG)) * (logs > -np.inf), np.empty(0)
        logs = packed(filling_lanes(logs))
        weights, shifts = np.empty_like(logs), np.empty(len(logs))
        _centred_weights.for_rows(logs.shape[1], len(logs), 50 * logs.shape[1])(
            logs, weights, shifts
        )
        return logs, weights, shifts


class Block(NamedTuple):
    """Rows `first` to `stop`: whole sequences from number `sequence` on, or a piece of one."""

    first: int
    stop: int
    sequence: int
    bounds: Ints
    continued: bool
    continues: bool


@dataclass(eq=False)
class Evidence:
    """Codes into one lookup or, for values that do not repeat, a family to apply block by block."""

    source: Lookup | Family
    data: Any
    bounds: Ints
    count: int
    """The number of states."""

    @classmethod
    def of(cls, observations: Observations) -> "Evidence":
        parameters, (values, codes) = observations.parameters, observations.coded
        source: Any = parameters.emissions
        if not isinstance(source, Family):
            source = parameters.derived(_symbol_lookup)
        elif codes is not None:
            source = _family_lookup(source, values)
        data = observations.data if codes is None else codes
        return cls(source, data, observations.bounds, len(parameters.states))

    def __len__(self) -> int:
        return len(self.data)

    def stretch(self, rows: slice) -> "Evidence":
        """Return some rows, forwards or backwards, as one sequence."""
        data = np.ascontiguousarray(self.data[rows])
        return replace(self, data=data, bounds=np.array((0, len(data))))

    def halves(self) -> tuple["Evidence", "Evidence"]:
        """Return the sequences in two groups of about equal size."""
        cut = min(max(int(self.bounds.searchsorted(len(self) // 2)), 1), len(self.bounds) - 2)
        row = self.bounds[cut]
        return (
            replace(self, data=self.data[:row], bounds=self.bounds[: cut + 1]),
            replace(self, data=self.data[row:], bounds=self.bounds[cut:] - row),
        )

    def rows(self, first: int, stop: int) -> tuple[Lookup, Any]:
        """Return a lookup and the codes of these rows."""
        if isinstance(self.source, Lookup):
            return self.source, self.data[first:stop]
        return _family_lookup(self.source, self.data[first:stop]), _OWN_ROWS[: stop - first]

    def block_rows(self) -> int:
        """Return a number of rows that fits the cache and leaves room to interrupt."""
        return max(
            _CELLS_PER_BLOCK // max(self.count, 4), min(2048, _MOVES_PER_BLOCK // self.count**2)
        )

    def blocks(self, open_ended: bool = False, whole: bool = False) -> Iterator[Block]:
        """Cut the rows into blocks, and a long sequence too unless it must stay `whole`.

        If `open_ended`, the one sequence goes on past the rows.
        """
        size, bounds, sequence = self.block_rows(), self.bounds, 0
        if len(self) <= size:
            yield Block(0, len(self), 0, bounds, False, open_ended)
            return
        # To fill the lanes a block may overflow the cache, but must still leave room to interrupt.
        most = min(LANES * size, max(size, 2 * _MOVES_PER_BLOCK // self.count**2))
        while sequence < len(bounds) - 1:
            first = int(bounds[sequence])
            fitting = int(bounds.searchsorted(first + size, side="right")) - 1 - sequence
            after = min(sequence + max(fitting // LANES, 1) * LANES, len(bounds) - 1)
            if after - sequence < FEWEST_IN_LANES or bounds[after] - first > most:
                after = sequence + max(fitting, whole)
            if after > sequence:
                local = bounds[sequence : after + 1] - first
                yield Block(first, int(bounds[after]), sequence, local, False, False)
            else:
                after, end = sequence + 1, int(bounds[sequence + 1])
                for row in range(first, end, size):
                    stop = min(row + size, end)
                    local = np.array((0, stop - row))
                    yield Block(row, stop, sequence, local, row > first, stop < end or open_ended)
            sequence = after


def _symbol_lookup(parameters: Parameters) -> Lookup:
    return Lookup(packed(parameters.derived(log_emissions_by_code)), unbounded=False)


def _family_lookup(family: Family, values: Floats) -> Lookup:
    return Lookup(packed(family_logs(family, values)), unbounded=True)
