"""A scene as SVG, with no ids and no style sheet, so that many can share a page."""

import re
from collections.abc import Sequence
from html import escape

from hmmbook.views.scene import PALETTE, TINT, Box, Line, Pen, Point, Scene, Text

_FONT = "system-ui,-apple-system,'Segoe UI',Helvetica,Arial,sans-serif"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def css_colour(name: str, themed: bool = True) -> str:
    variable, fallback = PALETTE[name]
    return f"var({variable},{fallback})" if themed else fallback


def tint(name: str) -> str:
    """Return a see-through background that suits both themes."""
    red, green, blue = bytes.fromhex(PALETTE[name][1][1:])
    return f"rgba({red},{green},{blue},0.22)"


def to_svg(scene: Scene, themed: bool = False) -> str:
    """Return the scene in JupyterLab's colours if `themed`, else on its own white ground."""
    width, height = round(scene.width), round(scene.height)
    ground = "" if themed else f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" role="img" aria-label="{_safe(scene.description)}" '
        f'style="max-width:100%;height:auto" font-family="{_FONT}" text-anchor="middle">'
        f"{ground}{''.join(_shape(shape, themed) for shape in scene.shapes)}</svg>"
    )


def _safe(text: str) -> str:
    return escape(_NOT_IN_XML.sub("�", text))


def _runs(text: Text) -> str:
    parts, level = [], 0.0
    for piece, lowered in text.runs():
        shift, level = 0.25 * text.size * lowered - level, 0.25 * text.size * lowered
        size = ' font-size="75%"' * lowered
        parts.append(
            f'<tspan dy="{shift:g}"{size}>{_safe(piece)}</tspan>' if shift else _safe(piece)
        )
    return "".join(parts)


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)


def _stroke(pen: Pen, themed: bool) -> str:
    dashes = ";stroke-dasharray:4 3" if pen.dashed else ""
    return f"stroke:{css_colour(pen.colour, themed)};stroke-width:{pen.width:g}{dashes}"


def _shape(shape: Box | Line | Text, themed: bool) -> str:
    if isinstance(shape, Text):
        x, y = shape.at
        extras = f' text-anchor="{shape.anchor}"' * (shape.anchor != "middle")
        extras += ' font-weight="600"' * shape.bold + ' pointer-events="none"' * themed
        return (
            f'<text x="{x:.0f}" y="{y + 0.35 * shape.size:.0f}" font-size="{shape.size:.3g}"'
            f'{extras} style="fill:{css_colour(shape.colour, themed)}">{_runs(shape)}</text>'
        )
    if isinstance(shape, Line):
        stroke, head = shape.parts()
        line = (
            f'<polyline points="{_points(stroke)}" style="fill:none;{_stroke(shape.pen, themed)}"/>'
        )
        fill = css_colour(shape.pen.colour, themed)
        return line + (f'<polygon points="{_points(head)}" style="fill:{fill}"/>' if head else "")
    x, y = shape.centre[0] - shape.width / 2, shape.centre[1] - shape.height / 2
    style = f"fill:{css_colour(shape.pen.colour, themed)};fill-opacity:{TINT * shape.tinted:g};"
    clickable = ""
    if shape.node and themed:
        style += "cursor:pointer;"
        clickable = f' data-time="{shape.node[0]}" data-state="{shape.node[1]}"'
    return (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{shape.width:.0f}" height="{shape.height:.0f}" '
        f'rx="{shape.radius:g}"{clickable} style="{style}{_stroke(shape.pen, themed)}"/>'
    )
