"""A table of text boxes."""

from collections.abc import Sequence

import ipywidgets

from hmmbook.views.html import safe


def text_box(width: int, **options: object) -> ipywidgets.Text:
    return ipywidgets.Text(layout={"width": f"{width}px"}, **options)


def label(text: str, width: int | None = None) -> ipywidgets.HTML:
    style = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap;padding:0 6px"
    layout = {"width": f"{width}px" if width else "auto", "overflow": "hidden"}
    return ipywidgets.HTML(f'<div style="{style}"><b>{safe(text)}</b></div>', layout=layout)


def table(
    corner: str,
    header: Sequence[str],
    rows: Sequence[tuple[str, Sequence[ipywidgets.Widget]]],
    by_column: bool = False,
) -> ipywidgets.GridBox:
    """Lay boxes out under labels. With `by_column`, Tab goes down each column in turn."""
    grid = [[label(corner), *map(label, header)]]
    grid += [
        [label(name), *boxes, *(label("") for _ in header[len(boxes) :])] for name, boxes in rows
    ]
    lines = list(zip(*grid, strict=True)) if by_column else grid
    layout = {
        "grid_template_columns": f"repeat({len(header) + 1}, max-content)",
        "grid_template_rows": f"repeat({len(grid)}, auto)",
        "grid_auto_flow": "column" if by_column else "row",
        "margin": "0 24px 6px 0",
        "align_self": "flex-start",
    }
    return ipywidgets.GridBox([widget for line in lines for widget in line], layout=layout)
