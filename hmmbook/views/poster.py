"""A whole page as one scene, so that it can become an image."""

import textwrap
from dataclasses import replace

from hmmbook.views.page import MARKS, Block, Grid, Math, Page, Title
from hmmbook.views.scene import Box, Line, Pen, Scene, Text, text_width

_MARGIN, _LINE, _SIZE, _WRAP = 12, 24, 14, 105


def compose(page: Page) -> Scene:
    """Stack the blocks. Tables that follow each other stand side by side."""
    poster, x, y, last = Scene(0, 0, "A page from hmmbook"), 0.0, 6.0, None
    for block in page:
        part = _scene(block)
        beside = isinstance(block, Grid) and isinstance(last, Grid) and x + part.width < 1_000
        x, y = (x, y) if beside else (0, poster.height or y)
        poster.shapes += [_moved(shape, x, y) for shape in part.shapes]
        x, last = x + part.width, block
        poster.width, poster.height = max(poster.width, x), max(poster.height, y + part.height)
    poster.height += 8
    return poster


def _moved(shape: Box | Line | Text, dx: float, dy: float) -> Box | Line | Text:
    if isinstance(shape, Line):
        return replace(shape, points=[(x + dx, y + dy) for x, y in shape.points])
    if isinstance(shape, Box):
        return replace(shape, centre=(shape.centre[0] + dx, shape.centre[1] + dy))
    return replace(shape, at=(shape.at[0] + dx, shape.at[1] + dy))


def _scene(block: Block) -> Scene:
    if isinstance(block, Scene):
        return block
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Math):
        return _equations(block)
    bold = isinstance(block, Title)
    lines, size = (
        textwrap.wrap(block if isinstance(block, str) else block.text, _WRAP),
        _SIZE + 2 * bold,
    )
    width = max((text_width(line, size * 1.1) for line in lines), default=0) + 2 * _MARGIN
    shapes = [
        Text((_MARGIN, (n + 0.5) * _LINE), t, size, anchor="start", bold=bold)
        for n, t in enumerate(lines)
    ]
    return Scene(width, len(lines) * _LINE + 4, "", list(shapes))


def _equations(math: Math) -> Scene:
    lines, size = math.lowered(), _SIZE + 2
    indent = _MARGIN + max(text_width(left, size) for left, _, _ in lines)
    scene = Scene(0, len(lines) * 28 + 8, "")
    for n, (left, relation, right) in enumerate(lines):
        rest = f"{relation} {right}".replace(" ", "\u00a0")  # SVG drops a space at the end of a run
        scene.shapes.append(Text((_MARGIN, 16 + 28 * n), left, size, anchor="start"))
        scene.shapes.append(Text((indent, 16 + 28 * n), rest, size, anchor="start"))
        scene.width = max(scene.width, indent + text_width(rest, size) + _MARGIN)
    return scene


def _table(grid: Grid) -> Scene:
    rows = [list(grid.header), *map(list, grid.rows)]
    for (row, column), mark in grid.marks.items():
        rows[row + 1][column] = f"{MARKS[mark][0]} {rows[row + 1][column]}"
    widths = [
        max(text_width(text, _SIZE * 1.1) for text in column) + 18
        for column in zip(*rows, strict=True)
    ]
    right = _MARGIN + sum(widths)
    scene = Scene(
        max(right, text_width(grid.caption, 13)) + 2 * _MARGIN, (len(rows) + 1.5) * _LINE, ""
    )
    scene.shapes.append(Text((_MARGIN, _LINE / 2), grid.caption, 13, "muted", "start"))
    scene.shapes.append(Line([(_MARGIN, 2 * _LINE), (right, 2 * _LINE)], Pen("muted")))
    for n, texts in enumerate(rows):
        for column, text in enumerate(texts):
            at = _MARGIN + (sum(widths[: column + 1]) if column else 0), (n + 1.5) * _LINE
            anchor = "end" if column else "start"
            scene.shapes.append(Text(at, text, _SIZE, anchor=anchor, bold=not (n and column)))
    return scene
