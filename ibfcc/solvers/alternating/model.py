"""What the models of these algorithms have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table
from ibfcc.solvers.alternating.distance import Distance
from ibfcc.solvers.alternating.sample import Scaling, pack, project, table_rows_of
from ibfcc.solvers.columns import widen
from ibfcc.solvers.contract import Assignment
from ibfcc.solvers.frozen import Frozen


@dataclass(frozen=True, eq=False)
class AlternatingModel(Frozen, ABC):
    """Its arrays have a row for each column in use, and a last for all the others.

    A column that the fit never saw counts as the equations say, with a prototype of 0. A row with
    no other columns tells nothing about the clusters, so it is empty.
    """

    prototypes: NDArray  # P
    masses: NDArray  # the sum of each cluster's memberships

    def __post_init__(self) -> None:
        n_clusters = self.masses.size
        self.check_shapes(prototypes=(self.n_used + 1, n_clusters), masses=(n_clusters,))

    @property
    def n_clusters(self) -> int:
        return len(self.masses)

    @property
    def scaling(self) -> Scaling:
        return Scaling.NONE

    def assign(self, rows: Rows, threads: int, dtype: DTypeLike | None) -> Assignment:
        packed = self._pack(rows, threads)
        table = new_table(len(rows), self.n_clusters, np.float64)
        losses = self._soften(self._measure(packed, threads), table, threads)
        memberships, empty = table[:, : self.n_clusters], self._are_empty(packed, threads)
        memberships[empty], losses[empty] = 1 / self.n_clusters, 0
        labels = memberships.argmax(axis=1)
        if dtype is None:
            return Assignment(None, labels, losses)
        memberships = np.ascontiguousarray(memberships, dtype)
        # Rounding to float32 can make a tie, which must not change the label.
        tied = np.flatnonzero(memberships.argmax(axis=1) != labels)
        memberships[tied, labels[tied]] = np.nextafter(memberships[tied, labels[tied]], 1)
        return Assignment(memberships, labels, losses)

    def memberships_of(self, packed: Rows, threads: int) -> NDArray:
        """The table of memberships of rows that are packed already, and not empty."""
        table = new_table(len(packed), self.n_clusters, np.float64)
        self._soften(self._measure(packed, threads), table, threads)
        return table

    def costs(self, rows: Rows, threads: int) -> NDArray:
        """N x C: what each row costs in each cluster. An empty row costs nothing."""
        packed = self._pack(rows, threads)
        costs = self._measure(packed, threads)[:, : self.n_clusters]
        costs[self._are_empty(packed, threads)] = 0
        return costs

    def profiles(self) -> NDArray:
        centers = self.centers()
        return (centers - centers.min(axis=1, keepdims=True).clip(max=0)) * self.masses

    def centers(self) -> NDArray:
        return self.prototypes[:-1]

    @abstractmethod
    def feature_memberships(self) -> NDArray: ...

    @abstractmethod
    def _build_distance(self) -> Distance: ...

    @abstractmethod
    def _soften(self, costs: NDArray, memberships: NDArray, threads: int) -> NDArray:
        """Fill a table of memberships, and return each row's part of J."""

    @cached_property
    def _distance(self) -> Distance:
        return self._build_distance()

    @cached_property
    def _table_rows(self) -> NDArray:
        return table_rows_of(self.used)

    def _pack(self, rows: Rows, threads: int) -> Rows:
        passes.scan(rows, threads)
        return pack(rows, self._table_rows, len(self.prototypes) - 1, self.scaling, threads)

    def _measure(self, packed: Rows, threads: int) -> NDArray:
        costs = new_table(len(packed), self.n_clusters, np.float64)
        self._distance.measure(packed, costs, threads, self._row_base(packed, threads))
        return costs

    def _row_base(self, packed: Rows, threads: int) -> NDArray | None:
        return None

    def _are_empty(self, packed: Rows, threads: int) -> NDArray:
        spare = packed.n_columns - 1
        if packed.indices.max() < spare:
            return packed.lengths() == 0
        return project(packed, passes.COUNT, np.arange(spare + 1) < spare, threads) == 0


@dataclass(frozen=True, eq=False)
class CoclusterModel(AlternatingModel):
    """A model with feature memberships, whose rows' memberships are a softmax of their costs."""

    features: NDArray  # V
    t_u: float
    t_v: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_shapes(features=self.prototypes.shape)

    def feature_memberships(self) -> NDArray:
        wide = widen(self.features[:-1], self.used)
        wide[~self.used] = self.features[-1]
        return wide.T

    def _soften(self, costs: NDArray, memberships: NDArray, threads: int) -> NDArray:
        return passes.soften(costs, self.n_clusters, self.t_u, memberships, threads).energy
