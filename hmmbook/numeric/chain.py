"""Distributions of the Markov chain, before anything is observed."""

import numpy as np

from hmmbook.parameters.arrays import Flags, Floats
from hmmbook.parameters.core import Parameters, reaching
from hmmbook.parameters.errors import HMMError, listed


def after_steps(parameters: Parameters, steps: int) -> Floats:
    """Return S_k = S_0 A^k."""
    parameters.require_numbers()
    shares, moves = parameters.start.floats, parameters.transitions.floats
    if steps <= len(shares):
        for _ in range(steps):
            shares = shares @ moves
        return shares
    conserving = parameters.end is None and not parameters.weighted
    while steps:
        shares = shares @ moves if steps & 1 else shares
        moves, steps = moves @ moves, steps >> 1
        if conserving:  # squaring doubles the rounding error of the row sums each time
            moves /= moves.sum(axis=1, keepdims=True)
    return shares


def recurrent_states(parameters: Parameters) -> Flags:
    """Return the one set of states that the chain settles in, or say why there is not just one."""
    if parameters.end is not None or parameters.weighted:
        raise HMMError(
            "A stationary distribution needs transition rows that sum to 1, and this model "
            "has an end or rows kept as printed. Use model.state_distribution(k), or "
            'model.replace(end=None, rows="normalize").'
        )
    moves = parameters.transitions.possible
    settled = _closed_class(moves, 0)
    elsewhere = ~reaching(moves, settled)
    if elsewhere.any():
        other = _closed_class(moves, int(elsewhere.argmax()))
        first, second = (listed(parameters.states.at(group)) for group in (settled, other))
        raise HMMError(
            f"The stationary distribution is not unique: the chain never leaves {{{first}}}, and "
            f"never leaves {{{second}}}. Where it settles depends on the start, so use "
            "model.state_distribution(k) with a large k."
        )
    return settled


def _closed_class(moves: Flags, state: int) -> Flags:
    while True:
        here = np.arange(len(moves)) == state
        ahead = reaching(moves.T, here)
        no_return = ahead & ~reaching(moves, here)
        if not no_return.any():
            return ahead
        state = int(np.flatnonzero(no_return)[-1])


def stationary(parameters: Parameters) -> Floats:
    """Return S with S A = S, by Grassmann, Taksar and Heyman's subtraction-free elimination."""
    parameters.require_numbers()
    settled = recurrent_states(parameters)
    moves = parameters.transitions.floats[np.ix_(settled, settled)]
    for k in range(len(moves) - 1, 0, -1):
        moves[:k, k] /= moves[k, :k].sum()
        moves[:k, :k] += np.outer(moves[:k, k], moves[k, :k])
    weights = np.ones(len(moves))
    for k in range(1, len(moves)):
        weights[k] = weights[:k] @ moves[:k, k]
        weights[: k + 1] /= weights[: k + 1].sum()
    shares = np.zeros(len(settled))
    shares[settled] = weights
    return shares
