"""Pages as one HTML file that needs no kernel, no network and no fonts of its own."""

import json
import re
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from hmmbook.parameters.notation import DOWN, UP
from hmmbook.views.html import as_themed_svg, to_html
from hmmbook.views.page import Frame, Math, Page

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff; margin: 20px; }
thead th { border-bottom: 1px solid #888; }
nav { display: flex; gap: 8px; align-items: center; max-width: 700px; margin: 14px 0 4px; }
nav input { flex: 1; } nav button { font: inherit; padding: 3px 12px; }
.math { font: 18px/1.7 Cambria, Georgia, serif; border-spacing: 4px 0; white-space: nowrap; }
.math td:first-child { text-align: right; } .math sub { line-height: 0; }
"""
_CONTROLS = (
    '<nav><button id="back">◀ Back</button><button id="next">Next ▶</button>'
    '<button id="play">Play</button><input id="step" type="range" min="0" value="0" '
    'aria-label="Step"></nav><main id="frame" tabindex="0"></main>'
)


def _typeset(math: Math) -> str:
    def marked(text: str) -> str:
        return re.sub(f"{DOWN}([^{DOWN}{UP}]*){UP}", r"<sub>\1</sub>", escape(text))

    rows = ("".join(f"<td>{marked(part)}</td>" for part in line) for line in math.lowered())
    return f'<table class="math"><tr>{"</tr><tr>".join(rows)}</tr></table>'


def _html(page: Page) -> str:
    return to_html(page, as_themed_svg, _typeset)


def document(
    title: str,
    page: Page,
    frames: Sequence[Sequence[Frame]] = (),
    position_of_time: Mapping[int, int] | None = None,
    first: tuple[int, int] = (0, 0),
) -> str:
    """Return `page` and then a stepper. `frames` is by position, then by selected state."""
    body = _html(page)
    if frames:
        pages = [[_html(frame.page) for frame in choices] for choices in frames]
        data = json.dumps({"frames": pages, "positions": position_of_time, "first": first})
        script = Path(__file__).with_name("standalone.js").read_text(encoding="utf-8")
        # With every < escaped, no label can close the script.
        data = data.replace("<", r"\u003c")
        body += f"{_CONTROLS}<script>const film = {data};\n{script}</script>"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>{body}</body></html>\n"
    )
