"""Stepping through a recursion, a sample or a training run."""

from typing import Any

import ipywidgets
import traitlets

from hmmbook.parameters.errors import one_of, whole_number
from hmmbook.parameters.notation import NOTATIONS
from hmmbook.results.film import Film, Look, film_of
from hmmbook.views.html import as_themed_svg, safe, to_html
from hmmbook.views.numbers import SCALES
from hmmbook.views.page import Page
from hmmbook.widgets.base import Canvas, Panel, button, row


class Stepper(Panel):
    """Set `time` and `state` to select a cell; `position` also reaches the termination and the
    traceback. `scale` and `notation` choose how numbers and symbols are written.
    """

    time = traitlets.Any(1)
    state = traitlets.Any()
    position = traitlets.Any(1)
    scale = traitlets.Any("decimal")
    notation = traitlets.Any("rabiner")

    def __init__(self, film: Film) -> None:
        super().__init__()
        self.film, self.canvas, self.working = film, Canvas(), ipywidgets.HTMLMath()
        self.slider = ipywidgets.IntSlider(
            1, min=1, max=film.length, readout=False, layout={"width": "auto", "flex": "1 1 120px"}
        )
        self.play = ipywidgets.Play(
            value=1, min=1, max=film.length, interval=1100, show_repeat=False
        )
        self.back = button("◀ Back", self.guarded(lambda _: self._step(-1)), "Left arrow key")
        self.next = button("Next ▶", self.guarded(lambda _: self._step(1)), "Right arrow key")
        self.caption = ipywidgets.HTML(layout={"min_width": "150px"})
        self._scales = _menu({title: key for key, title in SCALES.items()}, "Numbers")
        self._notations = _menu({n.title: key for key, n in NOTATIONS.items()}, "Notation")
        controls = [self.back, self.next, self.play, self.slider, self.caption]
        controls += [self._scales, self._notations] * film.has_cells
        self.children = [row(*controls), self.message, self.canvas, self.working]

        for control, name in zip(
            (self.slider, self.play, self._scales, self._notations),
            ("position", "position", "scale", "notation"),
            strict=True,
        ):
            self.watch(control, lambda value, name=name: setattr(self, name, value))  # type: ignore[misc]
        self.canvas.on_msg(self.guarded(self._on_canvas))
        with self.updating():
            self.state = film.states[0]
            self.notation = next(k for k, n in NOTATIONS.items() if n == film.look.notation)
        self._draw()

    def load(self, film: Film, keep_place: bool) -> None:
        """Show another film, at the same step or else with its table filled in."""
        same = keep_place and film.length == self.film.length
        self.film = film
        with self.updating():
            self.slider.max = self.play.max = film.length
            self.position = self.position if same else len(film.times)
        self._draw()

    @traitlets.validate("time", "position", "state", "scale", "notation")
    def _checked(self, proposal: Any) -> Any:
        name, value, film = proposal.trait.name, proposal.value, self.film
        if name == "state":
            return film.states[film.states.position(value, "stepper")]
        if name in ("scale", "notation"):
            return one_of(name, value, SCALES if name == "scale" else NOTATIONS)
        span = film.times if name == "time" else range(1, film.length + 1)
        return whole_number(name, value, span[0], span[-1])

    @traitlets.observe("time", "position", "state", "scale", "notation")
    def _changed(self, change: Any) -> None:
        if self._updating:
            return
        if change.name == "time" or (change.name == "state" and self.film.has_cells):
            with self.updating():
                self.position = self.film.position_of(self.time)
        self._draw()

    def _draw(self) -> None:
        film, look = self.film, Look(self.scale, NOTATIONS[self.notation])
        self.frame = film.frame(self.position, film.states.position(self.state, "stepper"), look)
        with self.updating():
            self.canvas.show(self.frame.scene)
            self.working.value = to_html(self.frame.blocks, as_themed_svg)
            self.caption.value = f"<b>{safe(self.frame.caption)}</b>"
            self.time, self.state = self.frame.time, film.states[self.frame.state]
            self.slider.value = self.position
            self._scales.value, self._notations.value = self.scale, self.notation
            self.play.value = self.position

    def _step(self, by: int) -> None:
        self.position = min(max(self.position + by, 1), self.film.length)

    def _on_canvas(self, _canvas: Canvas, event: dict[str, Any], _buffers: Any) -> None:
        film, key = self.film, event.get("key")
        if key in ("ArrowUp", "ArrowDown"):
            here = film.states.position(self.state, "stepper")
            self.state = film.states[(here + (1 if key == "ArrowDown" else -1)) % len(film.states)]
        elif key:
            self._step(film.step_for(key))
        elif event["state"] >= 0:
            self.select(event["time"], film.states[event["state"]])
        else:
            self.position = min(max(film.position_of(event["time"]), 1), film.length)

    def select(self, time: int, state: Any) -> None:
        """Go to a cell in one move."""
        with self.updating():
            self.time, self.state = time, state
            self.position = self.film.position_of(self.time)
        self._draw()

    def page(self) -> Page:
        return self.frame.page


def _menu(options: dict[str, str], tooltip: str) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=options, tooltip=tooltip, layout={"width": "145px"})


def stepper(
    result: Any, *, time: int | None = None, state: Any = None, scale: str = "decimal"
) -> Stepper:
    """Return a widget that steps through a table's cells, a sample's visits or a fit's iterations.

    Use the buttons, the slider or the arrow keys, and click any cell to see its formula.
    """
    widget = Stepper(film_of(result))
    widget.scale = scale
    if time is not None:
        widget.time = time
        state = (
            widget.film.states[widget.film.leading_state(widget.time)] if state is None else state
        )
    if state is not None:
        widget.state = state
    return widget
