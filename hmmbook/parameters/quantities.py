"""The symbols that stand in formulas: α_t(j), a_ij, b_j(o) and the rest."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sympy

from hmmbook.parameters.core import Parameters
from hmmbook.parameters.labels import NULL
from hmmbook.parameters.notation import NOTATIONS, Notation, tex_label
from hmmbook.parameters.observations import Observations
from hmmbook.parameters.table import Table


class Quantity(sympy.Symbol):
    """A SymPy symbol that knows its role and its labels, so that any notation can print it.

    Its name, such as `a_N_D` or `alpha_2_S`, is an identifier that can be typed.
    """

    __slots__ = ("parts", "role")
    role: str
    parts: tuple[str, ...]

    def __new__(cls, name: str, role: str = "", parts: Sequence[str] = ()) -> "Quantity":
        self = sympy.Symbol.__xnew__(cls, name)
        self.role, self.parts = role, tuple(parts)
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.role, self.parts), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.role, self.parts)

    def tex(self, notation: Notation) -> str:
        return notation.tex(self.role, [tex_label(part) for part in self.parts])

    def _latex(self, printer: Any) -> str:
        return self.tex(getattr(printer, "notation", NOTATIONS["rabiner"]))


_NAMES = {
    "forward": "alpha",
    "viterbi": "delta",
    "backward": "beta",
    "posterior": "gamma",
    "start": "pi",
    "move": "a",
    "emit": "b",
    "end": "e",
    "nothing": "nu",
    "null_start": "pinull",
    "null_move": "anull",
    "null_end": "enull",
    "null_empty": "Pnull",
    "likelihood": "P",
    "best": "Pbest",
}


class Vocabulary:
    """The symbols of one model. States and symbols are given by position."""

    def __init__(self, states: Sequence[Any], alphabet: Sequence[Any]) -> None:
        self._states, self._alphabet = states, alphabet

    @staticmethod
    def of(parameters: Parameters) -> "Vocabulary":
        return Vocabulary(parameters.states.items, parameters.alphabet.items)

    @cached_property
    def _state_keys(self) -> list[str]:
        return _keys(self._states)

    @cached_property
    def _symbol_keys(self) -> list[str]:
        return _keys(self._alphabet)

    def named(self, role: str, *states: int, time: int | None = None) -> Quantity:
        """Return the symbol of this role for these states, at `time` if it has one."""
        times = [] if time is None else [str(time)]
        keys = [self._state_keys[state] for state in states]
        name = "_".join([_NAMES.get(role, role), *times, *keys])
        return Quantity(name, role, [*times, *(str(self._states[state]) for state in states)])

    def move(self, source: int, target: int, *, through_nulls: bool = False) -> Quantity:
        """Return the symbol of W[source, target], or of its null closure V."""
        count, prefix = len(self._states), "null_" * through_nulls
        if source == count:
            return (
                self.named("null_empty") if target > count else self.named(prefix + "start", target)
            )
        if target > count:
            return self.named(prefix + "end", source)
        return self.named(prefix + "move", source, target)

    def emit(self, state: int, symbol: int) -> Quantity:
        if self._alphabet[symbol] is NULL:
            return self.named("nothing", state)
        return self._output(state, self._symbol_keys[symbol], str(self._alphabet[symbol]))

    def emission(self, observations: Observations, row: int, state: int) -> sympy.Expr:
        """Return b_state(o) at `row`. A missing observation is any output but nothing."""
        parameters = observations.parameters
        if observations.label(row) is None:
            may_be_null = parameters.nothing[state] != 0
            return 1 - self.named("nothing", state) if may_be_null else sympy.S.One
        if isinstance(parameters.emissions, Table):
            return self.emit(state, int(observations.data[row]))
        return self._output(state, f"o{row + 1}", observations.text(row))

    def _output(self, state: int, key: str, text: str) -> Quantity:
        name = f"b_{self._state_keys[state]}_{key}"
        return Quantity(name, "emit", [str(self._states[state]), text])


def _keys(labels: Sequence[Any]) -> list[str]:
    """Return labels as parts of identifiers: themselves if all can be, else their numbers."""
    texts = [str(label) for label in labels]
    usable = all(
        label is NULL or (text.isalnum() and f"x{text}".isidentifier())
        for label, text in zip(labels, texts, strict=True)
    )
    return texts if usable else [str(number) for number in range(1, len(labels) + 1)]
