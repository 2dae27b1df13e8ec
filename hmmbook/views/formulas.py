"""SymPy formulas printed in the order they were built, with symbols or with numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import sympy
from sympy.core.function import AppliedUndef

from hmmbook.parameters.notation import Notation
from hmmbook.parameters.quantities import Quantity
from hmmbook.parameters.records import Value, Working
from hmmbook.views import numbers
from hmmbook.views.page import Math

MOST_TERMS = 4
_Row = tuple[str, str, str]


@dataclass(frozen=True)
class _Dialect:
    """The pieces that differ between TeX and plain text, as format strings."""

    is_tex: bool
    beside: str
    times: str
    brackets: str
    maximum: str
    comma: str
    fraction: str
    winner: str
    more: str
    power: str
    approximately: str
    logs: Mapping[str, str]
    over: Mapping[str, str]
    lowered: bool = False


_TEX = _Dialect(
    is_tex=True,
    beside=r"\,",
    times=r" \cdot ",
    brackets=r"\left({}\right)",
    maximum=r"\max\left\{{{}\right\}}",
    comma=r",\; ",
    fraction=r"\frac{{{}}}{{{}}}",
    winner=r"\boxed{{{}}}",
    more=r"\text{{({} more)}}",
    power="{}^{{{}}}",
    approximately=r"\approx",
    logs={"ln": r"\ln", "log2": r"\log_2", "log10": r"\log_{10}"},
    over={
        "Sum": r"\sum_{{{1}}} {0}",
        "max_over": r"\max_{{{1}}} {0}",
        "argmax_over": r"\mathop{{\mathrm{{arg\,max}}}}\limits_{{{1}}} {0}",
    },
)
_TEXT = _Dialect(
    is_tex=False,
    beside=" ",
    times=" × ",
    brackets="({})",
    maximum="max{{{}}}",
    comma=", ",
    fraction="{} / {}",
    winner="[{}]",
    more="({} more)",
    power="{}^({})",
    approximately="≈",
    logs={"ln": "ln", "log2": "log2", "log10": "log10"},
    over={"Sum": "Σ_{1} {0}", "max_over": "max_{1} {0}", "argmax_over": "argmax_{1} {0}"},
)


@dataclass(frozen=True)
class _Printer:
    dialect: _Dialect
    notation: Notation
    values: Mapping[sympy.Expr, Value] = field(default_factory=dict)
    scale: str = "decimal"
    hidden: frozenset[sympy.Expr] = frozenset()
    winners: Sequence[sympy.Expr] = ()

    @property
    def _in_logs(self) -> bool:
        return self.scale in numbers.LOG_BASES

    def number(self, value: Value) -> str:
        return (numbers.tex if self.dialect.is_tex else numbers.text)(value, self.scale)

    def print(self, node: sympy.Expr) -> str:
        as_text = partial(self.notation.text, lowered=self.dialect.lowered)
        write = self.notation.tex if self.dialect.is_tex else as_text
        if node in self.values:
            return self.number(self.values[node])
        if isinstance(node, Quantity):
            return node.tex(self.notation) if self.dialect.is_tex else write(node.role, node.parts)
        if (name := type(node).__name__) in self.dialect.over:
            index = node.variables[0] if isinstance(node, sympy.Sum) else node.args[1]
            return self.dialect.over[name].format(self.print(node.args[0]), index)
        if isinstance(node, AppliedUndef):
            parts = [self.print(part) for part in node.args]
            shifted = (f"({part.replace(' ', '')})" if " " in part else part for part in parts)
            return write(name, parts if self.dialect.is_tex else list(shifted))
        if isinstance(node, sympy.Max):
            return self.dialect.maximum.format(self.dialect.comma.join(self._terms(node, str)))
        if isinstance(node, sympy.Add) and node.has(Quantity, AppliedUndef):
            return self._sum(node)
        if isinstance(node, sympy.Mul) or _is_reciprocal(node):
            return self._product(sympy.Mul.make_args(node))
        return sympy.latex(node) if self.dialect.is_tex else str(node)

    def _terms(self, node: sympy.Expr, wrap: Callable[[str], str]) -> list[str]:
        shown = [
            (self.dialect.winner if term in self.winners else "{}").format(wrap(self.print(term)))
            for term in node.args
            if term not in self.hidden
        ]
        left_out = len(node.args) - len(shown)
        return shown + [self.dialect.more.format(left_out)] * bool(left_out)

    def _sum(self, node: sympy.Expr) -> str:
        if not self._in_logs:
            return " + ".join(self._terms(node, str)).replace("+ -", "- ")
        base = self.scale.removeprefix("log").replace("ln", "e")
        powers = self._terms(node, lambda term: self.dialect.power.format(base, term))
        return self.dialect.logs[self.scale] + self.dialect.brackets.format(" + ".join(powers))

    def _product(self, factors: Sequence[sympy.Expr]) -> str:
        if factors[0] == -1:
            return "-" + self._product(factors[1:])
        below = [factor.base for factor in factors if _is_reciprocal(factor)]
        if self._in_logs:
            above = " + ".join(self.print(f) for f in factors if not _is_reciprocal(f))
            gone = "".join(" - " + self.dialect.brackets.format(self.print(f)) for f in below)
            return above.replace("+ -", "- ") + gone
        if len(below) == 1 and _is_reciprocal(factors[-1]) and not _is_series(below[0]):
            top = self._product(factors[:-1] or [sympy.S.One])
            loose = len(factors) == 2 and factors[0].is_Add and not self.dialect.is_tex
            return self._fraction(f"({top})" if loose else top, below[0])
        parts = [
            self._fraction("1", f.base) if _is_reciprocal(f) else self._factor(f, len(factors))
            for f in factors
        ]
        return (self.dialect.times if self.values else self.dialect.beside).join(parts)

    def _fraction(self, top: str, bottom: sympy.Expr) -> str:
        below = self.print(bottom)
        return self.dialect.fraction.format(top, below if self.dialect.is_tex else _grouped(below))

    def _factor(self, node: sympy.Expr, among: int) -> str:
        value = self.values.get(node)
        shown = value.exact if value and numbers.shows_exact(value, self.scale) else None
        loose = node.is_Add or type(node).__name__ in self.dialect.over
        if value is not None:
            loose = shown is not None and shown.is_Add
        return (self.dialect.brackets if loose and among > 1 else "{}").format(self.print(node))


def _is_reciprocal(node: sympy.Expr) -> bool:
    return bool(node.is_Pow and node.exp == -1)


def _is_series(denominator: sympy.Expr) -> bool:
    """Say whether this is the 1 - x of a geometric series, which stays a factor of its own."""
    return bool(denominator.is_Add and denominator.args[0] == 1)


def _grouped(text: str) -> str:
    return f"({text})" if " " in text or "/" in text else text


def _both(rows: Callable[[_Dialect], list[_Row]]) -> Math:
    return Math(rows(_TEX), rows(_TEXT), lambda: rows(replace(_TEXT, lowered=True)))


def plain(expression: sympy.Expr, notation: Notation) -> str:
    """Return an expression as plain text in the given notation."""
    return _Printer(_TEXT, notation).print(expression)


def equations(lines: Sequence[tuple[str, sympy.Eq]], notation: Notation) -> Math:
    """Return equations, one a line, each after its name if it has one."""

    def rows(dialect: _Dialect) -> list[_Row]:
        show = _Printer(dialect, notation).print
        heading = r"\text{{{}:}}\quad" if dialect.is_tex else "{}:"
        sides = [(name, show(equation.lhs), show(equation.rhs)) for name, equation in lines]
        return [
            (heading.format(name), "", f"{left} = {right}") if name else (left, "=", right)
            for name, left, right in sides
        ]

    return _both(rows)


def chain(first: sympy.Expr, *others: sympy.Expr, notation: Notation) -> Math:
    """Return first = second = third, on one line."""

    def rows(dialect: _Dialect) -> list[_Row]:
        show = _Printer(dialect, notation).print
        return [(show(first), "=", " = ".join(map(show, others)))]

    return _both(rows)


def worked(
    working: Working, notation: Notation, scale: str = "decimal", lines: int | None = None
) -> Math:
    """Return formula = numbers = value, or its first `lines`. Of many terms, the largest show."""
    by_size = sorted(working.terms, key=lambda t: (t not in working.winners, -working.terms[t].log))
    hidden = frozenset(by_size[MOST_TERMS - 1 :] if len(by_size) > MOST_TERMS else ())
    if scale == "scaled" or working.value.is_free:
        scale = "decimal"

    def rows(dialect: _Dialect) -> list[_Row]:
        symbols = _Printer(dialect, notation, hidden=hidden, winners=working.winners)
        filled = replace(symbols, values=working.numbers, scale=scale)
        left, right = symbols.print(working.formula.lhs), working.formula.rhs
        steps = [symbols.print(right), filled.print(right)]
        if scale in numbers.LOG_BASES:
            log = dialect.logs[scale]
            left, steps[0] = f"{log} {left}", log + dialect.brackets.format(steps[0])
        if len(working.terms) > 1 and not working.value.is_free:
            steps.append(replace(filled, values={**working.numbers, **working.terms}).print(right))
        value = filled.number(working.value)
        found = [("", "=", step) for step in dict.fromkeys(steps) if step != value]
        found += _ending(working.value, value, filled)
        return [(left, *found[0][1:]), *found[1:lines]]

    return _both(rows)


def _ending(value: Value, shown: str, printer: _Printer) -> list[_Row]:
    """Return the last line: the value, and beside it the other of decimal and fraction."""
    if value.is_free:
        return [("", "=", shown)] * numbers.is_short(value.exact)
    near = printer.dialect.approximately
    if printer.scale in numbers.LOG_BASES:
        return [("", near, shown)]
    decimal = replace(printer, scale="decimal").number(value)
    relation = near if numbers.is_rounded(value.log) else "="
    if printer.scale == "fraction" and shown != decimal:
        return [("", "=", f"{shown} {relation} {decimal}")]
    return [("", relation, decimal)]
