"""RFCC, reconstructed: FCCM with a third membership R, which ranks the rows within each cluster."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels.rows import Rows
from ibfcc.solvers.alternating.driver import solve
from ibfcc.solvers.alternating.fccm import Fccm, FccmModel
from ibfcc.solvers.alternating.sample import Sample, Scaling
from ibfcc.solvers.contract import Job, Solution


def fit(
    rows: Rows, weights: NDArray, job: Job, t_u: float | None, t_v: float | None, t_r: float | None
) -> Solution:
    """A temperature of None is chosen from the data."""
    sample = Sample.of(rows, weights, Scaling.NONE, job.threads)
    return solve(Rfcc(sample, job.n_clusters), job, t_u=t_u, t_v=t_v, t_r=t_r)


@dataclass(frozen=True, eq=False)
class RfccModel(FccmModel):
    t_r: float


class Rfcc(Fccm):
    def __init__(self, sample: Sample, n_clusters: int) -> None:
        super().__init__(sample, n_clusters)
        self.ranks, self.shares = sample.row_table(n_clusters), sample.row_table(n_clusters)

    def begin(self, memberships: NDArray) -> None:
        super().begin(memberships)
        self.ranks[:, : self.n_clusters] = 1 / self.sample.weights.sum()

    def update_clusters(self) -> float:
        regulariser = self._update_from(np.add(self.memberships, self.ranks, out=self.shares))
        if self.focus is not None:
            costs = self.costs[:, : self.n_clusters]
            mean = self.sample.sum_rows(costs).mean() / self.sample.weights.sum()
            self.temperatures["t_r"] = -float(mean) or 1.0
        self.ranks[:] = self.costs
        weights = self.sample.weights
        regulariser += self.spread(self.ranks, weights, self.temperatures["t_r"])
        aggregation = self.sample.sum_rows(np.multiply(self.ranks, self.costs, out=self.shares))
        return regulariser + float(aggregation[: self.n_clusters].sum())

    def model(self) -> RfccModel:
        return RfccModel(**self._fields())
