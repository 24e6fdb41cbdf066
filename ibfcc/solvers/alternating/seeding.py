"""A start from rows that lie far apart, as in greedy k-means++. It finds small, distant groups."""

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table, one_hot
from ibfcc.solvers.alternating.sample import Sample, subset, sum_squares

_TRIALS = 4


def seeded(sample: Sample, probe: NDArray, n_clusters: int, rng: np.random.Generator) -> NDArray:
    """Choose seeds among the probe's rows, and give each row to the nearest."""
    candidates = subset(sample.rows, probe)
    squares = sum_squares(candidates, 1)
    seeds: list[int] = []
    nearest, odds = np.full(len(probe), np.inf), np.ones(len(probe))
    for _ in range(n_clusters):
        running = np.cumsum(odds)
        trials = np.searchsorted(running, rng.random(_TRIALS) * running[-1])
        distances = _distances(candidates, subset(candidates, trials), 1) + squares[:, None]
        distances = distances.clip(0, nearest[:, None])
        best = distances.sum(axis=0).argmin()
        seeds.append(trials[best])
        nearest = odds = distances[:, best]
    distances = _distances(sample.rows, subset(candidates, np.array(seeds)), sample.threads)
    return one_hot(distances.argmin(axis=1), n_clusters, np.float64)


def _distances(rows: Rows, seeds: Rows, threads: int) -> NDArray:
    """Squared distances to the seeds, less each row's own squared length."""
    count = len(seeds)
    points = new_table(rows.n_columns, count, np.float64)
    passes.scatter(seeds, passes.LINEAR, one_hot(np.arange(count), count, np.float64), points, 1)
    squares = np.einsum("jc,jc->c", points, points)
    points *= -2
    distances = new_table(len(rows), count, np.float64)
    passes.gather(rows, passes.LINEAR, points, squares, distances, threads)
    return distances[:, :count]
