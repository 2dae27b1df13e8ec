"""Numbers as a person wrote them: a value, and the range that would round or truncate to it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from hmmbook.checking.steps import NEVER
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.labels import is_absent
from hmmbook.parameters.numbers import Written, plain_signs, read_number

_BLANKS = {"", "-", "--", "—", "?", "_", "__", "...", "…", ".", "nan", "none", "null", "silent"}
_MINUS_INFINITY = re.compile(r"-\s*(inf(inity)?|∞|oo)")
_SLACK = 1e-11  # float noise, in logs


@dataclass(frozen=True)
class Typed:
    """A cell that is not blank. `number` is None for minus infinity."""

    text: str
    number: Written | None
    bare: bool = False
    """Whether it is a whole number, like 0 or 1, whose digits say nothing of its precision."""


def read_cell(given: Any, place: str) -> Typed | None:
    """Return what a cell says, or None for a blank."""
    if is_absent(given):
        return None
    if isinstance(given, Fraction | sympy.Rational):
        value = Fraction(int(given.numerator), int(given.denominator))
        long = max(abs(value.numerator), value.denominator) > 10**30
        return Typed(
            str(sympy.Rational(value).evalf(6) if long else value), Written(value, Fraction(0))
        )
    text = str(given).strip().lstrip("★≈ ")
    if isinstance(given, float | np.floating):
        text = text.removesuffix(".0")
    folded = plain_signs(text).casefold()
    if folded in _BLANKS:
        return None
    if _MINUS_INFINITY.fullmatch(folded):
        return Typed(text, None)
    try:
        number = read_number(text)
    except HMMError as error:
        raise HMMError(f"{place}: {error}") from None
    if number is None:
        raise HMMError(
            f"{place}: {quoted(given)} cannot be read as a number. Write it like 0.012, 1.2e-2 "
            "or 3/250, or leave it blank."
        )
    return Typed(text, number, bare=folded.lstrip("+-").isdigit())


@dataclass(frozen=True)
class Precision:
    """The most significant digits, and the most decimal places, that a table uses."""

    digits: int
    places: int

    @classmethod
    def of(cls, cells: Sequence[Typed]) -> "Precision":
        numbers = [c.number for c in cells if c.number and c.number.unit and not c.bare]
        # Less one unit, so that 0.0996 rounded up to 0.100 still counts as two digits.
        digits = [len(str(int(abs(n.value) / n.unit) - 1)) for n in numbers if n.value]
        places = [round(-_log(n.unit) / math.log(10)) for n in numbers]
        return cls(max([2, *digits] if digits else [9]), max(places, default=9))


@dataclass(frozen=True)
class Band:
    """Natural logs: of the written value, and of the least and most that could be written so."""

    log: float
    low: float
    high: float
    unit: float = 0.0
    """For a table of logs, the size of the last digit in natural logs."""

    def holds(self, low: float, high: float | None = None) -> bool:
        """Say whether a value, or any value from `low` to `high`, could be written so."""
        high = low if high is None else high
        slack = _SLACK + (1e-14 * abs(self.log) if self.log > NEVER else 0)
        # The top of a band is where truncation gives the next number, so it is left out.
        top = self.high - slack if self.high - self.log > 4 * slack else self.high + slack
        return high >= self.low - slack and (low <= top or low == NEVER == self.low)


def band(cell: Typed, precision: Precision, log_unit: float | None) -> Band | None:
    """Return the band of a probability, or of a log if `log_unit` is its size in natural logs.

    Return None for something that cannot be a probability.
    """
    if cell.number is None:
        return None if log_unit is None else Band(NEVER, NEVER, NEVER)
    value, unit = cell.number.value, cell.number.unit
    if cell.bare:
        by_digits = Fraction(10) ** (len(str(abs(int(value)))) - precision.digits) if value else 0
        unit = min(unit, max(Fraction(10) ** -precision.places, Fraction(by_digits)))
    towards_zero, away = abs(value) - unit / 2, abs(value) + unit
    if log_unit is None:
        return None if value < 0 else Band(_log(value), _log(towards_zero), _log(away))
    if away > 10**300:
        return None
    sign = log_unit * (-1 if value < 0 else 1)
    low, high = sorted((sign * float(towards_zero if value else -away), sign * float(away)))
    return Band(log_unit * float(value), low, high, abs(log_unit) * float(unit))


def _log(value: Fraction) -> float:
    return math.log(value.numerator) - math.log(value.denominator) if value > 0 else NEVER
