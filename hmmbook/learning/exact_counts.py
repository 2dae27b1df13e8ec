"""Expected counts as exact fractions."""

from functools import cached_property

import sympy

from hmmbook.parameters import entries
from hmmbook.parameters.places import Place
from hmmbook.results.recursion import Recursion
from hmmbook.symbolic import weights


class ExactCounts:
    def __init__(self, posteriors: list[Recursion]) -> None:
        self._tables, self._parameters = posteriors, posteriors[0].parameters
        self._count = len(self._parameters.states)

    @cached_property
    def _rates(self) -> sympy.Matrix:
        """G, the derivatives of log P(O) by the moves of the null closure."""
        n = self._count
        rates = sympy.zeros(n + 2)
        for table in self._tables:
            rows = range(len(table))
            before, after = (half.exact_columns(rows) for half in table.halves)
            leaving = [[0] * n + [1, 0], *([*column, 0, 0] for column in before)]
            arriving = [
                [table.observations.exact_emission(t, j) * after[t][j] for j in range(n)] + [0, 0]
                for t in rows
            ]
            arriving.append([0] * (n + 1) + [int(self._parameters.end is not None)])
            rates += sympy.Matrix(leaving).T * sympy.Matrix(arriving) / table.exact_total
        return rates

    @cached_property
    def _opened(self) -> tuple[sympy.Matrix, sympy.Matrix]:
        """The derivatives by W, and a matrix with those by ν on its diagonal."""
        closed = sympy.Matrix(self._parameters.derived(weights.sum_closure))
        nothing = sympy.diag(*map(self._parameters.exact_nothing, range(self._count)), 0, 0)
        one = sympy.eye(self._count + 2)
        by_move = (one + closed * nothing).T * self._rates * (one + nothing * closed).T
        return by_move, closed.T * self._rates * closed.T

    @cached_property
    def _posteriors(self) -> list[tuple[object, list[sympy.Expr]]]:
        """Each observation, with the exact γ of its time."""
        return [
            (table.observations.label(row), column)
            for table in self._tables
            for row, column in enumerate(table.exact_columns(range(len(table))))
        ]

    def count(self, place: Place) -> sympy.Expr:
        n, state, parameters = self._count, place.index[0], self._parameters
        if place.table != "emissions":
            move = {"start": (n, state), "end": (state, n + 1)}.get(place.table, place.index)
            return place.exact * self._opened[0][move]
        if place.index[1] == parameters.null:
            return place.exact * self._opened[1][state, state]
        symbol = parameters.alphabet[place.index[1]]
        seen = sympy.Add(*(shares[state] for label, shares in self._posteriors if label == symbol))
        if parameters.null is None or parameters.silent[state]:
            return seen
        unseen = sympy.Add(*(shares[state] for label, shares in self._posteriors if label is None))
        return seen + unseen * place.exact / (1 - parameters.exact_nothing(state))

    def moment(self, state: int, central: bool) -> sympy.Expr:
        """Return the mean of the observations weighted by γ or, if `central`, their variance."""
        pairs = [
            (entries.exact(entries.read_entry(label)), shares[state])
            for label, shares in self._posteriors
            if label is not None
        ]
        total = sympy.Add(*(share for _, share in pairs))
        mean = sympy.Add(*(value * share for value, share in pairs)) / total
        return (
            sympy.Add(*(v**2 * share for v, share in pairs)) / total - mean**2 if central else mean
        )
