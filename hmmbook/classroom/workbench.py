"""A model and a sequence being edited. An edit that fails changes nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hmmbook.model import HMM
from hmmbook.parameters import entries
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.labels import Labels
from hmmbook.parameters.numbers import read_number
from hmmbook.parameters.observations import read_observations
from hmmbook.parameters.places import Place
from hmmbook.parameters.table import Index
from hmmbook.results.decoded import Viterbi
from hmmbook.results.impossible import why_impossible
from hmmbook.results.paths import path_text
from hmmbook.views import numbers
from hmmbook.views.model import entry_text
from hmmbook.views.page import joined

Key = tuple[str, Index]
"""A table or a family's parameter, and an index in it."""


@dataclass(frozen=True)
class Workbench:
    """`template` may have free symbols; `values` gives each a number."""

    template: HMM
    observations: list[Any]
    values: Mapping[str, float] = field(default_factory=dict)
    editing: tuple[Key, HMM] | None = None
    """The entry last edited, and the model before that, whose row keeps its proportions."""

    @classmethod
    def open(cls, model: HMM, observations: Any) -> "Workbench":
        bench = cls(model, []).with_observations(observations)
        if not model.free_symbols:
            return bench
        # Rows that no common value makes sum to 1, as in HMM.symbolic, are rescaled.
        for template in (model, model.replace(rows="normalize")):
            for value in (0.5, 0.25, 0.1, 0.75, 0.9, 0.05, 0.01):
                values = dict.fromkeys(sorted(map(str, model.free_symbols)), value)
                try:
                    return replace(bench, template=template, values=values).checked()
                except HMMError:
                    continue
        raise HMMError(
            "No one value from 0 to 1 suits every free symbol. Put some in with model.subs."
        )

    @cached_property
    def model(self) -> HMM:
        return self.template.subs(self.values) if self.values else self.template

    @cached_property
    def viterbi(self) -> Viterbi:
        return self.model.viterbi(self.observations)

    def checked(self) -> "Workbench":
        _ = self.viterbi
        return self

    def with_observations(self, given: Any) -> "Workbench":
        """Typed text may have ? for a missing observation."""
        parameters = self.template.parameters
        if isinstance(given, str) and parameters.alphabet.find("?") is None:
            parameters = replace(parameters, missing=Labels([*parameters.missing, "?"]))
        if isinstance(given, str) and any(" " in text for text in parameters.alphabet.texts):
            given = [part.strip() for part in given.split(",") if part.strip()]
        read = read_observations(parameters, given)
        if not len(read):
            raise HMMError("Type at least one observation.")
        return replace(self, observations=[read.label(row) for row in range(len(read))])

    @property
    def observations_text(self) -> str:
        spaced = any(" " in text for text in self.template.parameters.alphabet.texts)
        return (", " if spaced else " ").join(
            "?" if label is None else str(label) for label in self.observations
        )

    def with_value(self, name: str, value: float) -> "Workbench":
        return replace(self, values={**self.values, name: round(value, 6)}).checked()

    def with_entry(self, key: Key, text: str) -> "Workbench":
        """Set one entry; the rest of its row is rescaled."""
        name, index = key
        number, in_table = read_number(text), name in self.template.parameters.tables
        if number is None or (in_table and not 0 <= number.value <= 1):
            wanted = "a probability from 0 to 1, such as 0.25 or 1/4" if in_table else "a number"
            raise HMMError(f"{quoted(text)} is not {wanted}. The last good model is still shown.")
        before = self.editing[1] if self.editing and self.editing[0] == key else self.template
        if in_table:
            changes = Place(before.parameters, name, index).moved_to(entries.exact(number.value))
        else:
            array = before.emissions.arrays[name].copy()
            array[index] = entries.rounded(number.value)
            changes = {"emissions": replace(before.emissions, **{name: array})}
        return replace(self, template=before.replace(**changes), editing=(key, before)).checked()

    def is_editable(self, key: Key) -> bool:
        """A row with a free symbol follows its slider."""
        parameters = self.template.parameters
        if key[0] not in parameters.tables:
            return True
        row = Place(parameters, *key).row
        return len(row) > 1 and not any(
            np.isnan(parameters.tables[p.table].floats[p.index]) for p in row
        )

    def text(self, key: Key) -> str:
        name, index = key
        if name in self.model.parameters.tables:
            return entry_text(self.model.parameters.tables[name], *index, digits=4)
        return numbers.signed(self.model.emissions.arrays[name][index])

    def summary(self) -> str:
        table = self.viterbi.table
        if table.impossible:
            return why_impossible(table.observations)
        likelihood, best = map(numbers.from_log, (table.halves[0].log_total, table.log_total))
        path = path_text(table.observations, self.viterbi.indices)
        return (
            f"P(O) = {likelihood}. Best path: {path}{' (tied)' * self.viterbi.tied}, with {best}."
        )

    def news_since(self, earlier: "Workbench") -> str:
        """Point out a change of best path."""
        if self.viterbi.table.impossible or earlier.viterbi.table.impossible:
            return ""
        now, before = self.viterbi.indices, earlier.viterbi.indices
        shared = min(len(now), len(before))
        times = (np.flatnonzero(now[:shared] != before[:shared]) + 1).tolist()
        was = path_text(earlier.viterbi.table.observations, before)
        return f"The best path changed at t = {joined(times, 10)}. It was {was}." * bool(times)
