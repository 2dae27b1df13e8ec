"""Which part of a trellis is drawn, and what stands out in it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hmmbook.numeric.network import max_closure
from hmmbook.parameters.arrays import Ints, first_best
from hmmbook.parameters.records import Edge, Node, Trellis, Value
from hmmbook.results.cell import Cell
from hmmbook.results.film import Look
from hmmbook.results.recursion import Recursion
from hmmbook.views import formulas, numbers

WINDOW, MOST_ROWS = 5, 12
_MOST_STATES_WITH_ALL_EDGES, _LONGEST_EXPRESSION = 5, 14
NAMES = {
    "forward": "Forward",
    "viterbi": "Viterbi",
    "backward": "Backward",
    "posterior": "Posterior",
}


def window(length: int, time: int, lead: int = 1) -> range:
    """Return the times to draw around `time`, with `lead` of them after it."""
    last = min(length, max(time + lead, WINDOW))
    return range(max(1, last - WINDOW + 1), last + 1)


def cell_text(table: Recursion, row: int, state: int, scale: str) -> str:
    if table.parameters.silent[state] and table.kind != "backward":
        return "silent"
    value = table.value(row, state, exactly=scale == "fraction")
    if scale == "scaled" and not table.free:
        value = Value(float(table.logs.log_shares([row])[0, state]))
    inexact = scale == "fraction" and not value.is_free and not numbers.shows_exact(value, scale)
    return "≈" * inexact + numbers.text(value, scale)


class Sketch:
    """Builds the `Trellis` record of a window of times."""

    def __init__(
        self, table: Recursion, times: range, look: Look, wanted: Iterable[int] = ()
    ) -> None:
        self.table, self.times, self.look = table, times, look
        self.count, self.length = len(table.parameters.states), len(table)
        self.states = self._rows(wanted)

    def _rows(self, wanted: Iterable[int]) -> list[int]:
        """Return all the states or, of many, the wanted ones and then the likeliest."""
        ranked: Sequence[int] = range(self.count)
        if self.count > MOST_ROWS and not self.table.free:
            shares = self.table.logs.log_shares(slice(self.times.start - 1, self.times.stop - 1))
            ranked = np.argsort(-shares.max(axis=0), kind="stable")[:MOST_ROWS].tolist()
        return sorted(list(dict.fromkeys([*wanted, *ranked]))[:MOST_ROWS])

    def trellis(
        self,
        filled: range,
        edges: Iterable[Edge],
        roles: dict[Node, str],
        legend: str = "",
        end: str = "",
    ) -> Trellis:
        """Return the record, with numbers in the columns whose times are `filled`."""
        table, parameters = self.table, self.table.parameters
        nodes = [(t, j) for t in self.times if t in filled for j in self.states]
        silent = {node: "silent" for node in nodes if parameters.silent[node[1]]}
        end = "END" if parameters.end is not None else end
        return Trellis(
            title=self._title(),
            times=self.times,
            length=self.length,
            observations={time: table.observations.text(time - 1) for time in self.times},
            states={state: parameters.states.texts[state] for state in self.states},
            cells={node: self._text(*node) for node in nodes},
            edges=[e for e in edges if self._drawn(e.source, end) and self._drawn(e.target, end)],
            roles=silent | roles,
            end=end,
            legend=legend,
        )

    def _title(self) -> str:
        table = self.table
        symbol = self.look.notation.letter(table.kind)
        what = "formulas" if table.free else numbers.SCALES[self.look.scale]
        noun = "probability" if table.kind == "posterior" else table.parameters.noun
        kind = {"probability": "", "density": ", densities", "weight": ", weights"}[noun]
        some = f" ({len(self.states)} of {self.count} states)" * (len(self.states) < self.count)
        return f"{NAMES[table.kind]} {symbol}{kind} · {what}{some}"

    def _text(self, time: int, state: int) -> str:
        text = cell_text(self.table, time - 1, state, self.look.scale)
        if self.table.free and (text == "…" or len(text) > _LONGEST_EXPRESSION):
            return formulas.plain(self.table.formulas.symbol(time - 1, state), self.look.notation)
        return text

    def _drawn(self, node: Node, end: str) -> bool:
        time, state = node
        if state >= 0:
            return time in self.times and state in self.states
        return self.times.start == 1 if time == 0 else bool(end) and self.length in self.times

    def _move(self, source: Node, target: Node) -> tuple[int, int]:
        return (
            self.count if source[1] < 0 else source[1],
            self.count + 1 if target[1] < 0 else target[1],
        )

    def _column(self, time: int) -> list[Node]:
        if not 1 <= time <= self.length:
            return [(time, -1)]
        return [(time, j) for j in self.states if not self.table.parameters.silent[j]]

    def _possible(self, gap: int) -> Iterator[Edge]:
        """Yield the possible moves from time `gap` to the next."""
        for source in self._column(gap):
            for target in self._column(gap + 1):
                if self.table.move(*self._move(source, target)).log != -math.inf:
                    yield Edge(source, target)

    @property
    def _gaps(self) -> range:
        return range(self.times.start - 1, self.times.stop)

    def background(self, filled: range, active_gap: int | None = None) -> Iterator[Edge]:
        """Yield faint possible moves and, in filled Viterbi columns, backpointers."""
        table = self.table
        if self.count > _MOST_STATES_WITH_ALL_EDGES:
            return
        for gap in self._gaps:
            if gap == active_gap:
                continue
            if not (table.best and not table.free and gap >= 1 and gap + 1 in filled):
                yield from self._possible(gap)
                continue
            pointers = first_best(table.logs.relative[gap - 1] + table.network.reversed.log_moves)
            for state in np.flatnonzero(table.logs.relative[gap] > -np.inf).tolist():
                source = gap, int(pointers[state])
                yield Edge(source, (gap + 1, state), "pointer", points_back=True)

    def weighted(self) -> Iterator[Edge]:
        """Yield every possible move with its one-step weight, a_ij · b_j(o)."""
        exactly = self.look.scale == "fraction"
        for gap in self._gaps:
            emissions = self.table.emissions(gap, exactly) if gap < self.length else []
            for edge in self._possible(gap):
                value = self.table.move(*self._move(edge.source, edge.target), exactly)
                if emissions:
                    value = value.times(emissions[edge.target[1]])
                if value.log != -math.inf:
                    weight = self._weight(value)
                    yield replace(edge, role="weighted", weight=weight, weight_at_target=gap == 0)

    def _weight(self, value: Value) -> str:
        text = numbers.text(value, self.look.scale, 4)
        return text if len(text) <= 9 else "…" if value.is_free else numbers.from_log(value.log, 3)

    def feeding(self, cell: Cell, here: Node) -> Iterator[Edge]:
        """Yield the edges into `cell`, which is drawn at `here`, with their weights."""
        backward = self.table.kind == "backward"
        for number, feed in enumerate(cell.feeds):
            if feed.node[1] >= 0 and feed.node not in self._column(feed.node[0]):
                continue
            value = self.table.move(*feed.move, self.look.scale == "fraction")
            if value.log == -math.inf:
                continue
            source, target = (here, feed.node) if backward else (feed.node, here)
            wins = cell.winners[:1] == [number]
            unweighted = target[1] < 0 and self.table.parameters.end is None
            yield Edge(
                source,
                target,
                "winner" if wins else "feeding",
                "" if unweighted else self._weight(value),
                weight_at_target=target[1] >= 0 and (backward or source[1] < 0),
                points_back=backward,
                visits=self._visits(source, target) if wins else (),
            )

    def _visits(self, source: Node, target: Node) -> Sequence[int]:
        parameters = self.table.parameters
        if not (parameters.has_nulls and self.table.best):
            return ()
        return parameters.derived(max_closure).route(*self._move(source, target))

    def along(self, path: Ints, since: int = 0, points_back: bool = False) -> list[Edge]:
        """Return the edges of `path` from time `since` on; time 0 is START."""

        def node(time: int) -> Node:
            return time, int(path[time - 1]) if 1 <= time <= self.length else -1

        pairs = [(node(gap), node(gap + 1)) for gap in self._gaps if gap >= since]
        return [
            Edge(*pair, "path", points_back=points_back, visits=self._visits(*pair))
            for pair in pairs
        ]

    def whole(self, path: Ints | None, weights: bool = False) -> Trellis:
        """Return the finished trellis, with a path marked and, if asked, every weight."""
        filled = range(1, self.length + 1)
        edges = list(self.weighted() if weights else self.background(filled))
        on_path = [] if path is None else self.along(path)
        roles = {} if path is None else {(t, int(path[t - 1])): "path" for t in self.times}
        legend = ["On each edge: transition × emission."] * weights
        if path is not None:
            legend.append(f"Thick: the best {'path' if self.table.best else 'state of each step'}.")
        if any(edge.role == "pointer" for edge in edges):
            legend.append("Thin arrows: backpointers.")
        if any(edge.visits for edge in on_path):
            legend.append("Circles: silent visits.")
        return self.trellis(filled, overlaid(edges, on_path), roles, " ".join(legend))


def overlaid(edges: Iterable[Edge], path: Sequence[Edge]) -> list[Edge]:
    """Return `edges` with those of `path` taking their place, and keeping their weights."""
    merged = {(edge.source, edge.target): edge for edge in edges}
    for edge in path:
        under = merged.get((edge.source, edge.target), edge)
        weighted = replace(edge, weight=under.weight, weight_at_target=under.weight_at_target)
        merged[edge.source, edge.target] = weighted
    return list(merged.values())
