"""Summaries of memberships that a person can read. None needs more than N x C memory."""

from typing import Any

import numpy as np

_BLOCK = 65536


def cluster_names(model: Any) -> list[str]:
    """The name that guidance gave to each cluster, or ""."""
    names = getattr(model, "cluster_names_", None) or range(len(model.get_feature_names_out()))
    return [name if isinstance(name, str) else "" for name in names]


def cluster_titles(model: Any) -> list[str]:
    """Each cluster's number, followed by its name if it has one."""
    return [f"{number} {name}".strip() for number, name in enumerate(cluster_names(model))]


def overlap(memberships: np.ndarray) -> np.ndarray:
    """The cosine between the memberships of each two clusters: 0 if they share no row, up to 1."""
    products = np.zeros((memberships.shape[1],) * 2)
    for start in range(0, len(memberships), _BLOCK):
        block = memberships[start : start + _BLOCK].astype(np.float64)
        products += block.T @ block
    norms = np.sqrt(np.maximum(products.diagonal(), 1e-100))
    return products / np.outer(norms, norms)


def best_rows(labels: np.ndarray, scores: np.ndarray, n_clusters: int, n: int) -> list[np.ndarray]:
    """For each cluster, its `n` rows with the highest scores. Rows that score 0 are left out."""
    rows = np.flatnonzero(scores > 0)
    rows = rows[np.lexsort((-scores[rows], labels[rows]))]
    starts = np.searchsorted(labels[rows], np.arange(1, n_clusters))
    return [members[:n] for members in np.split(rows, starts)]


def straddling_rows(
    memberships: np.ndarray, eligible: np.ndarray, n: int, least: float = 0.1
) -> list[tuple[int, int, int]]:
    """Up to `n` of (row, its cluster, its second cluster), the most evenly shared first.

    The second membership is at least `least`. Each pair of clusters has a turn before any repeats.
    """
    if memberships.shape[1] < 2:
        return []
    blocks = np.array_split(memberships, len(memberships) // _BLOCK + 1)
    second = np.concatenate([np.partition(block, -2, axis=1)[:, -2].copy() for block in blocks])
    rows = np.flatnonzero(eligible & (second >= least))
    turns: dict[frozenset[int], int] = {}
    found = []
    for row in rows[np.argsort(-second[rows], kind="stable")[: 20 * n]]:
        own, other = np.argsort(-memberships[row], kind="stable")[:2].tolist()
        pair = frozenset((own, other))
        turns[pair] = turns.get(pair, 0) + 1
        found.append((turns[pair], (int(row), own, other)))
    return [entry for _, entry in sorted(found, key=lambda item: item[0])[:n]]
