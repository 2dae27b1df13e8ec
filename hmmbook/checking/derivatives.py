"""The likelihood's derivative by every parameter."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmbook.model import HMM, require_model
from hmmbook.numeric.counts import through_nulls
from hmmbook.numeric.sums import smooth
from hmmbook.parameters.arrays import Floats, log_product
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.families import Family
from hmmbook.results.floats import from_log
from hmmbook.results.recursion import Recursion
from hmmbook.results.result import require_result
from hmmbook.views import numbers
from hmmbook.views.model import shaped_like
from hmmbook.views.page import Block, Page, Title
from hmmbook.views.shown import Shown


@dataclass(frozen=True, repr=False, eq=False)
class Derivatives(Shown):
    """Arrays shaped like the model's tables. Each entry moves alone, its row not rescaled.

    For a family, `emissions` is a dict of arrays by parameter, found by central differences.
    """

    start: Floats
    transitions: Floats
    emissions: Any
    end: Floats | None
    model: HMM
    log: bool

    def page(self) -> Page:
        arrays = {name: getattr(self, name) for name in self.model.parameters.tables}
        page: list[Block] = [
            Title(f"Derivatives of {'log ' * self.log}P(O)"),
            *shaped_like(self.model.parameters, arrays),
        ]
        if isinstance(self.emissions, dict):
            for name, array in self.emissions.items():
                page.append(f"{name}: {', '.join(numbers.signed(x, 4) for x in array.flat[:24])}")
        return page


def derivatives(model: HMM, observations: Any, *, log: bool = False) -> Any:
    """Return ∂P(O)/∂θ for every parameter, or with `log` those of log P(O).

    With free symbols, return a dict from each symbol to its exact derivative.
    """
    forward = require_model(model, "derivatives").forward(observations)
    if model.free_symbols:
        likelihood = forward.exact_likelihood
        symbols = sorted(model.free_symbols, key=str)
        return {symbol: likelihood.diff(symbol) / (likelihood if log else 1) for symbol in symbols}
    table = require_result(forward, "derivatives").table
    table.require_possible()
    scale = 1.0 if log else from_log(table.log_total)
    if not isinstance(scale, float):
        raise HMMError("The derivatives of P(O) do not fit in floats. Pass log=True.")
    with np.errstate(over="ignore"):
        moves, outputs = _of_the_log(table)
    n = len(model.states)
    scaled = (
        {k: v * scale for k, v in outputs.items()} if isinstance(outputs, dict) else outputs * scale
    )
    end = None if model.end is None else moves[:n, n + 1] * scale
    return Derivatives(moves[n, :n] * scale, moves[:n, :n] * scale, scaled, end, model, log)


def _of_the_log(table: Recursion) -> tuple[Floats, Any]:
    parameters, network, observations = table.parameters, table.network, table.observations
    forward, backward, n = table.logs, table.halves[1].logs, len(network)
    # Time runs along the last axis, where numpy is fastest. β takes the offset of the α before it.
    offsets = np.append(0, forward.offsets[:-1]) + backward.offsets - table.log_total
    before, after = forward.relative[:-1].T.copy(), backward.relative.T.copy() + offsets
    arriving = after + observations.log_emissions(slice(None)).T
    rates = np.full((n + 2, n + 2), -np.inf)
    rates[n, :n], rates[:n, :n] = arriving[:, 0], log_product(before, arriving[:, 1:].T)
    if parameters.end is not None:
        rates[:n, n + 1] = forward.logs(-1) - table.log_total
    if isinstance(parameters.emissions, Family):
        posteriors = smooth(observations).posteriors
        return np.exp(rates), _of_a_family(parameters.emissions, observations.data, posteriors)
    moved = np.column_stack([network.log_first, log_product(network.log_moves.T, before)])
    codes = len(parameters.alphabet) + 1
    by_code = np.array(
        [np.bincount(observations.data, row, codes) for row in np.exp(moved + after)]
    ).T
    if parameters.null is not None:
        rates, by_nothing = through_nulls(parameters, rates)
        by_code[parameters.null] = np.exp(by_nothing) - by_code[-1]  # a missing symbol is 1 - ν
    return np.exp(rates), by_code[:-1].T


def _of_a_family(family: Family, values: Floats, posteriors: Floats) -> dict[str, Floats]:
    """The gradient of log P(O) is that of Σ γ log b, with γ held still."""

    def logs(name: str, array: Floats) -> Floats:
        logs = replace(family, **{name: array}).checked_log_likelihood(values)
        return np.where(posteriors > 0, logs, 0)

    gradients = {}
    for name, array in family.arrays.items():
        gradients[name] = np.zeros(array.shape)
        sizes = np.abs(array).reshape(len(array), -1).max(axis=1)
        sizes = 1e-6 * np.where(sizes > 0, sizes, 1)
        for index in np.ndindex(array.shape[1:]):  # every state at once: each has its own column
            nudge = np.zeros(array.shape)
            nudge[:, *index] = sizes
            if array.ndim == 3:  # covariances stay symmetric
                nudge = (nudge + nudge.mT) / 2
            change = logs(name, array + nudge) - logs(name, array - nudge)
            gradients[name][:, *index] = np.einsum("tj,tj->j", posteriors, change) / (2 * sizes)
    return gradients
