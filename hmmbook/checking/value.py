"""Checking one number, for an exercise or an autograder."""

import math
from fractions import Fraction
from typing import Any

from hmmbook.checking.report import Finding, Report
from hmmbook.checking.written import read_cell
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.numbers import read_number
from hmmbook.views.page import Title


def check_value(answer: Any, expected: Any) -> Report:
    """Mark `answer` at the precision it was written to, without showing `expected`.

    A blank answer is not wrong, so an autograder should also look at the verdict.

    >>> check_value("0.109", 0.10893), check_value(0.2, 0.10893)
    (✓ 0.109 is right., ✗ 0.2 is too large.)
    """
    true, cell = _exact(expected), read_cell(answer, "The answer")
    if cell is None:
        verdict, message = "blank", "Not answered yet."
    else:
        value = cell.number.value if cell.number else -math.inf
        unit = cell.number.unit if cell.number and not cell.bare else 0
        beyond = (true - value) * (
            1 if value >= 0 else -1
        )  # truncation falls short by up to a unit
        noise = abs(true) / 10**11
        if -unit / 2 - noise <= beyond and (beyond < unit - noise or beyond <= noise):
            verdict, message = "right", f"✓ {cell.text} is right."
        else:
            verdict, message = (
                "wrong",
                f"✗ {cell.text} is too {'large' if value > true else 'small'}.",
            )
    finding = Finding(verdict, message, expected=expected, written=answer, hint=message)
    return Report([finding], [Title(message)], [Title(message)])


def _exact(expected: Any) -> Fraction:
    number = read_number(str(expected))
    if number is None:
        raise HMMError(f"The expected value must be a finite number, not {quoted(expected)}.")
    return number.value
