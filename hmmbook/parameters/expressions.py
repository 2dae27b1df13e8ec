"""Typed formulas, read into SymPy without evaluating any text."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import sympy

from hmmbook.parameters import limits
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.numbers import plain_signs, read_number

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)|(?P<sign>\*\*|\S))"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FUNCTIONS = ("max", "sqrt", "exp")


@dataclass(frozen=True)
class _Part:
    """An expression with bounds on its size, so that a huge one is refused before it is built."""

    value: sympy.Expr
    degree: float = 1
    terms: float = 1


def read_expression(
    text: str, resolve: Callable[[str], sympy.Expr], *, juxtaposed: bool = False, typed: str = ""
) -> sympy.Expr:
    """Read numbers, names, + - * / ^, brackets, max, sqrt and exp.

    `resolve` turns a name into a symbol. With `juxtaposed`, `x y` means `x * y`.
    Errors quote `typed`, if `text` was rewritten from it.
    """
    limits.FORMULA_LENGTH.check(len(text), "The formula")
    return _Reader(text, resolve, juxtaposed, typed or text).whole()


def largest(*candidates: sympy.Expr) -> sympy.Expr:
    """Return Max(*candidates) in the given order; SymPy's constructor sorts, and slowly."""
    if len(candidates) == 1:
        return candidates[0]
    result = sympy.Expr.__new__(sympy.Max, *candidates)
    result._argset = frozenset(candidates)
    return result


def alternatives(expression: sympy.Expr) -> list[sympy.Expr]:
    """Return the candidates of a nested maximum of non-negative things, as one flat list."""
    if not expression.has(sympy.Max) or not isinstance(
        expression, sympy.Max | sympy.Mul | sympy.Add
    ):
        return [expression]
    parts = [alternatives(argument) for argument in expression.args]
    if isinstance(expression, sympy.Max):
        return [candidate for part in parts for candidate in part]
    limits.TERMS.check(math.prod(map(len, parts)), "Listing the candidates")
    return [expression.func(*choice) for choice in itertools.product(*parts)]


class _Reader:
    """Recursive descent: sum, product, signed power, atom."""

    def __init__(
        self, text: str, resolve: Callable[[str], sympy.Expr], juxtaposed: bool, typed: str
    ) -> None:
        self._text, self._resolve, self._juxtaposed = typed, resolve, juxtaposed
        found = _TOKEN.finditer(plain_signs(text).strip())
        self._tokens = [("end", ""), *reversed([(m.lastgroup, m[0].strip()) for m in found])]
        self._depth, self._last = 0, ""

    def whole(self) -> sympy.Expr:
        value = self._sum().value
        if len(self._tokens) > 1:
            raise self._unexpected()
        return value

    def _fault(self, cause: str) -> HMMError:
        return HMMError(
            f"{quoted(self._text)} cannot be read: {cause}. Use numbers, names, + - * / ^ and "
            "brackets; text is never run as code."
        )

    def _unexpected(self) -> HMMError:
        kind, token = self._tokens[-1]
        return self._fault("it stops short" if kind == "end" else f"{token!r} is out of place")

    def _take(self, *signs: str) -> str | None:
        return self._tokens.pop()[1] if self._tokens[-1][1] in signs else None

    def _check(self, degree: float, terms: float) -> None:
        limits.FORMULA_DEGREE.check(degree, quoted(self._text))
        limits.FORMULA_TERMS.check(terms, quoted(self._text))

    def _sum(self) -> _Part:
        parts = [self._product()]
        while self._tokens[-1][1] in ("+", "-"):
            parts.append(self._product())
        return self._joined(parts, sympy.Add)

    def _joined(self, parts: list[_Part], join: Callable[..., sympy.Expr]) -> _Part:
        degree, terms = max(p.degree for p in parts), sum(p.terms for p in parts)
        self._check(degree, terms)
        return _Part(join(*(part.value for part in parts)), degree, terms)

    def _product(self) -> _Part:
        left = self._power()
        while (sign := self._take("*", "/")) or self._factor_follows():
            right = self._power()
            if sign == "/" and right.value == 0:
                raise self._fault("it divides by zero")
            degree, terms = left.degree + right.degree, left.terms * right.terms
            self._check(degree, terms)
            value = left.value / right.value if sign == "/" else left.value * right.value
            left = _Part(value, degree, terms)
        return left

    def _factor_follows(self) -> bool:
        kind, token = self._tokens[-1]
        # Two numbers side by side are more likely a slip than a product.
        number = kind == "number" and self._last != "number"
        return self._juxtaposed and (kind == "name" or token in _CLOSERS or number)

    def _power(self) -> _Part:
        self._depth += 1
        limits.FORMULA_DEPTH.check(self._depth, quoted(self._text))
        if sign := self._take("+", "-"):
            part = self._power()
            part = _Part(-part.value, part.degree, part.terms) if sign == "-" else part
        else:
            part = self._atom()
            if self._take("^", "**"):
                part = self._raised(part, self._power().value)
        self._depth -= 1
        return part

    def _raised(self, base: _Part, exponent: sympy.Expr) -> _Part:
        if not exponent.is_Rational:
            raise self._fault("an exponent must be a plain number")
        if base.value == 0 and exponent < 0:
            raise self._fault("it divides by zero")
        times = int(min(max(abs(exponent.p), exponent.q), 10**15))
        self._check(base.degree * times, 1)
        terms = math.comb(int(base.terms) + times - 1, times)
        self._check(1, min(terms, 10**16))
        return _Part(base.value**exponent, base.degree * times, terms)

    def _atom(self) -> _Part:
        kind, token = self._tokens[-1]
        self._last = str(kind)
        if token in _CLOSERS:
            return self._bracketed(single=True)[0]
        if kind == "number" and (number := read_number(token)):
            self._tokens.pop()
            bits = max(number.value.numerator, number.value.denominator).bit_length()
            return _Part(sympy.Rational(number.value), degree=1 + bits // 70)
        if kind != "name":
            raise self._unexpected()
        self._tokens.pop()
        if token.lower() in _FUNCTIONS and self._tokens[-1][1] in _CLOSERS:
            return self._called(token.lower())
        return _Part(self._resolve(token))

    def _called(self, name: str) -> _Part:
        parts = self._bracketed(single=name != "max")
        if name == "sqrt":
            return self._raised(parts[0], sympy.S.Half)
        if name == "exp" and (parts[0].value.has(sympy.exp, sympy.E) or parts[0].degree > 5):
            raise self._fault("the argument of exp is too large")
        return self._joined(parts, largest if name == "max" else sympy.exp)

    def _bracketed(self, *, single: bool) -> list[_Part]:
        closer = _CLOSERS[self._tokens.pop()[1]]
        parts = [self._sum()]
        while not single and self._take(","):
            parts.append(self._sum())
        if not self._take(closer):
            raise self._unexpected()
        self._last = closer
        return parts
