"""Guidance that names rows by their ids, as the keywords of `IBFCC.fit`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ibfcc.io.cells import unpack
from ibfcc.io.dataset import Dataset
from ibfcc.io.grids import read_delimited
from ibfcc.io.names import ID_NAME, POSSIBLE_ID_NAME, name_key
from ibfcc.io.options import FilePath, ReadOptions
from ibfcc.io.wording import shorten

_FIRST_OF_A_PAIR = re.compile(r"(id|row|doc)[ _]?[1a]|a|first|left|from|source", re.IGNORECASE)


def read_guidance(
    data: Dataset,
    *,
    known_labels: FilePath | None = None,
    must_link: FilePath | None = None,
    cannot_link: FilePath | None = None,
    seed_terms: Mapping[str, Sequence[str]] | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """The keywords that guide a fit of `data.X`; none if there is no guidance.

    The files have two columns: an id and a cluster in `known_labels`, which adds to `data.known`,
    and two ids in the others. A cluster is a number if it is written as one, and otherwise a name.
    """
    options = ReadOptions(encoding=encoding)
    guidance: dict[str, Any] = {}
    rows = _Places(data) if known_labels or must_link or cannot_link else None
    known = list(data.known or [])
    if rows and known_labels:
        known = known or [""] * len(data.ids)
        for where, name, cluster in _pairs(known_labels, rows, options):
            row = rows.find(name, where)
            if cluster and known[row] not in ("", cluster):
                raise ValueError(
                    f"{where}: '{shorten(name)}' is given to both "
                    f"'{shorten(known[row])}' and '{shorten(cluster)}'"
                )
            known[row] = cluster or known[row]
    if known:
        if not any(known):
            raise ValueError("no row has a known cluster")
        guidance["known_labels"] = list(map(_cluster, known))
    for keyword, path in (("must_link", must_link), ("cannot_link", cannot_link)):
        if rows and path:
            guidance[keyword] = [
                (rows.find(first, where), rows.find(second, where))
                for where, first, second in _pairs(path, rows, options)
            ]
    if seed_terms:
        guidance["seed_terms"] = _seed_columns(seed_terms, data)
    return guidance


def _cluster(text: str) -> int | str:
    if not text:
        return -1
    return int(text) if re.fullmatch("0|-?[1-9][0-9]{0,17}", text) else text


class _Places:
    """The row of each id."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.rows: dict[str, int | None] = {}
        for row, name in enumerate(data.ids):
            self.rows[name] = None if name in self.rows else row

    def find(self, name: str, where: str) -> int:
        if (row := self.rows.get(name)) is not None:
            return row
        if name in self.rows:
            raise ValueError(f"{where}: several rows have the id '{shorten(name)}'")
        raise ValueError(
            f"{where}: no row has the id '{shorten(name)}' "
            f"(the first id is '{shorten(self.data.ids[0])}')"
        )

    def is_heading(self, cell: str) -> bool:
        patterns = (ID_NAME, POSSIBLE_ID_NAME, _FIRST_OF_A_PAIR)
        named = cell == self.data.recipe.id_column or any(p.fullmatch(cell) for p in patterns)
        return named and cell not in self.rows


def _pairs(path: FilePath, rows: _Places, options: ReadOptions) -> Iterator[tuple[str, str, str]]:
    """Where each line stands, and its two cells."""
    try:
        grid = read_delimited(Path(path), options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    lines = [(number, cells) for number, row in grid.rows.items() if any(cells := unpack(row))]
    if lines and rows.is_heading(lines[0][1][0]):
        del lines[0]
    if not lines:
        raise ValueError(f"{path}: the file lists no rows")
    for number, cells in lines:
        if len(cells) < 2 or any(cells[2:]):
            raise ValueError(f"{path}, line {number}: give two cells, with a comma between")
        yield f"{path}, line {number}", cells[0], cells[1]


def _seed_columns(seed_terms: Mapping[str, Sequence[str]], data: Dataset) -> dict[Any, list[int]]:
    names = data.feature_names or list(map(str, range(data.X.shape[1])))
    columns = {name_key(name): column for column, name in enumerate(names)}
    columns |= {name: column for column, name in enumerate(names)}

    def find(term: str) -> int:
        if (column := columns.get(term, columns.get(name_key(term)))) is not None:
            return column
        hint = f"features have names such as '{shorten(names[0])}'"
        if data.kind == "text":
            hint = "it may be absent, a stop word, rarer than --min-df or longer than --ngrams"
        raise ValueError(f"--seed-terms: '{shorten(term)}' is not a feature; {hint}")

    return {_cluster(str(name)): list(map(find, terms)) for name, terms in seed_terms.items()}
