"""FCCM: the cost of a row is minus its sum over the cluster's features, -sum_j v_cj x_ij."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels.passes import LINEAR
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table
from ibfcc.solvers.alternating.algorithm import Algorithm
from ibfcc.solvers.alternating.distance import Distance
from ibfcc.solvers.alternating.driver import solve
from ibfcc.solvers.alternating.model import CoclusterModel
from ibfcc.solvers.alternating.sample import Sample, Scaling
from ibfcc.solvers.contract import Job, Solution


def fit(rows: Rows, weights: NDArray, job: Job, t_u: float | None, t_v: float | None) -> Solution:
    """A temperature of None is chosen from the data."""
    sample = Sample.of(rows, weights, Scaling.NONE, job.threads)
    return solve(Fccm(sample, job.n_clusters), job, t_u=t_u, t_v=t_v)


@dataclass(frozen=True, eq=False)
class FccmModel(CoclusterModel):
    """Its prototypes only describe the clusters: they have no part in the costs."""

    def _build_distance(self) -> Distance:
        features = as_table(self.features, np.float64)
        return _distance(features, factors=features)


class Fccm(Algorithm):
    # Under a broad V one cluster may take all rows; a narrow one tells them apart by few features.
    focuses = (0.1, 3.0, 30.0)

    def __init__(self, sample: Sample, n_clusters: int) -> None:
        super().__init__(sample, n_clusters)
        self.features = sample.column_table(n_clusters)

    def update_clusters(self) -> float:
        return self._update_from(self.memberships)

    def model(self) -> FccmModel:
        return FccmModel(**self._fields())

    def _update_from(self, shares: NDArray) -> float:
        sample = self.sample
        if self.impartial:  # V follows what a cluster holds beyond its share.
            shares = shares - sample.sum_rows(shares) / sample.weights.sum()
        sample.sum_columns(LINEAR, shares, self.features)
        regulariser = self.update_features(np.negative(self.features, out=self.features))
        _distance(self.features, self.scratch).measure(sample.rows, self.costs, sample.threads)
        return regulariser

    def _fields(self) -> dict[str, Any]:
        prototypes = self.sample.column_table(self.n_clusters)
        masses = self.find_means(self.memberships, prototypes)
        return self.fields(prototypes=prototypes, masses=masses, features=self.features)


def _distance(features: NDArray, factors: NDArray) -> Distance:
    """The table `factors` is overwritten."""
    return Distance(LINEAR, np.negative(features, out=factors), np.zeros(features.shape[1]))
