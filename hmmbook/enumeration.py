"""The third witness: the definition. Every path is multiplied out, with no recursion."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import sympy

from hmmbook.parameters import limits
from hmmbook.parameters.arrays import TIE, Floats, Ints, log
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.long_fraction import fraction
from hmmbook.parameters.observations import Observations
from hmmbook.parameters.table import Table


@dataclass(frozen=True, eq=False)
class Bridges:
    """The best way from each node to each other, through null visits only."""

    logs: Floats
    last_visit: Any

    def route(self, source: int, target: int) -> list[int]:
        visits: list[int] = []
        while (target := int(self.last_visit[source, target])) >= 0:
            visits.append(target)
        return visits[::-1]


def best_bridges(parameters: Parameters) -> Bridges:
    """Try one more null visit at the end of every route, until none improves."""
    parameters.require_numbers()
    direct, nothing = log(parameters.graph), log(parameters.nothing)
    logs, last_visit = direct.copy(), np.full(direct.shape, -1, dtype=np.int16)
    for _ in parameters.null_states:
        before = logs.copy()
        for k in parameters.null_states:
            longer = logs[:, k, None] + nothing[k] + direct[k]
            better = longer > logs + TIE
            logs[better], last_visit[better] = longer[better], k
        if np.array_equal(before, logs):
            break
    return Bridges(logs, last_visit)


def _all_bridges(parameters: Parameters) -> sympy.Matrix:
    """Return the summed weight of all routes, W (I - D W)^-1, by a linear solve."""
    size = len(parameters.graph)
    limits.EXACT_SOLVE.check(size - 2, "A sum over null visits")
    moves = sympy.Matrix(size, size, lambda i, j: parameters.exact_move(int(i), int(j)))
    nothing = sympy.diag(*(parameters.exact_nothing(k) for k in range(size - 2)), 0, 0)
    return moves * (sympy.eye(size) - nothing * moves).inv()


def nodes(parameters: Parameters, paths: Ints) -> Ints:
    """Return paths (along the last axis) with START before them, and END if the model has one."""
    count, edge = len(parameters.states), np.ones((*paths.shape[:-1], 1), dtype=np.int16)
    ending = [] if parameters.end is None else [edge * (count + 1)]
    return np.concatenate([edge * count, paths, *ending], axis=-1)


def log_factors(
    observations: Observations, paths: Ints, centred: bool = False
) -> tuple[Floats, Floats]:
    """Return the logs of each move and each emission; if `centred`, less its step's largest."""
    parameters = observations.parameters
    stops = nodes(parameters, paths)
    moves = parameters.derived(best_bridges).logs[stops[..., :-1], stops[..., 1:]]
    emissions = np.empty(paths.shape)
    size = max(1, (1 << 18) // len(parameters.states))
    for first in range(0, len(observations), size):
        rows = slice(first, first + size)
        logs = observations.log_emissions(rows)
        if centred and not isinstance(parameters.emissions, Table):
            logs = logs - logs.max(axis=1, keepdims=True, initial=-1e308)
        emissions[..., rows] = logs[np.arange(len(logs)), paths[..., rows]]
    return moves, emissions


def standings(observations: Observations, paths: Ints) -> Floats:
    """Return log-probabilities less what all paths share, which an outlier would let swamp them."""
    moves, emissions = log_factors(observations, paths, centred=True)
    return moves.sum(axis=-1) + emissions.sum(axis=-1)


def exact_move(parameters: Parameters, source: int, target: int) -> sympy.Expr:
    """Return the probability of the best way from `source` to `target`."""
    if not parameters.has_nulls:
        return parameters.exact_move(source, target)
    visits = parameters.derived(best_bridges).route(source, target)
    moves = (parameters.exact_move(*pair) for pair in pairwise([source, *visits, target]))
    return sympy.Mul(*moves, *map(parameters.exact_nothing, visits))


def exact_probability(observations: Observations, path: Ints, all_runs: bool = False) -> sympy.Expr:
    """Multiply a path out. With null visits: its best run, or the sum over `all_runs`."""
    parameters = observations.parameters
    categorical = isinstance(parameters.emissions, Table)
    limits.EXACT_STEPS.check(len(path) * (10 if categorical else 2_000), "An exact value")
    factors: Counter[sympy.Expr] = Counter()
    for move, times in Counter(pairwise(nodes(parameters, path).tolist())).items():
        summed = all_runs and parameters.has_nulls
        factor = parameters.derived(_all_bridges)[move] if summed else exact_move(parameters, *move)
        factors[factor] += times
    outputs = observations.data.tolist() if categorical else range(len(path))
    row_of = {output: row for row, output in enumerate(outputs)}
    for (output, state), times in Counter(zip(outputs, path.tolist(), strict=True)).items():
        factors[observations.exact_emission(row_of[output], state)] += times
    if not all(factor.is_Rational for factor in factors):
        return sympy.Mul(*(factor**times for factor, times in factors.items()))
    digits = sum(times * math.log10(factor.q) for factor, times in factors.items())
    limits.EXACT_WORK.check(digits**2 / 12, "An exact value")
    top = math.prod(factor.p**times for factor, times in factors.items())
    return fraction(top, math.prod(factor.q**times for factor, times in factors.items()))


def every_path(observations: Observations) -> Ints:
    """Return all N^T paths, best first; ties, and free symbols, go by the reversed path."""
    parameters, length = observations.parameters, len(observations)
    speakers = np.flatnonzero(~parameters.silent).astype(np.int16)
    count = limits.power(len(speakers), length)
    limits.PATHS.check(count, f"Listing all {len(speakers)}^{length} paths")
    limits.PATH_STEPS.check(count * length, "Listing all paths")
    places = len(speakers) ** np.arange(length)
    paths = speakers[np.arange(int(count))[:, None] // places % max(len(speakers), 1)]
    if parameters.free_symbols:
        return paths
    logs = np.maximum(standings(observations, paths), -1e308)
    order = np.argsort(-logs, kind="stable")
    levels = np.cumsum(np.diff(logs[order], prepend=logs[order[:1]]) < -TIE)
    return paths[order[np.lexsort((order, levels))]]
