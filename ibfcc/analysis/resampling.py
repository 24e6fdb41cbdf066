"""Fits to part of the rows, and how their clusters compare."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning


def trial_labels(model: Any, X: Any, weights: NDArray) -> NDArray:
    """Fit to the rows that have weight, and label all rows.

    A trial's faults, such as empty clusters, show in its labels, so it doesn't warn of them.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(X, sample_weight=weights).labels_


def shared_rows(first: NDArray, second: NDArray, n_clusters: int) -> NDArray:
    """C x C: how many rows each cluster of one labelling shares with each of another."""
    cells = np.bincount(first * n_clusters + second, minlength=n_clusters**2)
    return cells.reshape(n_clusters, n_clusters)
