"""Improves a sample's model by one pass over all rows, wherever they lie."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table, table_width
from ibfcc.solvers.annealed import revising
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.annealed.partition import entropy_of
from ibfcc.solvers.annealed.sample import LARGEST_MASS
from ibfcc.solvers.contract import Job, Solution

_BATCH_ENTRIES = 2**22
_LARGEST_COST = 1024  # nats: more than any two doubles can be apart


class Statistics(NamedTuple):
    """What a pass finds. The statistics of two sets of rows add up to those of both."""

    sums: NDArray
    mass: NDArray
    loss: float
    n_entries: float  # by the rows' weights

    def plus(self, other: Statistics) -> Statistics:
        return Statistics(*map(operator.add, self, other, strict=True))

    def rounded(self, n_rows: int) -> Statistics:
        """On a grid on which those of up to `n_rows` unweighted rows add exactly, in any order.

        The grid's step is at most 2e-15 of a row's mass for each row. The sums are overwritten.
        """
        # A double this large has no finer digits than the grid, so adding it rounds.
        large = 2.0 ** math.ceil(math.log2(LARGEST_MASS * n_rows))
        np.subtract(np.add(self.sums, large, out=self.sums), large, out=self.sums)
        loss = self.loss + 3 * large * _LARGEST_COST - 3 * large * _LARGEST_COST
        return self._replace(mass=self.mass + large - large, loss=loss)


class Tally:
    """Puts rows in their best clusters and adds them up, in doubles, which don't drift.

    Each sum takes its rows in order, so its bits don't depend on how they are cut into chunks.
    """

    def __init__(self, model: AnnealedModel, threads: int) -> None:
        self.model, self.threads, self.loss, self.n_entries = model, threads, 0.0, 0.0
        self.clusters = Clusters.empty(model.n_used, model.n_clusters, np.float64, threads)

    @property
    def statistics(self) -> Statistics:
        n_clusters, sums, mass, _ = self.clusters
        return Statistics(sums[:, :n_clusters], mass[:n_clusters], self.loss, self.n_entries)

    def restore(self, earlier: Statistics) -> None:
        sums, mass, _, _ = self.statistics
        sums[:], mass[:], self.loss, self.n_entries = earlier

    def add(self, rows: Rows, weights: NDArray) -> Statistics:
        """Add these rows. Returns the statistics so far, which later rows will overwrite."""
        model, threads, lanes = self.model, self.threads, table_width(1, np.float64)
        step = 1 + int(_BATCH_ENTRIES // (rows.mean_length + 16))
        packed, shares = None, new_table(min(step, len(rows)), lanes, np.float64)
        for start in range(0, len(rows), step):
            positions = start + np.flatnonzero(weights[start : start + step])
            if not len(positions):
                continue
            fits = model.place(rows.take(positions), threads)
            # A cluster's rows come together, while its sums are in the cache.
            labels = fits.labels.astype(np.min_scalar_type(model.n_clusters))
            order = np.argsort(labels, kind="stable")
            positions, labels, mass = positions[order], labels[order], fits.mass[order]
            counts = weights[positions] / model.typical_weight
            batch = model.read(rows.take(positions))
            packed = passes.pack(batch, model.n_used, mass, np.float64, threads, packed)
            # Each row is added to one vector of clusters: the one that holds its own.
            memberships = np.take(np.eye(lanes), labels % lanes, 0, shares[: len(labels)], "clip")
            offsets = (labels // lanes * lanes).astype(np.int32)
            passes.absorb(packed, mass, counts, memberships, self.clusters, threads, offsets)
            self.loss += float((fits.lowest[order] * mass * counts).sum())
            self.n_entries += float((packed.lengths() * weights[positions]).sum())
        return self.statistics


def refine(
    solution: Solution,
    sample: Rows,
    weights: NDArray,
    used: NDArray,
    add_up: Callable[[AnnealedModel], Statistics],
    job: Job,
    t_u: float | None,
) -> Solution:
    """Replace a sample's sums with those of all rows, which `add_up` finds for a given model.

    The columns then vote again, as most of them were too rare in the sample to be heard. That
    gains several times as much as further passes would.
    """
    model = revising.with_columns(cast(AnnealedModel, solution.model), used)
    smallness = np.log(np.maximum(model.mass.max() / np.maximum(model.mass, 1), 1))
    found = add_up(replace(model, handicaps=model.handicaps + model.extra_price * smallness))
    model = replace(model, sums=found.sums.astype(model.sums.dtype), mass=found.mass)
    objective = found.loss / found.mass.sum() - entropy_of(np.einsum("jc->j", model.sums))
    job.report(len(solution.history) + 1, objective)
    model = revising.with_votes(model, found.n_entries / model.typical_weight, job.threads)
    model = revising.recalibrated(model, sample, weights, t_u, job.threads)
    return Solution(model, [*solution.history, objective], solution.converged)
