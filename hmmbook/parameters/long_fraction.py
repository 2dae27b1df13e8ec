"""Exact fractions that still print when they have thousands of digits."""

import math
from typing import Any

import sympy

_PRINTABLE_BITS = 13_000  # Python refuses to print an integer of more than 4,300 digits


class LongFraction(sympy.Rational):
    """A Rational too long to print, which shows its value and its size instead."""

    __slots__ = ()

    def _size(self) -> str:
        return f"exact, with about {round(math.log10(max(self.p, self.q))):,} digits"

    def _sympystr(self, _printer: Any) -> str:
        return f"{self.evalf(15)} ({self._size()})"

    def _latex(self, _printer: Any) -> str:
        return rf"{sympy.latex(self.evalf(15))} \text{{ ({self._size()})}}"

    def _pretty(self, printer: Any) -> Any:
        return printer._print(self._sympystr(printer))


def fraction(numerator: int, denominator: int) -> sympy.Expr:
    """Return the reduced fraction."""
    common = math.gcd(numerator, denominator)
    numerator, denominator = numerator // common, denominator // common
    long = max(numerator, denominator).bit_length() > _PRINTABLE_BITS
    return (LongFraction if long else sympy.Rational).from_coprime_ints(numerator, denominator)
