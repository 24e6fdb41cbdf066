"""JSON Lines as a table."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ibfcc.io.cells import Table, pack
from ibfcc.io.names import distinct_names
from ibfcc.io.options import ReadOptions
from ibfcc.io.source import check_size, open_text

# Numbers keep their spelling, so that an id comes out as it went in.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_NOT_OBJECTS = (ValueError, AttributeError, RecursionError)


def read_json_lines(path: Path, options: ReadOptions) -> Table:
    """One object a line, or one array of objects."""
    skipped = set(options.skip_rows)
    with open_text(path, options) as text:
        is_array = text.read(100).lstrip().startswith("[")
        text.seek(0)
        records = _from_array(text.read(), skipped) if is_array else _from_lines(text, skipped)
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    if not keys:
        raise ValueError("the file is empty")
    check_size(len(keys) * len(records), options, f"a table of {len(keys):,} fields")
    rows = [pack([record.get(key, "") for key in keys]) for record in records.values()]
    places = {name: place for place, name in enumerate(distinct_names(keys))}
    return Table(places, len(keys), rows, list(records))


def _from_lines(lines: Iterable[str], skipped: set[int]) -> dict[int, dict[str, str]]:
    records = {}
    for number, line in enumerate(lines, 1):
        if not line.isspace() and number not in skipped:
            try:
                records[number] = _cells(_DECODER.decode(line))
            except _NOT_OBJECTS:
                raise ValueError(
                    f"line {number} is not a JSON object, and JSON Lines has one on each line; "
                    f"--skip-rows {number} leaves it out"
                ) from None
    return records


def _from_array(text: str, skipped: set[int]) -> dict[int, dict[str, str]]:
    try:
        items = enumerate(_DECODER.decode(text), 1)
        return {number: _cells(item) for number, item in items if number not in skipped}
    except _NOT_OBJECTS as error:
        raise ValueError(f"this is not a JSON array of objects ({error})") from None


def _cells(record: Any) -> dict[str, str]:
    return {key: _cell_text(value) for key, value in record.items()}


def _cell_text(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "; ".join(map(_cell_text, value))
    return "" if value is None else str(value)
