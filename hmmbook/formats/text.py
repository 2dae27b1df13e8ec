"""A whole model as typed text: the body of a `%%hmm` cell."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import partial
from typing import Any

from hmmbook.formats.assembly import Tables
from hmmbook.formats.saving import FAMILIES
from hmmbook.formats.sheet import Sheet, Source, number
from hmmbook.model import HMM, require_model
from hmmbook.parameters.errors import HMMError, listed, one_of, quoted
from hmmbook.parameters.families import Family
from hmmbook.parameters.grids import read_grid
from hmmbook.parameters.labels import NULL, Labels, words
from hmmbook.parameters.table import Table
from hmmbook.views.scene import columns_wide

_SETTING = re.compile(r"\s*(rows|by|free|missing|integers)\s*[:=](.*)", re.IGNORECASE)
_HEADING = re.compile(
    r"\s*(?:(?P<family>gaussian|poisson)\s+)?(?P<table>transitions?|emissions?|start|initial|end)"
    r"(?:\s+(?:matrix|table|probabilities))?(?P<colon>\s*:)?(?P<rest>$|[\s,;|].*)",
    re.IGNORECASE,
)
_TABLES = {"transition": "transitions", "emission": "emissions", "initial": "start"}


def from_text(text: str, *, first_line: int = 1, **settings: str) -> HMM:
    """Return the model in `text`: tables under the headings transitions, emissions, start and end.

    >>> from_text('''
    ... transitions
    ...         hot   cold
    ... START   0.8   0.2
    ... hot     0.7   0.3
    ... cold    0.4   0.6
    ... emissions
    ...         sun   rain
    ... hot     9/10  1/10
    ... cold    20%   80%
    ... ''').viterbi("rain rain").path
    ['cold', 'cold']
    """
    if not isinstance(text, str):
        raise HMMError(f"from_text takes text, not {quoted(text)}.")
    sections, family = _sections(text, first_line, settings)
    for name in settings:
        one_of("A setting", name, ("rows", "by", "free", "missing", "integers"))
    free = frozenset(words(settings.get("free", "")))
    sources = {
        name: Source(name, read_grid("\n".join(lines), first), free)
        for name, (first, lines) in sections.items()
    }
    for name in ("transitions", "emissions"):
        if name not in sources:
            raise HMMError(f"There is no table of {name}. Put it under a line that says: {name}")
    tables = Tables(by=settings.get("by", "rows"), **sources)
    model = tables.model(
        family and partial(_read_family, FAMILIES[family]),
        rows=settings.get("rows", "strict"),
        missing=words(settings.get("missing", "")),
    )
    return _with_integers(model, words(settings.get("integers", "")))


def _sections(text: str, first_line: int, settings: dict[str, str]) -> tuple[dict[str, Any], str]:
    """Return each table's first line number and lines, and the family named; add to `settings`."""
    sections: dict[str, tuple[int, list[str]]] = {}
    family, name = "", ""
    for place, line in enumerate(re.split(r"\r\n|\r|\n", text), start=first_line):
        heading = _HEADING.fullmatch(line)
        table = _TABLES.get(word := heading["table"].lower(), word) if heading else ""
        if setting := _SETTING.fullmatch(line):
            settings[setting[1].lower()] = setting[2].strip().strip("\"'")
        # Inside a table, START or END before more cells is a label, not a heading.
        is_label = (
            heading
            and table in ("start", "end")
            and name
            and heading["rest"].strip()
            and not heading["colon"]
        )
        if heading and not is_label:
            if table in sections:
                raise HMMError(f"line {place}: the {table} are given twice. Keep one table.")
            rest = heading["rest"].strip()
            corner = "" if table in ("start", "end") or not rest else table
            name, family = table, (heading["family"] or family).lower()
            sections[name] = place, [corner + heading["rest"]]
        elif name:
            sections[name][1].append("" if setting or line.lstrip().startswith("# ") else line)
    return sections, family


def _read_family(kind: type[Family], sheet: Sheet, rows: list[int]) -> dict[str, Any]:
    def value(row: int, column: int) -> Any:
        cell = sheet.cells[row][column]
        if not cell.startswith("["):
            return number(sheet.entry(row, column))
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise sheet.source.fault(
                sheet.lines[row][0], f"{quoted(cell)} is not a list of numbers."
            ) from None

    names = [field.name for field in fields(kind)]
    columns = [
        re.sub("^var", "covar", c.lower().removesuffix("s")) + "s" for c in sheet.columns or ()
    ]
    if sorted(columns) != sorted(names):
        raise sheet.source.fault(sheet.lines[0][0], f"the columns must be {listed(names)}.")
    return {
        "emissions": kind(*([value(row, columns.index(name)) for row in rows] for name in names))
    }


def _with_integers(model: HMM, names: list[str]) -> HMM:
    changes = {}
    for name in (one_of("integers", name, ("states", "alphabet", "missing")) for name in names):
        labels = getattr(model, name) or ()
        changes[name] = [int(x) if re.fullmatch(r"-?[0-9]{1,18}", str(x)) else x for x in labels]
    return model.replace(**changes) if changes else model


def to_text(model: HMM) -> str:
    """Return the text that `from_text` and `%%hmm` read back as `model`."""
    parameters = require_model(model, "to_text").parameters
    states, emissions = _labels(parameters.states), parameters.emissions
    labelled = {
        "states": parameters.states,
        "alphabet": parameters.alphabet,
        "missing": parameters.missing,
    }
    settings = {
        "rows": parameters.rows * (parameters.rows != "strict"),
        "free": " ".join(sorted(symbol.name for symbol in parameters.free_symbols)),
        "missing": " ".join(parameters.missing.texts),
        "integers": " ".join(n for n, labels in labelled.items() if int in map(type, labels)),
    }
    parts = ["\n".join(f"{name}: {value}" for name, value in settings.items() if value)]
    for name, table in (("start", parameters.start), ("end", parameters.end)):
        parts += [] if table is None else [_aligned(name, [states, _entries(table)])]
    moves = [[state, *_entries(parameters.transitions, i)] for i, state in enumerate(states)]
    parts.append(_aligned("transitions", [["from", *states], *moves]))
    if isinstance(emissions, Table):
        heading, columns = "emissions", _labels(parameters.alphabet)
        rows = [_entries(emissions, j) for j in range(len(states))]
    else:
        heading, columns = f"{type(emissions).__name__.lower()} emissions", list(emissions.arrays)
        one_of("To print a family, it", heading.split()[0], FAMILIES)
        listed_rows = zip(*(array.tolist() for array in emissions.arrays.values()), strict=True)
        rows = [[json.dumps(value, separators=(",", ":")) for value in row] for row in listed_rows]
    body = [[state, *row] for state, row in zip(states, rows, strict=True)]
    parts.append(_aligned(heading, [["state", *columns], *body]))
    return "\n\n".join(filter(None, parts)) + "\n"


def _labels(labels: Labels) -> list[str]:
    for label in labels:
        printable = (
            isinstance(label, str)
            and label.isprintable()
            and label == label.strip() not in ("", str(NULL))
        )
        if not (printable or type(label) is int or label is NULL):
            raise HMMError(f"The label {quoted(label)} cannot be typed in a table. Use hb.save.")
    return [
        text
        if re.fullmatch(r"[\w∅]+", text) and not _HEADING.fullmatch(text)
        else '"' + text.replace('"', '""') + '"'
        for text in labels.texts
    ]


def _entries(table: Table, *row: int) -> list[str]:
    def text(column: int) -> str:
        entry, exact = table.entry(*row, column), table.exact(*row, column)
        decimal = repr(entry).removesuffix(".0")
        as_decimal = isinstance(entry, float) and (len(decimal) < 12 or exact.q > 1_000)
        return decimal if as_decimal else str(exact).replace(" ", "")

    return [text(column) for column in range(table.floats.shape[-1])]


def _aligned(heading: str, rows: Sequence[Iterable[str]]) -> str:
    widths = [max(map(columns_wide, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(c + " " * (w - columns_wide(c)) for c, w in zip(row, widths, strict=True))
        for row in rows
    )
    return "\n".join([heading, *(line.rstrip() for line in lines)])
