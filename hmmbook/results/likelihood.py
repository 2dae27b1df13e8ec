"""The results of the sum-product recursions: forward and backward."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy

from hmmbook.parameters.arrays import Floats, frozen, log_sum
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.labels import END, NULL
from hmmbook.parameters.table import Table
from hmmbook.results.floats import Number, from_log
from hmmbook.results.recursion import Recursion
from hmmbook.results.result import Result


class Likelihood(Result):
    """A result that knows P(O), the sum over every path."""

    @property
    def log_likelihood(self) -> float:
        return self.table.log_total

    @property
    def likelihood(self) -> Number:
        """P(O): a float, or a SymPy Float where a float would underflow."""
        return from_log(self.log_likelihood)

    @property
    def exact_likelihood(self) -> sympy.Expr:
        return self.table.exact_total

    @property
    def _forward(self) -> Recursion:
        return self.table if self.kind == "forward" else self.table.halves[0]

    @cached_property
    def filtered(self) -> Floats:
        """P(state at t | o_1 .. o_t), shape (T, N): what is known at the time."""
        logs = self._forward.logs
        if logs.first_dead_row is not None:
            self.table.require_possible()
        return frozen(np.exp(logs.log_shares()))


class Forward(Likelihood):
    """α_t(j) = P(o_1 .. o_t, state j at t)."""

    kind = "forward"

    def next_state(self) -> dict[Any, float]:
        """Return the probability that each state emits the next symbol, and that of `hb.END`."""
        parameters = self.table.parameters
        arriving, ending = self._onward()
        shares = (arriving * np.where(parameters.silent, 0, 1 - parameters.nothing)).tolist()
        return dict(zip(self.states, shares, strict=True)) | ending

    def next_symbol(self) -> dict[Any, float]:
        """Return P(next symbol | O), with `hb.END` if the model can stop."""
        parameters = self.table.parameters
        if not isinstance(parameters.emissions, Table):
            raise HMMError(
                "The next value is a mixture of the states' distributions, not one of a list. "
                "Use .next_state() for the weights."
            )
        arriving, ending = self._onward()
        shares = zip(
            parameters.alphabet, (arriving @ parameters.emissions.floats).tolist(), strict=True
        )
        return {symbol: share for symbol, share in shares if symbol is not NULL} | ending

    def _onward(self) -> tuple[Floats, dict[Any, float]]:
        network = self.table.network
        if len(self.table):
            now = self._last_log_shares()
            arriving = log_sum(now[:, None] + network.log_moves, axis=0)
            ending = float(log_sum(now + network.log_last))
        else:
            arriving, ending = network.log_first, network.log_empty
        stops = self.table.parameters.end is not None
        return np.exp(arriving), {END: float(np.exp(ending))} if stops else {}

    def _last_log_shares(self) -> Floats:
        shares = self.table.logs.log_shares([-1])[0]
        if shares.max() == -np.inf:
            self.table.require_possible()
        return shares


class Backward(Likelihood):
    """β_t(i) = P(o_t+1 .. o_T, and the end if there is one | state i at t)."""

    kind = "backward"
