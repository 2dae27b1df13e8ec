"""Emission likelihoods as the kernels read them, a block of rows at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hmmbook.compiling import Kernel
from hmmbook.parameters.arrays import Floats, Ints
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.families import Family
from hmmbook.parameters.observations import Observations, family_logs, log_emissions_by_code

_LEAST_LOG = -708.0  # exp of this is still a normal float
_OWN_ROWS = np.arange(1 << 17, dtype=np.uint32)


@Kernel
def _centre(states: Any, logs: Any, shifts: Any) -> float:
    """Move each row's largest into `shifts`, and return the least that is left."""
    least = 0.0
    for t in range(len(logs)):
        top = -1e308
        for j in range(len(states)):
            top = logs[t, j] if logs[t, j] > top else top
        shifts[t], low = top if top > -1e308 else 0.0, 0.0
        for j in range(len(states)):
            logs[t, j] -= top
            low = logs[t, j] if logs[t, j] < low else low
        least = low if low < least else least
    return least


class Lookup:
    """One row of log-likelihoods per code, each less its entry in `shifts` if there are any."""

    def __init__(self, logs: Floats, centred: bool) -> None:
        """Centring keeps a far outlier from underflowing in every state at once."""
        self.logs, self.shifts, self._least = logs, None, -math.inf
        if centred:
            self.logs, self.shifts = np.require(logs, float, ["C", "W"]), np.empty(len(logs))
            self._least = _centre.sized(logs.shape[1], len(logs))(self.logs, self.shifts)
        self._weights: Floats | None = None

    @property
    def weights(self) -> Floats:
        """exp(logs), which is 0 only where an emission is impossible."""
        if self._weights is None:
            low = self._least < _LEAST_LOG
            weights = np.exp(np.maximum(self.logs, _LEAST_LOG) if low else self.logs)
            if self._least == -math.inf:
                weights[self.logs == -np.inf] = 0
            self._weights = weights
        return self._weights

    def shift_totals(self, codes: Any, bounds: Ints) -> Any:
        """Return what each sequence's total lacks because the rows are centred."""
        if self.shifts is None:
            return 0.0
        shifts = self.shifts if codes.base is _OWN_ROWS else self.shifts.take(codes)
        if len(bounds) == 2:
            return shifts[: bounds[1]].sum()
        sums = np.add.reduceat(np.append(shifts, 0), bounds[:-1])
        return np.where(bounds[1:] > bounds[:-1], sums, 0)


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
        parameters, data = observations.parameters, observations.data
        source: Any = parameters.emissions
        if not isinstance(source, Family):
            source, data = parameters.derived(_symbol_lookup), data.view(np.uint32)
        elif source.counts and data.ndim == 1:
            values, data = observations.distinct
            source = Lookup(family_logs(source, values), centred=True)
        return cls(source, data, observations.bounds, len(parameters.states))

    def __len__(self) -> int:
        return len(self.data)

    def stretch(self, rows: slice) -> "Evidence":
        """Return some rows, forwards or backwards, as one sequence."""
        data = np.ascontiguousarray(self.data[rows])
        return replace(self, data=data, bounds=np.array((0, len(data))))

    def halves(self) -> tuple["Evidence", "Evidence"]:
        """Return the sequences in two groups of about equal size."""
        cut = int(np.searchsorted(self.bounds, len(self) // 2).clip(1, len(self.bounds) - 2))
        row = self.bounds[cut]
        return (
            replace(self, data=self.data[:row], bounds=self.bounds[: cut + 1]),
            replace(self, data=self.data[row:], bounds=self.bounds[cut:] - row),
        )

    def rows(self, first: int, stop: int) -> tuple[Lookup, Any]:
        """Return a lookup and the codes of these rows."""
        if isinstance(self.source, Lookup):
            return self.source, self.data[first:stop]
        logs = family_logs(self.source, self.data[first:stop])
        return Lookup(logs, centred=True), _OWN_ROWS[: stop - first]

    def block_rows(self) -> int:
        """Return a number of rows that fits the cache and leaves room to interrupt."""
        cells = 1 << 18 if isinstance(self.source, Lookup) else 1 << 16
        return max(cells // self.count, min(2048, (1 << 30) // self.count**2))

    def blocks(self, open_ended: bool = False, at_least_two: bool = False) -> Iterator[Block]:
        """Cut the rows into blocks. If `open_ended`, the one sequence goes on past them."""
        size, bounds, sequence = self.block_rows(), self.bounds, 0
        if at_least_two:  # an even number of equal blocks shares out well
            size = math.ceil(len(self) / (2 * math.ceil(len(self) / (2 * size))))
        if len(self) <= size:
            yield Block(0, len(self), 0, bounds, False, open_ended)
            return
        while sequence < len(bounds) - 1:
            first = int(bounds[sequence])
            after = int(np.searchsorted(bounds, first + size, side="right")) - 1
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
    return Lookup(parameters.derived(log_emissions_by_code), centred=False)
