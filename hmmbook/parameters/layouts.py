"""Tables in any layout (lists, arrays, dicts, pandas), arranged by label into arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.labels import Labels, plain


def is_pandas(thing: Any) -> bool:
    """Say whether `thing` is a Series or a DataFrame, without importing pandas."""
    return hasattr(thing, "iloc")


def is_list(thing: Any) -> bool:
    if isinstance(thing, np.ndarray):
        return thing.ndim > 0
    return isinstance(thing, Sequence) and not isinstance(thing, str | bytes)


def row_labels(given: Any) -> list[Any]:
    """Return the labels that a table or a vector has for its rows, if any."""
    if is_pandas(given):
        return _named(given.index)
    return [plain(key) for key in given] if isinstance(given, Mapping) else []


def column_labels(given: Any) -> list[Any]:
    """Return the labels that a table has for its columns, if any."""
    if is_pandas(given):
        return _named(getattr(given, "columns", []))
    if isinstance(given, np.ndarray) or not (is_list(given) or isinstance(given, Mapping)):
        return []
    rows = given.values() if isinstance(given, Mapping) else given
    return list(dict.fromkeys(label for row in rows for label in row_labels(row)))


def rows_of(name: str, given: Any) -> list[Any]:
    """Return a table's rows as given."""
    given = _unwrapped(given)
    if is_pandas(given):
        return list(given.to_numpy())
    if isinstance(given, Mapping) or is_list(given):
        return list(given.values() if isinstance(given, Mapping) else given)
    raise HMMError(f"{name} must be a list, an array, a dict or a DataFrame, not {quoted(given)}.")


def vector(name: str, given: Any, labels: Labels, noun: str = "states") -> Any:
    """Return one entry per label, as an array."""
    given = _unwrapped(given)
    if getattr(given, "ndim", 1) == 2 and 1 in given.shape:
        axis = given.shape.index(1)
        given = given.squeeze(axis=axis)
    if is_pandas(given) and given.ndim == 1:
        if not row_labels(given):
            given = given.to_numpy()
        else:
            return _as_array(name, _by_label(name, given.items(), labels, noun, 0))
    if isinstance(given, Mapping):
        return _as_array(name, _by_label(name, given.items(), labels, noun, 0))
    if not is_list(given):
        raise HMMError(
            f"{name} must be a list or a dict with an entry for each of the {noun}, "
            f"not {quoted(given)}."
        )
    _check_count(name, len(given), "entries", labels, noun)
    return _as_array(name, given)


def matrix(
    name: str, given: Any, states: Labels, columns: Labels, noun: str, blank: Any = None
) -> Any:
    """Return one row per state and one entry per column. A row of None becomes `blank`."""
    given = _unwrapped(given)
    if is_pandas(given) and given.ndim == 2:
        return _from_frame(name, given, states, columns, noun)
    if isinstance(given, Mapping):
        rows = _by_label(name, given.items(), states, "states", {})
    else:
        rows = rows_of(name, given)
        _check_count(name, len(rows), "rows", states, "states")
    arrays = [
        vector(f"{name}: the row of {quoted(state)}", blank if row is None else row, columns, noun)
        for state, row in zip(states, rows, strict=True)
    ]
    if len({array.dtype for array in arrays}) > 1:
        arrays = [np.fromiter(array, dtype=object, count=len(array)) for array in arrays]
    return np.stack(arrays)


def _from_frame(name: str, frame: Any, states: Labels, columns: Labels, noun: str) -> Any:
    cells = frame.to_numpy()
    places: list[list[int]] = []
    for axis, labels, kind in ((frame.index, states, "states"), (frame.columns, columns, noun)):
        if _named(axis):
            order = _by_label(name, zip(axis, range(len(axis)), strict=True), labels, kind, -1)
        else:
            _check_count(name, len(axis), "columns" if places else "rows", labels, kind)
            order = list(range(len(axis)))
        places.append(order)
    # Position -1, a label that the frame lacks, reads the added zeros.
    return np.pad(cells, (0, 1))[np.ix_(*places)]


def _named(axis: Any) -> list[Any]:
    """Return an axis' labels; pandas' default 0, 1, ... only counts positions."""
    counts = type(axis).__name__ == "RangeIndex" and axis.start == 0 and axis.step == 1
    return [] if counts else [plain(label) for label in axis]


def _unwrapped(given: Any) -> Any:
    if hasattr(given, "is_Matrix") and given.is_Matrix:
        return np.array(given.tolist(), dtype=object)
    if hasattr(given, "toarray"):
        return given.toarray()
    return np.asarray(given) if hasattr(given, "__array__") and not is_pandas(given) else given


def _by_label(
    name: str, items: Iterable[tuple[Any, Any]], labels: Labels, noun: str, absent: Any
) -> list[Any]:
    values, seen = [absent] * len(labels), set()
    for label, value in items:
        position = labels.position(label, name, noun)
        if position in seen:
            raise HMMError(f"{name}: {quoted(labels[position])} appears twice. Keep one.")
        seen.add(position)
        values[position] = value
    return values


def _check_count(name: str, count: int, what: str, labels: Labels, noun: str) -> None:
    if count != len(labels):
        raise HMMError(
            f"{name} has {count} {what}, but there are {len(labels)} {noun}. Give one for each."
        )


def _as_array(name: str, values: Any) -> Any:
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            raise HMMError(f"{name} has shape {values.shape}. Give a flat list of entries.")
        return values if values.dtype.kind in "fiub" else values.astype(object)
    if set(map(type, values)) <= {float, int, np.float64}:
        try:
            return np.array(values, dtype=float)
        except OverflowError:
            pass
    return np.fromiter(values, dtype=object, count=len(values))
