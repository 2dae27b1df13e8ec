"""A table of probabilities that is floats first and exact on demand."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from hmmbook.parameters import entries
from hmmbook.parameters.arrays import Flags, Floats, log
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.numbers import meaning

Index = tuple[int, ...]


class Table:
    """Floats, plus the entries that a float would not give back (NaN where symbols are free)."""

    def __init__(self, floats: Floats, typed: Mapping[Index, entries.Entry] | None = None) -> None:
        self.floats = floats
        self.typed = dict(typed or {})

    @classmethod
    def of(cls, cells: Any, place: Callable[[Index], str]) -> "Table":
        """Read an array of numbers or of any entries. `place` names a cell in an error."""
        if cells.dtype.kind in "fiub":
            narrow = cells.dtype.kind == "f" and cells.itemsize < 8
            # A float32 0.45 means 0.45, not 0.449999988.
            return cls((cells.astype(str) if narrow else cells).astype(float, order="C") + 0.0)
        floats, typed = np.empty(cells.shape), {}
        for index, given in np.ndenumerate(cells):
            try:
                entry = entries.read_entry(given)
                number = floats[index] = entries.rounded(entry)
            except HMMError as error:
                raise HMMError(f"{place(index)}: {error}") from None
            if isinstance(entry, sympy.Expr) or (
                isinstance(entry, Fraction) and math.isfinite(number) and entry != meaning(number)
            ):
                typed[index] = entry
        return cls(floats + 0.0, typed)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Table)
            and np.array_equal(self.floats, other.floats, equal_nan=True)
            and self.typed == other.typed
        )

    def __hash__(self) -> int:
        return hash(np.nan_to_num(self.floats).tobytes())

    def entry(self, *index: int) -> entries.Entry:
        return self.typed.get(index, float(self.floats[index]))

    def exact(self, *index: int) -> sympy.Expr:
        return entries.exact(self.entry(*index))

    def cells(self) -> Any:
        """Return the entries as an array that `Table.of` reads back unchanged."""
        if not self.typed:
            return self.floats
        cells = self.floats.astype(object)
        for index, entry in self.typed.items():
            cells[index] = entry
        return cells

    def substituted(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> Any:
        """Return `cells()` with symbols replaced."""
        cells = self.cells()
        for index, entry in self.typed.items():
            if isinstance(entry, sympy.Expr):
                cells[index] = entry.xreplace(values)
        return cells

    @cached_property
    def free_symbols(self) -> frozenset[sympy.Symbol]:
        expressions = (e for e in self.typed.values() if isinstance(e, sympy.Expr))
        return frozenset().union(*(expression.free_symbols for expression in expressions))

    @cached_property
    def logs(self) -> Floats:
        return log(self.floats)

    @property
    def possible(self) -> Flags:
        """Where an entry is not zero."""
        return self.floats != 0
