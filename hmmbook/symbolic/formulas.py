"""Each cell's one-step formula, its full expansion, and the general recursions."""

from itertools import islice, pairwise

import sympy

from hmmbook.parameters import limits
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.observations import Observations
from hmmbook.parameters.quantities import Quantity, Vocabulary
from hmmbook.symbolic import exact, recursion, semirings, weights
from hmmbook.symbolic.weights import Graph


class Formulas:
    """The formulas of one table. Rows and states are positions."""

    def __init__(self, observations: Observations, kind: str) -> None:
        self._observations, self._kind = observations, kind
        self._parameters = observations.parameters
        self._names = self._parameters.derived(Vocabulary.of)
        self._ring = semirings.WRITTEN_MAX if kind == "viterbi" else semirings.WRITTEN_SUM
        self._states = range(len(self._parameters.states))
        self._start, self._end = len(self._states), len(self._states) + 1

    def symbol(self, row: int, state: int, kind: str | None = None) -> Quantity:
        return self._names.named(kind or self._kind, state, time=row + 1)

    def move(self, source: int, target: int) -> sympy.Expr:
        if target == self._end and self._parameters.end is None:
            return sympy.S.One
        return self._names.move(source, target, through_nulls=self._parameters.has_nulls)

    def emission(self, row: int, state: int) -> sympy.Expr:
        return self._names.emission(self._observations, row, state)

    @property
    def total_symbol(self) -> Quantity:
        return self._names.named("best" if self._kind == "viterbi" else "likelihood")

    def _column(self, row: int) -> list[sympy.Expr]:
        return [self.symbol(row, state) for state in self._states]

    def cell(self, row: int, state: int) -> sympy.Eq:
        """Return the cell in terms of its neighbouring column, in textbook order."""
        ring = self._ring
        if self._kind == "posterior":
            halves = (self.symbol(row, state, half) for half in ("forward", "backward"))
            value = ring.product(*halves, 1 / self.total_symbol)
        elif self._kind == "backward" and row == len(self._observations) - 1:
            value = self.move(state, self._end)
        elif self._kind == "backward":
            value = self._looking_ahead(state, row + 1)
        elif row == 0:
            value = ring.product(self.move(self._start, state), self.emission(row, state))
        else:
            into = [self.move(source, state) for source in self._states]
            value = recursion.next_cell(
                ring, self._column(row - 1), into, self.emission(row, state)
            )
        return sympy.Eq(self.symbol(row, state), value, evaluate=False)

    def _looking_ahead(self, source: int, row: int) -> sympy.Expr:
        moves = [self.move(source, target) for target in self._states]
        emits = [self.emission(row, target) for target in self._states]
        return recursion.previous_cell(self._ring, moves, emits, self._column(row))

    def termination(self) -> sympy.Eq:
        """Return the likelihood, or the best path's probability, from the last column reached."""
        if self._kind == "backward":
            value = self._looking_ahead(self._start, 0)
        else:
            final = [self.move(state, self._end) for state in self._states]
            last = self._column(len(self._observations) - 1)
            value = recursion.termination(self._ring, last, final)
        return sympy.Eq(self.total_symbol, value, evaluate=False)

    def expanded(self, row: int, state: int) -> sympy.Expr:
        """Return the cell in the parameters alone: one term for each path."""
        if self._kind == "posterior":
            before, after = (Formulas(self._observations, half) for half in ("forward", "backward"))
            likelihood = before.expanded_total()
            return before.expanded(row, state) * after.expanded(row, state) / likelihood
        needed = exact.needed_for(self._observations, self._kind, range(row, row + 1))
        backward = self._kind == "backward"
        arithmetic = self._polynomials(needed, row if backward else 0)
        column = next(islice(arithmetic.sweep(backward), len(needed) - 1, None))
        return self._opened(arithmetic.lower(column[state], 0, True, True))

    def expanded_total(self) -> sympy.Expr:
        return self._opened(self._polynomials(self._observations, 0).total())

    def _polynomials(self, part: Observations, first_row: int) -> exact.Arithmetic:
        count = len(self._states)
        limits.TERMS.check(
            max(limits.power(count, max(len(part), 2)), len(part)), "A full expansion"
        )
        named = weights.named_weights(self._observations, range(first_row, first_row + len(part)))
        return exact.polynomials(named, self._kind == "viterbi")

    def _opened(self, expression: sympy.Expr) -> sympy.Expr:
        """Write each move of the null closure in the model's own entries."""
        if not self._parameters.has_nulls:
            return expression
        limits.FREE_SOLVE.check(len(self._parameters.null_states), "A full expansion")
        pairs = [(i, j) for i in (*self._states, self._start) for j in (*self._states, self._end)]
        named = {self.move(i, j): self.null_move(i, j).rhs for i, j in pairs}
        return expression.xreplace({k: v for k, v in named.items() if k != 1})

    def parameter_values(self) -> dict[sympy.Expr, sympy.Expr]:
        """Return the exact value of each symbol that an expansion may hold."""
        parameters, observations = self._parameters, self._observations
        count = len(self._states)
        limits.EXACT_STEPS.check(30 * count * (count + len(observations)), "Listing the numbers")
        pairs = [(i, j) for i in (*self._states, self._start) for j in self._states]
        pairs += [(i, self._end) for i in self._states if parameters.end is not None]
        values = {self._names.move(*pair): parameters.exact_move(*pair) for pair in pairs}
        for state in self._states:
            if parameters.nothing[state] != 0:
                values[self._names.named("nothing", state)] = parameters.exact_nothing(state)
            for row in range(len(observations)):
                if observations.label(row) is not None:
                    values[self.emission(row, state)] = observations.exact_emission(row, state)
        return values

    def route_move(self, source: int, target: int, visits: list[int]) -> sympy.Eq:
        """Return a move of the max closure as the product along its null `visits`."""
        factors: list[sympy.Expr] = []
        for here, there in pairwise([source, *visits, target]):
            factors += [self._names.move(here, there), _nothing(self._parameters, there)]
        product = self._ring.product(*factors[:-1])
        return sympy.Eq(self.move(source, target), product, evaluate=False)

    def null_move(self, source: int, target: int) -> sympy.Eq:
        """Return a move of the null closure in terms of the model's non-zero entries."""
        closed = self._parameters.derived(_written_max if self._kind == "viterbi" else _written_sum)
        return sympy.Eq(self.move(source, target), closed[source][target], evaluate=False)


def _nothing(parameters: Parameters, node: int) -> sympy.Expr:
    """Return ν: a symbol, unless it is 0 or (for a silent state) 1."""
    if node >= len(parameters.states) or parameters.nothing[node] == 0:
        return sympy.S.Zero
    if parameters.silent[node]:
        return sympy.S.One
    return parameters.derived(Vocabulary.of).named("nothing", node)


def _written_closure(parameters: Parameters, ring: recursion.Semiring[sympy.Expr]) -> Graph:
    names, zero = parameters.derived(Vocabulary.of), sympy.S.Zero
    graph = [
        [names.move(i, j) if entry != 0 else zero for j, entry in enumerate(row)]
        for i, row in enumerate(parameters.graph)
    ]
    nothing = [_nothing(parameters, state) for state in range(len(parameters.states))]
    return recursion.close(ring, graph, nothing)


def _written_sum(parameters: Parameters) -> Graph:
    return _written_closure(parameters, semirings.WRITTEN_SUM)


def _written_max(parameters: Parameters) -> Graph:
    return _written_closure(parameters, semirings.WRITTEN_MAX)
