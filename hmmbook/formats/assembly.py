"""From the tables of a file or a cell to a model, matched by label."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmbook.formats.sheet import BLANKS, ROUNDED, SILENT, Sheet, Source, number, read_sheet
from hmmbook.model import HMM
from hmmbook.parameters.errors import HMMError, listed, one_of, quoted
from hmmbook.parameters.labels import NULL, Labels
from hmmbook.parameters.rows import RowError

_START = re.compile(r"\(?(start|begin|<s>|initial|π)\)?", re.IGNORECASE)
_END = re.compile(r"\(?(end|stop|</s>)\)?", re.IGNORECASE)


@dataclass(frozen=True)
class Tables:
    """`start` and `end` are sources, or anything that `HMM` takes."""

    transitions: Source
    emissions: Source
    start: Any = None
    end: Any = None
    by: str = "rows"

    def model(self, read_emissions: Any = None, **options: Any) -> HMM:
        """Return the model. `read_emissions` reads their sheet, if it is not a table of symbols."""
        by_columns = one_of("by", self.by, ("rows", "columns")) == "columns"

        def facing(sheet: Sheet) -> Sheet:
            return sheet.turned() if by_columns else sheet

        moves = _with_both_sides(facing(read_sheet(self.transitions, _is_square)))
        outputs = facing(read_sheet(self.emissions, lambda sheet: _matches(facing(sheet), moves)))
        states = _states(moves, outputs)
        rows, columns = (_positions(moves, states, side) for side in ("row", "column"))
        _check_the_way_round(moves, by_columns, states)
        if not read_emissions:
            _check_the_way_round(outputs, by_columns, None)
        speakers = _positions(outputs, states, "row")
        start, end = self._ends(moves, states, rows, columns)
        transitions = [[moves.entry(i, j) for j in columns] for i in rows]
        emissions = (read_emissions or _categorical)(outputs, speakers)
        try:
            return HMM(
                states=states, start=start, transitions=transitions, end=end, **emissions | options
            )
        except RowError as error:
            sheet, order = (outputs, speakers) if error.table == "emissions" else (moves, rows)
            row = (
                _special(moves.rows, _START, states) if error.table == "start" else order[error.row]
            )
            if error.table == "start" and isinstance(self.start, Source):
                raise self.start.fault(self.start.lines[-1].number, str(error)) from None
            line = None if by_columns or row is None else sheet.lines[row][0]
            raise sheet.source.fault(line, str(error)) from None
        except HMMError as error:
            source = self.emissions if str(error).startswith("emissions") else self.transitions
            raise source.fault(None, str(error)) from None

    def _ends(
        self, moves: Sheet, states: Labels, rows: list[int], columns: list[int]
    ) -> tuple[Any, Any]:
        first, last = _special(moves.rows, _START, states), _special(moves.columns, _END, states)
        given = {"start": (self.start, first), "end": (self.end, last)}
        for name, (apart, inside) in given.items():
            if apart is not None and inside is not None:
                raise moves.source.fault(
                    None,
                    f"it has the {name} probabilities, and they are also given apart. Keep one.",
                )
        if self.start is None and first is None:
            raise moves.source.fault(
                None, "there is no START row. Add one, or give the start probabilities separately."
            )
        if first is not None and last is not None and number(moves.entry(first, last)):
            raise moves.source.fault(
                moves.lines[first][last],
                "START leads straight to the end. Put a silent state between them.",
            )
        start, end = (
            _vector(v, states) if isinstance(v, Source) else v for v in (self.start, self.end)
        )
        if first is not None:
            start = [moves.entry(first, j) for j in columns]
        if last is not None:
            end = [moves.entry(i, last) for i in rows]
            end = end if any(number(entry) != 0 for entry in end) else None
        return start, end


def _plain(labels: Iterable[str]) -> set[str]:
    return {label.casefold() for label in labels if not _is_marker(label)}


def _is_square(sheet: Sheet) -> bool:
    """Say whether a reading has the same states down the side and across the top."""
    sheet = _with_both_sides(sheet)
    if sheet.rows and sheet.columns:
        return _plain(sheet.rows) == _plain(sheet.columns)
    return not sheet.rows and not sheet.columns and len(sheet.cells) == len(sheet.cells[0])


def _matches(sheet: Sheet, moves: Sheet) -> bool:
    """Say whether a reading has a row for each state of the transitions."""
    if sheet.rows and moves.rows:
        return _plain(sheet.rows) == _plain(moves.rows)
    return len(sheet.cells) == (len(_plain(moves.rows)) if moves.rows else len(moves.cells))


def _with_both_sides(moves: Sheet) -> Sheet:
    """Give a square table that is labelled on one side the same labels on the other."""
    if (moves.rows is None) == (moves.columns is None):
        return moves
    labels = moves.rows or moves.columns or []
    plain = [label for label in labels if not _is_marker(label)]
    size = len(moves.cells) if moves.rows is None else len(moves.cells[0])
    other = next((side for side in (plain, labels) if len(side) == size), None)
    return replace(moves, rows=moves.rows or other, columns=moves.columns or other)


def _is_marker(label: str) -> bool:
    return bool(_START.fullmatch(label) or _END.fullmatch(label))


def _states(moves: Sheet, outputs: Sheet) -> Labels:
    """Return the states, in the order that most of the three labelled sides agree on."""
    speaking = [
        label
        for label, row in zip(outputs.rows or (), outputs.cells, strict=False)
        if not _is_marker(label) or any(cell not in (*BLANKS, "0") for cell in row)
    ]
    if moves.rows is None:
        return Labels(speaking or range(len(moves.cells)))
    real = Labels(speaking)
    states = Labels(
        label for label in moves.rows if not _is_marker(label) or real.find(label) is not None
    )
    sides = (moves.rows, moves.columns or (), speaking)
    orders = [tuple(p for label in side if (p := states.find(label)) is not None) for side in sides]
    complete = Counter(order for order in orders if sorted(order) == list(range(len(states))))
    return Labels(states[position] for position in complete.most_common(1)[0][0])


def _special(labels: list[str] | None, pattern: re.Pattern[str], states: Labels) -> int | None:
    found = (
        n
        for n, label in enumerate(labels or ())
        if pattern.fullmatch(label) and states.find(label) is None
    )
    return next(found, None)


def _positions(sheet: Sheet, states: Labels, side: str) -> list[int]:
    """Return where each state stands along one side of a sheet."""
    labels = sheet.rows if side == "row" else sheet.columns
    size = len(sheet.cells) if side == "row" else len(sheet.cells[0])
    if labels is None:
        if size != len(states):
            raise sheet.source.fault(
                None, f"it has {size} {side}s for {len(states)} states. Give one for each."
            )
        return list(range(size))
    found = [states.find(label) for label in labels]
    for n, (label, position) in enumerate(zip(labels, found, strict=True)):
        line = sheet.lines[n][0] if side == "row" else None
        if position is None and not _is_marker(label):
            turned = sheet.columns and all(
                states.find(other) is not None for other in sheet.columns
            )
            if turned and side == "row":
                raise _wrong_way_round(
                    sheet, "the states are across the top, so its columns sum to 1"
                )
            raise sheet.source.fault(
                line, f"the {side} {quoted(label)} is not one of the states ({listed(states)})."
            )
        if position is not None and found.index(position) != n:
            raise sheet.source.fault(line, f"the {side} {quoted(label)} appears twice. Keep one.")
    if absent := [state for n, state in enumerate(states) if n not in found]:
        raise sheet.source.fault(None, f"there is no {side} for {listed(absent)}. Add it.")
    return [found.index(n) for n in range(len(states))]


def _wrong_way_round(sheet: Sheet, evidence: str, by_columns: bool = False) -> HMMError:
    remedy = (
        'Leave out by="columns".'
        if by_columns
        else 'If each column is a from-state, pass by="columns".'
    )
    return sheet.source.fault(None, f"{evidence}. {remedy}")


def _check_the_way_round(sheet: Sheet, by_columns: bool, states: Labels | None) -> None:
    """Refuse a table that is distributions only when turned, or that has a column of totals.

    `states` is given for the transitions, whose START and END show their direction too.
    """
    values = np.array([[number(cell) for cell in row] for row in sheet.cells])

    def off(sums: Any) -> Any:
        return (np.abs(sums - 1) > ROUNDED) & (sums != 0)

    last = (sheet.columns or [""])[-1]
    if last.casefold() in ("total", "sum", "all") and np.allclose(
        values[:, :-1].sum(axis=1), values[:, -1]
    ):
        raise sheet.source.fault(None, f"{quoted(last)} holds totals, not entries. Remove them.")
    start = _special(sheet.columns, _START, states) if states else None
    entered = start is not None and values[:, start].any()
    turned = not off(values.sum(axis=0)).any() and not np.isnan(values).any()
    if turned and (entered or off(values.sum(axis=1)).any()):
        mine, other = ("rows", "columns") if by_columns else ("columns", "rows")
        raise _wrong_way_round(sheet, f"its {mine} sum to 1 and its {other} do not", by_columns)
    end = _special(sheet.rows, _END, states) if states else None
    left = end is not None and any(
        values[end, j] for j, label in enumerate(sheet.columns or ()) if not _is_marker(label)
    )
    if entered or left:
        raise _wrong_way_round(sheet, "it moves into START or out of the end", by_columns)


def _categorical(outputs: Sheet, rows: list[int]) -> dict[str, Any]:
    def row(n: int) -> list[Any] | None:
        cells = outputs.cells[n]
        silent = cells[0].casefold() == SILENT and not any(cells[1:])
        return None if silent else [outputs.entry(n, k) for k in range(len(cells))]

    alphabet = [NULL if label == str(NULL) else label for label in outputs.columns or ()]
    return {"alphabet": alphabet or None, "emissions": [row(n) for n in rows]}


def _vector(source: Source, states: Labels) -> list[Any]:
    """Read one entry per state: a row or a column, with or without labels."""

    def upright(sheet: Sheet) -> Sheet:
        across = len(sheet.cells) == 1 and (len(states) > 1 or not sheet.rows)
        return sheet.turned() if across else sheet

    def fits(sheet: Sheet) -> bool:
        sheet = upright(sheet)
        named = all(states.find(label) is not None for label in sheet.rows or ())
        return named and (len(sheet.cells), len(sheet.cells[0])) == (len(states), 1)

    sheet = upright(read_sheet(source, fits))
    if len(sheet.cells[0]) != 1:
        raise source.fault(sheet.lines[0][0], "give one row, or one column, of probabilities.")
    return [sheet.entry(n, 0) for n in _positions(sheet, states, "row")]
