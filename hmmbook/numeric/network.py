"""The moves that the recursions run on, with null visits folded in."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hmmbook.compiling.words import LANES
from hmmbook.numeric.log_steps import LEAST
from hmmbook.numeric.products import SPARSE_FROM_STATES, place
from hmmbook.parameters.arrays import TIE, Floats, log
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.errors import HMMError, quoted

_SPARSE_BELOW_DENSITY, _ROWS_IN_CACHE = 1 / 14, 32


@dataclass(frozen=True, eq=False)
class Network:
    """Logs of the first, inner and last moves, and of going from START straight to END."""

    log_first: Floats
    log_moves: Floats
    log_last: Floats
    log_empty: float

    def __len__(self) -> int:
        return len(self.log_first)

    @cached_property
    def edges(self) -> tuple[Any, Any, Floats]:
        """The possible moves: sources, targets and logs."""
        possible = self.log_moves > -np.inf
        sources, targets = possible.nonzero()
        return sources.astype(np.uint32), targets.astype(np.uint32), self.log_moves[possible]

    @cached_property
    def may_forget(self) -> bool:
        """Whether paths can lose their past: not if they only go on, keep a phase or never meet."""
        sources, targets, _ = self.edges
        reached, going_back = self.log_moves > -np.inf, bool((targets < sources).any())
        for _ in range(len(self).bit_length() + 1 if going_back else 0):
            if reached[reached.any(axis=1)].all(axis=0).any():
                return True
            steps = reached.astype(np.float32)
            reached = steps @ steps > 0
        return False

    def _laid_out(self, values: Floats, rows: Any, columns: Any, fill: float) -> tuple[Floats, Any]:
        """Return one value per edge as the kernels read them, and each edge's place."""
        n = len(self)
        if n >= SPARSE_FROM_STATES and len(values) < _SPARSE_BELOW_DENSITY * n**2:
            return values, np.arange(len(values), dtype=np.uint32)
        size, down, across = _tiling(n)
        matrix, slots = np.empty(size + LANES), down.take(rows) + across.take(columns)
        matrix = matrix[-matrix.ctypes.data // 8 % LANES if n >= LANES else 0 :][:size]  # aligned
        matrix[:], matrix[slots] = fill, values
        return matrix, slots

    @cached_property
    def for_sweep(self) -> tuple[Any, ...]:
        sources, targets, logs = self.edges
        return *self._laid_out(np.maximum(np.exp(logs), LEAST), sources, targets, 0), *self.edges

    @cached_property
    def for_smoothing(self) -> tuple[Any, ...]:
        sources, targets, logs = self.edges
        return *self._laid_out(np.exp(logs), targets, sources, 0), *self.edges

    @cached_property
    def for_decoding(self) -> tuple[Any, ...]:
        sources, targets, logs = self.edges
        matrix, _ = self._laid_out(logs, sources, targets, -np.inf)
        return matrix, sources, targets, np.vstack([self.log_moves.T, self.log_last]).copy()

    @cached_property
    def reversed(self) -> "Network":
        into = np.ascontiguousarray(self.log_moves.T)
        return Network(self.log_last, into, self.log_first, self.log_empty)


@lru_cache
def _tiling(states: int) -> tuple[int, Any, Any]:
    """Return the tiled matrix's size, and what each row and each column adds to a place in it."""
    each = np.arange(states, dtype=np.uint32)
    size = place(4 * math.ceil(states / 4), 0, states)
    return size, place(each, 0, states), place(0, each, states)


@dataclass(frozen=True, eq=False)
class Closure:
    """log V over the states, START and END. For the max, each entry's first null visit, or -1."""

    logs: Floats
    first_visit: Any

    def route(self, source: int, target: int) -> list[int]:
        """Return the null visits on the best way from `source` to `target`."""
        visits: list[int] = []
        while (source := int(self.first_visit[source, target])) >= 0:
            visits.append(source)
        return visits


def _close(parameters: Parameters, best: bool) -> Closure:
    """V = W (D W)*, by eliminating one null state at a time, in logs."""
    parameters.require_numbers()
    logs, nothing = log(parameters.graph), log(parameters.nothing)
    first_visit = np.full(logs.shape, -1, dtype=np.int16)
    for k in parameters.null_states:
        lap = nothing[k] + logs[k, k]
        if lap >= 0 and not best:
            raise HMMError(
                f"The null visits around {quoted(parameters.states[k])} have a total weight of 1 "
                'or more, so their sum has no limit. Pass rows="normalize".'
            )
        star = 0.0 if best else -np.log(-np.expm1(lap))
        onward, width = nothing[k] + star + logs[k], _span(logs[k])
        sources = np.flatnonzero(logs[:, k] > -np.inf)
        for first in range(0, len(sources), _ROWS_IN_CACHE):
            rows = sources[first : first + _ROWS_IN_CACHE]
            direct, through = logs[rows, width], logs[rows, k][:, None] + onward[width]
            if not best:
                logs[rows, width] = _log_add(direct, through)
            elif (better := through > direct + TIE).any():
                hops = np.where(first_visit[rows, k] < 0, k, first_visit[rows, k])
                first_visit[rows, width] = np.where(better, hops[:, None], first_visit[rows, width])
                logs[rows, width] = np.where(better, through, direct)
    return Closure(logs, first_visit)


def _span(logs: Floats) -> slice:
    """Return the narrowest slice that holds every possible entry."""
    possible = np.flatnonzero(logs > -np.inf)
    return slice(possible.min(initial=len(logs)), possible.max(initial=0) + 1)


def _log_add(a: Floats, b: Floats) -> Floats:
    """`np.logaddexp`, from parts that numpy vectorises."""
    top = np.maximum(a, b)
    return top + np.log1p(np.exp(np.minimum(a, b) - np.maximum(top, -1e308)))


def sum_closure(parameters: Parameters) -> Closure:
    return _close(parameters, best=False)


def max_closure(parameters: Parameters) -> Closure:
    return _close(parameters, best=True)


def _network(parameters: Parameters, logs: Floats) -> Network:
    n = len(parameters.states)
    last = np.zeros(n) if parameters.end is None else logs[:n, n + 1].copy()
    return Network(logs[n, :n].copy(), logs[:n, :n].copy(), last, float(logs[n, n + 1]))


def sum_network(parameters: Parameters) -> Network:
    return _network(parameters, parameters.derived(sum_closure).logs)


def max_network(parameters: Parameters) -> Network:
    if not parameters.has_nulls:
        return parameters.derived(sum_network)
    return _network(parameters, parameters.derived(max_closure).logs)
