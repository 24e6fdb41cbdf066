"""Finding the table in a grid: its header, its rows, and what stands around it."""

import re
from collections import Counter
from itertools import pairwise

from ibfcc.io.cells import SEPARATOR, Table, pack, unpack
from ibfcc.io.grids import Grid
from ibfcc.io.names import distinct_names, name_key
from ibfcc.io.numbers import looks_numeric
from ibfcc.io.options import ReadOptions
from ibfcc.io.wording import counted, listing

_HEAD = 60  # rows in which to look for the header
_MOST_FOOTER_ROWS = 5
_MOST_WORDS_IN_A_NAME = 4
_FENCE = re.compile(r"```\w*")
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median):?", re.IGNORECASE)


def find_table(grid: Grid, options: ReadOptions) -> Table:
    skipped = set(options.skip_rows)
    rows = {
        n: row for n, row in grid.rows.items() if n not in skipped and not _FENCE.fullmatch(row)
    }
    filled = [n for n, row in rows.items() if row.strip(SEPARATOR)]
    if not filled:
        raise ValueError("the file is empty")
    header_row = options.header_row
    if header_row is None:
        header_row = _find_header({n: unpack(rows[n]) for n in filled[:_HEAD]}, options)
    if header_row and header_row not in rows:
        raise ValueError(f"--header-row: there is no row {header_row}")
    widths = {n: row.count(SEPARATOR) + 1 for n, row in rows.items()}
    header = unpack(rows[header_row]) if header_row else [""] * max(widths.values())
    if _lacks_name_of_ids(header, [rows[n] for n in filled if n > header_row][:_HEAD]):
        header.insert(0, "")
    width = len(header)

    notes = list(grid.notes)
    if header_row != filled[0]:
        notes.append(f"Header: {f'row {header_row}' if header_row else 'none'} (--header-row)")
    # In a table of one column, an empty cell is an empty document and keeps its place.
    body = [n for n in (filled if width > 1 else rows) if n > header_row]
    if body and width > 1 and not rows[body[0]].strip(SEPARATOR + "-=:"):
        notes.append(f"Row {body.pop(0)} left out: it only has dashes")
    n_footer = options.footer_rows
    if n_footer is None:
        n_footer = _count_footer(body, rows, width)
    if n_footer:
        body, footer = body[:-n_footer], body[-n_footer:]
        notes.append(f"Rows left out as summaries or notes (--footer-rows): {listing(footer)}")
    if not body:
        raise ValueError("the table has a header but no rows; see --header-row")

    uneven = [n for n in body if widths[n] != width]
    if short := [n for n in uneven if widths[n] < width]:
        notes.append(f"Rows that end early, read with gaps: {listing(short)}")
    for n in uneven:
        cells = unpack(rows[n])
        if any(cells[width:]):
            raise ValueError(
                f"row {n} has {counted(len(cells), 'cell')} but the header has {width}; "
                "quote cells that hold the delimiter, or see --delimiter and --header-row"
            )
        rows[n] = pack((cells + [""] * width)[:width])
    places = {name: place for place, name in enumerate(distinct_names(header))}
    table = Table(places, width, [rows[n] for n in body], body, grid.delimiter, notes)
    table.places = {name: p for name, p in places.items() if header[p] or any(table.column(name))}
    return table


def _lacks_name_of_ids(header: list[str], body: list[str]) -> bool:
    """Whether each row is an id and then a number for each name, as R's write.table has it."""
    rows = list(map(unpack, body))
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return False
    distinct = len({row[0] for row in rows}) == len(rows)
    return distinct and not looks_numeric(rows[0][0]) and all(map(looks_numeric, rows[0][1:]))


def _find_header(head: dict[int, list[str]], options: ReadOptions) -> int:
    """The number of the row that names the columns, or 0 if the data starts at once."""
    asked = (options.id_column, options.label_column, options.known_column, *options.text_column)
    if wanted := {name_key(name) for name in asked if name}:
        for n, row in head.items():
            if wanted <= set(map(name_key, row)):
                return n

    # Titles leave gaps over columns that the data fills. Only a column of ids may lack a name.
    usage = Counter(column for row in head.values() for column, cell in enumerate(row) if cell)
    used = sorted(column for column, count in usage.items() if 2 * count > len(head))
    needed = set(used[1:] or used)
    first = next(iter(head))
    full = (n for n, row in head.items() if needed <= {c for c, cell in enumerate(row) if cell})
    candidate = next(full, first)
    cells = [cell for cell in head[candidate] if cell]
    if len(usage) == 1 and len(cells[0].split()) > _MOST_WORDS_IN_A_NAME:
        raise ValueError(
            f"row {candidate} reads like a document: pass --header-row 0 if it is one, "
            f"or --header-row {candidate} if it names the column"
        )
    numbers = [cell for cell in cells if looks_numeric(cell)]
    if 2 * len(numbers) <= len(cells) or cells == [str(n) for n in range(len(cells))]:
        return candidate

    above = [n for n, row in head.items() if n < candidate and 2 * sum(map(bool, row)) > len(used)]
    names = [n for n in above if not any(map(looks_numeric, head[n]))]
    if names:
        return names[-1]
    whole = [int(cell) for cell in numbers if cell.isdecimal() and len(cell) < 20]
    rising = len(whole) == len(numbers) > 2 and all(a < b for a, b in pairwise(whole))
    if rising or candidate != first or (len(numbers) < len(cells) and not head[candidate][0]):
        raise ValueError(
            f"row {candidate} holds numbers: pass --header-row {candidate} if they name the "
            "columns, or --header-row 0 if there is no header"
        )
    return 0


def _count_footer(body: list[int], rows: dict[int, str], width: int) -> int:
    """Count the last rows that are totals, or that are scraps set apart by a blank row."""

    def is_summary(row: list[str]) -> bool:
        words = [cell for cell in row if cell and not looks_numeric(cell)]
        return (
            len(words) == 1 and any(map(looks_numeric, row)) and bool(_SUMMARY.fullmatch(words[0]))
        )

    def is_scrap(row: list[str]) -> bool:
        filled = [cell for cell in row if cell]
        return 2 * len(filled) < width and (not row[0] or (len(filled) == 1 and " " in row[0]))

    count = 0
    for size in range(1, min(_MOST_FOOTER_ROWS, len(body) - 1) + 1):
        row = unpack(rows[body[-size]])
        if not (is_summary(row) or is_scrap(row)):
            break
        set_apart = body[-size] - body[-size - 1] > 1
        if set_apart or is_summary(row):
            count = size
    return count
