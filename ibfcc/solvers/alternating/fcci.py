"""FCCI: Algorithm 1 with d = (x - p)^2, which is p^2 wherever x is 0."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels.passes import Term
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
    return solve(Fcci(sample, job.n_clusters), job, t_u=t_u, t_v=t_v)


@dataclass(frozen=True, eq=False)
class FcciModel(CoclusterModel):
    def _build_distance(self) -> Distance:
        return _distance(as_table(self.prototypes, np.float64), as_table(self.features, np.float64))


class Fcci(Algorithm):
    focuses = (0.01, 0.3)  # On short texts the narrower V ignores the few terms that rows share.

    def __init__(self, sample: Sample, n_clusters: int) -> None:
        super().__init__(sample, n_clusters)
        self.prototypes = sample.column_table(n_clusters)
        self.features = sample.column_table(n_clusters)

    def update_clusters(self) -> float:
        sample = self.sample
        self.masses = self.find_means(self.memberships, self.prototypes)
        sample.sum_columns(Term.square(self.prototypes), self.memberships, self.features)
        absences = np.square(self.prototypes, out=self.scratch)
        self.features += np.multiply(absences, self.masses, out=absences)
        regulariser = self.update_features(self.features)
        _distance(self.prototypes, self.features).measure(sample.rows, self.costs, sample.threads)
        return regulariser

    def merit(self) -> float:
        """The sum of squares between clusters."""
        means = self.scratch
        masses = self.find_means(self.crisp(), means)
        means -= np.einsum("jc,c->j", means, masses / masses.sum())[:, None]
        return float(np.einsum("jc,jc,c->", means, means, masses))

    def model(self) -> FcciModel:
        fields = self.fields(prototypes=self.prototypes, masses=self.masses, features=self.features)
        return FcciModel(**fields)


def _distance(prototypes: NDArray, features: NDArray) -> Distance:
    base = np.einsum("jc,jc,jc->c", features, prototypes, prototypes)
    return Distance(Term.square(prototypes), features, base)
