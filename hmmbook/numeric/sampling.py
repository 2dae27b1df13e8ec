"""Running the machine, and drawing paths from a posterior."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmbook.compiling.kernel import Kernel, inlined
from hmmbook.numeric.network import Network
from hmmbook.parameters import limits
from hmmbook.parameters.arrays import Flags, Floats, Ints
from hmmbook.parameters.core import Parameters, reaching
from hmmbook.parameters.errors import HMMError, listed
from hmmbook.parameters.table import Table

_BLOCK = 1 << 16


@inlined
def _pick(cumulative: Any, row: int, uniform: float) -> int:
    """Return the first column above `uniform`, by a bisection with no branch to mispredict."""
    low, size = 0, cumulative.shape[1]
    while size > 1:
        half = size >> 1
        low += half * (cumulative[row, low + half - 1] <= uniform)
        size -= half
    return low


@Kernel
def _walk(
    states: Any,
    moves: Any,
    outputs: Any,
    null: int,
    uniforms: Any,
    state: int,
    wanted: int,
    visits: Any,
    symbols: Any,
) -> tuple[int, int, int]:
    """Move and emit until END (state N + 1) or `wanted` symbols; return visits, symbols, state."""
    made = 0
    for visit in range(len(uniforms)):
        state = _pick(moves, state, uniforms[visit, 0])
        if state > len(states):
            return visit, made, state
        if made == wanted:
            return visit, made, -1
        visits[visit] = state
        symbols[visit] = _pick(outputs, state, uniforms[visit, 1])
        made += symbols[visit] != null
    return len(uniforms), made, state


@dataclass(frozen=True, eq=False)
class Run:
    """Every visit of one run, which of them spoke, and what those said."""

    visits: Ints
    spoke: Flags
    data: Any
    ended: bool


def _cumulative(rows: Floats) -> Floats:
    sums = np.cumsum(rows, axis=1)
    return sums / sums[:, -1:]


def _dice(parameters: Parameters) -> tuple[Floats, Floats]:
    parameters.require_numbers()
    if parameters.weighted:
        raise HMMError(
            'This model was kept with rows="as_printed" and a row does not sum to 1, so it '
            'cannot be sampled. Use model.replace(rows="normalize").'
        )
    emissions, count = parameters.emissions, len(parameters.states)
    outputs = emissions.floats if isinstance(emissions, Table) else np.ones((count, 1))
    return _cumulative(parameters.graph[: count + 1]), _cumulative(outputs)


def _expected_visits(parameters: Parameters) -> float:
    """Return the mean length of an uncapped run; refuse a model that may never stop."""
    if parameters.end is None:
        raise HMMError("This model has no end, so it never stops. Pass a length: sample(100).")
    moves = parameters.transitions.possible
    visited = reaching(moves.T, parameters.start.possible)
    trapped = np.flatnonzero(visited & ~reaching(moves, parameters.end.possible))
    if len(trapped):
        raise HMMError(
            f"This model may never stop: it can reach {listed(parameters.states.at(trapped))}, "
            "and from there no end. Pass a length as a cap."
        )
    staying = parameters.transitions.floats[np.ix_(visited, visited)]
    leaving = np.eye(len(staying)) * (1 + 1e-15) - staying
    return abs(float(np.linalg.solve(leaving.T, parameters.start.floats[visited]).sum()))


def sample(parameters: Parameters, length: int | None, random: np.random.Generator) -> Run:
    """Run the machine until it ends, or has output `length` symbols."""
    moves, outputs = parameters.derived(_dice)
    expected = float(length or 0)
    if length is None or (parameters.end is not None and length > _BLOCK):
        expected = parameters.derived(_expected_visits) if length is None else _BLOCK
    limits.SAMPLE_VISITS.check(expected, "This sample")
    count, null = len(parameters.states), -1 if parameters.null is None else parameters.null
    state, left = count, 1 << 62 if length is None else length
    size, total, parts = min(int(expected) + 8, _BLOCK), 0, []
    while 0 <= state <= count:
        run = _walk.sized(count, max(size, int(expected)), per_step=12)
        visits, symbols = np.empty(size, dtype=np.int32), np.empty(size, dtype=np.int32)
        uniforms = random.random((size, 2))
        done, made, state = run(moves, outputs, null, uniforms, int(state), left, visits, symbols)
        parts.append((visits[:done], symbols[:done]))
        left, total, size = left - int(made), total + done, min(2 * size, _BLOCK)
        limits.SAMPLE_VISITS.check(total, "This sample")
    visits, symbols = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    spoke = symbols != null
    if isinstance(parameters.emissions, Table):
        return Run(visits, spoke, symbols if null < 0 else symbols[spoke], state > count)
    return Run(visits, spoke, parameters.emissions.sample(visits, random), state > count)


def count_matches(
    parameters: Parameters, codes: Ints, runs: int, random: np.random.Generator
) -> int:
    """Run the machine `runs` times side by side; return how many output exactly `codes`."""
    moves, outputs = parameters.derived(_dice)
    count, length = len(parameters.states), len(codes)
    limits.SAMPLE_VISITS.check(runs, "This estimate")
    wanted = np.append(codes, -1)
    matches = 0
    for first in range(0, runs, _BLOCK):
        states = np.full(min(_BLOCK, runs - first), count)
        made = np.zeros(len(states), dtype=np.int64)
        while len(states):
            states = _draw(moves, states, random)
            ended = states > count
            matches += int((made[ended] == length).sum())
            states, made = states[~ended], made[~ended]
            symbols = _draw(outputs, states, random)
            spoke = symbols != parameters.null
            fits = (symbols == wanted[made]) | (wanted[made] == len(parameters.alphabet))
            made += spoke
            alive = fits | ~spoke
            if parameters.end is None:
                matches += int((alive & (made == length)).sum())
                alive &= made < length
            states, made = states[alive], made[alive]
    return matches


def _draw(cumulative: Floats, rows: Any, random: np.random.Generator) -> Any:
    """Draw one column for each of `rows`."""
    uniforms, columns = random.random(len(rows)), np.empty(len(rows), dtype=np.int64)
    for row in np.unique(rows):
        columns[rows == row] = np.searchsorted(cumulative[row], uniforms[rows == row], "right")
    return columns


@Kernel
def _walk_back(
    states: Any, columns: Any, log_into: Any, log_last: Any, uniforms: Any, path: Any
) -> None:
    n, onward = len(states), log_last
    cumulative = np.empty((1, n))
    for t in range(len(path) - 1, -1, -1):
        top, total = -math.inf, 0.0
        for i in range(n):
            top = max(top, columns[t, i] + onward[i])
        for i in range(n):
            total += math.exp(columns[t, i] + onward[i] - top)
            cumulative[0, i] = total
        path[t] = _pick(cumulative, 0, uniforms[t] * total)
        onward = log_into[path[t]]


def posterior_paths(
    network: Network, forward: Floats, count: int, random: np.random.Generator
) -> Ints:
    """Draw `count` paths from P(path | O), backwards through the log forward table."""
    limits.SAMPLE_VISITS.check(count * len(forward), "These paths")
    paths = np.empty((count, len(forward)), dtype=np.int64)
    run = _walk_back.sized(len(network), paths.size, per_step=4 * len(network))
    for path in paths:
        run(forward, network.reversed.log_moves, network.log_last, random.random(len(path)), path)
    return paths
