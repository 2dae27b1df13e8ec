"""How each book writes each quantity, and how a user's label is written in TeX."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hmmbook.parameters.errors import one_of

DOWN, UP = "\x0e", "\x0f"  # around a subscript, in text for drawings and exported pages


@dataclass(frozen=True)
class Notation:
    """TeX templates by role; #1, #2 and #3 are the time and the labels, in that order."""

    title: str
    templates: Mapping[str, str]

    def tex(self, role: str, parts: Sequence[str]) -> str:
        return re.sub(r"#(\d)", lambda slot: parts[int(slot[1]) - 1], self._template(role))

    def text(self, role: str, parts: Sequence[str], lowered: bool = False) -> str:
        """Return the same symbol as text: α_2(D), a(N,D). If `lowered`, subscripts are marked."""
        template = self._template(role)
        for command, character in _CHARACTERS.items():
            template = template.replace(command, character)
        template = template.replace(r"\mathrm{end}", "end").replace(r"\mathrm{START}", "START")
        if lowered:
            template = re.sub(r"_\{([^{}]*)\}", rf"{DOWN}\1{UP}", template)
        template = re.sub(r"_\{([^{}]*,[^{}]*)\}", r"(\1)", template)
        template = re.sub(r"\\\w+|[{} ]", "", template)
        return re.sub(r"#(\d)", lambda slot: parts[int(slot[1]) - 1], template)

    def letter(self, role: str) -> str:
        """Return a table's symbol without its indices, such as α."""
        return self.text(role, ["", ""]).partition("_")[0]

    def _template(self, role: str) -> str:
        if role in self.templates:
            return self.templates[role]
        # A move through null visits has a tilde, and a re-estimated parameter a hat.
        variety, _, plain = role.partition("_")
        accent = {"null": "tilde", "new": "hat"}[variety]
        return re.sub(r"^(\\?[A-Za-z]+)", rf"\\{accent}{{\1}}", self._template(plain))


_CHARACTERS = {
    r"\alpha": "α",
    r"\beta": "β",
    r"\gamma": "γ",
    r"\delta": "δ",
    r"\psi": "ψ",
    r"\pi": "π",
    r"\nu": "ν",
    r"\xi": "ξ",
    r"\sigma": "σ",
    r"\tau": "τ",
    r"\lambda": "λ",
    r"\mu": "μ",
    r"\theta": "θ",
    r"\partial": "∂",
    r"\ln": "ln\u00a0",
    "^2": "²",
    r"\mid": "|",
    r"\tilde": "~",
    r"\hat": "new\u00a0",
    "^{*}": "*",
}

_RABINER = {
    "forward": r"\alpha_{#1}(#2)",
    "viterbi": r"\delta_{#1}(#2)",
    "backward": r"\beta_{#1}(#2)",
    "posterior": r"\gamma_{#1}(#2)",
    "pair": r"\xi_{#1}(#2,#3)",
    "pointer": r"\psi_{#1}(#2)",
    "path": r"q^{*}_{#1}",
    "start": r"\pi_{#1}",
    "move": r"a_{#1,#2}",
    "emit": r"b_{#1}(#2)",
    "end": r"e_{#1}",
    "nothing": r"\nu_{#1}",
    "null_empty": r"\tilde{e}_{\mathrm{START}}",
    "likelihood": r"P(O)",
    "best": r"P^{*}",
    "output": r"o_{#1}",
    "length": r"T",
    "label": r"#1",
    "count_start": r"C(\mathrm{START},#1)",
    "count_move": r"C(#1,#2)",
    "count_end": r"C(#1,\mathrm{END})",
    "count_emit": r"C_{#1}(#2)",
    "count_visits": r"C(#1)",
    "slope": r"(\partial \ln P / \partial \theta)",
    "rates": r"\lambda_{#1}",
    "deviation": r"(o_{#1} - \hat{\mu}_{#2})^2",
    "means": r"\mu_{#1}",
    "covariances": r"\sigma^2_{#1}",
}

NOTATIONS = {
    "rabiner": Notation("Rabiner", _RABINER),
    "roweis": Notation(
        "Roweis",
        _RABINER
        | {
            "start": r"T_{0,#1}",
            "move": r"T_{#1,#2}",
            "emit": r"A_{#1}(#2)",
            "end": r"T_{#1,\mathrm{end}}",
            "nothing": r"A_{#1}(a_0)",
            "likelihood": r"L",
            "output": r"\sigma_{#1}",
            "length": r"\tau",
        },
    ),
    "jurafsky": Notation(
        "Jurafsky and Martin",
        _RABINER | {"viterbi": r"v_{#1}(#2)", "pointer": r"bt_{#1}(#2)", "end": r"a_{#1,F}"},
    ),
    "paper": Notation(
        "Jithendar et al.",
        _RABINER
        | {
            "viterbi": r"V_{#1}(#2)",
            "start": r"P(#1)",
            "move": r"P(#2 \mid #1)",
            "emit": r"P(#2 \mid #1)",
            "end": r"P(\mathrm{END} \mid #1)",
            "output": r"Y_{#1}",
            "path": r"X^{*}_{#1}",
        },
    ),
}


def notation_named(name: str) -> Notation:
    return NOTATIONS[one_of("notation", name, NOTATIONS)]


# MathJax takes no commands inside \text, so these stand outside it.
_TEX_CHARACTERS = {
    **{character: "\\" + character for character in "_$&%#{}"},
    "\\": r"\backslash ",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "<": r"{<}",
    ">": r"{>}",
    "|": r"{|}",
    "∅": r"\emptyset ",
}
_TEX_SPECIAL = re.compile("([" + re.escape("".join(_TEX_CHARACTERS)) + "])")


def tex_label(text: str) -> str:
    """Return TeX, for math mode, that shows `text` as typed."""
    if text.isascii() and text.isdigit():
        return text
    pieces = _TEX_SPECIAL.split(re.sub(r"[\s\x00-\x1f]", " ", text))
    return "".join(_TEX_CHARACTERS.get(p, rf"\text{{{p}}}") for p in pieces if p) or r"\text{}"
