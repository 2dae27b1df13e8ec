"""Emission likelihoods as the kernels read them, a block of rows at a time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hmmbook.compiling.kernel import RowKernel
from hmmbook.compiling.words import (
    LEAST_LOG,
    choose,
    exp,
    filling_lanes,
    lane_numbers,
    larger,
    room,
    row_of,
    rows_from,
    set_row,
)
from hmmbook.numeric.blocks import MOST_ROWS
from hmmbook.numeric.columns import centre
from hmmbook.parameters.arrays import Floats, packed
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.families import Family
from hmmbook.parameters.observations import Observations, emissions_by_code
from hmmbook.parameters.table import Table

_CELLS_PER_PASS = 64
_OWN_ROWS = np.arange(MOST_ROWS, dtype=np.uint32)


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
            cells[k] = choose(cells[k] > -math.inf, exp(larger(cells[k], LEAST_LOG)), 0.0)
        for g in range(count):
            set_row(weights, rows_from(first + g * step, lanes, logs), n, cells[g * n :])


@dataclass(eq=False)
class Lookup:
    """One row of log-likelihoods per code."""

    logs: Floats
    _for_sums: tuple[Floats, Floats, Floats] | None = None

    @property  # before Python 3.12, a cached_property would make the two threads take turns
    def for_sums(self) -> tuple[Floats, Floats, Floats]:
        """The logs; exp(logs - shifts), which is 0 only where they are -inf; and any shifts."""
        self._for_sums = self._for_sums or self._weighed()
        return self._for_sums

    def _weighed(self) -> tuple[Floats, Floats, Floats]:
        logs = packed(filling_lanes(self.logs))
        weights, shifts = np.empty_like(logs), np.empty(len(logs))
        _centred_weights.for_rows(logs.shape[1], len(logs), 50 * logs.shape[1])(
            logs, weights, shifts
        )
        return logs, weights, shifts


class Evidence(NamedTuple):
    """Codes into one lookup or, for values that do not repeat, a family to apply block by block."""

    source: Lookup | Family
    data: Any

    @classmethod
    def of(cls, observations: Observations) -> "Evidence":
        parameters, (values, codes) = observations.parameters, observations.coded
        if isinstance(parameters.emissions, Table):
            return cls(parameters.derived(_symbol_lookup), codes)
        if codes is None:
            return cls(parameters.emissions, values)
        return cls(_family_lookup(parameters.emissions, values), codes)

    def at(self, rows: slice) -> tuple[Lookup, Any]:
        """Return a lookup and the codes of these rows."""
        data = np.ascontiguousarray(self.data[rows])  # the data may be a reversed view
        if isinstance(self.source, Lookup):
            return self.source, data
        return _family_lookup(self.source, data), _OWN_ROWS[: len(data)]


def _symbol_lookup(parameters: Parameters) -> Lookup:
    chances, logs = parameters.derived(emissions_by_code)
    logs = packed(logs)
    return Lookup(logs, (logs, chances, np.empty(0)))  # probabilities need no shift


def _family_lookup(family: Family, values: Floats) -> Lookup:
    return Lookup(packed(family.checked_log_likelihood(values)))
