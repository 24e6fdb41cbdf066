"""Delimited text and spreadsheets as rows of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from ibfcc.io.cells import pack
from ibfcc.io.extras import require
from ibfcc.io.names import find_name
from ibfcc.io.numbers import are_rows_of_numbers
from ibfcc.io.options import ReadOptions
from ibfcc.io.source import (
    Refusal,
    check_size,
    open_archive,
    open_binary,
    open_text,
    reading_as,
    suffix_of,
)
from ibfcc.io.wording import listing


@dataclass
class Grid:
    """Packed rows by their numbers in a spreadsheet, from 1. Blank lines of text are absent."""

    rows: dict[int, str]
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)


def read_delimited(path: Path, options: ReadOptions) -> Grid:
    csv.field_size_limit(2**31 - 1)  # a document may be longer than the default allows
    with open_text(path, options, newline="") as text:
        usual = "\t" if options.format == "tsv" or suffix_of(path) in (".tsv", ".tab") else ","
        delimiter = options.delimiter or _find_delimiter(
            text.readlines(1 << 20)[:200], usual, options
        )
        text.seek(0)
        rows, number = {}, 0
        try:
            for number, cells in enumerate(_parse(text, delimiter, options, strict=True), 1):
                if cells:
                    rows[number] = pack(cells)
        except csv.Error as error:
            raise ValueError(
                f"row {number + 1} has a stray or unclosed quote ({error}); "
                "--no-quotes reads quotes as ordinary characters"
            ) from None
    return Grid(rows, delimiter, [] if delimiter == usual else [f"Delimiter: {delimiter!r}"])


def _parse(lines: Iterable[str], delimiter: str, options: ReadOptions, strict: bool) -> Any:
    quoting: Any = csv.QUOTE_NONE if options.no_quotes else csv.QUOTE_MINIMAL
    return csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _find_delimiter(head: list[str], usual: str, options: ReadOptions) -> str:
    """The delimiter that cuts the most rows to one width. Commas lose a tie: numbers hold them."""

    def regularity(delimiter: str) -> float:
        widths = Counter(len(row) for row in _parse(head, delimiter, options, strict=False) if row)
        return max((n for width, n in widths.items() if width > 1), default=0) / max(
            widths.total(), 1
        )

    best = max("\t;,|", key=regularity)
    if regularity(best) >= 0.5:
        return best
    return " " if are_rows_of_numbers(head[1:]) else usual


def read_spreadsheet(path: Path, options: ReadOptions) -> Grid:
    calamine = require("python_calamine")
    with open_binary(path, options) as stream, reading_as("a spreadsheet"):
        _check_declared_cells(stream, options)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        if options.sheet is not None:
            names = [find_name(options.sheet, names, "--sheet")]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in names
        }
    if len(names) > 1:
        widths = {name: _table_width(rows) for name, rows in sheets.items()}
        names = [n for n in names if widths[n] > 1] or [n for n in names if widths[n]]
    if len(names) != 1:
        raise Refusal(f"choose a sheet with --sheet: {listing(names or sheets)}")
    rows = {n: pack(list(map(_cell_text, row))) for n, row in enumerate(sheets[names[0]], 1)}
    among = f", of {listing(sheets)} (--sheet)" if len(sheets) > 1 else ""
    return Grid(rows, notes=[f"Sheet: {names[0]}{among}"])


def _check_declared_cells(stream: BinaryIO, options: ReadOptions) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    if stream.read(2) != b"PK":
        return
    archive = open_archive(stream, options)
    for name in archive.namelist():
        with archive.open(name) as member:
            corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
        if corner:
            columns = sum((c - 64) * 26**place for place, c in enumerate(reversed(corner[1])))
            rows = int(corner[2])
            check_size(32 * rows * columns, options, f"a sheet of {rows:,} x {columns:,} cells")


def _table_width(rows: list[list[Any]]) -> int:
    """The number of used columns, or 0 if they are mostly unfilled, as on a sheet of notes."""
    used = [row for row in rows[:500] if any(cell != "" for cell in row)]
    filled = [n for column in zip(*used, strict=True) if (n := len(column) - column.count(""))]
    return len(filled) if len(used) > 1 and 2 * sum(filled) > len(used) * len(filled) else 0


def _cell_text(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
