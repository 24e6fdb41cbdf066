"""Numbers and gaps as people write them in tables."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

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


def sample_of(cells: Sequence[str], gaps: frozenset[str], size: int = 200) -> list[str]:
    """Some filled cells from all along a column."""
    for spread in (cells[:: len(cells) // size + 1], cells):
        if sample := [cell for cell in spread if cell[:40].lower() not in gaps]:
            break
    return sample[:size]


def mostly_numbers(sample: Sequence[str]) -> bool:
    numbers = sum(looks_numeric(cell) or bool(_DECORATED.fullmatch(cell)) for cell in sample)
    return 2 * numbers > len(sample)


def find_decimal_mark(samples: Iterable[Sequence[str]], delimiter: str | None) -> str:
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


def parse_numbers(
    name: str, cells: list[str], row_numbers: list[int], decimal: str, gaps: frozenset[str]
) -> np.ndarray:
    """A column as floats, with NaN for its gaps."""
    joined = "".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):  # float() accepts 309_1
        plain = cells if decimal == "." else [cell.replace(",", ".") for cell in cells]
        if gaps != GAPS:
            plain = ["" if a.lower() in gaps else b for a, b in zip(cells, plain, strict=True)]
        with suppress(ValueError):
            values = np.array([cell or "nan" for cell in plain], dtype=np.float64)
            if not np.isinf(values).any():
                return values

    parsed = {}
    for cell in dict.fromkeys(cells):
        if cell.lower() in gaps or cell.lower() == "none":
            parsed[cell] = np.nan
            continue
        if _NUMBER[decimal].fullmatch(cell):
            parsed[cell] = float(cell.translate(_PLAIN[decimal]))
        if not np.isfinite(parsed.get(cell, np.inf)):
            row = row_numbers[cells.index(cell)]
            raise ValueError(
                f"row {row} of column '{shorten(name)}' holds '{shorten(cell)}', which is not a "
                f"finite number; correct it, or use --missing, --skip-rows {row} or --exclude"
            )
    return np.array([parsed[cell] for cell in cells])
