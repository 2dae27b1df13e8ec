"""Checking a person's table."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from hmmbook.checking import layout
from hmmbook.checking.conventions import LOG_UNITS, Convention, conventions
from hmmbook.checking.marking import Cells, Mark, mark
from hmmbook.checking.mistakes import explanation
from hmmbook.checking.report import Finding, Report
from hmmbook.checking.steps import Problem
from hmmbook.checking.written import read_cell
from hmmbook.parameters import limits
from hmmbook.parameters.errors import one_of, quoted
from hmmbook.results.floats import from_log
from hmmbook.results.result import Result, require_result
from hmmbook.views import numbers
from hmmbook.views.page import Block, Grid, Title, counted

_MOST_SENTENCES, _MOST_TIMES, _MOST_STATES, _MOST_EXPLAINED = 6, 10, 12, 300


@dataclass(frozen=True, repr=False)
class TableReport(Report):
    """One finding for each cell, by time and then state."""

    convention: str | None = None
    """The name of the other convention that the table follows, if it follows one."""

    @property
    def blanks(self) -> int:
        return sum(finding.verdict == "blank" for finding in self.findings)


@dataclass(frozen=True)
class _Marked:
    convention: Convention
    cells: Cells
    marks: list[list[Mark]]
    turned: bool

    @property
    def counts(self) -> Counter[str]:
        return Counter(mark.verdict for row in self.marks for mark in row)

    @property
    def is_convincing(self) -> bool:
        """Say whether enough is right to rule out chance."""
        counts = self.counts
        good = counts["right"] + counts["rounding"]
        return good >= 2 and good + counts["carried"] > 2 * counts["wrong"]


def check_table(
    result: Result,
    table: Any,
    *,
    log_base: Any = None,
    hint: bool = False,
    other_conventions: bool = True,
) -> TableReport:
    """Mark each cell of `table` at the precision it was written to, and name the likely slips.

    `table` is T rows of N entries, a DataFrame or pasted text. `log_base` is "e", 2 or 10 for a
    table of logs. With `hint`, the report holds back the answers.

    >>> from hmmbook.examples import ice_cream
    >>> forward = ice_cream().model.forward([3, 1])
    >>> report = check_table(forward, [[0.32, 0.02], [0.232, 0.054]])
    >>> [(finding.time, finding.state, finding.causes) for finding in report.wrong]
    [(2, 'Hot', ['no_emission'])]
    """
    recursion = require_result(result, "check_table").table
    recursion.parameters.require_numbers()
    problem, states = Problem(recursion), recursion.parameters.states
    limits.CHECKED_TERMS.check(problem.length * problem.count**2, "Checking this table")
    if log_base is not None:
        log_base = one_of("log_base", "e" if log_base == math.e else str(log_base), LOG_UNITS)
    readings = layout.readings(table, states, problem.length)
    best: _Marked | None = None
    for convention in conventions(problem, log_base):
        sized = [rows for rows in readings if len(rows) == convention.rows]
        for number, rows in enumerate(sized if other_conventions else sized[:1]):
            cells = _read(rows, convention, result)
            marked = _Marked(convention, cells, mark(problem, convention, cells), number > 0)
            believable = not (convention.name or number) or marked.is_convincing
            if believable and (best is None or marked.counts["wrong"] < best.counts["wrong"]):
                best = marked
        if not other_conventions or (best and not best.counts["wrong"]):
            break
    if best is None:
        raise layout.shape_error(readings[0], states, problem.length)
    report = _report(result, best)
    return report.hint() if hint else report


def _read(rows: layout.Rows, convention: Convention, result: Result) -> Cells:
    states = result.states
    return [
        [
            read_cell(cell, f"The cell at time {time}, state {quoted(state)}")
            for state, cell in zip(states, row, strict=True)
        ]
        for time, row in enumerate(rows, start=convention.first_time)
    ]


def _report(result: Result, marked: _Marked) -> TableReport:
    findings, unit, explained = [], marked.convention.log_unit, 0

    def text(log: float) -> str:
        return numbers.from_log(log) if unit is None else numbers.log_text(log / unit)

    for row, (cells, marks) in enumerate(zip(marked.cells, marked.marks, strict=True)):
        for state, cell, found in zip(result.states, cells, marks, strict=True):
            time, wrong = row + marked.convention.first_time, found.verdict == "wrong"
            explained += wrong
            causes = found.causes() if explained <= _MOST_EXPLAINED else []
            place = f"Time {time}, {state}"
            hint = message = f"{place}: {_REMARKS[found.verdict]}"
            if wrong and cell:
                why = explanation(causes)
                own = text(found.following)
                aside = f" ({own} from your own earlier cells)" * (own != text(found.true))
                message = (
                    f"{place}: you wrote {cell.text}; it should be {text(found.true)}{aside}. {why}"
                )
                hint = f"{place}: look at this cell again. {why}"
            expected = from_log(found.true) if unit is None else found.true / unit
            findings.append(
                Finding(
                    found.verdict, message, time, state, causes, expected, cell and cell.text, hint
                )
            )
    pages = (_page(result, marked, findings, reveal) for reveal in (True, False))
    return TableReport(findings, next(pages), next(pages), marked.convention.name or None)


_REMARKS = {
    "right": "right.",
    "rounding": "right, apart from rounding carried over from earlier values.",
    "carried": "the method is right, but it builds on an earlier wrong cell.",
    "blank": "blank.",
    "wrong": "wrong.",
}
_KEY = {"right": "✓ right", "rounding": "≈ rounding", "carried": "→ carried", "wrong": "✗ wrong"}


def _page(result: Result, marked: _Marked, findings: list[Finding], reveal: bool) -> list[Block]:
    counts = marked.counts
    wrong = [finding for finding in findings if finding.verdict == "wrong"]
    if result.kind == "backward":
        wrong.sort(key=lambda finding: -(finding.time or 0))
    title = f"{counted(len(wrong), 'cell')} wrong" if wrong else "No cell is wrong"
    if counts["blank"] == len(findings):
        title = "Nothing is filled in yet"
    elif counts["blank"]:
        title += f", {counts['blank']} blank"
    page: list[Block] = [Title(title + ".")]
    if marked.convention.name:
        page.append(f"Your table follows another convention: {marked.convention.description}.")
    if marked.turned:
        page.append("Your table makes sense with its states as rows, so it is read that way.")
    page.append(_grid(result, marked, wrong[:1]))
    page += [finding.message if reveal else finding.hint for finding in wrong[:_MOST_SENTENCES]]
    if len(wrong) > _MOST_SENTENCES:
        page.append(f"{len(wrong) - _MOST_SENTENCES} more are in .wrong.")
    if counts["carried"]:
        page.append("The carried cells are worked correctly from a wrong one: fix that first.")
    return page


def _grid(result: Result, marked: _Marked, focus: list[Finding]) -> Grid:
    """Return the marked-up table; of a large one, the part around the first wrong cell."""
    zero, names = marked.convention.first_time, result.states

    def around(place: int, size: int, most: int) -> range:
        first = max(0, min(place - most // 2, size - most))
        return range(first, min(size, first + most))

    rows = around((focus[0].time or 0) - zero if focus else 0, len(marked.cells), _MOST_TIMES)
    states = around(names.index(focus[0].state) if focus else 0, len(names), _MOST_STATES)
    marks = {
        (n, column): marked.marks[row][state].verdict
        for n, state in enumerate(states)
        for column, row in enumerate(rows, start=1)
        if marked.cells[row][state]
    }
    return Grid(
        ", ".join(key for verdict, key in _KEY.items() if verdict in marks.values()),
        ["t", *(str(row + zero) for row in rows)],
        [
            [str(names[j]), *((c.text[:24] if (c := marked.cells[r][j]) else "?") for r in rows)]
            for j in states
        ],
        marks,
    )
