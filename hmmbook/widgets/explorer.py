"""A live model: change anything, and everything follows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import ipywidgets

from hmmbook.classroom.workbench import Key, Workbench
from hmmbook.model import HMM, require_model
from hmmbook.parameters import limits
from hmmbook.parameters.errors import HMMError, one_of
from hmmbook.parameters.families import Family
from hmmbook.parameters.places import read_place
from hmmbook.results.trellis import NAMES
from hmmbook.views.html import safe
from hmmbook.views.model import tables
from hmmbook.views.page import Page
from hmmbook.views.svg import css_colour, tint
from hmmbook.widgets import grid
from hmmbook.widgets.base import Panel, button, row
from hmmbook.widgets.stepper import Stepper


class Explorer(Panel):
    """`model`, `observations` and `result` are what is on show, edits included."""

    def __init__(self, bench: Workbench, kind: str) -> None:
        super().__init__()
        self._first = self._bench = bench
        self.entries: dict[Key, ipywidgets.Text] = {}
        self.sliders = {name: self._slider(name) for name in bench.values}
        self.sequence = grid.text_box(
            420, description="Observed", style={"description_width": "auto"}
        )
        self.kind = ipywidgets.ToggleButtons(
            options={title: key for key, title in NAMES.items()},
            value=kind,
            style={"button_width": "88px"},
        )
        self.summary, self.stepper = ipywidgets.HTML(), Stepper(self.result.film())
        self.watch(
            self.sequence,
            lambda text: self._show(self._bench.with_observations(text), self.sequence),
        )
        self.watch(self.kind, lambda _: self._show(self._bench))
        reset = button("Reset", self.guarded(lambda _: self.reset()))
        self.children = [
            row(*self._tables()),
            row(*self.sliders.values()),
            row(self.sequence, self.kind, reset),
            self.message,
            self.summary,
            self.stepper,
        ]
        self._show(bench)

    @property
    def model(self) -> HMM:
        return self._bench.model

    @property
    def observations(self) -> list[Any]:
        return list(self._bench.observations)

    @property
    def result(self) -> Any:
        return getattr(self.model, self.kind.value)(self._bench.observations)

    def reset(self) -> None:
        """Go back to the model and the observations that were given."""
        self._show(self._first)

    def box(self, table: str, *labels: Any) -> ipywidgets.Text:
        """Return the box of an entry such as `"transitions", "N", "D"`, whose `.value` edits it."""
        place = read_place(self.model.parameters, (table, *labels), "box")
        return self.entries[place.table, place.index]

    def _slider(self, name: str) -> ipywidgets.FloatSlider:
        slider = ipywidgets.FloatSlider(min=0, max=1, step=0.01, description=name)
        self.watch(slider, lambda value: self._show(self._bench.with_value(name, value), slider))
        return slider

    def _boxes(self, keys: Sequence[Key]) -> list[ipywidgets.Text]:
        for key in keys:
            self.entries[key] = grid.text_box(68, disabled=not self._bench.is_editable(key))
            self.watch(self.entries[key], partial(self._edit, key))
        return [self.entries[key] for key in keys]

    def _tables(self) -> list[ipywidgets.GridBox]:
        parameters = self.model.parameters
        names, emissions, ends = (
            parameters.states.texts,
            parameters.emissions,
            parameters.end is not None,
        )
        states = range(len(names))
        moves = [("START", self._boxes([("start", (j,)) for j in states]))]
        for i in states:
            keys: list[Key] = [("transitions", (i, j)) for j in states]
            moves.append((names[i], self._boxes(keys + [("end", (i,))] * ends)))
        if isinstance(emissions, Family):
            header: Sequence[str] = list(emissions.arrays)
            outputs = [
                [(n, (j,) + (0,) * (a.ndim - 1)) for n, a in emissions.arrays.items()]
                for j in states
            ]
        else:
            header = parameters.alphabet.texts
            outputs = [[("emissions", (j, k)) for k in range(len(header))] for j in states]
        return [
            grid.table("from \\ to", [*names, *["END"] * ends], moves),
            grid.table("emits", header, list(zip(names, map(self._boxes, outputs), strict=True))),
        ]

    def _edit(self, key: Key, text: str) -> None:
        self._show(self._bench.with_entry(key, text), self.entries[key])

    def _show(self, bench: Workbench, source: Any = None) -> None:
        """Show `bench`. The control being used, `source`, keeps what the reader put in it."""
        film = getattr(bench.model, self.kind.value)(bench.observations).film()
        earlier, self._bench = self._bench, bench
        self.stepper.load(film, keep_place=source is not None)
        news = "" if source is None else bench.news_since(earlier)
        notice = f'<b style="color:{css_colour("warm")}">▲ {safe(news)}</b>' * bool(news)
        self.summary.value = (
            f'<div style="line-height:1.5;min-height:3em">{safe(bench.summary())}<br>{notice}</div>'
        )
        with self.updating():
            for key, box in self.entries.items():
                text = bench.text(key)
                moved = source is not None and box is not source and text != earlier.text(key)
                box.style.background = tint("warm") if moved else None
                box.value = box.value if box is source else text
            for name, slider in self.sliders.items():
                slider.value = bench.values[name]
            if source is not self.sequence:
                self.sequence.value = bench.observations_text

    def page(self) -> Page:
        return [*tables(self.model.parameters), self._bench.summary(), *self.stepper.page()]


def explorer(model: HMM, observations: Any, kind: str = "viterbi") -> Explorer:
    """Return a widget in which every probability, and the observations, can be edited."""
    parameters = require_model(model, "explorer").parameters
    count = len(parameters.states)
    limits.EDITED_ENTRIES.check(count * (count + len(parameters.alphabet) + 2), "This explorer")
    if isinstance(parameters.emissions, Family) and parameters.emissions.dimensions > 1:
        raise HMMError("The explorer edits one-dimensional emissions only. Use hb.stepper.")
    return Explorer(Workbench.open(model, observations), one_of("kind", kind, NAMES))
