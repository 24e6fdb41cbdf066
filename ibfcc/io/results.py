"""The CSV files of a fit or a prediction."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ibfcc.analysis.overview import cluster_names
from ibfcc.io.atomic import replacing
from ibfcc.io.dataset import Dataset
from ibfcc.io.options import FilePath
from ibfcc.io.wording import counted

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_CELLS_AT_ONCE = 200_000
_FIRST_HALVES = np.array([b",%.3f" % (n / 1000) for n in range(1001)])
_SECOND_HALVES = np.array([b"%04d" % n for n in range(10_000)])


class Lines(NamedTuple):
    """Some lines of a file of results."""

    ids: Sequence[object]
    clusters: np.ndarray
    memberships: np.ndarray
    extra: Mapping[str, np.ndarray]  # further columns of numbers, by their names


def write_memberships(
    path: FilePath,
    ids: Sequence[object],
    memberships: np.ndarray,
    names: Sequence[object] = (),
    **extra: np.ndarray,
) -> None:
    """One line a row: its id, its cluster and its membership of each cluster.

    Each keyword, such as `typicality`, adds a column. So do `names`, a model's `cluster_names_`,
    if any of them is text.
    """
    lines = Lines(ids, memberships.argmax(axis=1), memberships, extra)
    _write_lines(path, "id", [lines], names, _seven_decimals)


@dataclass
class Totals:
    """What `write_predictions` wrote."""

    sizes: np.ndarray
    n_empty: int = 0

    def __str__(self) -> str:
        empty = f"; {self.n_empty:,} empty, with equal memberships" if self.n_empty else ""
        return f"Placed {counted(int(self.sizes.sum()), 'row')}{empty}"


def write_predictions(path: FilePath, model: Any, parts: Iterable[Dataset]) -> Totals:
    """Place the rows of each data set, and write their memberships before taking the next."""
    names = cluster_names(model)
    totals = Totals(np.zeros(len(names), np.int64))

    def place(part: Dataset) -> Lines:
        memberships = np.asarray(model.transform(part.X))
        clusters = memberships.argmax(axis=1)
        totals.sizes += np.bincount(clusters, minlength=len(names))
        totals.n_empty += int(part.empty_rows().sum())
        extra = {"typicality": model.typicality(part.X)} if hasattr(model, "typicality") else {}
        return Lines(part.ids, clusters, memberships, extra)

    _write_lines(path, "id", map(place, parts), names, _seven_decimals)
    return totals


def write_features(path: FilePath, model: Any, feature_names: Sequence[str] | None = None) -> None:
    """One line a feature: its name, its cluster, and its membership of each cluster."""
    weights = model.feature_memberships_.T
    ids = range(len(weights)) if feature_names is None else feature_names
    lines = Lines(ids, model.column_labels_, weights, {})
    _write_lines(path, "feature", [lines], cluster_names(model), _seven_digits)


def _write_lines(
    path: FilePath,
    title: str,
    parts: Iterable[Lines],
    names: Sequence[object],
    spell: Callable[[np.ndarray], list[str]],
) -> None:
    """Write each part as it comes. The file appears once all are written."""
    names = [name if isinstance(name, str) else "" for name in names]
    with (
        replacing(path) as (draft,),
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        for number, (ids, clusters, values, extra) in enumerate(parts):
            if len(ids) != len(values):
                raise ValueError(f"there are {len(ids):,} names for {len(values):,} lines")
            n_clusters = values.shape[1]
            columns = [title, "cluster", *(f"cluster_{c}" for c in range(n_clusters)), *extra]
            endings = ["\n"] * n_clusters
            if any(names):
                columns, endings = [*columns, "name"], [f",{_text_cell(n)}\n" for n in names]
            if number == 0:
                file.write(",".join(columns) + "\n")
            starts, size = [f",{c}" for c in range(n_clusters)], _CELLS_AT_ONCE // n_clusters + 1
            for block in (slice(start, start + size) for start in range(0, len(values), size)):
                own = clusters[block].tolist()
                pieces = (
                    map(_text_cell, map(str, ids[block])),
                    map(starts.__getitem__, own),
                    spell(values[block]),
                    *(_seven_digits(column[block, None]) for column in extra.values()),
                    map(endings.__getitem__, own),
                )
                file.write("".join(chain.from_iterable(zip(*pieces, strict=True))))


def _seven_digits(values: np.ndarray) -> list[str]:
    """Each row's numbers, each after a comma."""
    form = ",%.7g" * values.shape[1]
    return [form % tuple(row) for row in values.tolist()]


def _seven_decimals(values: np.ndarray) -> list[str]:
    """The same for numbers from 0 to 1, by looking up their two halves, which is far faster."""
    whole = np.rint(values.astype(np.float64) * 1e7)
    if not (whole.min() >= 0 and whole.max() <= 1e7):
        raise ValueError("memberships must lie from 0 to 1")
    first, second = np.divmod(whole.astype(np.int32), 10_000)
    cells = np.empty(values.shape, [("first", "S6"), ("second", "S4")])
    cells["first"], cells["second"] = _FIRST_HALVES[first], _SECOND_HALVES[second]
    return list(map(bytes.decode, cells.view(f"S{10 * values.shape[1]}").ravel().tolist()))


def _text_cell(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
