"""How well a model's clusters, and each row's place in them, recur under resampling."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from ibfcc.analysis.resampling import quietly, shared_rows
from ibfcc.estimators import inputs
from ibfcc.estimators.base import FuzzyCoclusterer

_SHARE = 0.8
_RECOVERED = 0.75


@dataclass(frozen=True, eq=False)
class Stability:
    """The result of `stability`. All values lie from 0 to 1, and clusters are the model's.

    Attributes
    ----------
    clusters : array of shape (C,)
        Each cluster's mean overlap with its match in a refit: the rows in both, over the rows in
        either (the Jaccard index). An empty cluster has 0.
    recurrence : array of shape (C,)
        The share of refits in which that overlap is at least 0.75.
    rows : array of shape (N,)
        The share of refits that put each row in the match of its cluster. A row that the model
        cannot place, such as an empty one, has 0.
    """

    clusters: NDArray
    recurrence: NDArray
    rows: NDArray = field(repr=False)


def stability(
    model: FuzzyCoclusterer,
    X: Any,
    *,
    n_resamples: int = 10,
    sample_weight: ArrayLike | None = None,
    random_state: Any = None,
) -> Stability:
    """Refit to random 80% samples of X, and see which of the model's clusters come back.

    Each refit has the model's parameters, a random start and no guidance. It labels all the rows,
    and its clusters are matched one to one with the model's so that they overlap most.

    Parameters
    ----------
    model : a fitted IBFCC, FCM, FCCM, FCCI or RFCC
        It is left as it is.
    X : matrix of shape (N, K)
        The rows that it was fitted to.
    n_resamples : int, default=10
        The number of refits.
    sample_weight : array of shape (N,), optional
        The weights that it was fitted with.
    random_state : int, Generator or RandomState, optional
        The seed.
    """
    if not isinstance(model, FuzzyCoclusterer):
        raise TypeError(
            f"model must be a fitted ibfcc estimator, not {type(model).__name__}. "
            "For a pipeline, give its last step and the rows as that step sees them."
        )
    n_resamples = inputs.whole_number("n_resamples", n_resamples)
    rng = inputs.as_generator(random_state)
    labels, placed, n_clusters = _places(model, X)
    weights = inputs.as_weights(sample_weight, len(labels))
    population = np.flatnonzero(placed & (weights > 0))
    if not len(population):
        return Stability(np.zeros(n_clusters), np.zeros(n_clusters), np.zeros(len(labels)))
    overlaps, returns = np.zeros((n_resamples, n_clusters)), np.zeros(len(labels))
    trial = type(model)(**model.get_params()).set_params(
        n_clusters=n_clusters, init="random", random_state=rng, verbose=False, callback=None
    )
    for overlap in overlaps:
        sample = rng.choice(population, round(_SHARE * len(population)), replace=False)
        seen = np.bincount(sample, minlength=len(labels))
        with quietly():
            found = trial.fit(X, sample_weight=weights * seen).labels_
        matches, overlap[:] = _match(labels[population], found[population], n_clusters)
        returns += placed & (found == matches[labels])
    recurrence = (overlaps >= _RECOVERED).mean(axis=0)
    return Stability(overlaps.mean(axis=0), recurrence, returns / n_resamples)


def _places(model: FuzzyCoclusterer, X: Any) -> tuple[NDArray, NDArray, int]:
    """Each row's cluster, whether it prefers any to another, and the number of clusters."""
    memberships = np.asarray(model.transform(X))
    n_clusters = memberships.shape[1]
    placed = (np.ptp(memberships, axis=1) > 0) | (n_clusters == 1)
    return memberships.argmax(axis=1), placed, n_clusters


def _match(labels: NDArray, found: NDArray, n_clusters: int) -> tuple[NDArray, NDArray]:
    """For each cluster of `labels`, its partner in `found` and their Jaccard index."""
    both = shared_rows(labels, found, n_clusters)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    overlaps = both / np.maximum(either, 1)
    clusters, matches = linear_sum_assignment(overlaps, maximize=True)
    return matches, overlaps[clusters, matches]
