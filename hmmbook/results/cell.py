"""One cell of a table, and where its number came from."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import islice
from typing import Any

import numpy as np
import sympy

from hmmbook.numeric.network import max_closure
from hmmbook.parameters.arrays import TIE
from hmmbook.parameters.notation import Notation
from hmmbook.parameters.records import Node, Value, Working
from hmmbook.parameters.table import Table
from hmmbook.results.floats import Number, from_log
from hmmbook.results.recursion import Recursion
from hmmbook.views import formulas, numbers
from hmmbook.views.page import Block, Math, joined
from hmmbook.views.shown import Shown

_LONGEST_DEFINITION, _MOST_DEFINED_STATES = 45, 12


@dataclass(frozen=True)
class Feed:
    """One way into a cell: from the neighbouring node, along a move of `Parameters.graph`."""

    node: Node
    move: tuple[int, int]


@dataclass(frozen=True)
class _Leaf:
    symbol: sympy.Expr
    shown: Value
    exact: Callable[[], sympy.Expr]


class Cell(Shown):
    """A cell, or the termination, which has no `position`. It shows formula = numbers = value."""

    def __init__(
        self, table: Recursion, row: int, position: int | None, notation: Notation
    ) -> None:
        self.table, self.row, self.position, self.notation = table, row, position, notation

    @property
    def time(self) -> int:
        return self.row + 1

    @property
    def state(self) -> Any:
        return None if self.position is None else self.table.parameters.states[self.position]

    @cached_property
    def formula(self) -> sympy.Eq:
        """One step, over the neighbouring column's symbols, in textbook order."""
        if self.position is None:
            return self.table.formulas.termination()
        return self.table.formulas.cell(self.row, self.position)

    @cached_property
    def expanded(self) -> sympy.Expr:
        """The cell in the parameters' symbols alone: one term for each path."""
        if self.position is None:
            return self.table.formulas.expanded_total()
        return self.table.formulas.expanded(self.row, self.position)

    @cached_property
    def exact(self) -> sympy.Expr:
        if self.position is None:
            return self.table.exact_total
        return self.table.exact_columns(range(self.row, self.row + 1))[0][self.position]

    @property
    def log_value(self) -> float:
        self.table.parameters.require_numbers()
        return self._value(exactly=False).log

    @property
    def value(self) -> Number:
        return from_log(self.log_value)

    @cached_property
    def numbers(self) -> dict[sympy.Expr, sympy.Expr]:
        """The exact value of each symbol in `formula` and `expanded`, to pass to `.subs`."""
        leaves = {x.symbol: x.exact() for x in self._leaves(exactly=False) if x.symbol.is_Symbol}
        return {**self.table.formulas.parameter_values(), **leaves}

    @cached_property
    def feeds(self) -> list[Feed]:
        """The ways into this cell, in the order of the formula's terms."""
        count, length = len(self.table.parameters.states), len(self.table)
        states, here = range(count), self.position
        if self.table.kind == "posterior" and here is not None:
            return []
        if self.table.kind == "backward":
            if here is None:
                return [Feed((1, j), (count, j)) for j in states]
            if self.time < length:
                return [Feed((self.time + 1, j), (here, j)) for j in states]
            ends = self.table.parameters.end is not None
            return [Feed((length + 1, -1), (here, count + 1))] * ends
        if here is None:
            return [Feed((length, i), (i, count + 1)) for i in states]
        if self.row == 0:
            return [Feed((0, -1), (count, here))]
        return [Feed((self.row, i), (i, here)) for i in states]

    @cached_property
    def winners(self) -> list[int]:
        """For Viterbi, the positions of the best predecessors. The first is the backpointer."""
        table = self.table
        if not table.best or table.free or self.feeds[0].node[0] == 0:
            return []
        network, before = table.network, table.logs.relative[self.feeds[0].node[0] - 1]
        moves = network.log_last if self.position is None else network.log_moves[:, self.position]
        scores = before + moves
        alive = self._value(exactly=False).log > -math.inf
        return np.flatnonzero(scores >= scores.max() - TIE).tolist() if alive else []

    def _value(self, exactly: bool) -> Value:
        if self.position is None:
            return self.table.total(exactly)
        return self.table.value(self.row, self.position, exactly)

    def _leaves(self, exactly: bool) -> Iterator[_Leaf]:
        table, names = self.table, self.table.formulas

        def neighbour(source: Recursion, row: int, state: int) -> _Leaf:
            other = Cell(source, row, state, self.notation)
            symbol = source.formulas.symbol(row, state)
            return _Leaf(symbol, source.value(row, state, exactly), lambda: other.exact)

        if table.kind == "posterior" and self.position is not None:
            yield from (neighbour(half, self.row, self.position) for half in table.halves)
            yield _Leaf(names.total_symbol, table.total(exactly), lambda: table.exact_total)
        for feed in self.feeds:
            if feed.node[1] >= 0:
                yield neighbour(table, feed.node[0] - 1, feed.node[1])
            if (move := names.move(*feed.move)) != 1:
                exact = partial(table.exact_move, *feed.move)
                yield _Leaf(move, table.move(*feed.move, exactly), exact)
        for row, states in self._emitters():
            shown = table.emissions(row, exactly)
            for state in states:
                if (emission := names.emission(row, state)) != 1:
                    exact = partial(table.observations.exact_emission, row, state)
                    yield _Leaf(emission, shown[state], exact)

    def _emitters(self) -> list[tuple[int, list[int]]]:
        """Return the row whose emissions the formula uses, if any, and in which states."""
        if self.table.kind == "backward":
            ahead = [feed.node for feed in self.feeds if feed.node[1] >= 0]
            return [(ahead[0][0] - 1, [state for _, state in ahead])] if ahead else []
        if self.table.kind == "posterior" or self.position is None:
            return []
        return [(self.row, [self.position])]

    def working(self, exactly: bool = False) -> Working:
        """Return the formula with the value of every part."""
        leaves = {leaf.symbol: leaf.shown for leaf in self._leaves(exactly)}
        known = {s: v for s, v in leaves.items() if not v.is_free or numbers.is_short(v.exact)}
        terms, alternatives = {}, self.formula.rhs
        if len(self.feeds) > 1:
            alternatives = alternatives.args[0] if alternatives.is_Mul else alternatives
            terms = {term: _product(term, leaves) for term in alternatives.args}
        winners = [alternatives.args[position] for position in self.winners] if terms else []
        return Working(self.formula, known, self._value(exactly), terms, winners)

    def blocks(self, scale: str = "decimal") -> list[Block]:
        """Return the working in one of the scales, and the remarks that go with it."""
        working = self.working(exactly=scale == "fraction")
        return [
            formulas.worked(working, self.notation, scale),
            *self._scaling(scale),
            *self._choice(),
            *self._null_moves(),
            *self._remarks(),
        ]

    def _scaling(self, scale: str) -> list[Block]:
        if scale != "scaled" or self.position is None or self.table.free:
            return []
        share = float(self.table.logs.log_shares([self.row])[0, self.position])
        return [f"Scaled, that is divided by the sum of its column: {numbers.from_log(share)}."]

    def _choice(self) -> list[Block]:
        if not self.winners:
            return []
        parameters = self.table.parameters
        names = [parameters.states.texts[position] for position in self.winners]
        what = "The best path ends in" if self.position is None else "The backpointer is"
        note = f"{what} {names[0]}."
        if len(names) > 1:
            note += f" It ties with {joined(names[1:], 8)}; the earliest declared state wins."
        if parameters.has_nulls:
            route = parameters.derived(max_closure).route(*self.feeds[self.winners[0]].move)
            if route:
                note += f" The move passes silently through {joined(parameters.states.at(route))}."
        return [note]

    def _null_moves(self) -> list[Block]:
        """Say what the moves with a tilde are made of."""
        parameters, names = self.table.parameters, self.table.formulas
        feeds = [f for f in self.feeds if f.node[1] < 0 or not parameters.silent[f.node[1]]]
        moves = [feed.move for feed in feeds if names.move(*feed.move) != 1]
        if not parameters.has_nulls or not moves:
            return []
        note, lines = "A tilde marks a move that may pass through visits that output nothing.", []
        if self.table.best and not self.table.free:
            note += " Each takes its best route."
            chosen = [self.feeds[self.winners[0]].move] if self.winners else moves[:1]
            route = parameters.derived(max_closure).route
            lines = [names.route_move(*move, route(*move)) for move in chosen if move in moves]
        elif len(parameters.states) <= _MOST_DEFINED_STATES:
            lines = [names.null_move(*move) for move in moves[:3]]
        lines = [line for line in lines if _is_readable(line.rhs)]
        if any(line.rhs.has(sympy.Pow) for line in lines):
            note += " The factor 1/(1 − x) is the geometric series 1 + x + x² + …, one term a lap."
        elif not lines and not self.table.best:
            note += (
                " Together they are the geometric series A + ADA + ADADA + … = A (I − DA)⁻¹,"
                " where the diagonal D holds each state's probability of no output."
            )
        return [note, *[formulas.equations([("", e) for e in lines], self.notation)] * bool(lines)]

    def _remarks(self) -> list[Block]:
        emissions, remarks = self.table.parameters.emissions, []
        for row, _ in self._emitters():
            if self.table.observations.label(row) is None:
                remarks.append(f"Time {row + 1} was not observed, so any symbol will do.")
            elif not isinstance(emissions, Table):
                text = self.table.observations.text(row)
                family = type(emissions).__name__
                remarks.append(f"The emission factor is the {family} {emissions.noun} at {text}.")
        return list(remarks)

    def page(self) -> list[Block]:
        return self.blocks()

    def _repr_latex_(self) -> str:
        math = self.page()[0]
        assert isinstance(math, Math)
        return rf"$\displaystyle {math.aligned()}$"


def _product(term: sympy.Expr, leaves: dict[sympy.Expr, Value]) -> Value:
    return reduce(Value.times, (leaves[f] for f in ([term] if term in leaves else term.args)))


def _is_readable(definition: sympy.Expr) -> bool:
    nodes = islice(sympy.preorder_traversal(definition), _LONGEST_DEFINITION + 1)
    size = sum(1 for _ in nodes)
    return size <= _LONGEST_DEFINITION and definition != 0
