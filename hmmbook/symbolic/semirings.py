"""The semirings: numbers, polynomials, sets of candidates, and formulas left as written."""

from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any

import sympy

from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.expressions import largest
from hmmbook.symbolic.recursion import Semiring


def _geometric_sum(ratio: sympy.Expr) -> sympy.Expr:
    if ratio.is_number and ratio >= 1:
        raise HMMError('A cycle of null visits has a weight of 1 or more. Pass rows="normalize".')
    return 1 / (1 - ratio)


def _greatest(values: Iterable[sympy.Expr]) -> sympy.Expr:
    candidates = list(dict.fromkeys(values))
    if any(candidate.free_symbols for candidate in candidates):
        return largest(*(candidate for candidate in candidates if candidate != 0))
    return max(candidates, key=lambda value: value if value.is_Rational else value.evalf(40))


def _best_of_each_monomial(polynomials: Iterable[Any]) -> Any:
    """A polynomial stands for the largest of its terms, so like terms keep the larger factor."""
    first, *others = polynomials
    merged = first.copy()
    for polynomial in others:
        for monomial, factor in polynomial.items():
            merged[monomial] = max(factor, merged.get(monomial, factor))
    return merged


def _written_product(*factors: sympy.Expr) -> sympy.Expr:
    return sympy.Mul(*(factor for factor in factors if factor != 1), evaluate=False)


def _written_geometric_sum(ratio: sympy.Expr) -> sympy.Expr:
    return sympy.Pow(
        sympy.Add(1, sympy.Mul(-1, ratio, evaluate=False), evaluate=False), -1, evaluate=False
    )


SUM: Semiring[Any] = Semiring(lambda values: reduce(add, values), star=_geometric_sum)
INTEGER_MAX: Semiring[int] = Semiring(max)
MAX: Semiring[sympy.Expr] = Semiring(_greatest)
CANDIDATES: Semiring[Any] = Semiring(_best_of_each_monomial)
WRITTEN_SUM: Semiring[sympy.Expr] = Semiring(
    lambda terms: sympy.Add(*terms, evaluate=False), _written_product, _written_geometric_sum
)
WRITTEN_MAX: Semiring[sympy.Expr] = Semiring(lambda terms: largest(*terms), _written_product)
