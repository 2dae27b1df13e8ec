"""Rows of a table, one for each lane: read or written several columns at once, and transposed.

That takes a quarter of the instructions that one number at a time would.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from hmmbook.compiling.words import LANES

_WIDEST = 4


def _shuffled(builder: Any, a: Any, b: Any, places: Any) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return builder.shuffle_vector(a, b, mask)


def _in_pairs(vectors: list[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(vectors[::2], vectors[1::2], strict=True)


def _columns_of(builder: Any, rows: list[Any]) -> list[Any]:
    """Join short rows into registers, then deal the entries out until each holds one column."""
    while rows[0].type.count < LANES:
        rows = [_shuffled(builder, a, b, range(2 * a.type.count)) for a, b in _in_pairs(rows)]
    for _ in range(len(rows).bit_length() - 1):
        hands = range(0, 2 * LANES, 2), range(1, 2 * LANES, 2)
        rows = [_shuffled(builder, a, b, hand) for hand in hands for a, b in _in_pairs(rows)]
    return rows


def _rows_of(builder: Any, columns: list[Any]) -> list[Any]:
    """Undo `_columns_of`."""
    width, riffle = len(columns), list(chain(*((k, LANES + k) for k in range(LANES))))
    for _ in range(width.bit_length() - 1):
        pairs = zip(columns[: width // 2], columns[width // 2 :], strict=True)
        halves = riffle[:LANES], riffle[LANES:]
        columns = [_shuffled(builder, a, b, half) for a, b in pairs for half in halves]
    parts = [range(first, first + width) for first in range(0, LANES, width)]
    return [_shuffled(builder, joined, joined, part) for joined in columns for part in parts]


def _stretches(builder: Any, count: Any, starts: list[Any], line: Any) -> Iterator[Any]:
    """Yield, inside code that covers `count` columns, pointers into the rows and into `line`."""
    word = count.type

    def pointers(first: Any, width: int) -> tuple[list[Any], list[Any]]:
        stretch = ir.VectorType(ir.DoubleType(), width).as_pointer()
        return (
            [builder.bitcast(builder.gep(start, [first]), stretch) for start in starts],
            [builder.gep(line, [builder.add(first, word(j))]) for j in range(width)],
        )

    whole = builder.and_(count, word(-_WIDEST))
    with cgutils.for_range_slice(builder, word(0), whole, word(_WIDEST)) as (first, _):
        yield pointers(first, _WIDEST)
    for width in (2, 1):
        with builder.if_then(cgutils.is_not_null(builder, builder.and_(count, word(width)))):
            yield pointers(builder.and_(count, word(-2 * width)), width)


def read_rows(builder: Any, count: Any, starts: list[Any], line: Any) -> None:
    """line[j] = entry j of the row at each lane's start."""
    for sources, targets in _stretches(builder, count, starts, line):
        loaded = [builder.load(source, align=8) for source in sources]
        for column, target in zip(_columns_of(builder, loaded), targets, strict=True):
            builder.store(column, target)


def write_rows(builder: Any, count: Any, starts: list[Any], line: Any) -> None:
    """Entry j of the row at each lane's start = line[j]."""
    for targets, sources in _stretches(builder, count, starts, line):
        loaded = [builder.load(source) for source in sources]
        for row, target in zip(_rows_of(builder, loaded), targets, strict=True):
            builder.store(row, target, align=8)
