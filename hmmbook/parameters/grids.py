"""The one reader of tables as text: files, `%%hmm` cells and pasted homework."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from hmmbook.parameters import limits
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.numbers import read_number

_SPACED_POWER = re.compile(r"(?<=\d) *([×x*·]) *(?=10[\^⁻⁰¹²³⁴⁵⁶⁷⁸⁹])|(?<=\d) (?=%)")
_RULE = re.compile(r"[\s|:+=─-]*[-=─]{3}[\s|:+=─-]*|sep=.|```\w*")
_QUOTED = r'"(?:[^"]|"")*"(?=\s|$)'
_WORD = re.compile(_QUOTED + r"|\S+")
_PHRASE = re.compile(_QUOTED + r"|\S+(?: \S+)*")
_LINES_SAMPLED = 60


@dataclass(frozen=True)
class Line:
    """A row that is not empty, with its number in the text. Trailing empty cells are cut."""

    number: int
    cells: Sequence[str]
    keeps_blanks: bool = True
    """False where spaces separate the cells, so that a blank one leaves no trace."""


def lines_of(rows: Iterable[tuple[int, Sequence[str]]], keeps_blanks: bool = True) -> list[Line]:
    """Trim cells, and drop empty rows and empty columns at the left."""
    lines = []
    for number, given in rows:
        cells = [cell.strip() for cell in given]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            lines.append(Line(number, cells))
    margin = min((next(n for n, c in enumerate(line.cells) if c) for line in lines), default=0)
    return [Line(line.number, line.cells[margin:], keeps_blanks) for line in lines]


def read_grid(text: str, first_line: int = 1) -> list[Line]:
    """Split text at tabs, semicolons, bars, commas or spaces, whichever it was written with."""
    limits.TEXT_SIZE.check(len(text), "This table")
    numbered = enumerate(re.split(r"\r\n|\r|\n", text.lstrip("\ufeff")), start=first_line)
    rows = [(n, row) for n, row in numbered if row.strip() and not _RULE.fullmatch(row.strip())]
    split = _splitter([row for _, row in rows[:_LINES_SAMPLED]])
    return lines_of(((n, split(row)) for n, row in rows), keeps_blanks=split.func is _delimited)


def is_number(cell: str) -> bool:
    try:
        return not cell.endswith(",") and read_number(cell) is not None
    except HMMError:  # a number with an absurd exponent, which its reader will refuse by place
        return True


def _delimited(mark: str, row: str) -> list[str]:
    try:
        return next(csv.reader([row], delimiter=mark, skipinitialspace=True))
    except csv.Error as error:
        raise HMMError(f"The line {row[:40]!r} cannot be split into cells: {error}.") from None


def _spaced(pattern: re.Pattern[str], row: str) -> list[str]:
    cells = pattern.findall(_SPACED_POWER.sub(r"\1", row))
    return [c[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, c) else c for c in cells]


def _splitter(rows: list[str]) -> partial[list[str]]:
    def numbers(split: Callable[[str], list[str]]) -> int:
        return sum(is_number(cell.strip()) for row in rows for cell in split(row))

    words, phrases = partial(_spaced, _WORD), partial(_spaced, _PHRASE)
    spaces = phrases if _keeps_phrases([phrases(row) for row in rows]) else words
    marked = [
        partial(_delimited, mark)
        for mark in "\t;|,"
        if sum(mark in row.strip() for row in rows) >= min(2, len(rows))
    ]
    best = max(marked, key=numbers, default=spaces)
    # Tabs keep blank cells in place, but are also typed as mere space. A comma may be decimal.
    margin = numbers(best) - numbers(spaces)
    return best if margin > 0 or (margin == 0 and not _has_decimal_commas(rows, best)) else spaces


def _has_decimal_commas(rows: list[str], split: Callable[[str], list[str]]) -> bool:
    return any(re.fullmatch(r"\d+\s+\d+", cell.strip()) for row in rows for cell in split(row))


def _keeps_phrases(rows: list[list[str]]) -> bool:
    """Say whether two or more spaces separate the cells, so that one may stand inside a cell."""
    body = [row for row in rows[1:] or rows if any(map(is_number, row[1:]))]
    crowded = any(sum(map(is_number, cell.split())) > 1 for row in body for cell in row)
    return len({len(row) for row in body}) == 1 and not crowded
