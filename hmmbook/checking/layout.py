"""Finding the cells of a person's table among its labels, whichever way round it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hmmbook.parameters import layouts
from hmmbook.parameters.errors import HMMError, listed, quoted
from hmmbook.parameters.grids import is_number, read_grid
from hmmbook.parameters.labels import Labels

Rows = list[list[Any]]


def readings(table: Any, states: Labels, length: int) -> list[Rows]:
    """Return each way to read `table` as a row per time, likeliest first.

    A reading may have one more row than there are observations, as some conventions do.
    """
    if isinstance(table, str):
        rows: Rows = [list(line.cells) for line in read_grid(table)]
        found = [*_labelled_text(rows, states, length)]
        found = _fitting(found, states, length) or [*_bare_text(rows, len(states), length)]
    elif isinstance(table, Mapping):
        rows = [list(column) for column in table.values()]
        order = _order(list(table), states)
        found = [_turned([rows[n] for n in order])] if order else []
    elif layouts.is_pandas(table) and table.ndim == 2:
        rows = [list(row) for row in table.astype(object).to_numpy()]
        found = _labelled_frame(table, rows, states) or [rows, _turned(rows)]
    else:
        rows = _lists(table)
        found = [rows, _turned(rows)]
    fitting = _fitting(found, states, length)
    if not fitting:
        raise shape_error(rows, states, length)
    return sorted(fitting, key=len)


def shape_error(rows: Rows, states: Labels, length: int) -> HMMError:
    widths = [len(row) for row in rows]
    odd = next((n for n, width in enumerate(widths) if width != widths[0]), None)
    shape = f"has {len(rows)} rows" + (f" of {widths[0]} entries" if rows else "")
    if odd is not None:
        shape += f", but row {odd + 1} has {widths[odd]}"
    return HMMError(
        f"The table {shape}. It needs {length} rows, one for each time, of {len(states)} entries "
        f"({listed(states)}), or the same turned round. Write ? for a blank."
    )


def _lists(table: Any) -> Rows:
    rows = layouts.rows_of("The table", table)
    for number, row in enumerate(rows, start=1):
        if not layouts.is_list(row):
            raise HMMError(f"Row {number} of the table is {quoted(row)}. Give a list of entries.")
    return [list(row) for row in rows]


def _fitting(found: list[Rows], states: Labels, length: int) -> list[Rows]:
    return [
        rows
        for rows in found
        if len(rows) in (length, length + 1) and all(len(row) == len(states) for row in rows)
    ]


def _turned(rows: Rows) -> Rows:
    even = len({len(row) for row in rows}) == 1
    return [list(column) for column in zip(*rows, strict=True)] if even else []


def _state(label: Any, states: Labels) -> int | None:
    """Find a state by its label, also inside a heading such as "α(N)" or "N:"."""
    inner = re.fullmatch(r"[^()]*\((.+)\)|(.+):", label) if isinstance(label, str) else None
    found = states.find(label)
    return states.find(inner[1] or inner[2]) if found is None and inner else found


def _order(labels: Sequence[Any], states: Labels) -> list[int] | None:
    """Return where each state stands among `labels`, if each stands there once."""
    found = [_state(label, states) for label in labels]
    if not all(found.count(state) == 1 for state in range(len(states))):
        return None
    return [found.index(state) for state in range(len(states))]


def _labelled_frame(frame: Any, rows: Rows, states: Labels) -> list[Rows]:
    found = []
    if order := _order(list(frame.columns), states):
        found.append([[row[n] for n in order] for row in rows])
    if order := _order(list(frame.index), states):
        found.append(_turned([rows[n] for n in order]))
    return found


def _padded(row: Sequence[Any], width: int) -> list[Any]:
    return [*row, *[None] * (width - len(row))]


def _labelled_text(rows: Rows, states: Labels, length: int) -> Iterator[Rows]:
    count = len(states)
    for place, header in enumerate(rows[:5]):
        if order := _order(header[-count:], states):
            # pandas prints the index's name alone on a line under the header.
            body = [row for row in rows[place + 1 :] if len(row) > 1 or is_number(row[0])]
            width = max([len(header), *map(len, body)])
            yield [[_padded(row, width)[width - count + n] for n in order] for row in body]
    body = [_with_whole_label(row, states) for row in rows[-count:]]
    if order := _order([row[0] for row in body], states):
        width = max(length, *(len(row) - 1 for row in body))
        yield _turned([_padded(body[n][1:], width) for n in order])


def _with_whole_label(row: list[Any], states: Labels) -> list[Any]:
    """Join the words of a label that was split at its spaces."""
    for words in range(min(len(row), 5), 1, -1):
        if _state(" ".join(row[:words]), states) is not None:
            return [" ".join(row[:words]), *row[words:]]
    return row


def _bare_text(rows: Rows, count: int, length: int) -> Iterator[Rows]:
    def is_word(cell: str) -> bool:
        return cell[:1].isalpha() and cell.casefold() not in ("nan", "none")

    body = [row for row in rows if any(map(is_number, row)) or not any(map(is_word, row))]
    labels = 0
    while body and all(len(row) > labels and is_word(row[labels]) for row in body):
        labels += 1
    body = [row[labels:] for row in body]
    yield body
    yield _turned(body)
    if [row[0] for row in body if row] == [str(time + 1) for time in range(length)]:
        yield [row[-count:] for row in body if len(row) > count]
