"""What the analyses that refit to part of the rows have in common."""

import warnings
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning


def quietly() -> AbstractContextManager:
    """For trial fits, whose faults, such as empty clusters, show in their labels."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)


def shared_rows(first: NDArray, second: NDArray, n_clusters: int) -> NDArray:
    """C x C: how many rows each cluster of one labelling shares with each of another."""
    cells = np.bincount(first * n_clusters + second, minlength=n_clusters**2)
    return cells.reshape(n_clusters, n_clusters)
