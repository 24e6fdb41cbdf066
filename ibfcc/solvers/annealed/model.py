"""The model of the default method: the sums of the clusters, and how rows are scaled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.special import expit

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters, Fits, Pace
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table
from ibfcc.solvers import features
from ibfcc.solvers.annealed.calibration import misfit, row_entropies
from ibfcc.solvers.annealed.sample import LARGEST_MASS, row_mass
from ibfcc.solvers.columns import widen
from ibfcc.solvers.contract import Assignment
from ibfcc.solvers.frozen import Frozen


@dataclass(frozen=True, eq=False)
class AnnealedModel(Frozen):
    sums: NDArray  # S, K' x C, of rows whose columns are weighted
    mass: NDArray  # n
    handicaps: NDArray  # about what is added to each cluster's cost; 0 unless it was guided
    column_weights: NDArray
    new_column_weight: float  # for a column that later data brings
    typical_total: float  # of a row of mass 1
    typical_weight: float  # the sample weight of a row that is added to the sums as it is
    precise: bool  # whether costs need double precision
    t_u: float
    t_v: float
    usual_misfit: float  # the median, for rows like those that were fitted
    misfit_spread: float  # half of the interquartile range
    extra_price: float = 0.0  # keeps strangers out of small clusters while all rows are added up
    faded_mass: float = 0.0  # of rows that `partial_fit` saw, and has since let fade

    def __post_init__(self) -> None:
        n_used, n_clusters = self.n_used, self.n_clusters
        self.check_shapes(
            sums=(n_used, n_clusters),
            mass=(n_clusters,),
            handicaps=(n_clusters,),
            column_weights=(n_used,),
        )

    @property
    def n_clusters(self) -> int:
        return len(self.mass)

    @cached_property
    def clusters(self) -> Clusters:
        dtype = np.float64 if self.precise else np.float32
        # A cost is ln(n + blend w) less terms that are free of n, so n can carry the handicap.
        mass = self.mass + (self.mass + passes.BLEND) * np.expm1(self.handicaps) * (self.mass > 0)
        return Clusters(self.n_clusters, as_table(self.sums, dtype), as_table(mass[None], dtype)[0])

    def read(self, rows: Rows) -> Rows:
        """The rows in the model's columns, weighted. Columns that it never saw are dropped."""
        weights = np.ascontiguousarray(self.column_weights, np.float64)
        return rows.read_as(self.column_map, weights)

    def place(
        self,
        rows: Rows,
        threads: int,
        memberships: NDArray | None = None,
        costs: NDArray | None = None,
    ) -> Fits:
        """Find each row's cluster, and fill the arrays that are given."""
        scale = (self.typical_total, LARGEST_MASS)
        return passes.assign(
            self.read(rows), self.clusters, Pace(self.t_u), scale, threads, memberships, costs
        )

    def assign(self, rows: Rows, threads: int, dtype: DTypeLike | None) -> Assignment:
        memberships = None if dtype is None else np.empty((len(rows), self.n_clusters), dtype)
        fits = self.place(rows, threads, memberships)
        return Assignment(memberships, fits.labels, fits.lowest * fits.mass)

    def costs(self, rows: Rows, threads: int) -> NDArray:
        """N x C: the memberships are softmax(-costs / t_u)."""
        costs = np.empty((len(rows), self.n_clusters))
        self.place(rows, threads, costs=costs)
        return costs

    def typicality(self, rows: Rows, threads: int) -> NDArray:
        """About the share of rows like the fitted ones that fit their best cluster less well.

        A text's cost is an average over its tokens, so it owes nothing to length. In a table the
        row's own entropy would swamp it, and is taken off. Columns that the model never saw
        reduce the result by their share of the row.
        """
        fits = self.place(rows, threads)
        costs = fits.lowest
        if self.precise:
            packed = passes.pack(self.read(rows), self.n_used, np.ones(len(rows)), float, threads)
            costs = costs - row_entropies(packed, np.ones(len(rows)))
        seen = 1.0 * (fits.mass > 0)
        if not self.used.all():
            known = passes.scan(rows.read_as(self.column_map), threads)[0]
            seen = np.minimum(known / np.maximum(passes.scan(rows, threads)[0], 1e-300), 1)
        return seen * expit(np.log(3) * (self.usual_misfit - misfit(costs)) / self.misfit_spread)

    def contributions(self, row: Rows) -> tuple[NDArray, NDArray]:
        """The columns of one row, and each one's part of the row's cost in each cluster."""
        total = passes.scan(row.read_as(self.column_map), 1)[0]
        mass, cluster_mass = (
            row_mass(total, self.typical_total),
            self.clusters.mass[: self.n_clusters],
        )
        packed = passes.pack(self.read(row), self.n_used, mass, np.float64, 1)
        columns, x = packed.indices[: packed.stops[0]], packed.data[: packed.stops[0], None]
        merged = (self.sums[columns] + passes.BLEND * x) / (cluster_mass + passes.BLEND * mass)
        return np.flatnonzero(self.used)[columns], -x / mass * np.log(merged)

    def profiles(self) -> NDArray:
        return self.sums / self.column_weights[:, None]

    def centers(self) -> NDArray:
        return features.shares(self.profiles(), 0)

    def feature_memberships(self) -> NDArray:
        scores = features.distinctiveness(self.profiles())
        if self.t_v != 1:
            scores = (scores / np.maximum(scores.max(axis=0), 1e-300)) ** (1 / self.t_v)
        return widen(features.shares(scores, 0), self.used).T
