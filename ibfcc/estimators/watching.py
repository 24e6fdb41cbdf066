"""Tells the user how a fit is going, and what is amiss with its result."""

import sys
import warnings
from collections.abc import Callable
from time import perf_counter

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from ibfcc.solvers.contract import Progress
from ibfcc.solvers.temperature import sharpness_of

_COLLAPSED = 0.01  # sharpness


class Reporter:
    """A `Job.report` that prints each iteration and passes it to the user's callback."""

    def __init__(self, verbose: bool, callback: Callable[[Progress], object] | None) -> None:
        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function or None, not {callback!r}.")
        self.verbose, self.callback = verbose, callback
        self.iteration, self.start, self.stopped = 0, perf_counter(), False

    def __call__(self, total: int, objective: float) -> bool:
        self.iteration += 1
        progress = Progress(self.iteration, max(total, self.iteration), objective)
        if self.verbose:
            print(
                f"Iteration {progress.iteration} of about {progress.total}: "
                f"objective {objective:.6g}, {perf_counter() - self.start:.2f} s",
                file=sys.stderr,
            )
        if self.callback is not None and not self.stopped:
            self.stopped = bool(self.callback(progress))
        return self.stopped


def warn_of_faults(memberships: NDArray, labels: NDArray) -> None:
    """Warn if the memberships are all but uniform, or else if a cluster has no rows."""
    n_rows, n_clusters = memberships.shape
    some = np.arange(0, n_rows, 1 + n_rows // 10_000)
    top = memberships[some, labels[some]]
    if n_clusters > 1 and sharpness_of(top.max(keepdims=True), n_clusters) < _COLLAPSED:
        message = (
            f"The memberships are all close to 1/{n_clusters}. The temperature (t_u, or m for FCM) "
            "is too high for this data, or its rows are all alike."
        )
    elif len(empty := np.flatnonzero(np.bincount(labels, minlength=n_clusters) == 0)):
        message = (
            f"{len(empty)} of the {n_clusters} clusters are empty (the first is {empty[0]}): "
            "X may have fewer distinct groups of rows than n_clusters."
        )
    else:
        return
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
