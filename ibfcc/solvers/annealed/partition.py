"""A fuzzy partition of the sample, and the steps that improve it."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters, Pace, RowState
from ibfcc.solvers.annealed.sample import Sample
from ibfcc.solvers.annealed.steering import Steering

_PRIOR_ROWS = 15.0  # a column must be in this many rows to get half of its vote


class Partition:
    """Memberships (U) with their sums (S, n), kept in step, and the weights of the columns."""

    def __init__(
        self,
        sample: Sample,
        memberships: NDArray,
        n_clusters: int,
        threads: int,
        steering: Steering | None = None,
    ) -> None:
        self.steering = steering
        self.sample, self.n_clusters, self.threads = sample, n_clusters, threads
        self.rows = sample.rows
        self.state = RowState(memberships)
        self.n_blocks = _block_count(len(self.rows), n_clusters)
        self.importance = sample.mass.astype(np.float64) * sample.weights
        self.column_weights = np.ones(self.rows.n_columns)
        self.floor = 1.0  # the weight of a column about which nothing is known
        self.objective = 0.0
        self.extra_price = 0.0  # what it took to keep strangers out of small clusters
        self._counted = False
        self._whole = float(self.importance.sum())
        self._totals = self._column_totals()
        self._entropy = entropy_of(self._totals)

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters.empty(self.rows.n_columns, self.n_clusters, self.sample.dtype, self.threads)

    @property
    def clusters(self) -> Clusters:
        if not self._counted:
            sample = self.sample
            passes.absorb(
                self.rows, sample.mass, sample.weights, self.state.memberships, self._clusters,
                self.threads,
            )  # fmt: skip
            self._counted = True
        return self._clusters

    def recount(self) -> None:
        """Have the clusters added up afresh from the memberships, when they are next needed."""
        if self._counted:
            self._clusters.clear(self.threads)
            self._counted = False
        self.state.top[:] = 0  # so that no row counts as settled

    def sweep(self, pace: Pace) -> float:
        """Revisit the rows. Returns the objective: minus what a left-out row gains, in nats."""
        sample = self.sample
        if self.steering:
            self.steering.steer(self.state, pace.temperature)
        passes.sweep(
            self.rows, sample.mass, sample.weights, self.clusters, self.state, pace,
            self.n_blocks, self.threads,
        )  # fmt: skip
        cost = float((self.state.expected * self.importance).sum()) / self._whole
        self.objective = cost + pace.price * math.log(self._whole) - self._entropy
        return self.objective

    def vote(self, floor: float) -> None:
        """Weight each column by what it says about the cluster (1 on average) plus a floor."""
        sample = self.sample
        found = votes(self.clusters, sample.evidence, self._totals, self.threads)
        if found is None:
            return
        self.column_weights, self.floor = found + floor, floor
        weighted = sample.rows.read_as(None, self.column_weights)
        if self.rows is sample.rows:
            sample.rows.sliced.clear()
            self.rows = passes.pack(
                weighted, weighted.n_columns, sample.mass, sample.dtype, self.threads
            )
        else:
            passes.repack(weighted, sample.mass, self.rows, self.threads)
        self.recount()
        self._entropy = entropy_of(self._column_totals())

    def labels(self) -> NDArray:
        return self.state.memberships.argmax(axis=1)

    def relabel(self, labels: NDArray) -> None:
        """Make the memberships crisp."""
        self.state.memberships[:] = 0
        self.state.memberships[np.arange(len(labels)), labels] = 1
        self.recount()

    def _column_totals(self) -> NDArray:
        return passes.inform(self.clusters, self.sample.evidence, _PRIOR_ROWS, self.threads)[1]


def votes(clusters: Clusters, evidence: NDArray, totals: NDArray, threads: int) -> NDArray | None:
    """What each column says about the cluster, 1 on average; or None if none says anything."""
    information, _ = passes.inform(clusters, evidence, _PRIOR_ROWS, threads)
    mean = float((information * totals).sum() / totals.sum())
    return information / mean if mean >= 1e-12 else None


def _block_count(n_rows: int, n_clusters: int) -> int:
    """Small clusters need small blocks, or a whole block rushes into whichever is smallest."""
    per_cluster = min(4.0, 100 * n_clusters / n_rows)
    return min(max(16, round(per_cluster * n_clusters)), n_rows)


def entropy_of(totals: NDArray) -> float:
    shares = totals / totals.sum()
    return -float((shares * np.log(shares + 1e-300)).sum())
