"""A whole page as one scene, so that it can become an image."""

import re
from dataclasses import replace

from hmmbook.parameters.notation import DOWN, UP
from hmmbook.views.page import Block, Grid, Math, Page, Title
from hmmbook.views.scene import Box, Line, Pen, Scene, Text, text_width

_MARGIN, _LINE, _SIZE, _LEAST_ROOM, _UNDER_A_STEP = 12, 24, 14, 800, 190


def compose(page: Page) -> Scene:
    """Stack the blocks. Tables that follow each other stand side by side."""
    poster, x, y, last = Scene(0, 0, "A page from hmmbook"), 0.0, 6.0, None
    room = max([_LEAST_ROOM, *(block.width for block in page if isinstance(block, Scene))])
    for block in page:
        part = _scene(block, room)
        beside = isinstance(block, Grid) and isinstance(last, Grid) and x + part.width < 1_000
        x, y = (x, y) if beside else (0, poster.height or y)
        poster.shapes += [_moved(shape, x, y) for shape in part.shapes]
        x, last = x + part.width, block
        poster.width, poster.height = max(poster.width, x), max(poster.height, y + part.height)
    # A step's frames get one size, where they can, so that slides do not jump.
    slide = page[0].height + _UNDER_A_STEP if isinstance(page[0], Scene) else 0
    poster.height = max(poster.height + 8, slide)
    return poster


def _moved(shape: Box | Line | Text, dx: float, dy: float) -> Box | Line | Text:
    if isinstance(shape, Line):
        return replace(shape, points=[(x + dx, y + dy) for x, y in shape.points])
    if isinstance(shape, Box):
        return replace(shape, centre=(shape.centre[0] + dx, shape.centre[1] + dy))
    return replace(shape, at=(shape.at[0] + dx, shape.at[1] + dy))


def _scene(block: Block, room: float) -> Scene:
    if isinstance(block, Scene):
        return block
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Math):
        return _equations(block, room)
    bold = isinstance(block, Title)
    size = _SIZE + 2 * bold
    lines = _wrapped(block if isinstance(block, str) else block.text, size * 1.1, room)
    width = max(text_width(line, size * 1.1) for line in lines) + 2 * _MARGIN
    shapes = [
        Text((_MARGIN, (n + 0.5) * _LINE), line, size, anchor="start", bold=bold)
        for n, line in enumerate(lines)
    ]
    return Scene(width, len(lines) * _LINE + 4, "", list(shapes))


def _wrapped(text: str, size: float, room: float, before: str = " ") -> list[str]:
    """Break `text` at the pattern `before`, into lines that fit."""
    first, *pieces = re.split(f"(?={before})", text)
    lines = [first]
    for piece in pieces:
        inside_subscript = lines[-1].count(DOWN) > lines[-1].count(UP)
        if inside_subscript or _width(lines[-1] + piece, size) <= room - 2 * _MARGIN:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip())
    return lines


def _width(text: str, size: float) -> float:
    runs = Text((0, 0), text).runs()
    return sum(text_width(piece, size * (0.75 if lowered else 1)) for piece, lowered in runs)


def _equations(math: Math, room: float) -> Scene:
    lines, size = math.lowered(), _SIZE + 2
    indent = _MARGIN + 8 + max(_width(left, size) for left, _, _ in lines)
    scene = Scene(0, 8, "")
    for left, relation, right in lines:
        scene.shapes.append(Text((_MARGIN, scene.height + 8), left, size, anchor="start"))
        parts = _wrapped(f"{relation} {right}", size, room - indent - 24, r" \+ |(?<=,) ")
        for number, part in enumerate(parts):
            at = indent + 24 * bool(number), scene.height + 8
            # SVG drops a plain space at the end of a run.
            scene.shapes.append(Text(at, part.replace(" ", "\u00a0"), size, anchor="start"))
            scene.width, scene.height = (
                max(scene.width, at[0] + _width(part, size)),
                scene.height + 28,
            )
    return scene


def _table(grid: Grid) -> Scene:
    rows = grid.signed_rows()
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
