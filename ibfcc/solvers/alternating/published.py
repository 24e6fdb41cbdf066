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
from ibfcc.kernels.tables import as_table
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
        sizes = as_table(self.sizes[None], np.float64)[0].clip(min=1)
        term, absences = _split(as_table(self.prototypes, np.float64), sizes)
        return _distance(term, absences, as_table(self.features, np.float64), self.n_rows)


class Published(Algorithm):
    focuses = (0.05,)  # V favours the features that a cluster lacks, so it is kept broad.

    def __init__(self, sample: Sample, n_clusters: int) -> None:
        super().__init__(sample, n_clusters)
        self.prototypes = sample.column_table(n_clusters)
        self.features = sample.column_table(n_clusters)
        self.n_rows = float(sample.weights.sum())

    def update_clusters(self) -> float:
        sample, memberships = self.sample, self.memberships
        self.masses = sample.find_means(memberships, self.prototypes)
        counts = np.bincount(memberships.argmax(axis=1), sample.weights, memberships.shape[1])
        self.sizes = counts.clip(min=1)
        if self.impartial:  # Merging with a smaller cluster loses less, whatever it holds.
            self.sizes[:] = max(self.n_rows / self.n_clusters, 1)
        term, absences = _split(self.prototypes, self.sizes)

        sample.sum_columns(term, memberships, self.features)
        self.features += absences * self.masses
        self.features *= 1 / self.n_rows
        regulariser = self.update_features(self.features)

        distance = _distance(term, absences, self.features, self.n_rows)
        distance.measure(sample.rows, self.costs, sample.threads)
        return regulariser

    def model(self) -> PublishedModel:
        fields = self.fields(
            prototypes=self.prototypes, masses=self.masses, features=self.features, sizes=self.sizes
        )
        return PublishedModel(**fields, n_rows=self.n_rows)


def _split(prototypes: NDArray, sizes: NDArray) -> tuple[Term, NDArray]:
    """The term e, and the table of z."""
    totals = prototypes * sizes
    entropies = np.log(totals + 1e-300)
    entropies *= -totals
    return Term.merge(totals, entropies, np.log1p(sizes)), totals * np.log1p(1 / sizes)


def _distance(term: Term, absences: NDArray, features: NDArray, n_rows: float) -> Distance:
    factors = features * (1 / n_rows)
    return Distance(term, factors, np.einsum("jc,jc->c", factors, absences))
