"""A run of the machine, and the frames that show it being made."""

from functools import cached_property
from typing import Any

import numpy as np

from hmmbook.numeric.sampling import Run
from hmmbook.parameters.arrays import Ints, frozen
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.labels import NULL
from hmmbook.parameters.observations import single
from hmmbook.parameters.table import Table
from hmmbook.results.film import Film, Look
from hmmbook.views import numbers
from hmmbook.views.model import entry_text, state_diagram
from hmmbook.views.page import GAP, Frame, Grid, Page, Title, counted, excerpt
from hmmbook.views.shown import Shown

_MOST_VISITS = 14


class Sample(Shown):
    """One run. `observations` and `path` leave out the visits that output nothing."""

    def __init__(self, parameters: Parameters, run: Run) -> None:
        self.parameters, self.run = parameters, run
        self.observed = single(parameters, run.data)

    @cached_property
    def observations(self) -> Any:
        """A list of symbols; for Gaussian or Poisson emissions, an array."""
        if isinstance(self.parameters.emissions, Table):
            return self.parameters.alphabet.at(self.run.data)
        return self.run.data

    @property
    def indices(self) -> Ints:
        """The path as positions in the model's states."""
        return frozen(
            self.run.visits[self.run.spoke] if self.parameters.has_nulls else self.run.visits
        )

    @cached_property
    def path(self) -> list[Any]:
        return self.parameters.states.at(self.indices)

    @property
    def visits(self) -> list[Any]:
        """Every state visited, the silent visits too."""
        return self.parameters.states.at(self.run.visits)

    @property
    def ended(self) -> bool:
        """Whether the run reached the end, and was not cut off at the length."""
        return bool(self.run.ended)

    @cached_property
    def rows(self) -> Ints:
        """For each visit, the row of the latest observation."""
        return np.cumsum(self.run.spoke) - 1

    def output(self, visit: int) -> str:
        return self.observed.text(self.rows[visit]) if self.run.spoke[visit] else str(NULL)

    def tape(self, visits: list[int | None], spoken: int) -> Grid:
        """Return these visits as a table, with the outputs of the first `spoken`."""
        names = self.parameters.states.texts
        columns = [
            [GAP] * 3
            if n is None
            else [f"{n + 1:,}", names[self.run.visits[n]], self.output(n) if n < spoken else " "]
            for n in visits
        ]
        header, *rows = zip(["visit", "state", "output"], *columns, strict=True)
        return Grid("", header, rows)

    def film(self) -> "SampleFilm":
        return SampleFilm(self)

    def page(self) -> Page:
        count = len(self.run.visits)
        made = f"{counted(len(self.observed), 'symbol')} from {counted(count, 'visit')}"
        how = "" if self.parameters.end is None else ", ended" if self.ended else ", cut off"
        return [Title(f"Sample: {made}{how}"), self.tape(excerpt(count, _MOST_VISITS), count)]


class SampleFilm(Film):
    """Two frames a visit: the move there, then the output. Time counts visits."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self.states = sample, sample.parameters.states
        self.times = range(1, len(sample.run.visits) + 1)
        self.length = 2 * len(self.times) + sample.ended

    def position_of(self, time: int) -> int:
        return 2 * time - 1

    def frame(self, position: int, state: int, look: Look) -> Frame:
        sample, parameters, count = self._sample, self._sample.parameters, len(self.states)
        visit, emitting = divmod(position - 1, 2)
        visits, names = sample.run.visits, [*self.states.texts, "START", "END"]
        before = int(visits[visit - 1]) if visit else count
        here = int(visits[visit]) if visit < len(visits) else count + 1
        if emitting:
            caption, story = f"Visit {visit + 1:,}: output", self._output_story(visit, here)
        else:
            chance = entry_text(*parameters.move_entry(before, here))
            caption = f"Visit {visit + 1:,}: move" if here < count else "The end"
            story = f"From {names[before]} it moves to {names[here]}, with probability {chance}."
        reached = min(visit + 1, len(visits))
        tape = sample.tape(list(range(max(0, reached - _MOST_VISITS), reached)), visit + emitting)
        scene = state_diagram(parameters, here, None if emitting else (before, here))
        return Frame(caption, scene, [story, tape], reached, here if here < count else before)

    def _output_story(self, visit: int, state: int) -> str:
        sample, name = self._sample, self.states.texts[state]
        if not sample.run.spoke[visit]:
            chance = numbers.signed(sample.parameters.nothing[state])
            return f"{name} outputs nothing, with probability {chance}."
        log = sample.observed.log_emissions([sample.rows[visit]])[0, state]
        noun = sample.parameters.noun
        return f"{name} outputs {sample.output(visit)}, with {noun} {numbers.from_log(log)}."
