"""One entry of a model, named by its table and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy

from hmmbook.parameters.core import Parameters
from hmmbook.parameters.errors import HMMError, one_of, quoted
from hmmbook.parameters.table import Index


@dataclass(frozen=True)
class Place:
    parameters: Parameters = field(compare=False)
    table: str
    index: Index

    @property
    def name(self) -> str:
        states, alphabet = self.parameters.states, self.parameters.alphabet
        axes = (states, alphabet if self.table == "emissions" else states)
        labels = (axis.texts[n] for axis, n in zip(axes, self.index, strict=False))
        return f"{self.table}[{', '.join(labels)}]"

    @property
    def exact(self) -> sympy.Expr:
        return self.parameters.tables[self.table].exact(*self.index)

    @property
    def row(self) -> list["Place"]:
        """The entries that sum to 1 with this one, itself included."""
        parameters = self.parameters
        states = range(len(parameters.states))
        if self.table == "start":
            return [Place(parameters, "start", (j,)) for j in states]
        state = self.index[0]
        if self.table == "emissions":
            return [
                Place(parameters, "emissions", (state, k)) for k in range(len(parameters.alphabet))
            ]
        ends = [Place(parameters, "end", (state,))] * (parameters.end is not None)
        return [Place(parameters, "transitions", (state, j)) for j in states] + ends

    def moved_to(self, value: sympy.Expr) -> dict[str, Any]:
        """Return the tables with this entry set, and the rest of its row rescaled to fit."""
        others = {place: place.exact for place in self.row if place != self}
        if not others and value != 1:
            raise HMMError(f"{self.name} is the only entry of its row, so it must be 1.")
        rest = sympy.Add(*others.values())
        left = (rest + self.exact if self.parameters.weighted else 1) - value
        tables = {
            name: self.parameters.tables[name].cells().astype(object)
            for name in {p.table for p in self.row}
        }
        tables[self.table][self.index] = value
        for place, entry in others.items():
            tables[place.table][place.index] = left * (entry / rest) if rest else left / len(others)
        return tables


def read_place(parameters: Parameters, given: Sequence[Any], caller: str) -> Place:
    """Read `("start", state)`, `("transitions", from, to)`, `("emissions", state, symbol)` or
    `("end", state)`.
    """
    table = one_of(f"{caller}: the table", given[0] if given else None, parameters.tables)
    if len(given) != 1 + parameters.tables[table].floats.ndim:
        raise HMMError(
            f"{caller}: {quoted(tuple(given))} does not name one entry. Write it like "
            "('start', state), ('transitions', from, to) or ('emissions', state, symbol)."
        )
    index = [parameters.states.position(given[1], caller)]
    if table == "emissions":
        index.append(parameters.alphabet.position(given[2], caller, "symbols"))
    elif table == "transitions":
        index.append(parameters.states.position(given[2], caller))
    return Place(parameters, table, tuple(index))
