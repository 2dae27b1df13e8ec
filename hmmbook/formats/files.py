"""A model's tables from CSV, TSV, aligned text and xlsx files."""

import datetime
import io
import os
import zipfile
from itertools import zip_longest
from pathlib import Path
from typing import Any

from hmmbook.formats import disk
from hmmbook.formats.assembly import Tables
from hmmbook.formats.sheet import Source
from hmmbook.model import HMM
from hmmbook.parameters import limits
from hmmbook.parameters.errors import HMMError, listed, one_of, quoted
from hmmbook.parameters.grids import lines_of, read_grid
from hmmbook.parameters.rows import POLICIES


def read_tables(
    transitions: Any,
    emissions: Any,
    start: Any = None,
    by: str = "rows",
    rows: str = "strict",
    *,
    end: Any = None,
    missing: Any = (),
) -> HMM:
    """Return the model in these files. For one sheet of a workbook, pass `(file, sheet)`.

    `start` and `end` are files, lists or dicts; leave them out if the transitions have a START row
    and an END column. With `by="columns"`, each column is a from-state.
    """
    start, end = (
        _source(v, n) if _names_a_file(v) else v for n, v in (("start", start), ("end", end))
    )
    tables = Tables(
        _source(transitions, "transitions"), _source(emissions, "emissions"), start, end, by
    )
    return tables.model(rows=one_of("rows", rows, POLICIES), missing=missing)


def _names_a_file(given: Any) -> bool:
    if isinstance(given, tuple) and len(given) == 2:
        return str(given[0]).lower().endswith((".xlsx", ".xlsm"))
    return isinstance(given, str | os.PathLike)


def _source(given: Any, table: str) -> Source:
    name, sheet = given if isinstance(given, tuple) and _names_a_file(given) else (given, None)
    path = disk.as_path(name)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _worksheet(path, sheet, table)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise HMMError(f'{path}: this kind of file is not read. Save it as .xlsx or "CSV UTF-8".')
    return Source(str(path), read_grid(disk.read_text(path, limits.TEXT_SIZE)))


def _rows(book: Any) -> dict[str, list[tuple[int, Any]]]:
    """Return each sheet's rows that are not empty, with their numbers."""
    sheets = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # the size that a file claims may be far off
        numbered = enumerate(sheet.values, start=1)
        sheets[sheet.title] = [(n, row) for n, row in numbered if any(c is not None for c in row)]
    return sheets


def _worksheet(path: Path, wanted: str | None, table: str) -> Source:
    import openpyxl

    content = io.BytesIO(disk.read_bytes(path, limits.TEXT_SIZE))
    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        limits.TEXT_SIZE.check(unpacked, f"{path}, unpacked,")
        sheets, typed = (
            _rows(openpyxl.load_workbook(content, True, data_only=v)) for v in (True, False)
        )
    except HMMError:
        raise
    except Exception as error:  # openpyxl lets many kinds through from zip and XML
        raise HMMError(
            f"{path} is not a readable workbook ({error}). Save it again as .xlsx."
        ) from None
    filled = [title for title, rows in sheets.items() if rows]
    named = [title for title in filled if title.casefold().startswith(table.removesuffix("s"))]
    chosen = (
        [t for t in sheets if t.casefold() == str(wanted).casefold()] if wanted else named or filled
    )
    if len(chosen) != 1:
        raise HMMError(
            f"{path}: the sheets with data are {listed(filled) or 'none'}. Say which holds the "
            f"{table}, as in {table}=({quoted(path.name)}, sheet)."
        )
    source = Source(f"{path}, sheet {quoted(chosen[0])}", [])
    computed = dict(sheets[chosen[0]])
    for number, row in typed[chosen[0]]:
        if any(a is not None and b is None for a, b in zip_longest(row, computed.get(number, ()))):
            raise source.fault(
                number, "a formula has no stored value. Open the file in a spreadsheet and save it."
            )
    for number, row in sheets[chosen[0]]:
        kept = [cell for cell in row if cell is not None]
        if len(kept) > 2 and any(isinstance(cell, datetime.date) for cell in kept[1:]):
            raise source.fault(
                number, "a cell is a date. If it was typed as 1/6, type =1/6 instead."
            )
    rows = (
        (n, ["" if cell is None else str(cell) for cell in row]) for n, row in sheets[chosen[0]]
    )
    return Source(source.name, lines_of(rows))
