"""Emission likelihoods as the kernels read them, a block of rows at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hmmbook.parameters.arrays import Floats, Ints
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.families import Family
from hmmbook.parameters.observations import Observations, family_logs, log_emissions_by_code

_LEAST_LOG = -708.0  # exp of this is still a normal float


class Lookup:
    """One row of log-likelihoods per code, each less its `shifts` entry."""

    def __init__(self, logs: Floats, shifts: Floats | None = None) -> None:
        self.logs, self.shifts = logs, shifts

    @classmethod
    def centred(cls, logs: Floats) -> "Lookup":
        """Take each row's largest out, so that a far outlier does not underflow every state."""
        by_state = np.ascontiguousarray(logs.T)
        shifts = by_state.max(axis=0)
        shifts[shifts == -np.inf] = 0
        centred = np.empty(logs.shape)
        np.subtract(by_state, shifts, out=centred.T)
        return cls(centred, shifts)

    @cached_property
    def weights(self) -> Floats:
        """exp(logs), which is 0 only where an emission is impossible."""
        weights = np.maximum(self.logs, _LEAST_LOG)
        np.exp(weights, out=weights)
        if self.logs.min(initial=0) == -np.inf:
            weights[self.logs == -np.inf] = 0
        return weights


class Block(NamedTuple):
    """Rows `first` to `stop`: whole sequences from number `sequence` on, or a piece of one."""

    first: int
    stop: int
    sequence: int
    bounds: Ints
    continued: bool
    continues: bool


class Evidence:
    """The observations as codes into a lookup. Unrepeated values get a lookup per block."""

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        parameters, data = observations.parameters, observations.data
        self._shared: Lookup | None = None
        self._latest: tuple[tuple[int, int], Lookup] | None = None
        self.values: Any = None
        """For counts, the value of each code."""
        if not isinstance(parameters.emissions, Family):
            self._shared, self.codes = parameters.derived(_symbol_lookup), data.view(np.uint32)
        elif parameters.emissions.counts and data.ndim == 1:
            self.values, self.codes = observations.distinct
            self._shared = Lookup.centred(family_logs(parameters.emissions, self.values))

    @property
    def tabulated(self) -> bool:
        return self._shared is not None

    def rows(self, first: int, stop: int) -> tuple[Lookup, Any]:
        """Return a lookup and the codes of these rows."""
        if self._shared is not None:
            return self._shared, self.codes[first:stop]
        if self._latest is None or self._latest[0] != (first, stop):
            logs = self.observations.log_emissions(slice(first, stop))
            self._latest = (first, stop), Lookup.centred(logs)
        return self._latest[1], np.arange(stop - first, dtype=np.uint32)

    def block_rows(self, count: int) -> int:
        """Return a number of rows that fits the cache and leaves room to interrupt."""
        cells = 1 << 18 if self.tabulated else 1 << 16
        return max(cells // count, min(2048, (1 << 30) // count**2))

    def blocks(self, count: int) -> Iterator[Block]:
        """Cut the rows into blocks, for a model of `count` states."""
        size = self.block_rows(count)
        bounds, total = self.observations.bounds, len(self.observations)
        if total <= size:
            yield Block(0, total, 0, bounds, False, False)
            return
        sequence = 0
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
                    yield Block(row, stop, sequence, local, row > first, stop < end)
            sequence = after


def shift_totals(lookup: Lookup, codes: Any, bounds: Ints) -> Any:
    """Return what each sequence's total lacks because the lookup is centred."""
    if lookup.shifts is None:
        return 0.0
    shifts = lookup.shifts.take(codes)
    if len(bounds) == 2:
        return shifts[: bounds[1]].sum()
    sums = np.add.reduceat(np.append(shifts, 0), bounds[:-1])
    return np.where(bounds[1:] > bounds[:-1], sums, 0)


def _symbol_lookup(parameters: Parameters) -> Lookup:
    return Lookup(parameters.derived(log_emissions_by_code))
