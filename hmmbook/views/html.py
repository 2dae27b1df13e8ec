"""A page as HTML that survives in an untrusted notebook."""

import base64
import re
from collections.abc import Callable
from html import escape
from itertools import groupby

from hmmbook.views.page import MARKS, Block, Code, Grid, Math, Page, Title
from hmmbook.views.scene import Scene
from hmmbook.views.svg import tint, to_svg

_CELL = "padding:3px 9px;white-space:nowrap"


def safe(text: str) -> str:
    """Escape `text`. MathJax does not match across tags, so the spans keep `$x$` as typed."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(text))


def for_mathjax(math: Math) -> str:
    return rf"\(\displaystyle {escape(math.aligned(), quote=False)}\)"


def as_image(scene: Scene) -> str:
    """Untrusted JupyterLab strips inline SVG but keeps an image."""
    data = base64.b64encode(to_svg(scene).encode()).decode()
    return (
        f'<img alt="{escape(scene.description)}" style="max-width:100%" '
        f'src="data:image/svg+xml;base64,{data}">'
    )


def as_themed_svg(scene: Scene) -> str:
    return to_svg(scene, themed=True)


def to_html(
    page: Page,
    draw: Callable[[Scene], str] = as_image,
    typeset: Callable[[Math], str] = for_mathjax,
) -> str:
    """Return the page. Tables that follow each other stand side by side."""
    parts = []
    for are_grids, blocks in groupby(page, key=lambda block: isinstance(block, Grid)):
        inner = "".join(_block(block, draw, typeset) for block in blocks)
        parts.append(f'<div style="overflow-x:auto">{inner}</div>' if are_grids else inner)
    return f"<div>{''.join(parts)}</div>"


def _block(block: Block, draw: Callable[[Scene], str], typeset: Callable[[Math], str]) -> str:
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Code):
        return f'<pre style="margin:6px 0 6px 16px">{escape(block.text)}</pre>'
    if isinstance(block, Title):
        inner = f"<b>{safe(block.text)}</b>"
    elif isinstance(block, Math):
        return f'<div style="padding:6px 0;overflow-x:auto">{typeset(block)}</div>'
    else:
        inner = draw(block) if isinstance(block, Scene) else safe(block)
    return f'<div style="margin:4px 0;line-height:1.45">{inner}</div>'


def _table(grid: Grid) -> str:
    def cell(row: int, column: int, text: str) -> str:
        if column == 0:
            return f'<th style="{_CELL};text-align:left">{safe(text)}</th>'
        if (row, column) not in grid.marks:
            return f'<td style="{_CELL};text-align:right">{safe(text)}</td>'
        sign, colour = MARKS[grid.marks[row, column]]
        ground = f"background-color:{tint(colour)}"
        return f'<td style="{_CELL};text-align:right;{ground}">{sign} {safe(text)}</td>'

    header = "".join(
        f'<th style="{_CELL};text-align:{"right" if column else "left"}">{safe(text)}</th>'
        for column, text in enumerate(grid.header)
    )
    body = "".join(
        f"<tr>{''.join(cell(row, column, text) for column, text in enumerate(texts))}</tr>"
        for row, texts in enumerate(grid.rows)
    )
    return (
        '<div style="display:inline-block;vertical-align:top;margin:4px 24px 4px 0">'
        f"<div><i>{safe(grid.caption)}</i></div>"
        f'<table style="margin:2px 0;border-collapse:collapse;table-layout:auto;line-height:1.4">'
        f"<thead><tr>{header}</tr></thead><tbody>{body}</tbody></table></div>"
    )
