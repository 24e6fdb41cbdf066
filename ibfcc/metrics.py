"""Scores for a clustering, with known classes and without.

Equation numbers are those of Liu, Wu, Liu and Chao (2017), PLoS ONE 12(4): e0176536. Classes and
cluster labels may be of any hashable type. Below, n_kc rows of class k lie in cluster c.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import betaln

__all__ = [
    "clustering_score",
    "empty_clusters",
    "entropy",
    "f_measure",
    "information_retained",
    "log_p_values",
    "p_values",
    "partition_coefficient",
    "partition_entropy",
]

_CHUNK = 16384  # Rows or values handled at a time, so that temporary arrays stay small.


def f_measure(classes: ArrayLike, labels: ArrayLike) -> float:
    """Each class's F1 score in its best cluster, averaged by class size (Eqs 13-16).

    It lies in (0, 1], and higher is better.
    """
    table, class_sizes, cluster_sizes = _contingency(classes, labels)
    scores = 2 * table.data / (class_sizes[table.row] + cluster_sizes[table.col])
    best = np.zeros(len(class_sizes))
    np.maximum.at(best, table.row, scores)
    return float(np.average(best, weights=class_sizes))


def entropy(classes: ArrayLike, labels: ArrayLike, *, base: float = 10) -> float:
    """The entropy of the classes within a cluster, averaged by cluster size (Eqs 17-18).

    Lower is better, and 0 means pure clusters. The paper's values fit `base` 10.
    """
    table, _, cluster_sizes = _contingency(classes, labels)
    nats = table.data @ np.log(cluster_sizes[table.col] / table.data) / cluster_sizes.sum()
    return _in_base(nats, base)


def log_p_values(classes: ArrayLike, labels: ArrayLike) -> NDArray[np.float64]:
    """The natural logarithms of `p_values`, which stay finite where those underflow to 0."""
    table, class_sizes, cluster_sizes = _contingency(classes, labels)
    tails = _log_upper_tail(
        table.data, class_sizes[table.row], cluster_sizes[table.col], int(cluster_sizes.sum())
    )
    smallest = np.zeros(len(cluster_sizes))
    np.minimum.at(smallest, table.col, tails)
    return smallest


def p_values(classes: ArrayLike, labels: ArrayLike) -> NDArray[np.float64]:
    """Each cluster's p-value for the class in which it is most enriched (Eq 19).

    That is the chance that a random set of rows of the cluster's size holds n_kc or more of class
    k, at its smallest over the classes, with no correction for multiple tests. There is one value
    per label that occurs, in sorted order (in order of appearance if the labels can't be sorted).
    """
    return np.exp(log_p_values(classes, labels))


def clustering_score(classes: ArrayLike, labels: ArrayLike, *, cutoff: float = 0.05) -> float:
    """The mean of the clusters' p-values, each capped at `cutoff`. Lower is better.

    This is Eq 20, reconstructed from the paper's prose. Empty clusters don't count.
    """
    if not 0 < cutoff <= 1:
        raise ValueError(f"cutoff must lie in (0, 1], not {cutoff}.")
    return float(np.minimum(p_values(classes, labels), cutoff).mean())


def empty_clusters(labels: ArrayLike, n_clusters: int) -> int:
    """How many of the `n_clusters` that were asked for hold no row."""
    found = int(label_codes(labels).max()) + 1
    if found > n_clusters:
        raise ValueError(f"labels holds {found} clusters, more than n_clusters={n_clusters}.")
    return n_clusters - found


def partition_coefficient(memberships: ArrayLike) -> float:
    """Bezdek's mean of sum_c u_ci^2: 1 for crisp memberships, 1/C for uniform ones."""
    checked = _check_memberships(memberships)
    return float(np.einsum("ic,ic->i", checked, checked).mean(dtype=np.float64))


def partition_entropy(memberships: ArrayLike, *, base: float = np.e) -> float:
    """Bezdek's mean entropy of a row's memberships: 0 for crisp ones, log C for uniform ones."""
    checked = _check_memberships(memberships)
    return _in_base(abs(_sum_x_log_x(checked)) / len(checked), base)


def information_retained(X: Any, memberships: ArrayLike) -> float:
    """The share of the rows' information about the features that the clusters keep.

    This is I(cluster; feature) / I(row; feature), with X, scaled to sum to 1, as the joint
    distribution of rows and features. It is 0 for one cluster and 1 for a cluster per row, and 1
    if all rows are alike, since nothing can then be lost.

    Parameters
    ----------
    X : array or sparse matrix of shape (N, K)
        Non-negative data.
    memberships : array of shape (N, C) or (N,)
        Memberships whose rows sum to 1, or one cluster label per row.
    """
    counts = X.tocsr() if sparse.issparse(X) else np.asarray(X)
    if np.ndim(memberships) == 1:
        codes = label_codes(memberships, "memberships")
        weights = sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
    else:
        weights = _check_memberships(memberships)
    if counts.ndim != 2 or counts.shape[0] != weights.shape[0]:
        raise ValueError(
            f"X has shape {counts.shape}, but there are memberships for {weights.shape[0]} rows."
        )
    # Blocks of at least K rows keep the cost of adding up the K x C products in proportion.
    step = max(_CHUNK, counts.shape[1])
    by_cluster = np.zeros((counts.shape[1], weights.shape[1]))
    row_entropy = 0.0
    for start in range(0, counts.shape[0], step):
        block = sparse.csr_array(counts[start : start + step], dtype=np.float64, copy=True)
        block.sum_duplicates()
        if not (np.isfinite(block.data) & (block.data >= 0)).all():
            raise ValueError("X must be finite and non-negative: see TableEncoder.")
        row_entropy += _weighted_entropy(block.data, block.sum(axis=1))
        by_cluster += block.T @ weights[start : start + step]
    total = by_cluster.sum()
    if total == 0:
        raise ValueError("X is all zeros.")
    feature_entropy = _weighted_entropy(by_cluster.sum(axis=1), total)
    available = feature_entropy - row_entropy
    if available <= 1e-12 * total:
        return 1.0
    kept = feature_entropy - _weighted_entropy(by_cluster, by_cluster.sum(axis=0))
    return float(np.clip(kept / available, 0, 1))


def _weighted_entropy(entries: NDArray[np.float64], totals: ArrayLike) -> float:
    """The sum over groups of a group's total times the entropy of its entries."""
    return _sum_x_log_x(np.asarray(totals)) - _sum_x_log_x(entries)


def _sum_x_log_x(values: NDArray[np.floating]) -> float:
    """The sum of x ln x, with 0 ln 0 = 0, in chunks that stay in the cache."""
    flat, tiny = values.ravel(order="K"), np.finfo(values.dtype).tiny
    chunks = (flat[start : start + _CHUNK] for start in range(0, len(flat), _CHUNK))
    return sum(float((chunk * np.log(np.maximum(chunk, tiny))).sum()) for chunk in chunks)


def _in_base(nats: float, base: float) -> float:
    if not base > 1:
        raise ValueError(f"base must be above 1, not {base}.")
    return float(nats / np.log(base))


def _check_memberships(memberships: ArrayLike) -> NDArray[np.floating]:
    checked = np.asarray(memberships)
    if checked.dtype != np.float32:
        checked = checked.astype(np.float64, copy=False)
    if checked.ndim != 2 or not checked.size:
        raise ValueError(f"memberships must be rows by clusters, not of shape {checked.shape}.")
    # The tolerance admits memberships that were rounded on their way through a file.
    if not (checked.min() >= 0 and np.allclose(np.einsum("ic->i", checked), 1, atol=0.01)):
        raise ValueError("memberships must be non-negative, and each row must sum to 1.")
    return checked


def label_codes(labels: Any, name: str = "labels") -> NDArray[np.intp]:
    """Number the distinct labels from 0, sorted if they can be. Errors call them `name`."""
    # NumPy would make a matrix of a list of tuples, and the same text of 1 and "1".
    values = np.fromiter(labels, object) if isinstance(labels, list | tuple) else np.asarray(labels)
    if values.ndim != 1 or not values.size:
        raise ValueError(f"{name} must hold one label per row, but has shape {values.shape}.")
    if values.dtype.kind in "OUS":  # Hashing text is several times faster than sorting it.
        items = values.tolist()
        distinct = list(dict.fromkeys(items))
        with suppress(TypeError):
            distinct = sorted(distinct)
        numbers = {label: number for number, label in enumerate(distinct)}
        codes = np.fromiter(map(numbers.__getitem__, items), np.intp, len(items))
    else:
        unique, codes = np.unique(values, return_inverse=True)
        distinct = unique[-1:].tolist()  # NaN sorts last.
    if any(isinstance(label, float) and np.isnan(label) for label in distinct):
        raise ValueError(f"{name} holds NaN. Leave out the rows that have no label.")
    return codes


def _contingency(
    classes: ArrayLike, labels: ArrayLike
) -> tuple[sparse.coo_array, NDArray[np.intp], NDArray[np.intp]]:
    """The non-zero counts n_kc, the classes' sizes and the clusters' sizes."""
    rows, columns = label_codes(classes, "classes"), label_codes(labels)
    if len(rows) != len(columns):
        raise ValueError(f"There are {len(rows)} classes but {len(columns)} labels.")
    table = sparse.csr_array((np.ones(len(rows)), (rows, columns))).tocoo()
    return table, np.bincount(rows), np.bincount(columns)


def _log_upper_tail(
    hits: NDArray[np.float64], marked: NDArray[np.intp], drawn: NDArray[np.intp], total: int
) -> NDArray[np.float64]:
    """ln P(at least `hits` of `drawn` rows are among the `marked` rows of `total`), per cell.

    SciPy's `hypergeom.logsf` loops over the cells in Python, and sums every term of each tail.
    This sums all tails at once, each from its largest term until the terms no longer count.
    """
    # Below the mean the terms first grow, so take the complement: the unmarked rows' upper tail.
    flip = hits * total <= marked * drawn
    hits = np.where(flip, drawn - hits + 1, hits)
    marked = np.where(flip, total - marked, marked)
    first = (
        _log_choose(marked, hits)
        + _log_choose(total - marked, drawn - hits)
        - _log_choose(total, drawn)
    )
    sums = np.ones(len(hits))
    cells = np.flatnonzero(np.isfinite(first))
    term, count = sums[cells], hits[cells]
    while len(cells):
        marked_left, drawn_left = marked[cells] - count, drawn[cells] - count
        count = count + 1
        term = term * marked_left * drawn_left / (count * (total - marked[cells] - drawn_left + 1))
        sums[cells] += term
        counting = term > np.finfo(float).eps
        cells, term, count = cells[counting], term[counting], count[counting]
    tails = first + np.log(sums)
    tails[flip] = np.log1p(-np.exp(tails[flip]))
    return tails


def _log_choose(n: Any, k: Any) -> NDArray[np.float64]:
    """ln of n choose k, which is minus infinity for k = n + 1."""
    return -np.log1p(n) - betaln(n - k + 1, k + 1)
