"""Exact columns and totals, each in the cheapest arithmetic that holds them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy
from sympy.polys.fields import sfield
from sympy.polys.rings import PolyRing, sring

from hmmbook.parameters import limits
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.expressions import largest
from hmmbook.parameters.long_fraction import fraction
from hmmbook.parameters.observations import Observations, single
from hmmbook.parameters.table import Table
from hmmbook.symbolic import recursion, semirings, weights
from hmmbook.symbolic.recursion import Semiring, Weights

Column = list[sympy.Expr]
_COST_OF_AN_ENTRY = 30  # making one entry exact costs about this many products
_COST_OF_A_CLOSED_FORM = 2_000


@dataclass(frozen=True)
class Arithmetic:
    """Weights in a fast representation, and the way back to SymPy.

    `lower(value, steps, started, finished)` is told which factors the value holds.
    """

    ring: Semiring[Any]
    weights: Weights[Any]
    lower: Callable[[Any, int, bool, bool], sympy.Expr]

    def sweep(self, backward: bool = False) -> Iterator[list[Any]]:
        sweep = recursion.backward_columns if backward else recursion.forward_columns
        return sweep(self.ring, self.weights)

    def columns(self, count: int, backward: bool) -> list[Column]:
        """Return the last `count` columns that the recursion reaches, in order of time."""
        skipped = len(self.weights.sequence) - count
        found = [
            [self.lower(value, steps, not backward, backward) for value in column]
            for steps, column in islice(enumerate(self.sweep(backward)), skipped, None)
        ]
        return found[::-1] if backward else found

    def total(self) -> sympy.Expr:
        steps = len(self.weights.sequence) - 1
        last = next(islice(self.sweep(), steps, None))
        value = recursion.termination(self.ring, last, self.weights.final)
        return self.lower(value, steps, True, True)


def columns(observations: Observations, kind: str, rows: range) -> list[Column]:
    """Return the exact values of a "forward", "viterbi", "backward" or "posterior" table."""
    if kind == "posterior":
        likelihood = total(observations, best=False)
        halves = (columns(observations, half, rows) for half in ("forward", "backward"))
        return [
            [_quotient(before * after, likelihood) for before, after in zip(*pair, strict=True)]
            for pair in zip(*halves, strict=True)
        ]
    if not rows:
        return []
    needed = needed_for(observations, kind, rows)
    arithmetic = _arithmetic(needed, best=kind == "viterbi", lowered=len(rows))
    return arithmetic.columns(len(rows), backward=kind == "backward")


def total(observations: Observations, best: bool) -> sympy.Expr:
    """Return the exact likelihood or, if `best`, the best path's probability."""
    if not len(observations):
        start = len(observations.parameters.states)
        return move(observations.parameters, start, start + 1, best)
    return _arithmetic(observations, best, lowered=0).total()


def move(parameters: Parameters, source: int, target: int, best: bool) -> sympy.Expr:
    """Return V[source, target], which is the model's own entry if it has no null visits."""
    if not parameters.has_nulls:
        return parameters.exact_move(source, target)
    return parameters.derived(weights.max_closure if best else weights.sum_closure)[source][target]


def needed_for(observations: Observations, kind: str, rows: range) -> Observations:
    """Return the part of the sequence that these rows depend on."""
    part = slice(rows.start, None) if kind == "backward" else slice(rows.stop)
    return single(observations.parameters, observations.data[part])


def _quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    value = top / bottom
    return fraction(value.p, value.q) if value.is_Rational else value


def _arithmetic(observations: Observations, best: bool, lowered: int) -> Arithmetic:
    parameters, length = observations.parameters, len(observations)
    count = len(parameters.states)
    products = count**2 * (length + _COST_OF_AN_ENTRY)
    if not isinstance(parameters.emissions, Table):
        products += count * length * _COST_OF_A_CLOSED_FORM
        limits.TERMS.check(1 if best else limits.power(count, length), "An exact value")
    limits.EXACT_STEPS.check(products, "An exact value")
    return arithmetic_for(weights.exact_weights(observations, best), best, lowered)


def arithmetic_for(exact: Weights[sympy.Expr], best: bool, lowered: int) -> Arithmetic:
    """Choose the representation. `lowered` is how many columns will be asked for."""
    entries = exact.entries()
    if all(entry.is_Rational for entry in entries):
        return _integers(exact, best, lowered)
    if best and not any(entry.free_symbols for entry in entries):
        limits.EXACT_STEPS.check(
            len(exact.start) ** 2 * len(exact.sequence) * 300, "An exact value"
        )
        return Arithmetic(semirings.MAX, exact, lambda value, *_: value)
    symbols = set().union(*(entry.free_symbols for entry in entries))
    divides = not all(entry.is_polynomial(*symbols) for entry in entries) if symbols else False
    if divides and not best and len(symbols) <= weights.FEW_SYMBOLS:
        return _ratios(exact, len(symbols))
    return polynomials(exact, best, opaque=divides)


def _ratios(exact: Weights[sympy.Expr], symbols: int) -> Arithmetic:
    """Keep each value as one reduced ratio of polynomials, as a null closure needs."""
    size = len(exact.start) ** 2 * limits.power(len(exact.start) * len(exact.sequence), symbols)
    limits.EXACT_STEPS.check(100 * size * len(exact.sequence), "An exact value")
    entries = list(dict.fromkeys(exact.entries()))
    lifted = exact.map(dict(zip(entries, sfield(entries)[1], strict=True)).__getitem__)
    return Arithmetic(semirings.SUM, lifted, lambda value, *_: value.as_expr())


def _integers(exact: Weights[sympy.Expr], best: bool, lowered: int) -> Arithmetic:
    """Carry integers over a common denominator, and reduce only what is asked for."""

    def scaled(rows: Sequence[Sequence[Any]]) -> tuple[list[list[int]], int]:
        common = math.lcm(*(entry.q for row in rows for entry in row))
        return [[entry.p * (common // entry.q) for entry in row] for row in rows], common

    ([start], first), (moves, step) = scaled([exact.start]), scaled(exact.moves)
    ([final], last), (outputs, emit) = scaled([exact.final]), scaled(exact.outputs)
    count, length, growth = len(start), len(exact.sequence), math.log10(step * emit)
    digits = length * growth
    sweeping = count**2 * length * digits * (1 + growth / 9) / 2
    limits.EXACT_WORK.check(sweeping + (lowered * count + 1) * digits**2 / 12, "An exact value")

    def lower(value: int, steps: int, started: bool, finished: bool) -> sympy.Expr:
        ends = (first * emit if started else 1) * (last if finished else 1)
        return fraction(value, (step * emit) ** steps * ends)

    integers = Weights(start, moves, final, outputs, exact.sequence)
    return Arithmetic(semirings.INTEGER_MAX if best else semirings.SUM, integers, lower)


def polynomials(given: Weights[sympy.Expr], best: bool, opaque: bool = False) -> Arithmetic:
    """Work in a polynomial ring. For a maximum, a polynomial's terms are the candidates.

    For a maximum, or if `opaque`, each entry stays one factor and is not multiplied out.
    """
    entries = list(dict.fromkeys(given.entries()))
    if best or opaque:
        splits = [entry.as_coeff_Mul(rational=True) for entry in entries]
        atoms = list(dict.fromkeys(rest for _, rest in splits if rest != 1))
        ring = PolyRing([sympy.Dummy() for _ in atoms], sympy.QQ)
        generators = {sympy.S.One: ring.one, **dict(zip(atoms, ring.gens, strict=True))}
        elements = [generators[rest] * ring(factor) for factor, rest in splits]
    else:
        ring, elements = sring(entries, field=True)
        atoms = list(ring.symbols)
    lifted = given.map(dict(zip(entries, elements, strict=True)).__getitem__)
    _check_terms(lifted)

    def lower(value: Any, *_: Any) -> sympy.Expr:
        terms = [
            sympy.Mul(
                ring.domain.to_sympy(factor),
                *(atom**power for atom, power in zip(atoms, powers, strict=True) if power),
            )
            for powers, factor in value.items()
        ]
        return largest(*terms) if best and terms else sympy.Add(*terms)

    return Arithmetic(semirings.CANDIDATES if best else semirings.SUM, lifted, lower)


def _check_terms(lifted: Weights[Any]) -> None:
    """Refuse a polynomial that would be too long, from a count of paths or of monomials."""
    length, count = len(lifted.sequence), len(lifted.start)
    kinds = len({powers for entry in lifted.entries() for powers in entry if any(powers)})
    monomials = math.comb(2 * length + 1 + kinds, min(kinds, 40))
    sizes = lifted.map(len)
    work = 0
    for column in recursion.forward_columns(semirings.SUM, sizes):
        column[:] = [min(size, monomials) for size in column]
        limits.TERMS.check(min(sum(column), monomials), "A full expansion")
        work += sum(column) * count * 4
        limits.EXACT_STEPS.check(work, "A full expansion")
