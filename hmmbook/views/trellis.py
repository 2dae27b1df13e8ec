"""The one trellis layout, behind the static display, the stepper and every export.

Weights stand in a lane beside their node and arrows start after it, so no number is under a line.
"""

from collections import defaultdict

from hmmbook.parameters.records import Edge, Node, Trellis
from hmmbook.views.scene import Box, Line, Pen, Point, Scene, Text, shortened, text_width

_MARGIN, _HEADER, _END_WIDTH, _WEIGHT_SIZE, _WEIGHT_PITCH = 12, 74, 52, 12, 15
_CELL_WIDTH, _GAP = 100, 84
_EDGE_PENS = {
    "plain": Pen("faint", 0.8),
    "weighted": Pen("muted", 1),
    "pointer": Pen("muted", 1.3),
    "feeding": Pen("accent", 1.5),
    "winner": Pen("warm", 3),
    "path": Pen("warm", 3),
}
_NODE_PENS = {
    "cell": Pen("muted", 1),
    "empty": Pen("faint", 1, dashed=True),
    "silent": Pen("faint", 1, dashed=True),
    "selected": Pen("accent", 3.5),
    "feeding": Pen("accent", 1.5, dashed=True),
    "path": Pen("warm", 2.5),
    "right": Pen("good", 1.5),
    "wrong": Pen("bad", 2.5),
}


def draw(trellis: Trellis) -> Scene:
    return _Layout(trellis).scene()


class _Layout:
    def __init__(self, trellis: Trellis) -> None:
        self.trellis = trellis
        self.rows = {state: row for row, state in enumerate(trellis.states)}
        self.lanes: dict[tuple[Node, bool], list[Edge]] = defaultdict(list)
        for edge in trellis.edges:
            if edge.weight:
                node = edge.target if edge.weight_at_target else edge.source
                self.lanes[node, edge.weight_at_target].append(edge)
        stacked = max(map(len, self.lanes.values()), default=1)
        self.box_height = 34 if len(self.rows) <= 6 else 27
        self.pitch = max(
            self.box_height * (1.55 if len(self.rows) <= 6 else 1.25), stacked * _WEIGHT_PITCH + 14
        )
        self.labels = {state: shortened(label) for state, label in trellis.states.items()}
        self.left = _MARGIN + max(text_width(label, 16) for label in self.labels.values()) + 22
        self.starts = trellis.times.start == 1
        self.first_x = self.left + (_END_WIDTH + _GAP - 10 if self.starts else 26) + _CELL_WIDTH / 2
        self.ends = bool(trellis.end) and trellis.times.stop > trellis.length
        self.bottom = _HEADER + self.pitch * len(self.rows)

    def centre(self, node: Node) -> Point:
        time, state = node
        x = self.first_x + (time - self.trellis.times.start) * (_CELL_WIDTH + _GAP)
        if state >= 0:
            return x, _HEADER + self.pitch * (self.rows[state] + 0.5)
        x = self.left + _END_WIDTH / 2 if time == 0 else x - (_CELL_WIDTH - _END_WIDTH) / 2
        return x, (_HEADER + self.bottom) / 2

    def side(self, node: Node, left: bool) -> Point:
        x, y = self.centre(node)
        half = (_CELL_WIDTH if node[1] >= 0 else _END_WIDTH) / 2 + 2
        return x - half if left else x + half, y

    def scene(self) -> Scene:
        trellis = self.trellis
        last = (trellis.length + 1, -1) if self.ends else (trellis.times.stop - 1, min(self.rows))
        goes_on = trellis.times.stop <= trellis.length
        right = self.side(last, left=False)[0] + _MARGIN + 24 * goes_on
        notes = max(text_width(trellis.title, 13), text_width(trellis.legend, 11.5)) + 2 * _MARGIN
        height = self.bottom + (28 if trellis.legend else 6)
        scene = Scene(max(right, notes), height, f"Trellis. {trellis.title}")
        shapes, middle = scene.shapes, (_HEADER + self.bottom) / 2
        shapes.append(Text((_MARGIN, 16), trellis.title, 13, "muted", "start"))
        for edge in sorted(trellis.edges, key=lambda edge: _EDGE_PENS[edge.role].width):
            shapes += self._edge(edge)
        for state, label in self.labels.items():
            at = self.left - 22, self.centre((1, state))[1]
            shapes.append(Text(at, label, 14, anchor="end", bold=True))
        for time in trellis.times:
            x = self.centre((time, min(self.rows)))[0]
            shapes.append(Text((x, 42), f"t = {time:,}", 12, "muted"))
            shapes.append(Text((x, 61), shortened(trellis.observations[time], 18), 14, bold=True))
            for state in self.rows:
                shapes += self._cell((time, state))
        shapes += (
            self._terminal((0, -1), "START")
            if self.starts
            else [Text((self.left + 8, middle), "…", 18)]
        )
        if self.ends:
            shapes += self._terminal(last, trellis.end)
        if goes_on:
            shapes.append(Text((right - _MARGIN - 8, middle), "…", 18))
        if trellis.legend:
            shapes.append(Text((_MARGIN, self.bottom + 14), trellis.legend, 11.5, "muted", "start"))
        return scene

    def _cell(self, node: Node) -> list[Box | Line | Text]:
        text = self.trellis.cells.get(node, "")
        role = self.trellis.roles.get(node, "cell" if text else "empty")
        x, y = self.centre(node)
        strong = role in ("selected", "path", "wrong")
        box = Box((x, y), _CELL_WIDTH, self.box_height, _NODE_PENS[role], strong, node=node)
        colour = "muted" if role == "silent" or text == "0" else "ink"
        stacked = len(text) > 11 and text.count("/") == 1 and text.replace("/", "").isdigit()
        lines = text.split("/") if stacked else [text]
        widest = max(text_width(line, 1.12 if strong else 1) for line in lines) or 1
        size = min(11 if stacked else 13.5, (_CELL_WIDTH - 12) / widest)
        if not stacked:
            return [box, *[Text((x, y), text, size, colour, bold=strong)] * bool(text)]
        bar = Line([(x - widest * size / 2, y), (x + widest * size / 2, y)], Pen("ink", 0.8))
        above, below = ((x, y + shift) for shift in (-7, 7))
        halves = zip((above, below), lines, strict=True)
        return [box, bar, *(Text(at, line, size, bold=strong) for at, line in halves)]

    def _terminal(self, node: Node, name: str) -> list[Box | Text]:
        role = self.trellis.roles.get(node, "cell")
        box = Box(self.centre(node), _END_WIDTH, 26, _NODE_PENS[role], role == "selected", 13, node)
        return [box, Text(self.centre(node), name, 11.5)]

    def _edge(self, edge: Edge) -> list[Box | Line | Text]:
        pen = _EDGE_PENS[edge.role]
        ends = [self.side(edge.source, left=False), self.side(edge.target, left=True)]
        shapes: list[Box | Line | Text] = []
        if edge.weight:
            at_target = edge.weight_at_target
            lane = self.lanes[edge.target if at_target else edge.source, at_target]
            x, y = ends[at_target]
            y += (lane.index(edge) - (len(lane) - 1) / 2) * _WEIGHT_PITCH
            way, widest = -1 if at_target else 1, max(text_width(e.weight, 1) for e in lane)
            size = min(_WEIGHT_SIZE, 50 / widest)
            anchor, bold = "end" if at_target else "start", edge.role in ("winner", "path")
            shapes.append(Text((x + 3 * way, y), edge.weight, size, "ink", anchor, bold))
            ends[at_target] = x + way * (self._lane_width(edge) + 7), y
        visits = [state for state in edge.visits if state in self.rows]
        for n, state in enumerate(visits[:4]):
            x = ends[0][0] + (ends[-1][0] - ends[0][0]) * (n + 1) / (len(visits[:4]) + 1)
            y = self.centre((1, state))[1] - 14 * (state in (edge.source[1], edge.target[1]))
            ends.insert(-1, (x, y))
            shapes.append(Box((x, y), 11, 11, Pen(pen.colour, 2), tinted=True, radius=5.5))
        arrow = edge.role != "plain"
        return [Line(ends[::-1] if edge.points_back else ends, pen, arrow), *shapes]

    def _lane_width(self, edge: Edge) -> float:
        """All lanes of a gap are equally wide, so that no line crosses a neighbour's number."""
        beside = (e for e in self.trellis.edges if e.weight and e.source[0] == edge.source[0])
        return min(50, max(text_width(e.weight, _WEIGHT_SIZE) for e in beside))
