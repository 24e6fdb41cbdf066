"""The CSV files of a fit or a prediction."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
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
    _write_lines(path, "id", [Lines(ids, memberships.argmax(axis=1), memberships, extra)], names)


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

    _write_lines(path, "id", map(place, parts), names)
    return totals


def write_features(path: FilePath, model: Any, feature_names: Sequence[str] | None = None) -> None:
    """One line a feature: its name, its cluster, and its membership of each cluster."""
    weights = model.feature_memberships_.T
    ids = range(len(weights)) if feature_names is None else feature_names
    lines = Lines(ids, model.column_labels_, weights, {})
    _write_lines(path, "feature", [lines], cluster_names(model))


def _write_lines(
    path: FilePath, title: str, parts: Iterable[Lines], names: Sequence[object]
) -> None:
    """Write each part as it comes. The file appears once all are written."""
    named = {
        c: f",{_text_cell(name)}" for c, name in enumerate(names) if name and isinstance(name, str)
    }
    with (
        replacing(path) as (draft,),
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        for number, (ids, clusters, values, extra) in enumerate(parts):
            if len(ids) != len(values):
                raise ValueError(f"there are {len(ids):,} names for {len(values):,} lines")
            columns = [*(f"cluster_{c}" for c in range(values.shape[1])), *extra]
            if number == 0:
                file.write(",".join([title, "cluster", *columns, *["name"] * bool(named)]) + "\n")
            form, unnamed = "%s,%d" + ",%.7g" * len(columns) + "%s\n", "," * bool(named)
            size = _CELLS_AT_ONCE // len(columns) + 1
            for block in (slice(start, start + size) for start in range(0, len(values), size)):
                cells = np.column_stack([part[block] for part in (values, *extra.values())])
                rows = zip(ids[block], clusters[block].tolist(), cells.tolist(), strict=True)
                file.writelines(
                    form % (_text_cell(str(name)), cluster, *row, named.get(cluster, unnamed))
                    for name, cluster, row in rows
                )


def _text_cell(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
