"""Numbers as text, printed from their logs so that nothing underflows to 0."""

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal

import sympy

from hmmbook.parameters.records import Value

DIGITS = 6
SCALES = {
    "decimal": "decimals",
    "fraction": "exact fractions",
    "ln": "logs, base e",
    "log2": "logs, base 2",
    "log10": "logs, base 10",
    "scaled": "scaled: each column sums to 1",
}
LOG_BASES = {"ln": math.e, "log2": 2.0, "log10": 10.0}
_LONGEST_FRACTION = 10**24
_LONGEST_EXPRESSION = 60


def _context(digits: int) -> Context:
    return Context(prec=digits, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX)


def _written(number: Decimal, digits: int) -> str:
    # Rounding to 12 digits first removes float noise, so that a true half rounds up.
    number = _context(digits).normalize(_context(max(12, digits)).plus(number))
    text = f"{number:f}" if -4 <= number.adjusted() < max(digits, 7) else f"{number:e}"
    return text.replace("e+", "e")


def from_log(log: float, digits: int = DIGITS) -> str:
    """Return exp(log) to `digits` significant digits, such as 0.099 or 3.2e-4512."""
    if log == -math.inf:
        return "0"
    if not abs(log) < 1e9:  # past this, a float log no longer fixes the leading digits
        return f"10^({log / math.log(10):.{digits}g})"
    return _written(_context(20).exp(Decimal(float(log))), digits)


def signed(number: float, digits: int = DIGITS) -> str:
    """Return a float, such as a log, to `digits` significant digits."""
    if not math.isfinite(number):
        return str(float(number)).replace("inf", "∞")
    whole_digits = len(str(int(abs(number))))
    return _written(Decimal(float(number) + 0.0), min(15, max(digits, whole_digits + digits - 4)))


def log_text(log: float, digits: int = DIGITS) -> str:
    """Like `signed`, for a log: rounding noise around log 1 shows as 0."""
    return signed(0 if abs(log) < 1e-14 else log, digits)


def is_rounded(log: float) -> bool:
    return from_log(log) != from_log(log, 11)


def is_short(exact: sympy.Expr | None) -> bool:
    """Say whether an exact value is short enough to print."""
    if exact is None:
        return False
    if exact.is_Rational:
        return bool(max(exact.p, exact.q) < _LONGEST_FRACTION)
    nodes = zip(range(_LONGEST_EXPRESSION + 1), sympy.preorder_traversal(exact), strict=False)
    sizes = [max(abs(node.p), node.q) if node.is_Rational else 0 for _, node in nodes]
    return len(sizes) <= _LONGEST_EXPRESSION and max(sizes) < _LONGEST_FRACTION


def shows_exact(value: Value, scale: str) -> bool:
    return (value.is_free or scale == "fraction") and is_short(value.exact)


def text(value: Value, scale: str = "decimal", digits: int = DIGITS) -> str:
    """Return a value in one of the SCALES; "…" for a long expression in free symbols."""
    if shows_exact(value, scale):
        return str(value.exact)
    if value.is_free:
        return "…"
    if scale in LOG_BASES:
        return log_text(value.log / math.log(LOG_BASES[scale]), digits)
    return from_log(value.log, digits)


def tex(value: Value, scale: str = "decimal") -> str:
    return sympy.latex(value.exact) if shows_exact(value, scale) else as_tex(text(value, scale))


def as_tex(number: str) -> str:
    number = number.replace("∞", r"\infty").replace("…", r"\cdots")
    number = re.sub(r"\^\((.*)\)", r"^{\1}", number)
    return re.sub(r"(?<=\d)e\+?(-?\d+)", r"{\\times}10^{\1}", number)
