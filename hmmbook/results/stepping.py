"""A recursion as frames: column by column, then the termination, then the traceback."""

from collections.abc import Iterable

from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.notation import Notation
from hmmbook.parameters.records import Node
from hmmbook.results.cell import Cell
from hmmbook.results.film import Film, Look
from hmmbook.results.impossible import why_impossible
from hmmbook.results.recursion import Recursion
from hmmbook.results.trellis import WINDOW, Sketch, overlaid, window
from hmmbook.symbolic.general import traceback_step
from hmmbook.views import formulas, trellis
from hmmbook.views.page import Block, Frame, joined

_STEPS_OF_PATH_SHOWN = 20


class RecursionFilm(Film):
    has_cells = True

    def __init__(self, table: Recursion, notation: Notation) -> None:
        if not len(table):
            raise HMMError("The sequence is empty, so there are no steps. Give a symbol or more.")
        if table.kind == "posterior":
            table.require_possible()
        self.table, self.look = table, Look(notation=notation)
        self.states, self.times = table.parameters.states, range(1, len(table) + 1)
        traced = table.best and not table.free and not table.impossible
        self.length = len(table) * (1 + traced) + (table.kind != "posterior")

    @property
    def _backward(self) -> bool:
        return self.table.kind == "backward"

    def position_of(self, time: int) -> int:
        return len(self.table) + 1 - time if self._backward else time

    def leading_state(self, time: int) -> int:
        """Return the best path's state or, in other tables, that of the largest cell."""
        table = self.table
        if table.free or table.impossible:
            return 0
        return int(
            table.decoded.indices[time - 1]
            if table.best
            else table.logs.relative[time - 1].argmax()
        )

    def frame(self, position: int, state: int, look: Look) -> Frame:
        length = len(self.table)
        if position <= length:
            return self._step(self.position_of(position), state, look)
        if position == length + 1:
            return self._termination(state, look)
        return self._traceback(2 * length + 2 - position, look)

    def _step(self, time: int, state: int, look: Look) -> Frame:
        length, cell = len(self.table), Cell(self.table, time - 1, state, look.notation)
        filled = range(time, length + 1) if self._backward else range(1, time + 1)
        caption = f"t = {time:,} of {length:,}"
        return self._fed(caption, cell, (time, state), filled, look, time, state)

    def _termination(self, state: int, look: Look) -> Frame:
        length = len(self.table)
        time, here = (1, (0, -1)) if self._backward else (length, (length + 1, -1))
        cell = Cell(self.table, time - 1, None, look.notation)
        return self._fed("Termination", cell, here, self.times, look, time, state)

    def _sketch(self, time: int, look: Look, wanted: Iterable[int], back: bool) -> Sketch:
        times = window(len(self.table), time, WINDOW - 2 if back else 1)
        return Sketch(self.table, times, look, wanted)

    @property
    def _end(self) -> str:
        return {"forward": "sum", "viterbi": "max"}.get(self.table.kind, "")

    def _fed(
        self, caption: str, cell: Cell, here: Node, filled: range, look: Look, time: int, state: int
    ) -> Frame:
        sketch = self._sketch(time, look, [state, *cell.winners[:1]], self._backward)
        feeding = list(sketch.feeding(cell, here))
        roles = {node: "feeding" for edge in feeding for node in (edge.source, edge.target)}
        gap = here[0] - (not self._backward) if cell.feeds else None
        edges = [*sketch.background(filled, gap), *feeding]
        legend = ["Dashed cells feed the bold one, along these moves."] * bool(feeding)
        legend += ["Thick arrow: the winner. Arrows that point back: backpointers."] * bool(
            cell.winners
        )
        drawn = sketch.trellis(
            filled, edges, roles | {here: "selected"}, " ".join(legend) or " ", self._end
        )
        blocks = cell.blocks(look.scale)
        if cell.position is None and self.table.impossible:
            blocks.append(why_impossible(self.table.observations))
        return Frame(caption, trellis.draw(drawn), blocks, time, state)

    def _traceback(self, time: int, look: Look) -> Frame:
        path, names, length = self.table.decoded.indices, self.states.texts, len(self.table)
        state = int(path[time - 1])
        sketch = self._sketch(time, look, path[time - 1 : time + WINDOW - 1].tolist(), back=True)
        traced = sketch.along(path, since=time if time > 1 else 0, points_back=True)
        roles = {(t, int(path[t - 1])): "path" for t in sketch.times if t >= time}
        legend = "Thick arrows: the backpointers followed so far."
        legend += " Circles: silent visits." * any(edge.visits for edge in traced)
        edges = overlaid(sketch.background(self.times), traced)
        drawn = sketch.trellis(self.times, edges, roles, legend, self._end)
        sides = traceback_step(time, names[state], names[path[time]] if time < length else None)
        found = [names[j] for j in path[time - 1 : time + _STEPS_OF_PATH_SHOWN]]
        found[_STEPS_OF_PATH_SHOWN:] = ["…"] * (len(found) > _STEPS_OF_PATH_SHOWN)
        blocks: list[Block] = [
            formulas.chain(*sides, notation=look.notation),
            f"{'The best path' if time == 1 else f'The path from time {time:,}'}: {joined(found)}",
        ]
        if time == 1 and self.table.decoded.ties[0]:
            blocks.append("Another path is exactly as good.")
        return Frame(f"Traceback, t = {time:,}", trellis.draw(drawn), blocks, time, state)
