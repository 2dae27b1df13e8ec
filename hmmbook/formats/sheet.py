"""One table of a model, found among the lines of a file or a cell."""

import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from hmmbook.parameters import entries
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.grids import Line, is_number, lines_of

BLANKS = ("", "-", "–", "—", ".")
SILENT = "silent"
ROUNDED = 0.02  # how far a printed row may be from 1 and still be meant as a distribution
_MOST_TITLE_LINES = 12


@dataclass(frozen=True)
class Source:
    """Lines, and the name to give them in an error."""

    name: str
    lines: Sequence[Line]
    free: frozenset[str] = frozenset()
    """The names that may stand in an entry."""

    def fault(self, line: int | None, cause: str) -> HMMError:
        return HMMError(f"{self.name}{f', line {line}' if line else ''}: {cause}")

    def is_entry(self, cell: str) -> bool:
        if is_number(cell) or cell.casefold() == SILENT or cell.startswith("["):
            return True
        names = set(re.findall(r"(?<![\d.])[^\W\d]\w*", cell)) - {"sqrt", "exp", "max", "Max"}
        return bool(names <= self.free and (names or "(" in cell))


@dataclass(frozen=True)
class Sheet:
    """Cells as text. Labels are None where the table has none on that side."""

    source: Source
    rows: list[str] | None
    columns: list[str] | None
    cells: list[list[str]]
    lines: list[list[int]]
    """The line that each cell came from."""

    def turned(self) -> "Sheet":
        cells, lines = ([list(c) for c in zip(*t, strict=True)] for t in (self.cells, self.lines))
        return replace(self, rows=self.columns, columns=self.rows, cells=cells, lines=lines)

    def entry(self, row: int, column: int) -> Any:
        """Return a cell, with a blank as 0; refuse one that is no entry."""
        cell = self.cells[row][column]
        if cell in BLANKS:
            return 0
        if not self.source.is_entry(cell) or cell.casefold() == SILENT:
            names = (
                labels[n] if labels else n + 1
                for labels, n in ((self.rows, row), (self.columns, column))
            )
            raise self.source.fault(
                self.lines[row][column],
                "the entry {} in row {!r}, column {!r} is not a number. Write it like 0.25, 1/4 "
                "or 25%.".format(quoted(cell), *names),
            )
        return cell


def read_sheet(source: Source, fits: Callable[[Sheet], bool]) -> Sheet:
    """Return the first reading of the lines that `fits`, or else the likeliest.

    There can be several, since a title may look like a header, and labels may be numbers.
    """
    lines = list(source.lines)
    while lines and len(lines[-1].cells) == 1 and " " in lines[-1].cells[0]:
        lines.pop()  # a note under the table
    lines = _labels_first(source, lines)
    readings: list[Sheet | HMMError] = []
    for header, body in _splits(source, lines):
        for labelled in _labellings(source, header, body):
            try:
                readings.append(sheet := _sheet(source, header, body, labelled))
            except HMMError as error:
                readings.append(error)
            else:
                if fits(sheet):
                    return sheet
    if not readings:
        raise source.fault(None, "there is no table of numbers here.")
    if isinstance(readings[0], HMMError):
        raise readings[0]
    return readings[0]


def number(cell: Any) -> float:
    """Return a cell's value, or NaN; a bad one is reported, with its place, by `Sheet.entry`."""
    try:
        return 0.0 if cell in BLANKS else entries.rounded(entries.read_entry(cell))
    except HMMError:
        return math.nan


def _labels_first(source: Source, lines: list[Line]) -> list[Line]:
    """Move a column of labels to the front, and drop empty columns and columns of remarks."""
    rows = [line for line in lines if len(line.cells) > 1 and any(map(source.is_entry, line.cells))]
    if len(rows) < 2 or not rows[0].keeps_blanks:
        return lines
    header = lines[max(lines.index(rows[0]) - 1, 0)]
    kept, worded = [], []
    for place, cells in enumerate(
        zip_longest(header.cells, *(r.cells for r in rows), fillvalue="")
    ):
        texts = [cell for cell in cells[1:] if cell not in BLANKS]
        if texts and not any(map(source.is_entry, texts)):
            worded.append((place, len(texts)))
        elif texts or cells[0]:
            kept.append(place)
    # A word or two in an otherwise empty column may be mistyped entries, so they stay.
    labels = [place for place, count in worded if count >= len(rows) - 1][:1]
    stray = [p for p, count in worded if [p] != labels and p < max(kept, default=0)]
    order = labels + sorted(kept + stray)
    rearranged = (
        (line.number, [line.cells[p] if p < len(line.cells) else "" for p in order])
        for line in lines[lines.index(header) :]
    )
    return lines[: lines.index(header)] + lines_of(rearranged)


def _splits(source: Source, lines: list[Line]) -> Iterator[tuple[Line | None, list[Line]]]:
    """Yield each possible header with the rows under it, and last the rows with no header."""

    def values(line: Line) -> list[str]:
        return [cell for cell in line.cells[1:] or line.cells if cell not in BLANKS]

    def is_row(line: Line) -> bool:
        return 2 * sum(map(source.is_entry, values(line))) >= len(values(line))

    def is_surely_a_row(line: Line) -> bool:
        found = [cell for cell in values(line) if source.is_entry(cell)]
        counts_up = found == sorted(set(found)) and len(found) > 1
        adds_up = sum(map(number, found)) == 1 and not counts_up and len(found) > 1
        values_seen = counts_up and max(map(number, found)) > 1 and line is lines[0]
        return is_row(line) and (adds_up or not (values_seen or all(map(str.isdigit, found))))

    width = statistics.mode(len(line.cells) for line in lines[::-1]) if lines else 0
    first_row, has_text_header = None, False
    for place, line in enumerate(lines[:_MOST_TITLE_LINES]):
        wide = len(line.cells) >= width - 1
        if first_row is None and is_row(line) and (wide or is_surely_a_row(line)) and line.cells[0]:
            first_row = place
        if is_surely_a_row(line):
            break
        if wide and lines[place + 1 : place + 2] and is_row(lines[place + 1]):
            has_text_header |= not is_row(line) and line.keeps_blanks
            yield line, lines[place + 1 :]
    if first_row is not None and not has_text_header:
        yield None, lines[first_row:]


def _labellings(source: Source, header: Line | None, body: list[Line]) -> list[bool]:
    """Return whether the first column may be labels, and may be entries, likeliest first."""
    firsts = [line.cells[0] for line in body]
    if 2 * sum(not source.is_entry(cell) and cell not in BLANKS for cell in firsts) >= len(firsts):
        return [True]
    add_up = all(abs(sum(map(number, line.cells)) - 1) < ROUNDED for line in body)
    if header is None or not any(cell.isdigit() for cell in firsts):
        return (
            [False] if add_up else [True, False] if all(map(str.isdigit, firsts)) else [False, True]
        )
    has_corner = [cell.isdigit() for cell in header.cells[:2]] == [False, True]
    return [False, True] if add_up and not has_corner else [True, False]


def _sheet(source: Source, header: Line | None, body: list[Line], labelled: bool) -> Sheet:
    length, columns = statistics.mode(len(line.cells) for line in body), None
    if header:
        has_corner = labelled and (not header.cells[0] or length <= len(header.cells))
        if has_corner and is_number(header.cells[0]):
            raise source.fault(header.number, "the labels do not line up with the rows under them.")
        columns = list(header.cells[has_corner:])
        _check_labels(source, columns, [header.number] * len(columns), "column")
    width = len(columns) if columns else max(len(line.cells) for line in body) - labelled
    rows = [line.cells[0] for line in body] if labelled else None
    _check_labels(source, rows or [], [line.number for line in body], "row")
    if not width:
        raise source.fault(body[0].number, "this row has a label but no entries.")
    cells = [_fitted(source, line, line.cells[labelled:], width) for line in body]
    return Sheet(source, rows, columns, cells, [[line.number] * width for line in body])


def _check_labels(source: Source, labels: list[str], lines: list[int], side: str) -> None:
    seen: set[str] = set()
    for place, (label, line) in enumerate(zip(labels, lines, strict=False), start=1):
        if not label:
            raise source.fault(line, f"{side} {place} has no label. Give it one, or remove it.")
        if label in seen:
            raise source.fault(line, f"the {side} {quoted(label)} appears twice. Keep one.")
        seen.add(label)


def _fitted(source: Source, line: Line, cells: Sequence[str], width: int) -> list[str]:
    silent = [cell.casefold() for cell in cells] == [SILENT]
    starts = line.cells[0].casefold() == "start" and len(cells) == width - 1
    if len(cells) > width or (len(cells) < width and not (line.keeps_blanks or silent or starts)):
        raise source.fault(
            line.number,
            f"the row {quoted(' '.join(line.cells))} has {len(cells)} entries for {width} columns. "
            "Give one for each, with 0 for none, and put a label with spaces in quotes.",
        )
    return [*cells, *[""] * (width - len(cells))]
