"""Describes clusters by their features, given profiles: how much of each they hold (K' x C)."""

import numpy as np
from numpy.typing import NDArray


def shares(values: NDArray, axis: int) -> NDArray:
    """Scale to sum to 1 along an axis. Where there is nothing to scale, the shares are equal."""
    totals = values.sum(axis=axis, keepdims=True, dtype=np.float64)
    uniform = np.full(values.shape, 1 / values.shape[axis])
    return np.divide(values, totals, out=uniform, where=totals > 0)


def distinctiveness(profiles: NDArray) -> NDArray:
    """The positive part of p ln(p / the corpus's p), p being a feature's share of a cluster.

    A cluster that differs in nothing from the corpus is described by p itself.
    """
    own = shares(profiles, 0)
    overall = shares(profiles.sum(axis=1, keepdims=True, dtype=np.float64), 0)
    scores = own * np.log(np.maximum(own / np.maximum(overall, 1e-300), 1))
    held = profiles.any(axis=0)
    plain = scores.sum(axis=0) < 1e-12
    scores[:, plain] = own[:, plain]
    scores[:, ~held] = 0
    return scores


def top_columns(profiles: NDArray, n: int) -> list[NDArray]:
    """For each cluster, up to `n` of its distinctive columns, the most distinctive first."""
    tops = []
    for scores in np.ascontiguousarray(distinctiveness(profiles).T):
        least = np.partition(scores, -n)[-n] if n < len(scores) else 0
        columns = np.flatnonzero((scores >= least) & (scores > 0))
        tops.append(columns[np.argsort(-scores[columns], kind="stable")[:n]])
    return tops
