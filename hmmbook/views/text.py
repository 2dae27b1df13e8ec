"""A page as plain text, for a terminal."""

import textwrap

from hmmbook.views.page import Block, Code, Grid, Math, Page, Title
from hmmbook.views.scene import Scene, columns_wide


def to_text(page: Page) -> str:
    """Return the page without its drawings, whose facts its tables repeat."""
    return "\n".join(_block(block) for block in page if not isinstance(block, Scene)).strip("\n")


def _block(block: Block) -> str:
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Math):
        width = max(columns_wide(left) for left, _, _ in block.text)
        return "\n".join(
            f"{_space(left, width)}{left} {relation} {right}"
            for left, relation, right in block.text
        )
    if isinstance(block, Code):
        return textwrap.indent(block.text, "    ")
    return block.text if isinstance(block, Title) else str(block)


def _space(text: str, width: int) -> str:
    return " " * (width - columns_wide(text))


def _table(grid: Grid) -> str:
    rows = grid.signed_rows()
    widths = [max(map(columns_wide, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            _space(text, width) + text if column else text + _space(text, width)
            for column, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    return "\n".join(["", *[grid.caption] * bool(grid.caption), *lines])
