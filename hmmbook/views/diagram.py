"""A model's state diagram: the states on a line, with moves as arcs above and below it."""

import math
from collections.abc import Mapping, Sequence

from hmmbook.views.scene import Box, Line, Pen, Point, Scene, Text, shortened, text_width

MOST_STATES = 8
_HEIGHT, _LEVEL, _MARGIN = 34, 17, 14
_LOWEST_ABOVE, _LOWEST_BELOW = 46, 18  # arcs above must clear the loops

Move = tuple[int, int]


def draw(
    names: Sequence[str],
    moves: Mapping[Move, str],
    *,
    plain: Sequence[int] = (),
    silent: Sequence[int] = (),
    active: int | None = None,
    taken: Move | None = None,
) -> Scene:
    """Draw nodes left to right. `plain` ones are START and END; `active` and `taken` stand out.

    Moves to the right arc above the line and moves to the left below it. Each has its own height,
    and carries its weight between two nodes, where no other arc rises.
    """
    labels = [shortened(name, 20) for name in names]
    widths = [max(46 + 7 * len(names), 70, text_width(label, 14) + 22) for label in labels]
    spacing = max([58, *(text_width(weight, 12) + 22 for weight in moves.values())])
    xs = [_MARGIN + sum(widths[:n]) + n * spacing + widths[n] / 2 for n in range(len(names))]
    rises = _rises(moves)
    y = _MARGIN + _HEIGHT / 2 + max([28, *(-rise for rise in rises.values())])
    height = y + _HEIGHT / 2 + max([0, *rises.values()]) + _MARGIN
    scene = Scene(xs[-1] + widths[-1] / 2 + _MARGIN, height, "State diagram")

    def foot(node: int, move: Move) -> float:
        """Spread the arcs that leave a node on one side, the lowest outermost."""
        way = 1 if sum(move) > 2 * node else -1
        alike = [m for m in rises if node in m and rises[m] * rises[move] > 0]
        alike = sorted(
            (m for m in alike if (sum(m) - 2 * node) * way > 0), key=lambda m: abs(rises[m])
        )
        inset = 8 + alike.index(move) * min(7, (widths[node] / 2 - 30) / max(len(alike) - 1, 1))
        return xs[node] + way * (widths[node] / 2 - inset)

    for (i, j), weight in moves.items():
        pen, top = Pen("warm", 3) if (i, j) == taken else Pen("muted", 1.2), y - _HEIGHT / 2
        gap = (i + j - 1) // 2
        between = xs[gap] + widths[gap] / 2 + spacing / 2
        if j == i + 1:
            ends = [(xs[i] + widths[i] / 2 + 1, y), (xs[j] - widths[j] / 2 - 1, y)]
            lines, at = [Line(ends, pen, True)], (between - 3, y - 11)
        elif i == j:
            lines, at = [Line(_loop(xs[i], top), pen, True)], (xs[i], top - 28)
        else:
            base = top if i < j else top + _HEIGHT
            at = between, base + rises[i, j]
            halves = (_half_arc((foot(n, (i, j)), base), at, weight) for n in (i, j))
            lines = [Line(next(halves), pen), Line(next(halves)[::-1], pen, True)]
        size = min(12, 36 / text_width(weight, 1)) if i == j and len(weight) < 8 else 12
        scene.shapes += [*lines, Text(at, weight, size, bold=(i, j) == taken)]

    for n, label in enumerate(labels):
        pen = Pen("muted" if n in plain else "accent", 3.5 if n == active else 1.5, n in silent)
        scene.shapes.append(Box((xs[n], y), widths[n], _HEIGHT, pen, n not in plain, 10))
        scene.shapes.append(
            Text((xs[n], y), label, 11.5 if n in plain else 14, bold=n not in plain)
        )
    return scene


def _rises(moves: Mapping[Move, str]) -> dict[Move, float]:
    """Put each arc just beyond every shorter arc that it overlaps on its side."""
    rises: dict[Move, float] = {}
    for i, j in sorted(moves, key=lambda move: abs(move[0] - move[1])):
        if j not in (i, i + 1):
            clear = [
                abs(rise) + _LEVEL
                for (a, b), rise in rises.items()
                if (a < b) == (i < j) and max(min(a, b), min(i, j)) < min(max(a, b), max(i, j))
            ]
            rises[i, j] = -max([_LOWEST_ABOVE, *clear]) if i < j else max([_LOWEST_BELOW, *clear])
    return rises


def _loop(x: float, top: float) -> list[Point]:
    turns = (math.radians(-50 + 280 * n / 14) for n in range(15))
    return [(x - 10 * math.cos(turn), top - 8.5 - 10.5 * math.sin(turn)) for turn in turns]


def _half_arc(foot: Point, label: Point, weight: str) -> list[Point]:
    """Return the way from a node up (or down), round a corner, to the edge of the weight."""
    (x, base), level = foot, label[1]
    inward, bend = math.copysign(1, label[0] - x), min(12, abs(level - base) - 10)
    lift = math.copysign(bend, level - base)
    corner = [
        (x + inward * bend * (1 - math.cos(turn)), level - lift * (1 - math.sin(turn)))
        for turn in (math.pi * n / 8 for n in range(5))
    ]
    return [foot, *corner, (label[0] - inward * (text_width(weight, 12) / 2 + 4), level)]
