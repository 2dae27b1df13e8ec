"""Expected counts of the model's own moves and outputs, null visits included."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmbook.compiling.kernel import Kernel
from hmmbook.numeric.network import sum_closure
from hmmbook.numeric.sums import Smoothed, smooth
from hmmbook.parameters.arrays import Floats, Ints, log, log_product, log_sum
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.observations import Observations


@dataclass(frozen=True, eq=False)
class Counts:
    """What the model is expected to have done, given the sequences."""

    totals: Floats
    """Each sequence's log-likelihood."""
    moves: Floats
    """Laid out like `Parameters.graph`."""
    nulls: Floats
    outputs: Floats
    """One row per code (the last is "missing"), or per entry of `values` for a family."""
    values: Any


def expected_counts(observations: Observations) -> Counts:
    """The E step. The counts mean nothing if any total is -inf."""
    parameters = observations.parameters
    smoothed = smooth(observations, count_moves=True)
    moves, nulls = _closed_moves(observations, smoothed), np.zeros(len(parameters.states))
    if parameters.has_nulls and np.isfinite(smoothed.totals).all():
        moves, nulls = _opened(parameters, moves)
    values, codes = observations.coded
    if codes is None:
        return Counts(smoothed.totals, moves, nulls, smoothed.posteriors, values)
    outputs = np.zeros(
        (len(parameters.alphabet) + 1 if values is None else len(values), len(nulls))
    )
    _tally.sized(len(nulls), len(codes))(codes, smoothed.posteriors, outputs)
    return Counts(smoothed.totals, moves, nulls, outputs, values)


@Kernel
def _tally(states: Any, codes: Any, posteriors: Any, counts: Any) -> None:
    """counts[code] += the posteriors of the rows with that code."""
    for t in range(len(codes)):
        for j in range(len(states)):
            counts[codes[t], j] += posteriors[t, j]


def _closed_moves(observations: Observations, smoothed: Smoothed) -> Floats:
    """Return the expected counts on V, where a move may pass through null visits."""
    parameters, bounds = observations.parameters, observations.bounds
    n, filled = len(parameters.states), bounds[1:] > bounds[:-1]
    moves = np.zeros((n + 2, n + 2))
    moves[:n, :n] = smoothed.moves
    moves[n, :n] = _total(smoothed.posteriors, bounds[:-1][filled])
    if parameters.end is not None:
        moves[:n, n + 1] = _total(smoothed.posteriors, bounds[1:][filled] - 1)
        moves[n, n + 1] = (~filled).sum()
    return moves


def _total(table: Floats, rows: Ints) -> Floats:
    return np.einsum("tj->j", table.take(rows, axis=0))  # several times as fast as .sum(axis=0)


def _opened(parameters: Parameters, closed: Floats) -> tuple[Floats, Floats]:
    """Share counts on V among the moves of W and the null visits.

    An entry's count is the entry times the derivative of log P(O) by it.
    """
    rates = np.full(closed.shape, -np.inf)
    np.subtract(log(closed), parameters.derived(sum_closure).logs, out=rates, where=closed > 0)
    by_move, by_nothing = through_nulls(parameters, rates)
    return np.exp(log(parameters.graph) + by_move), np.exp(log(parameters.nothing) + by_nothing)


def through_nulls(parameters: Parameters, rates: Floats) -> tuple[Floats, Floats]:
    """From the logs of G, the derivatives by V, return the logs of those by W and by ν.

    They are (I + V D)' G (I + D V)' and the diagonal of V' G V'.
    """
    logs, nulls = parameters.derived(sum_closure).logs, parameters.null_states
    nothing, rates = log(parameters.nothing[nulls]), rates.copy()
    arriving = log_product(logs[:, :-2].T, rates)
    by_nothing = log_sum(arriving + logs[:-2])
    if len(nulls):
        rates[nulls] = np.logaddexp(rates[nulls], arriving[nulls] + nothing[:, None])
        leaving = log_product(logs[nulls], rates.T).T + nothing
        rates[:, nulls] = np.logaddexp(rates[:, nulls], leaving)
    return rates, by_nothing
