"""Emission families: distributions over numbers, one per state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
import sympy

from hmmbook.parameters.arrays import Flags, Floats, Ints, frozen, has_holes, seen_rows
from hmmbook.parameters.errors import HMMError, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Family(ABC):
    """Subclass this as a frozen dataclass whose fields have one row per state."""

    noun: ClassVar[str] = "density"
    """What a value is called: "density" or "probability"."""
    counts: ClassVar[bool] = False
    """Whether observations are whole numbers from 0, which lets them be tabulated."""

    def __post_init__(self) -> None:
        for name in _field_names(type(self)):
            given = getattr(self, name)
            place = f"{type(self).__name__} {name}"
            try:
                array = np.array(given, dtype=float, ndmin=1)
            except (TypeError, ValueError):
                raise HMMError(
                    f"{place}: {quoted(given)} is not an array of numbers. Give one per state."
                ) from None
            if not np.isfinite(array).all() or array.size == 0:
                raise HMMError(f"{place}: {quoted(given)} must be finite numbers, one per state.")
            object.__setattr__(self, name, frozen(array))

    @abstractmethod
    def log_likelihood(self, values: Floats) -> Floats:
        """Return log b_j(value), shape (T, N), for values of shape (T,) or (T, dimensions)."""

    @abstractmethod
    def sample(self, states: Ints, random: np.random.Generator) -> Any:
        """Return one draw for each of `states`."""

    @abstractmethod
    def fit(self, values: Floats, weights: Floats) -> Self:
        """Return the family that maximises Σ weights[t, j] · log b_j(values[t]).

        Every state has some weight, and `values` are read-only.
        """

    def checked_log_likelihood(self, values: Floats) -> Floats:
        """Return `log_likelihood`, with 0 for a missing value, or refuse what it gave."""
        if not has_holes(values):
            return self._checked(values)
        logs, seen = np.zeros((len(values), len(self))), seen_rows(values)
        logs[seen] = self._checked(values[seen])
        return logs

    def _checked(self, values: Floats) -> Floats:
        logs, wanted = np.asarray(self.log_likelihood(frozen(values))), (len(values), len(self))
        place = f"{type(self).__name__}.log_likelihood"
        if logs.shape != wanted:
            raise HMMError(f"{place} gave shape {logs.shape}. Return (T, N), here {wanted}.")
        if not logs.max(initial=0) < math.inf:
            row, state = np.argwhere(~(logs < math.inf))[0]
            raise HMMError(
                f"{place} gave {logs[row, state]} for the value {values[row].tolist()} in state "
                f"number {state + 1}. Return a log, or -inf if the value is impossible."
            )
        return logs

    def keeping(self, old: Self, held: Mapping[str, Flags]) -> Self:
        """Return this fit with the `held` states of each parameter as they were in `old`."""
        arrays = {name: array.copy() for name, array in self.arrays.items()}
        for name, states in held.items():
            arrays[name][states] = old.arrays[name][states]
        return type(self)(**arrays)

    def collapsed(self, values: Floats) -> Flags:
        """Return which states have shrunk onto a few of `values`."""
        return np.zeros(len(self), dtype=bool)

    def select(self, states: Any) -> Self:
        """Return the family of these states, in this order."""
        return type(self)(*(array[states] for array in self.arrays.values()))

    def exact(self, state: int, value: Any) -> sympy.Expr:
        """Return b_state(value) in closed form; by default, as a SymPy Float."""
        logarithm = float(self.log_likelihood(np.array([value]))[0, state])
        return sympy.exp(sympy.Float(logarithm))

    @property
    def dimensions(self) -> int:
        return 1

    @property
    def numbers_per_state(self) -> dict[str, int]:
        """How many free numbers each parameter has for one state, for AIC and BIC."""
        return {name: array.size // len(self) for name, array in self.arrays.items()}

    @property
    def arrays(self) -> Mapping[str, Floats]:
        """The parameters by name."""
        return {name: getattr(self, name) for name in _field_names(type(self))}

    def __len__(self) -> int:
        return len(getattr(self, _field_names(type(self))[0]))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, type(self))
            and type(other) is type(self)
            and all(map(np.array_equal, self.arrays.values(), other.arrays.values()))
        )

    def __hash__(self) -> int:
        return hash(tuple((array + 0.0).tobytes() for array in self.arrays.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.arrays.values())

    def __repr__(self) -> str:
        shown = (
            f"{name}={array.tolist() if array.size <= 24 else f'<{array.shape} array>'}"
            for name, array in self.arrays.items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def check(self, values: Floats) -> None:
        """Refuse values that the family cannot emit. NaN, which means missing, is allowed."""
        if not self.counts and -1e150 < values.min(initial=0) <= values.max(initial=0) < 1e150:
            return
        wrong: Flags = np.abs(values) > 1e150
        remedy = "is too large to be a measurement. Write NaN if it is missing"
        if self.counts:
            wrong |= (values < 0) | (values > np.floor(values))
            remedy = "is not a count. Counts are whole numbers from 0; write None if it is missing"
        if wrong.any():
            where = np.unravel_index(wrong.argmax(), wrong.shape)
            value = float(values[where])
            kind = "negative" if value < 0 else "fractional"
            cause = f", which is {kind}," if self.counts and math.isfinite(value) else ""
            raise HMMError(f"observations: at time {where[0] + 1}, {value:g}{cause} {remedy}.")


@cache
def _field_names(family: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(family))
