"""One entry of a table: a number, a fraction, a SymPy expression or text."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import sympy

from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.expressions import read_expression
from hmmbook.parameters.numbers import meaning, read_number

Entry: TypeAlias = "float | Fraction | sympy.Expr"

_NOT_NUMBERS = {"nan", "inf", "infinity", "oo", "na", "none", "null", "true", "false"}


def read_entry(given: Any) -> Entry:
    """Return a float as it is, other numbers as fractions, and the rest as SymPy expressions."""
    if isinstance(given, float):
        return given
    if isinstance(given, str):
        number = read_number(given)
        return number.value if number else _simplest(read_expression(given, _symbol))
    if isinstance(given, sympy.Expr):
        return _simplest(given)
    if isinstance(given, np.floating):
        return float(str(given))
    if isinstance(given, numbers.Rational):
        return Fraction(int(given.numerator), int(given.denominator))
    if isinstance(given, Decimal | np.bool_):
        return read_entry(str(given) if isinstance(given, Decimal) else int(given))
    raise HMMError(f'{quoted(given)} is not a number. Write it like 0.45, "1/6" or "1 - p".')


def exact(entry: Entry) -> sympy.Expr:
    """Return `entry` as an exact SymPy expression."""
    if isinstance(entry, float):
        entry = meaning(entry)
    if isinstance(entry, Fraction):
        return sympy.Rational(entry.numerator, entry.denominator)
    return entry


def rounded(entry: Entry) -> float:
    """Return `entry` as a float: NaN if it has free symbols."""
    if isinstance(entry, sympy.Expr) and entry.free_symbols:
        return math.nan
    try:
        number = float(entry)
    except OverflowError:
        return math.inf
    if number == 0 and entry != 0:
        raise HMMError("it is positive but below 5e-324, the least that a float holds. Use 0.")
    return number


def _symbol(name: str) -> sympy.Expr:
    if name.lower() in _NOT_NUMBERS:
        raise HMMError(f"{name!r} is not a probability. Write a number from 0 to 1.")
    return sympy.Symbol(name)


def _simplest(expression: sympy.Expr) -> Entry:
    expression = expression.xreplace({f: exact(float(f)) for f in expression.atoms(sympy.Float)})
    if expression.is_Rational:
        return Fraction(expression.p, expression.q)
    if expression.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I) or (
        not expression.free_symbols and not expression.is_real
    ):
        raise HMMError(f"{quoted(expression)} is not a real number. Write one from 0 to 1.")
    return expression
