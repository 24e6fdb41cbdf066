"""Fuzzy c-means, by squared Euclidean distance or, on the unit sphere, by 1 - cosine.

Its rule u ~ D^(-1/(m - 1)) is a softmax of -ln D at the temperature m - 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table
from ibfcc.solvers.alternating.algorithm import Algorithm
from ibfcc.solvers.alternating.distance import Distance
from ibfcc.solvers.alternating.driver import solve
from ibfcc.solvers.alternating.model import AlternatingModel
from ibfcc.solvers.alternating.sample import Sample, Scaling, sum_squares
from ibfcc.solvers.columns import widen
from ibfcc.solvers.contract import Job, Solution
from ibfcc.solvers.features import shares


def fit(rows: Rows, weights: NDArray, job: Job, m: float | None, spherical: bool) -> Solution:
    """An exponent of None is chosen from the data."""
    sample = Sample.of(rows, weights, _scaling(spherical), job.threads)
    return solve(Fcm(sample, job.n_clusters, spherical), job, t_u=None if m is None else m - 1)


@dataclass(frozen=True, eq=False)
class FcmModel(AlternatingModel):
    m: float
    spherical: bool

    @property
    def scaling(self) -> Scaling:
        return _scaling(self.spherical)

    def feature_memberships(self) -> NDArray:
        """The method has no V, so these are the profiles, each scaled to sum to 1."""
        return widen(shares(self.profiles(), 0), self.used).T

    def _build_distance(self) -> Distance:
        prototypes = as_table(self.prototypes, np.float64)
        return _distance(prototypes, self.spherical, factors=prototypes)

    def _row_base(self, packed: Rows, threads: int) -> NDArray | None:
        return None if self.spherical else sum_squares(packed, threads)

    def _soften(self, costs: NDArray, memberships: NDArray, threads: int) -> NDArray:
        summary = passes.soften(costs, self.n_clusters, self.m - 1, memberships, threads, costs)
        return np.exp(summary.energy)


class Fcm(Algorithm):
    hottest = 1.0  # the textbook's m = 2

    def __init__(self, sample: Sample, n_clusters: int, spherical: bool) -> None:
        super().__init__(sample, n_clusters)
        self.spherical = spherical
        self.prototypes, self.powers = sample.column_table(n_clusters), sample.row_table(n_clusters)
        self.squares = None if spherical else sum_squares(sample.rows, sample.threads)

    def for_sample(self, sample: Sample) -> Self:
        return type(self)(sample, self.n_clusters, self.spherical)

    def begin(self, memberships: NDArray) -> None:
        super().begin(memberships)
        np.power(memberships, 1 + self.temperatures.get("t_u", 0), out=self.powers)

    def update_clusters(self) -> float:
        sample, prototypes = self.sample, self.prototypes
        self.find_means(self.powers, prototypes)
        if self.spherical:
            lengths = np.sqrt(_squared_lengths(prototypes))
            prototypes /= np.where(lengths > 0, lengths, 1)
        distance = _distance(prototypes, self.spherical, self.scratch)
        distance.measure(sample.rows, self.costs, sample.threads, self.squares)
        return 0.0

    def update_rows(self) -> tuple[float, float]:
        sample, temperature = self.sample, self.temperatures["t_u"]
        summary = passes.soften(
            self.costs, self.n_clusters, temperature, self.memberships, sample.threads, self.powers
        )
        return float(sample.sum_rows(np.exp(summary.energy))), float(summary.change.max())

    def model(self) -> FcmModel:
        masses = self.sample.sum_rows(self.memberships)
        fields = self.fields(prototypes=self.prototypes, masses=masses)
        m = 1 + fields.pop("t_u")
        return FcmModel(**fields, m=m, spherical=self.spherical)

    def softmax_costs(self, positions: NDArray) -> NDArray:
        return np.log(self.costs[positions].clip(min=np.finfo(np.float64).tiny))

    def handicap(self, amounts: NDArray) -> None:
        self.costs[:, : self.n_clusters] *= np.exp(amounts.clip(-10, 10))

    def merit(self) -> float:
        """Minus J at m = 1: the sum of the distances to the nearest prototypes."""
        return -float(self.sample.sum_rows(self.costs[:, : self.n_clusters].min(axis=1)))


def _scaling(spherical: bool) -> Scaling:
    return Scaling.UNIT_LENGTH if spherical else Scaling.NONE


def _distance(prototypes: NDArray, spherical: bool, factors: NDArray) -> Distance:
    """1 - x.p, or |x - p|^2 without the row's own |x|^2. The table `factors` is overwritten."""
    base = np.ones(factors.shape[1]) if spherical else _squared_lengths(prototypes)
    np.multiply(prototypes, -1 if spherical else -2, out=factors)
    return Distance(passes.LINEAR, factors, base)


def _squared_lengths(prototypes: NDArray) -> NDArray:
    return np.einsum("jc,jc->c", prototypes, prototypes)
