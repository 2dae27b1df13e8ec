"""A drawing as plain shapes. SVG, TikZ and matplotlib each paint the same scene."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from hmmbook.parameters.notation import DOWN, UP
from hmmbook.parameters.records import Node

Point = tuple[float, float]

# For each colour: the JupyterLab variable that follows the theme, and its value on white.
PALETTE = {
    "paper": ("--jp-layout-color0", "#ffffff"),
    "ink": ("--jp-content-font-color1", "#1f2328"),
    "muted": ("--jp-content-font-color2", "#5f6670"),
    "faint": ("--jp-border-color1", "#c4c8ce"),
    "accent": ("--jp-brand-color1", "#1976d2"),
    "warm": ("--jp-warn-color0", "#d95f00"),
    "good": ("--jp-success-color1", "#2e7d32"),
    "bad": ("--jp-error-color1", "#d32f2f"),
}
TINT = 0.14


@dataclass(frozen=True)
class Pen:
    colour: str = "muted"
    width: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Box:
    """A rounded rectangle around `centre`. A box with a `node` can be clicked."""

    centre: Point
    width: float
    height: float
    pen: Pen = Pen()
    tinted: bool = False
    radius: float = 6
    node: Node | None = None


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    pen: Pen = Pen()
    arrow: bool = False

    def parts(self) -> tuple[list[Point], list[Point]]:
        """Return the stroke, and the corners of the arrowhead if there is one."""
        if not self.arrow:
            return list(self.points), []
        *body, (x, y) = self.points
        size = 6 + 1.5 * self.pen.width
        while len(body) > 1 and math.dist(body[-1], (x, y)) < size:
            body.pop()
        angle = math.atan2(y - body[-1][1], x - body[-1][0])
        dx, dy = size * math.cos(angle), size * math.sin(angle)
        wings = [(x - dx + side * dy, y - dy - side * dx) for side in (0.38, -0.38)]
        return [*body, (x - 0.9 * dx, y - 0.9 * dy)], [(x, y), *wings]


@dataclass(frozen=True)
class Text:
    """One line, centred vertically on `at`. The anchor is "start", "middle" or "end"."""

    at: Point
    text: str
    size: float = 13
    colour: str = "ink"
    anchor: str = "middle"
    bold: bool = False

    def runs(self) -> list[tuple[str, bool]]:
        """Return the text in pieces, each with whether it is a subscript."""
        pieces = re.split(f"[{DOWN}{UP}]", self.text)
        return [(piece, n % 2 == 1) for n, piece in enumerate(pieces) if piece]


@dataclass
class Scene:
    """Shapes in painting order, in pixels from the top left."""

    width: float
    height: float
    description: str
    shapes: list[Box | Line | Text] = field(default_factory=list)


def columns_wide(text: str) -> int:
    """Return how many terminal columns `text` fills."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def text_width(text: str, size: float) -> float:
    """Return a safe estimate of the width of `text` in a sans-serif face."""
    narrow, wide = sum(c in ".,:-/ ilIjtf()" for c in text), sum(c in "MWmw%&@" for c in text)
    return (0.62 * columns_wide(text) - 0.25 * narrow + 0.3 * wide) * size


def shortened(text: str, most: int = 28) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= most else text[: most - 1] + "…"
