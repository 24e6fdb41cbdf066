"""Algorithm 1 of Liu, Wu, Liu and Chao (2017), in time that follows the stored entries.

With n = |c| and q = n p, Eq 11 is N d = z + e. Here z = q ln(1 + 1/n) is the same for every row,
and e = x ln x + q ln q - (x + q) ln(x + q) + x ln(1 + n) is 0 wherever x is.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from ibfcc.kernels.passes import Term
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table, new_table
from ibfcc.solvers.alternating.algorithm import Algorithm
from ibfcc.solvers.alternating.distance import Distance
from ibfcc.solvers.alternating.driver import solve
from ibfcc.solvers.alternating.model import CoclusterModel
from ibfcc.solvers.alternating.sample import Sample, Scaling, pack
from ibfcc.solvers.contract import Job, Solution


def fit(rows: Rows, weights: NDArray, job: Job, t_u: float | None, t_v: float | None) -> Solution:
    """A temperature of None is chosen from the data."""
    sample = Sample.of(rows, weights, Scaling.UNIT_SUM, job.threads)
    return solve(Published(sample, job.n_clusters), job, t_u=t_u, t_v=t_v)


@dataclass(frozen=True, eq=False)
class PublishedModel(CoclusterModel):
    sizes: NDArray  # |c|
    n_rows: float  # N

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_shapes(sizes=self.masses.shape)

    @property
    def scaling(self) -> Scaling:
        return Scaling.UNIT_SUM

    def contributions(self, row: Rows) -> tuple[NDArray, NDArray]:
        """The columns that add to one row's costs, and v_cj d_cij for each of them and cluster.

        A column adds to the cost of a cluster that holds it even where the row doesn't.
        """
        if self._are_empty(self._pack(row, 1), 1)[0]:
            return np.zeros(0, np.intp), np.zeros((0, self.n_clusters))
        n_columns = len(self.used)
        packed = pack(row, np.arange(n_columns, dtype=np.int32), n_columns, self.scaling, 1)
        shares = np.zeros(n_columns)
        shares[packed.indices[: packed.stops[0]]] = packed.data[: packed.stops[0]]
        columns = np.flatnonzero(self.used | (shares > 0))
        places = self._table_rows[columns]
        x, p, n = shares[columns, None], self.prototypes[places], self.sizes
        merged = (x + n * p) / (1 + n)
        distances = (rel_entr(x, merged) + n * rel_entr(p, merged)) / self.n_rows
        return columns, self.features[places] * distances

    def _build_distance(self) -> Distance:
        losses = _Losses(len(self.prototypes), self.n_clusters, self.n_rows)
        sizes = as_table(self.sizes[None], np.float64)[0].clip(min=1)
        losses.update(as_table(self.prototypes, np.float64), sizes)
        features = as_table(self.features, np.float64)
        return losses.distance(features, factors=features)


class Published(Algorithm):
    focuses = (0.05,)  # V favours the features that a cluster lacks, so it is kept broad.

    def __init__(self, sample: Sample, n_clusters: int) -> None:
        super().__init__(sample, n_clusters)
        self.prototypes = sample.column_table(n_clusters)
        self.features = sample.column_table(n_clusters)
        self.n_rows = float(sample.weights.sum())
        self.losses = _Losses(len(self.prototypes), n_clusters, self.n_rows)

    def update_clusters(self) -> float:
        sample, memberships, losses = self.sample, self.memberships, self.losses
        self.masses = self.find_means(memberships, self.prototypes)
        counts = np.bincount(memberships.argmax(axis=1), sample.weights, memberships.shape[1])
        self.sizes = counts.clip(min=1)
        if self.impartial:  # Merging with a smaller cluster loses less, whatever it holds.
            self.sizes[:] = max(self.n_rows / self.n_clusters, 1)
        losses.update(self.prototypes, self.sizes)

        sample.sum_columns(losses.term, memberships, self.features)
        self.features += np.multiply(losses.totals, losses.rates * self.masses, out=self.scratch)
        self.features *= 1 / self.n_rows
        regulariser = self.update_features(self.features)

        distance = losses.distance(self.features, self.scratch)
        distance.measure(sample.rows, self.costs, sample.threads)
        return regulariser

    def model(self) -> PublishedModel:
        fields = self.fields(
            prototypes=self.prototypes, masses=self.masses, features=self.features, sizes=self.sizes
        )
        return PublishedModel(**fields, n_rows=self.n_rows)


class _Losses:
    """The two parts of Eq 11: `term` is e, and `totals * rates` is z."""

    def __init__(self, n_columns: int, n_clusters: int, n_rows: float) -> None:
        self.totals = new_table(n_columns, n_clusters, np.float64)
        self.entropies = new_table(n_columns, n_clusters, np.float64)
        self.n_rows = n_rows

    def update(self, prototypes: NDArray, sizes: NDArray) -> None:
        totals, entropies = np.multiply(prototypes, sizes, out=self.totals), self.entropies
        np.log(np.add(totals, 1e-300, out=entropies), out=entropies)
        np.negative(np.multiply(entropies, totals, out=entropies), out=entropies)
        self.term, self.rates = Term.merge(totals, entropies, np.log1p(sizes)), np.log1p(1 / sizes)

    def distance(self, features: NDArray, factors: NDArray) -> Distance:
        """The table `factors` is overwritten."""
        np.multiply(features, 1 / self.n_rows, out=factors)
        base = np.einsum("jc,jc->c", factors, self.totals) * self.rates
        return Distance(self.term, factors, base)
