"""What the widgets share: a canvas, errors shown in place, and a view that survives saving."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from hmmbook.parameters.errors import HMMError
from hmmbook.views.html import as_themed_svg, safe, to_html
from hmmbook.views.page import Page
from hmmbook.views.scene import Scene
from hmmbook.views.svg import css_colour
from hmmbook.views.text import to_text

_STILL = "This is a still picture. Run the notebook to use its controls."


class Canvas(anywidget.AnyWidget):
    """A scene whose cells can be clicked, and which listens for arrow keys."""

    _esm = Path(__file__).with_name("canvas.js").read_text(encoding="utf-8")
    svg = traitlets.Unicode().tag(sync=True)

    def show(self, scene: Scene) -> None:
        self.svg = as_themed_svg(scene)


class Panel(ipywidgets.VBox):
    """A widget whose saved output is a static page, so that it reads well with no kernel."""

    def __init__(self) -> None:
        super().__init__(layout={"max_width": "1180px"})
        self.message = ipywidgets.HTML(layout={"display": "none"})
        self._updating = False

    def page(self) -> Page:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        page = self.page()
        static = {"text/plain": to_text(page), "text/html": to_html([*page, _STILL])}
        return {**super()._repr_mimebundle_(**options), **static}

    def __repr__(self) -> str:
        return to_text(self.page())

    def say(self, problem: str) -> None:
        style = f"border-left:4px solid {css_colour('bad')};padding:2px 8px;line-height:1.4"
        self.message.value = problem and f'<div role="alert" style="{style}">{safe(problem)}</div>'
        self.message.layout.display = None if problem else "none"

    def guarded(self, action: Callable[..., Any]) -> Callable[..., None]:
        """Return a callback for a control. Its errors would otherwise reach only a hidden log."""

        def callback(*arguments: Any) -> None:
            if self._updating:
                return
            try:
                action(*arguments)
            except Exception as error:
                named = "" if isinstance(error, HMMError) else f"{type(error).__name__}: "
                self.say(f"{named}{error}")
            else:
                self.say("")

        return callback

    def watch(self, control: ipywidgets.Widget, action: Callable[[Any], Any]) -> None:
        """Call `action` with each value that the reader gives `control`."""
        control.observe(self.guarded(lambda change: action(change.new)), "value")

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Set controls without their callbacks taking it for the reader's doing."""
        before, self._updating = self._updating, True
        try:
            yield
        finally:
            self._updating = before


def button(text: str, action: Callable[..., None], tooltip: str = "") -> ipywidgets.Button:
    control = ipywidgets.Button(description=text, tooltip=tooltip, layout={"width": "auto"})
    control.on_click(action)
    return control


def row(*controls: ipywidgets.Widget) -> ipywidgets.HBox:
    return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap", "align_items": "center"})
