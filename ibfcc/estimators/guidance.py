"""Reads guidance in the forms that users give it."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ibfcc.solvers.guidance import Guidance


def read_guidance(
    n_rows: int,
    n_clusters: int,
    feature_names: NDArray,
    known_labels: ArrayLike | None,
    must_link: ArrayLike | None,
    cannot_link: ArrayLike | None,
    seed_terms: Mapping[Any, Sequence] | None,
) -> tuple[Guidance, list]:
    """The guidance, and each cluster's name: the user's, or else its number."""
    given = np.full(n_rows, -1) if known_labels is None else _one_for_each(known_labels, n_rows)
    seed_terms = {} if seed_terms is None else seed_terms
    if not isinstance(seed_terms, Mapping):
        raise ValueError("seed_terms must map each cluster's number or name to a list of features.")
    rows = np.flatnonzero(given != -1) if given.dtype != object else np.arange(n_rows)
    labels = {
        row: label
        for row, label in zip(rows, given[rows].tolist(), strict=True)
        if _is_known(label)
    }
    names = _cluster_names([*labels.values(), *seed_terms], n_clusters)
    numbers = {name: number for number, name in enumerate(names)} | {
        n: n for n in range(n_clusters)
    }

    known = np.full(n_rows, -1)
    for row, label in labels.items():
        known[row] = _number(label, numbers, n_clusters, f"known_labels gives row {row}")
    columns = {name: column for column, name in enumerate(feature_names)} if seed_terms else {}
    seeds = [
        (
            _column(term, columns, len(feature_names)),
            _number(label, numbers, n_clusters, "seed_terms has"),
        )
        for label, terms in seed_terms.items()
        for term in ([terms] if np.ndim(terms) == 0 and not isinstance(terms, set) else terms)
    ]
    must, cannot = (
        _pairs("must_link", must_link, n_rows),
        _pairs("cannot_link", cannot_link, n_rows),
    )
    return Guidance.of(known, must, cannot, np.array(seeds, np.int64).reshape(-1, 2)), names


def _one_for_each(known_labels: Any, n_rows: int) -> NDArray:
    given = np.asarray(known_labels)
    if given.shape != (n_rows,):
        raise ValueError(f"known_labels has shape {given.shape}, but X has {n_rows} rows.")
    return given if given.dtype.kind in "iuf" else np.asarray(known_labels, object)


def _is_known(label: Any) -> bool:
    if isinstance(label, str):
        return label not in ("", "-1")
    # pandas's missing value can't be compared, so it is known by how it prints.
    return label is not None and str(label) not in ("nan", "<NA>") and label != -1


def _cluster_names(labels: list, n_clusters: int) -> list:
    """Names take, in alphabetical order, the lowest numbers that are not given as labels."""
    texts = sorted({label for label in labels if isinstance(label, str)})
    free = sorted(set(range(n_clusters)) - set(labels))
    if len(texts) > len(free):
        needed = len(texts) + n_clusters - len(free)
        raise ValueError(f"The guidance names {needed} clusters, but n_clusters={n_clusters}.")
    named = dict(zip(free, texts, strict=False))
    return [named.get(number, number) for number in range(n_clusters)]


def _number(label: Any, numbers: dict, n_clusters: int, where: str) -> int:
    if label not in numbers:
        raise ValueError(
            f"{where} the cluster {label!r}. Use a name, or a number from 0 to {n_clusters - 1}."
        )
    return numbers[label]


def _column(term: Any, columns: dict, n_features: int) -> int:
    if term in columns:
        return columns[term]
    if isinstance(term, Real) and term in range(n_features):
        return int(float(term))
    raise ValueError(
        f"seed_terms has {term!r}, which is no feature. Names need a DataFrame or feature_names."
    )


def _pairs(name: str, pairs: Any, n_rows: int) -> NDArray:
    if pairs is None or not len(pairs):
        return np.empty((0, 2), np.int64)
    found = np.asarray(list(pairs) if isinstance(pairs, set) else pairs)
    if found.ndim != 2 or found.shape[1] != 2 or found.dtype.kind not in "iu":
        raise ValueError(f"{name} must be pairs of row numbers, such as [(0, 5), (2, 7)].")
    for first, second in found[((found < 0) | (found >= n_rows)).any(axis=1)][:1]:
        raise ValueError(f"{name} pairs rows {first} and {second}, but X has {n_rows} rows.")
    return found.astype(np.int64)
