"""The CSV files of a fit or a prediction."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ibfcc.io.atomic import replacing
from ibfcc.io.options import FilePath

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_BLOCK = 10_000


def write_memberships(
    path: FilePath,
    ids: Sequence[object],
    memberships: np.ndarray,
    typicality: np.ndarray | None = None,
) -> None:
    """One line a row: its id, its cluster, its membership of each cluster, and its typicality."""
    extra = {} if typicality is None else {"typicality": typicality}
    _write(path, "id", ids, memberships.argmax(axis=1), memberships, extra)


def write_features(path: FilePath, model: Any, feature_names: Sequence[str] | None = None) -> None:
    """One line a feature: its name, its cluster, and its membership of each cluster."""
    weights = model.feature_memberships_.T
    names = range(len(weights)) if feature_names is None else feature_names
    _write(path, "feature", names, model.column_labels_, weights, {})


def _write(
    path: FilePath,
    title: str,
    names: Sequence[object],
    clusters: np.ndarray,
    values: np.ndarray,
    extra: dict[str, np.ndarray],
) -> None:
    if len(names) != len(values):
        raise ValueError(f"there are {len(names):,} names for {len(values):,} lines")
    columns = [*(f"cluster_{c}" for c in range(values.shape[1])), *extra]
    line = "%s,%d" + ",%.7g" * len(columns) + "\n"
    with (
        replacing(path) as (draft,),
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.write(",".join([title, "cluster", *columns]) + "\n")
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            numbers = np.column_stack([part[block] for part in (clusters, values, *extra.values())])
            rows = zip(names[block], numbers.tolist(), strict=True)
            file.writelines(line % (_text_cell(str(name)), *row) for name, row in rows)


def _text_cell(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
