"""Numbers and gaps as people write them in tables."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ibfcc.io.cells import SEPARATOR, Table
from ibfcc.io.extras import require
from ibfcc.io.wording import shorten

GAPS = frozenset(
    {"", "?", "-", "--", ".", "\u2013", "\u2014", "na", "n/a", "n.a.", "nan", "null", "<na>"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_SPACES = " \u00a0\u202f'\u2019"


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+|\d+"
    return re.compile(
        rf"[-+\u2212]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans("\u2212", "-", "," + _SPACES),
    ",": str.maketrans("\u2212,", "-.", "." + _SPACES),
}
# A number with a unit, a currency, a bound or an accountant's sign.
_DECORATED = re.compile(r"[<>~(\u2264\u2265$\u20ac\u00a3]? ?-?\d[\d.,]* ?[-)%$\u20ac\u00a3]?")


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def are_rows_of_numbers(lines: list[str]) -> bool:
    """Whether each line has the same number, three or more, of numbers with spaces between."""
    rows = [line.split() for line in lines[:20] if line.strip()]
    even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 2
    return even and all(looks_numeric(cell) for row in rows for cell in row)


def mostly_numbers(sample: Counter[str]) -> bool:
    numbers = sum(
        n for cell, n in sample.items() if looks_numeric(cell) or _DECORATED.fullmatch(cell)
    )
    return 2 * numbers > sample.total()


def find_decimal_mark(samples: Iterable[Counter[str]], delimiter: str | None) -> str:
    """The mark that most cells need. "1,234" needs neither, and alone it is ambiguous."""
    votes = {".": 0, ",": 0}
    doubtful = None
    for sample in samples:
        for cell in sample:
            if "," in cell or "." in cell:
                marks = [mark for mark in votes if _NUMBER[mark].fullmatch(cell)]
                if len(marks) == 1:
                    votes[marks[0]] += 1
                elif marks and ("," in cell or delimiter == ";"):
                    doubtful = cell
    if doubtful and not any(votes.values()):
        raise ValueError(
            f"'{doubtful}' could have decimals or thousands; "
            "give the decimal mark with --decimal . or --decimal ,"
        )
    return max(votes, key=votes.__getitem__)


def parse_numbers(table: Table, names: list[str], decimal: str, gaps: frozenset[str]) -> np.ndarray:
    """The named columns as the rows of an array, with NaN for gaps."""
    with suppress(ValueError, KeyError):
        values = _parse_plain(table, names, decimal, gaps)
        if values.shape == (len(names), len(table.rows)) and not np.isinf(values).any():
            return values
    values = np.empty((len(names), len(table.rows)))
    for run, block in table.blocks(names):
        for place, (name, cells) in enumerate(block.items()):
            values[place, run] = _parse_cells(name, cells, table.row_numbers[run], decimal, gaps)
    return values


def _parse_plain(table: Table, names: list[str], decimal: str, gaps: frozenset[str]) -> np.ndarray:
    """The quick way, which knows no thousands marks and can't say where it failed."""
    places = [table.places[name] for name in names]
    frame = require("pandas").read_csv(
        io.BytesIO("\x1e".join(table.rows).replace("\0", "!").encode(errors="replace")),
        sep=SEPARATOR,
        lineterminator="\x1e",
        quoting=csv.QUOTE_NONE,
        header=None,
        usecols=places,
        dtype=np.float64,
        decimal=decimal,
        na_values=[*gaps, *map(str.upper, gaps)],
    )
    return frame[places].to_numpy().T


def _parse_cells(
    name: str, cells: list[str], row_numbers: list[int], decimal: str, gaps: frozenset[str]
) -> np.ndarray:
    parsed = {}
    for cell in dict.fromkeys(cells):
        if cell.lower() in gaps or cell.lower() == "none":
            parsed[cell] = np.nan
            continue
        if _NUMBER[decimal].fullmatch(cell):
            parsed[cell] = float(cell.translate(_PLAIN[decimal]))
        if not math.isfinite(parsed.get(cell, math.inf)):
            row = row_numbers[cells.index(cell)]
            raise ValueError(
                f"row {row} of column '{shorten(name)}' holds '{shorten(cell)}', which is not a "
                f"finite number; correct it, or use --missing, --skip-rows {row} or --exclude"
            )
    return np.array([parsed[cell] for cell in cells])
