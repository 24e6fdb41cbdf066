"""JSON Lines as a table."""

import json
from pathlib import Path
from typing import Any

from ibfcc.io.layout import Table
from ibfcc.io.names import distinct_names
from ibfcc.io.options import ReadOptions
from ibfcc.io.source import check_size, open_text


def read_json_lines(path: Path, options: ReadOptions) -> Table:
    """One object a line. Numbers keep their spelling, so that an id comes out as it went in."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
    skipped = set(options.skip_rows)
    records: dict[int, dict[str, str]] = {}
    with open_text(path, options) as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace() or number in skipped:
                continue
            try:
                records[number] = {k: _cell_text(v) for k, v in decoder.decode(line).items()}
            except (ValueError, AttributeError, RecursionError):
                raise ValueError(
                    f"line {number} is not a JSON object, and JSON Lines has one on each line; "
                    f"--skip-rows {number} leaves it out"
                ) from None
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    if not keys:
        raise ValueError("the file is empty")
    check_size(8 * len(keys) * len(records), options, f"a table of {len(keys):,} fields")
    columns = {
        name: [record.get(key, "") for record in records.values()]
        for name, key in zip(distinct_names(keys), keys, strict=True)
    }
    return Table(columns, list(records))


def _cell_text(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "; ".join(map(_cell_text, value))
    return "" if value is None else str(value).strip()
