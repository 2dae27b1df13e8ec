"""Marking a table cell by cell, with follow-through."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hmmbook import enumeration
from hmmbook.checking import mistakes
from hmmbook.checking.conventions import Convention
from hmmbook.checking.rounding import LN10, Rounding
from hmmbook.checking.steps import NEVER, Lookup, Problem, Step, log_total
from hmmbook.checking.written import Band, Precision, Typed, band
from hmmbook.numeric.tables import normalised
from hmmbook.parameters import limits

_MOST_PATHS_BY_HAND, _MOST_DIGITS_BY_HAND = 250, 4

Cells = Sequence[Sequence[Typed | None]]
Table = list[list[float]]


@dataclass(frozen=True)
class Mark:
    """A verdict, the true log, and the log that follows from the person's own earlier cells."""

    verdict: str
    true: float
    following: float
    causes: Callable[[], list[str]] = field(default=list, compare=False)


def mark(problem: Problem, convention: Convention, cells: Cells) -> list[list[Mark]]:
    marker = _PosteriorMarker if problem.table.kind == "posterior" else _RecursionMarker
    return marker(problem, convention, cells).marks()


class _Marker:
    def __init__(self, problem: Problem, convention: Convention, cells: Cells) -> None:
        self.problem, self.convention, self.cells = problem, convention, cells
        self.precision = Precision.of([cell for row in cells for cell in row if cell])
        self.bands = [
            [band(cell, self.precision, convention.log_unit) if cell else None for cell in row]
            for row in cells
        ]

    def roundings(self, fixed: bool) -> list[Rounding]:
        digits = self.precision.places if fixed else self.precision.digits
        return [Rounding(digits, fixed, truncate) for truncate in (False, True)]

    def explanations(
        self, problem: Problem, step: Step, lookups: Sequence[Lookup], written: Band, shift: float
    ) -> list[str]:
        """Return the mistakes that turn `step` into the written value."""

        def gives(name: str, lookup: Lookup) -> bool:
            for variant in mistakes.variants(name, step, mistakes.Setting(problem, lookup)):
                log = variant.log(lookup) - shift
                if written.holds(log - written.unit, log + written.unit):
                    return True
            return False

        for lookup in lookups:
            if found := [name for name in mistakes.IN_CELLS if gives(name, lookup)]:
                return found
        return []


class _RecursionMarker(_Marker):
    """A person goes on from what they wrote, or from the unrounded value behind it.

    So each cell keeps the range between the two, and the next column may follow from any of it.
    """

    def marks(self) -> list[list[Mark]]:
        problem, rows = self.problem, self.convention.rows
        tables = [[[NEVER] * problem.count for _ in range(rows)] for _ in range(4)]
        self.true, self.own, self.low, self.high = tables
        self.lookups = [problem.lookup(table) for table in tables]
        self.tainted: set[tuple[float, int]] = set()
        marks: list[list[Mark]] = [[] for _ in range(rows)]
        for row in problem.order(rows):
            steps = [self.convention.step(row, state) for state in problem.states]
            columns = [[step.log(lookup) for step in steps] for lookup in self.lookups]
            shifts = [self._divisor(row, column) for column in columns]
            shifts[2:] = shifts[:1:-1]  # the least over the most, and the most over the least
            for table, column, shift in zip(tables, columns, shifts, strict=True):
                table[row] = [log - shift for log in column]
            marks[row] = [self._mark(row, j, step, shifts[1]) for j, step in enumerate(steps)]
        return marks

    def _divisor(self, row: int, column: list[float]) -> float:
        shift = self.convention.divisor(row, column) if self.convention.divisor else 0.0
        return shift if shift > NEVER else 0.0

    def _mark(self, row: int, state: int, step: Step, shift: float) -> Mark:
        true, following = self.true[row][state], self.own[row][state]
        low, high, written = self.low[row][state], self.high[row][state], self.bands[row][state]
        inherited = self._inherits(step)
        if self.convention.divisor:  # the values may have been rounded before they were divided
            low, high = (
                x + way * 10.0 ** (1 - self.precision.digits) for x, way in ((low, -1), (high, 1))
            )
        if self.cells[row][state] is None:
            verdict = "blank"
        elif written is None:
            verdict = "wrong"
        elif written.holds(true):
            verdict, low, high = "right", min(low, true), max(high, true)
        elif written.holds(low - 2 * written.unit, high + 2 * written.unit) or any(
            written.holds(log - shift) for log in self._with_rounded_parts(step)
        ):
            verdict = "carried" if inherited else "rounding"
        else:
            # They may have gone on with the digits that they rounded away.
            verdict, low, high = "wrong", written.low, written.high
        if verdict == "wrong" or (inherited and abs(following - true) > 1e-9):
            self.tainted.add((row, state))
        if written is None:
            return Mark(verdict, true, following)
        self.own[row][state] = written.log
        self.low[row][state] = min(written.log, max(low, written.low))
        self.high[row][state] = max(written.log, min(high, written.high))
        if verdict != "wrong":
            return Mark(verdict, true, following)
        lookups = self.lookups[1::-1]
        return Mark(
            verdict,
            true,
            following,
            lambda: self.explanations(self.problem, step, lookups, written, shift),
        )

    def _inherits(self, step: Step) -> bool:
        """Say whether a wrong cell counts in this step, in their table or in the true one."""
        if not self.tainted:
            return False
        for lookup in self.lookups[:2]:
            logs = step.term_logs(lookup)
            for term, log in zip(step.terms, logs, strict=True):
                counts = log >= max(logs) if step.best else log > NEVER
                if counts and any(f.kind == "cell" and f[1:] in self.tainted for f in term):
                    return True
        return self.convention.divisor is not None

    def _with_rounded_parts(self, step: Step) -> Iterator[float]:
        """Yield what comes of also rounding the products and the sum inside a cell."""
        if self.convention.log_unit is not None:
            return
        lookup = self.lookups[1]
        terms, outside = step.term_logs(lookup), sum(map(lookup, step.outside))
        for keep in self.roundings(fixed=False) + self.roundings(fixed=True):
            inner = step.combine(list(map(keep, terms)))
            yield from (inner + outside, keep(inner) + outside, keep(step.combine(terms)) + outside)
            yield step.combine([keep(term + outside) for term in terms])


class _PosteriorMarker(_Marker):
    """No cell follows from another, but each may come from rounded forward and backward tables."""

    def marks(self) -> list[list[Mark]]:
        true = self.problem.table.logs.logs().tolist()
        return [[self._mark(t, j, log) for j, log in enumerate(row)] for t, row in enumerate(true)]

    def _mark(self, row: int, state: int, true: float) -> Mark:
        written = self.bands[row][state]
        if written is None:
            return Mark("blank" if self.cells[row][state] is None else "wrong", true, true)
        if written.holds(true):
            return Mark("right", true, true)
        honest = [true, *(table[row][state] for table in self._from_significant_digits)]
        slack, coarse = 2 * written.unit, []
        # Few digits mean work by hand, with rounding anywhere. More digits claim more care.
        if self.precision.digits <= _MOST_DIGITS_BY_HAND and self.convention.log_unit is None:
            slack = 5 * 10.0**-self.precision.digits
        if self.precision.places <= _MOST_DIGITS_BY_HAND:
            coarse = [table[row][state] for table in self._from_decimal_places]
        if written.holds(min(honest) - slack, max(honest) + slack) or any(
            map(written.holds, coarse)
        ):
            return Mark("rounding", true, true)
        return Mark("wrong", true, true, lambda: self._causes(row, state, true, written))

    @cached_property
    def _halves(self) -> list[Problem]:
        return [Problem(half) for half in self.problem.table.halves]

    @cached_property
    def _from_significant_digits(self) -> list[Table]:
        return self._from_rounded(self.roundings(fixed=False))

    @cached_property
    def _from_decimal_places(self) -> list[Table]:
        return self._from_rounded(self.roundings(fixed=True)) + self._from_rounded_paths()

    def _from_rounded_paths(self) -> list[Table]:
        """Return the posteriors that come of adding up rounded probabilities of whole paths."""
        problem, observations = self.problem, self.problem.table.observations
        if limits.power(problem.count, problem.length) > _MOST_PATHS_BY_HAND:
            return []
        paths = enumeration.every_path(observations)
        moves, emissions = enumeration.log_factors(observations, paths)
        logs = moves.sum(axis=1) + emissions.sum(axis=1)
        kept = np.array(list(map(self.roundings(fixed=True)[0], logs)))
        sums = [[log_total(kept[states == j]) for j in problem.states] for states in paths.T]
        return [normalised(np.array(sums)).tolist()]

    def _from_rounded(self, roundings: list[Rounding]) -> list[Table]:
        """Return the posteriors that come of rounded α, β, products and likelihoods."""
        tables, ahead = [], self._halves[0]
        for keep, depth in itertools.product(roundings, range(3)):
            # Round only the finished tables, each cell as it is made, or each product as well.
            cells, terms = keep if depth > 0 else float, keep if depth > 1 else float
            before, after = (
                half.fill(half.step, half.length, cells, terms) for half in self._halves
            )
            likelihood = ahead.termination().log(ahead.lookup(before))
            for inner, outer in ((keep, float), (keep, keep), (float, keep))[: 2 if depth else 3]:
                products = [
                    [outer(inner(a) + inner(b)) for a, b in zip(*pair, strict=True)]
                    for pair in zip(before, after, strict=True)
                ]
                overall = [likelihood, *(way(likelihood) for way in roundings)]
                for totals in (
                    [log_total(row) for row in products],
                    *([t] * len(products) for t in overall),
                ):
                    if min(totals) > NEVER:
                        tables.append(
                            [
                                [log - t for log in row]
                                for row, t in zip(products, totals, strict=True)
                            ]
                        )
        return tables

    def _causes(self, row: int, state: int, true: float, written: Band) -> list[str]:
        table = self.problem.table
        own = [
            n
            for n, make in mistakes.IN_POSTERIORS.items()
            if written.holds(make(table)[row, state])
        ]
        own += ["decimal_point"] * any(
            written.holds(true + n * LN10) for n in (-3, -2, -1, 1, 2, 3)
        )
        if own:
            return own
        if any(written.holds(rounded[row][state]) for rounded in self._from_decimal_places):
            return ["rounded_tables"]
        for half in self._halves:
            logs = half.table.logs.logs().tolist()
            if true > NEVER:
                step, lookups = half.step(row, state), [half.lookup(logs)]
                own += self.explanations(half, step, lookups, written, logs[row][state] - true)
        return list(dict.fromkeys(own))
