"""How well two fits to different rows agree."""

from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ibfcc.analysis.pool import Pool
from ibfcc.analysis.resampling import shared_rows
from ibfcc.estimators.ibfcc import IBFCC

_SHRINKAGE = 0.1  # nats: of two numbers that recur equally well, the one that says more wins
_SHUFFLED_ROWS = 300  # few rows need several shuffles to show what chance gives


def of_tenths(pool: Pool, n_clusters: int, rng: np.random.Generator) -> float:
    """For fits that each lack a different tenth of the rows, on the rows that both have."""
    folds = pool.folds(rng)
    first, second = (_labels(pool, folds != fold, n_clusters, rng)[folds > 1] for fold in (0, 1))
    return _agreement(first, second, n_clusters, rng)


def of_halves(pool: Pool, n_clusters: int, rng: np.random.Generator) -> float:
    """For fits that share no rows, and so none of one sample's accidents."""
    halves = pool.folds(rng) % 2
    first, second = (_labels(pool, halves == half, n_clusters, rng) for half in (0, 1))
    return _agreement(first, second, n_clusters, rng)


def of_noise(pool: Pool, n_clusters: int, rng: np.random.Generator) -> float:
    """For halves of noise that is shaped like the pool."""
    return of_halves(pool.noise(rng), n_clusters, rng)


def _labels(pool: Pool, seen: NDArray, n_clusters: int, rng: np.random.Generator) -> NDArray:
    # Labels don't depend on the temperature, and giving one saves its calibration.
    trial = IBFCC(n_clusters, t_u=1.0, n_init=1, n_threads=1, random_state=rng)
    return trial.fit(pool.matrix, sample_weight=pool.weights * seen).labels_


def _agreement(first: NDArray, second: NDArray, n_clusters: int, rng: np.random.Generator) -> float:
    """Shrunk adjusted mutual information, times the share of the clusters that have rows."""
    shared, entropy = _information(first, second, n_clusters)
    shuffles = (rng.permutation(second) for _ in range(1 + _SHUFFLED_ROWS // (len(first) + 10)))
    chance = fmean(_information(first, shuffled, n_clusters)[0] for shuffled in shuffles)
    filled = np.mean([np.bincount(labels, minlength=n_clusters) > 0 for labels in (first, second)])
    return float(filled) * max(shared - chance, 0) / (entropy - chance + _SHRINKAGE)


def _information(first: NDArray, second: NDArray, n_clusters: int) -> tuple[float, float]:
    """The mutual information of two labellings, and their mean entropy."""
    joint = shared_rows(first, second, n_clusters) / max(len(first), 1)
    entropies = float(entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum())
    return entropies - float(entr(joint).sum()), entropies / 2
