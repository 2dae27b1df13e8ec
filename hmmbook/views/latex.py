"""A page as a LaTeX document, with its drawings in TikZ."""

import re
import unicodedata
from itertools import groupby

from hmmbook.views.page import Block, Grid, Math, Page, Title
from hmmbook.views.scene import PALETTE, TINT, Box, Line, Pen, Point, Scene, Text, columns_wide

_POINTS_PER_PIXEL = 0.75
_ESCAPES = {
    **{character: "\\" + character for character in "_$&%#{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "-": "{-}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "*": "{*}",
}
_SIGNS = {
    **{letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδψπνξσμθ"},
    "λ": "lambda",
    "★": "bigstar",
    "✓": "checkmark",
    "≈": "approx",
    "→": "rightarrow",
    "∅": "emptyset",
    "·": "cdot",
    "×": "times",
    "−": "textrm{--}",
    "…": "ldots",
    "′": "prime",
    "²": "relax^2",
    "⁻": "relax^-",
    "¹": "relax^1",
}
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb,graphicx,tikz,iftex}
\ifPDFTeX
%(undefined)s
\else
\usepackage{fontspec}
\newcommand\other[2]{\IfFontExistsTF{#1}{{\fontspec{#1}#2}}{#2}}
\fi
%(colours)s
\setlength\parindent{0pt}\setlength\parskip{5pt}\raggedright
\newsavebox\fitted
\newcommand\fit[1]{\sbox\fitted{#1}%%
  \ifdim\wd\fitted>\linewidth\resizebox{\linewidth}{!}{\usebox\fitted}\else\usebox\fitted\fi}
"""
_BEYOND_LATIN = re.compile(r"[^\x00-\u017f]+")
_NOT_IN_DEFAULT_FONTS = re.compile("[^\x00-\x7fÀ-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿČčŠšŽžŁłŒœ]")


def to_latex(page: Page) -> str:
    """Return a document for pdfLaTeX, XeLaTeX or LuaLaTeX."""
    parts = []
    for are_grids, blocks in groupby(page, key=lambda block: isinstance(block, Grid)):
        parts.append(("\\qquad\n" if are_grids else "\n\n").join(map(_block, blocks)))
    body = "\n\n".join(parts)
    body = re.sub(f"[{''.join(_SIGNS)}]", lambda sign: rf"\ensuremath{{\{_SIGNS[sign[0]]}}}", body)
    # pdfLaTeX has no glyph for these, so it prints their code; the other engines print them.
    undefined = [r"\newcommand\other[2]{#2}"] + [
        rf"\DeclareUnicodeCharacter{{{ord(c):04X}}}{{\mbox{{\tiny[U+{ord(c):04X}]}}}}"
        for c in sorted(set(_NOT_IN_DEFAULT_FONTS.findall(body)))
    ]
    colours = (
        rf"\definecolor{{{name}}}{{HTML}}{{{code[1:].upper()}}}"
        for name, (_, code) in PALETTE.items()
    )
    preamble = _PREAMBLE % {"undefined": "\n".join(undefined), "colours": "\n".join(colours)}
    body = _BEYOND_LATIN.sub(_in_a_font_that_has_it, body)
    return f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def _in_a_font_that_has_it(run: re.Match[str]) -> str:
    font = "Noto Sans CJK SC" if columns_wide(run[0]) > len(run[0]) else "DejaVu Sans"
    return rf"\other{{{font}}}{{{run[0]}}}"


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(c, c) if c >= " " and c != "\x7f" else " " for c in text)


def _block(block: Block) -> str:
    if isinstance(block, Scene):
        return _picture(block)
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Math):
        return rf"\fit{{$\displaystyle {block.aligned()}$}}"
    if isinstance(block, Title):
        return rf"\medskip\textbf{{{_escaped(block.text)}}}\nopagebreak"
    return _escaped(block if isinstance(block, str) else block.text)


def _table(grid: Grid) -> str:
    rows = [[_escaped(text) for text in row] for row in grid.signed_rows()]
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    caption = rf"\multicolumn{{{len(grid.header)}}}{{l}}{{\emph{{{_escaped(grid.caption)}}}}} \\"
    lines = [
        rf"\fit{{\begin{{tabular}}[t]{{l{'r' * (len(grid.header) - 1)}}}",
        caption,
        header,
        r"\hline",
    ]
    return "\n".join([*lines, *body, r"\end{tabular}}"])


def _picture(scene: Scene) -> str:
    unit = f"{_POINTS_PER_PIXEL}pt"
    lines = [
        rf"\fit{{\begin{{tikzpicture}}[x={unit},y=-{unit},inner sep=0pt]",
        rf"\useasboundingbox (0,0) rectangle {_at((scene.width, scene.height))};",
    ]
    return "\n".join([*lines, *map(_shape, scene.shapes), r"\end{tikzpicture}}"])


def _at(point: Point) -> str:
    return f"({point[0]:.1f},{point[1]:.1f})"


def _pen(pen: Pen) -> str:
    return (
        f"draw={pen.colour},line width={pen.width * _POINTS_PER_PIXEL:.2f}pt"
        + ",dashed" * pen.dashed
    )


def _shape(shape: Box | Line | Text) -> str:
    if isinstance(shape, Text):
        side = {"start": "mid west", "middle": "mid", "end": "mid east"}[shape.anchor]
        size = f"{shape.size * _POINTS_PER_PIXEL / 9:.2f}"
        font = r"\sffamily" + r"\bfseries" * shape.bold
        options = rf"anchor={side},text={shape.colour},scale={size},font=\small{font}"
        return rf"\node[{options}] at {_at(shape.at)} {{{_escaped(shape.text)}}};"
    if isinstance(shape, Line):
        stroke, head = (" -- ".join(map(_at, points)) for points in shape.parts())
        return (
            rf"\path[{_pen(shape.pen)}] {stroke};"
            + rf" \fill[{shape.pen.colour}] {head} -- cycle;" * bool(head)
        )
    (x, y), dx, dy = shape.centre, shape.width / 2, shape.height / 2
    fill = f",fill={shape.pen.colour}!{TINT * 100:.0f}" * shape.tinted
    corners = f"rounded corners={shape.radius * _POINTS_PER_PIXEL * 0.98:.1f}pt"
    outline = f"{_at((x - dx, y - dy))} rectangle {_at((x + dx, y + dy))}"
    return rf"\path[{_pen(shape.pen)},{corners}{fill}] {outline};"
