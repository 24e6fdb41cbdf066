"""Improves a model by passes over rows that are too many to anneal, wherever they lie."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import one_hot, table_width
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.annealed.partition import entropy_of
from ibfcc.solvers.contract import Job, Solution

_PASSES = 2
_BATCH_CELLS = 2**21  # entries and memberships held at a time


class Statistics(NamedTuple):
    """What a pass finds. The statistics of two sets of rows add up to those of both."""

    sums: NDArray
    mass: NDArray
    loss: float


def statistics(rows: Rows, weights: NDArray, model: AnnealedModel, threads: int) -> Statistics:
    """Put each row in its best cluster and add the clusters up, in doubles, which don't drift."""
    n_clusters = model.n_clusters
    lanes = table_width(1, np.float64)
    clusters, loss = Clusters.empty(model.n_used, n_clusters, np.float64), 0.0
    step = 1 + int(_BATCH_CELLS // (rows.mean_length + 8))
    for start in range(0, len(rows), step):
        batch = rows.take(np.arange(start, min(start + step, len(rows))))
        counts = weights[start : start + step] / model.typical_weight
        fits = model.place(batch, threads)
        packed = passes.pack(model.read(batch), model.n_used, fits.mass, np.float64, threads)
        # Each row is added to one vector of clusters: the one that holds its own.
        within, offsets = fits.labels % lanes, (fits.labels // lanes * lanes).astype(np.int32)
        memberships = one_hot(within, lanes, np.float64)
        passes.absorb(packed, fits.mass, counts, memberships, clusters, threads, offsets)
        loss += float((fits.lowest * fits.mass * counts).sum())
    return Statistics(clusters.sums[:, :n_clusters], clusters.mass[:n_clusters], loss)


def with_columns(model: AnnealedModel, used: NDArray) -> AnnealedModel:
    """The model with room for these columns too."""
    used = used | model.used
    known = model.used[used]
    if known.all():
        return model
    sums = np.zeros((len(known), model.n_clusters), model.sums.dtype)
    column_weights = np.full(len(known), model.new_column_weight)
    sums[known], column_weights[known] = model.sums, model.column_weights
    return replace(model, used=used, sums=sums, column_weights=column_weights)


def refine(
    solution: Solution, used: NDArray, add_up: Callable[[AnnealedModel], Statistics], job: Job
) -> Solution:
    """Replace a sample's sums with those of all rows, which `add_up` finds for a given model."""
    model = with_columns(cast(AnnealedModel, solution.model), used)
    history = list(solution.history)
    for left in reversed(range(_PASSES)):
        found = add_up(model)
        model = replace(model, sums=found.sums, mass=found.mass)
        history.append(found.loss / found.mass.sum() - entropy_of(np.einsum("jc->j", found.sums)))
        if job.report(len(history) + left, history[-1]):
            break
    return Solution(model, history, solution.converged)
