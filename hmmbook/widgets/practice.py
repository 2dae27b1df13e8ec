"""An empty trellis that marks itself."""

import warnings
from functools import partial
from typing import Any

import ipywidgets

from hmmbook.checking.path import PathReport, check_path
from hmmbook.checking.table import TableReport, check_table
from hmmbook.checking.written import read_cell
from hmmbook.classroom import attempt
from hmmbook.classroom.exercises import Exercise
from hmmbook.parameters import limits
from hmmbook.parameters.errors import quoted
from hmmbook.parameters.records import Node
from hmmbook.results.decoded import Viterbi
from hmmbook.results.result import Result, require_result
from hmmbook.views.html import safe, to_html
from hmmbook.views.model import tables
from hmmbook.views.page import MARKS, Block, Page
from hmmbook.views.svg import tint
from hmmbook.widgets import grid
from hmmbook.widgets.base import Canvas, Panel, button, row

_HELP = "Type a value and press Enter or Tab. Type ? and press Enter for a hint."


class Practice(Panel):
    """Read the answers from `table` and `path`, and their marks from `report` and `path_report`."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result, self._names = result, result.table.parameters.states
        times, states = range(1, len(result.table) + 1), range(len(self._names))
        self.boxes = {
            (t, j): grid.text_box(112, continuous_update=False) for t in times for j in states
        }
        self._order = sorted(self.boxes, key=lambda n: -n[0] if result.kind == "backward" else n[0])
        self._here, self._stage = self._order[0], 0
        self._entered: dict[Node, str] = {}
        self._enter_pressed_in: Node | None = None
        self.canvas, self.feedback, self.score = Canvas(), ipywidgets.HTMLMath(), ipywidgets.HTML()
        self.path_box = grid.text_box(420, description="Best path", continuous_update=False)
        for node, box in self.boxes.items():
            self.watch(box, partial(self._typed, node))
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                # Nothing else tells Enter, which should move on, from a click elsewhere.
                box.on_submit(partial(self._submitted, node))
        self.watch(self.path_box, self._typed_path)
        self.canvas.on_msg(self.guarded(self._clicked))

        header = [f"{t}: {result.table.observations.text(t - 1)}" for t in times]
        rows = [(self._names.texts[j], [self.boxes[t, j] for t in times]) for j in states]
        hint = button("Hint", self.guarded(lambda _: self.hint()), "For the bold cell")
        model = ipywidgets.HTML(to_html(tables(result.table.parameters)))
        below = row(*[self.path_box] * isinstance(result, Viterbi), hint, self.score)
        boxes = grid.table("t", header, rows, by_column=True)
        self.children = [model, self.canvas, boxes, below, self.message, self.feedback]
        self._mark([_HELP])

    @property
    def table(self) -> list[list[str | None]]:
        """What has been entered, T rows of N, with None for a blank."""
        times, states = range(1, len(self.result.table) + 1), range(len(self._names))
        return [[self._entered.get((t, j)) for j in states] for t in times]

    @property
    def path(self) -> str:
        return str(self.path_box.value)

    @property
    def report(self) -> TableReport:
        return check_table(self.result, self.table, other_conventions=False)

    @property
    def path_report(self) -> PathReport | None:
        wanted = isinstance(self.result, Viterbi) and self.path.strip()
        return check_path(self.result, self.path) if wanted else None  # type: ignore[arg-type]

    def enter(self, time: int, state: Any, answer: Any) -> None:
        """Fill in a cell from code."""
        cell = self.result.cell(time, state)
        self.boxes[cell.time, cell.position or 0].value = str(answer)

    def hint(self) -> None:
        """Show the next hint for the bold cell."""
        self._stage = min(self._stage + 1, len(attempt.STAGES))
        self._mark(attempt.hint(self.result, self._here, self._stage))

    def _go(self, node: Node) -> None:
        self._here, self._stage = node, self._stage if node == self._here else 0

    def _typed(self, node: Node, text: str) -> None:
        if text.strip().endswith("?"):
            with self.updating():
                self.boxes[node].value = self._entered.get(node, "")
            self._go(node)
            self.hint()
            return
        place = f"Time {node[0]}, {quoted(self._names[node[1]])}"
        if read_cell(text, place) is None:
            self._entered.pop(node, None)
        else:
            self._entered[node] = text
        finding = self.report.findings[(node[0] - 1) * len(self._names) + node[1]]
        later = self._order[self._order.index(node) + 1 :]
        self._go(node if finding.verdict in ("wrong", "blank") or not later else later[0])
        self._mark([finding.hint])
        if self._enter_pressed_in == node and finding.verdict not in ("wrong", "blank"):
            (self.boxes[self._here] if later else self.path_box).focus()
        self._enter_pressed_in = None

    def _submitted(self, node: Node, _box: Any) -> None:
        self._enter_pressed_in = node  # the browser sends the new value just after this

    def _typed_path(self, _text: str) -> None:
        report = self.path_report
        self.path_box.style.background = (
            None if report is None else tint("good" if report.ok else "bad")
        )
        self._mark([] if report is None else list(report.hint().page()))

    def _clicked(self, _canvas: Canvas, event: dict[str, Any], _buffers: Any) -> None:
        if (node := (event.get("time"), event.get("state"))) in self.boxes:
            self._go(node)
            self._mark([_HELP])
            self.boxes[self._here].focus()

    def _mark(self, feedback: list[Block]) -> None:
        report = self.report
        for box, finding in zip(self.boxes.values(), report.findings, strict=True):
            box.style.background = tint(MARKS[finding.verdict][1]) if finding.written else None
        self._scene = attempt.drawing(self.result, report, self._here, self._stage)
        self.canvas.show(self._scene)
        self.feedback.value = to_html(feedback)
        done = sum(finding.verdict in ("right", "rounding") for finding in report.findings)
        self._progress = f"{done} of {len(report.findings)} cells right"
        self.score.value = f"<b>{safe(self._progress)}</b>"

    def page(self) -> Page:
        return [*tables(self.result.table.parameters), self._scene, f"{self._progress}."]


def practice(result: Any) -> Practice:
    """Return an empty table of `result`, or of an exercise, that is marked as it is filled in."""
    result = require_result(result.result if isinstance(result, Exercise) else result, "practice")
    result.table.parameters.require_numbers()
    result.table.require_possible()
    limits.PRACTICE_CELLS.check(len(result.table) * len(result.states), "This practice")
    limits.DRAWN_STATES.check(len(result.states), "This practice")
    return Practice(result)
