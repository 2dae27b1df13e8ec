"""Why a sequence has probability 0."""

import numpy as np

from hmmbook.numeric import sums
from hmmbook.numeric.network import sum_network
from hmmbook.parameters.arrays import Floats
from hmmbook.parameters.errors import HMMError, listed, quoted
from hmmbook.parameters.observations import Observations


def why_impossible(observations: Observations) -> str:
    """Name the first time at which every path is dead, and the zero behind it."""
    return (
        f"The sequence is impossible under this model: {_cause(observations)}. "
        "Check the observations, or make that zero positive."
    )


def require_all_possible(observations: Observations, totals: Floats) -> None:
    """Refuse sequences if one's total is -inf, naming the first."""
    if totals.min(initial=0) == -np.inf:
        number = int(totals.argmin())
        raise HMMError(f"sequence {number + 1}: {why_impossible(observations.sequence(number))}")


def _cause(observations: Observations) -> str:
    parameters = observations.parameters
    network, names = parameters.derived(sum_network), parameters.states.at
    if not len(observations):
        return "it is empty, and no run gets from START to END without emitting"
    table = sums.forward_table(observations)
    row = table.first_dead_row
    if row is None:
        alive = listed(names(table.relative[-1] > -np.inf))
        return (
            f"after time {len(observations)} it can only be in {alive}, whose end probability is 0"
        )
    symbol = quoted(observations.label(row))
    emitters = observations.log_emissions(slice(row, row + 1))[0] > -np.inf
    place = f"every path dies at time {row + 1}, because"
    if not emitters.any():
        return f"{place} the emission of {symbol} is 0 in every state"
    able = listed(names(emitters))
    if row == 0:
        return f"{place} only {able} can emit {symbol}, and the start probability there is 0"
    alive_states = table.relative[row - 1] > -np.inf
    reachable = (network.log_moves[alive_states] > -np.inf).any(axis=0)
    return (
        f"{place} only {able} can emit {symbol}, and the transition there from "
        f"{listed(names(alive_states))} is 0"
        + (
            f" (the emission of {symbol} is 0 in {listed(names(reachable))})"
            if reachable.any()
            else ""
        )
    )
