"""A model and a sequence as SymPy values: either its exact entries or the symbols for them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy

from hmmbook.parameters import limits
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.observations import Observations
from hmmbook.parameters.quantities import Vocabulary
from hmmbook.parameters.table import Table
from hmmbook.symbolic import recursion, semirings
from hmmbook.symbolic.recursion import Weights

Graph = Sequence[Sequence[sympy.Expr]]
FEW_SYMBOLS = 2  # with more, reducing ratios costs more than it saves


def exact_graph(parameters: Parameters) -> Graph:
    """Return W over the states, START and END."""
    nodes = range(len(parameters.graph))
    return [[parameters.exact_move(source, target) for target in nodes] for source in nodes]


def _closed(parameters: Parameters, ring: recursion.Semiring[Any]) -> Graph:
    graph = parameters.derived(exact_graph)
    if not parameters.has_nulls:
        return graph
    limits.EXACT_SOLVE.check(len(parameters.states), "An exact null closure")
    if parameters.free_symbols:
        limits.FREE_SOLVE.check(len(parameters.null_states), "An exact value")
    nothing = [parameters.exact_nothing(state) for state in range(len(parameters.states))]
    return recursion.close(ring, graph, nothing)


def sum_closure(parameters: Parameters) -> Graph:
    closed = _closed(parameters, semirings.SUM)
    if parameters.has_nulls and 0 < len(parameters.free_symbols) <= FEW_SYMBOLS:
        return [[sympy.cancel(entry) for entry in row] for row in closed]
    return closed


def max_closure(parameters: Parameters) -> Graph:
    return _closed(parameters, semirings.MAX)


def exact_weights(observations: Observations, best: bool) -> Weights[sympy.Expr]:
    closed = observations.parameters.derived(max_closure if best else sum_closure)
    rows = range(len(observations))
    return _weights(observations, rows, lambda i, j: closed[i][j], observations.exact_emission)


def named_weights(observations: Observations, rows: range) -> Weights[sympy.Expr]:
    """Return a symbol for every entry; with null visits, the moves are those of the closure."""
    names, nulls = observations.parameters.derived(Vocabulary.of), observations.parameters.has_nulls
    return _weights(
        observations,
        rows,
        lambda source, target: names.move(source, target, through_nulls=nulls),
        lambda row, state: names.emission(observations, row, state),
    )


def _weights(
    observations: Observations,
    rows: range,
    move: Callable[[int, int], sympy.Expr],
    emission: Callable[[int, int], sympy.Expr],
) -> Weights[sympy.Expr]:
    parameters = observations.parameters
    n = len(parameters.states)
    firsts = sequence = np.arange(len(rows))
    if isinstance(parameters.emissions, Table):
        codes = observations.data[rows.start : rows.stop]
        _, firsts, sequence = np.unique(codes, return_index=True, return_inverse=True)
    return Weights(
        start=[move(n, j) for j in range(n)],
        moves=[[move(i, j) for j in range(n)] for i in range(n)],
        final=[sympy.S.One if parameters.end is None else move(i, n + 1) for i in range(n)],
        outputs=[[emission(rows[first], j) for j in range(n)] for first in firsts.tolist()],
        sequence=sequence.tolist(),
    )
