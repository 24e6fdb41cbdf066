"""Rows made ready for the iteration.

Tables here have a row for each column that holds data, and a last, spare row that stands for every
empty column. So the equations run over all K columns, at no cost for the empty ones.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Term
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table, new_table
from ibfcc.solvers.columns import column_map_of

# Between these, sums of squares neither overflow nor vanish.
_SMALLEST, _LARGEST = 1e-100, 1e100


class Scaling(Enum):
    """What an algorithm does to each row first."""

    NONE = auto()
    UNIT_SUM = auto()
    UNIT_LENGTH = auto()


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that count in a fit: packed, scaled, not empty, and of some weight."""

    rows: Rows
    weights: NDArray
    positions: NDArray  # in the caller's matrix
    used: NDArray
    threads: int

    @classmethod
    def of(cls, rows: Rows, weights: NDArray, scaling: Scaling, threads: int) -> Self:
        positions = np.flatnonzero(weights)
        rows = rows.take(positions)
        used = np.zeros(rows.n_columns, bool)
        passes.scan(rows, threads, used)
        packed = pack(rows, table_rows_of(used), int(used.sum()), scaling, threads)
        if _largest(packed) < _SMALLEST:
            raise ValueError(
                "X has nothing to cluster: the rows that have any weight are all zeros, "
                f"or hold only values below {_SMALLEST:g}."
            )
        filled = packed.lengths() > 0
        packed, positions = subset(packed, filled), positions[filled]
        return cls(packed, weights[positions].astype(np.float64), positions, used, threads)

    @property
    def n_empty_columns(self) -> int:
        return len(self.used) - (self.rows.n_columns - 1)

    def standing_in(self, which: NDArray) -> Self:
        """These rows only, sharing the weight of all equally."""
        n_columns = self.rows.n_columns
        rows = passes.pack(self.rows.take(which), n_columns, None, np.float64, self.threads)
        weights = np.full(len(which), self.weights.sum() / len(which))
        return replace(self, rows=rows, weights=weights, positions=self.positions[which])

    def row_table(self, n_clusters: int) -> NDArray:
        return new_table(len(self.rows), n_clusters, np.float64)

    def column_table(self, n_clusters: int) -> NDArray:
        return new_table(self.rows.n_columns, n_clusters, np.float64)

    def sum_rows(self, table: NDArray) -> NDArray:
        """The weighted sum of a table that has a row for each of these rows."""
        return np.einsum("i,i...->...", self.weights, table)

    def sum_columns(self, term: Term, shares: NDArray, out: NDArray) -> None:
        """out[j, c] = the weighted sum of shares[i, c] * term down column j."""
        out.fill(0)
        passes.scatter(self.rows, term, shares, out, self.threads, self.weights)


def table_rows_of(used: NDArray) -> NDArray:
    """For each column, its row in a table."""
    return np.where(used, column_map_of(used), np.count_nonzero(used)).astype(np.int32)


def pack(rows: Rows, table_rows: NDArray, n_used: int, scaling: Scaling, threads: int) -> Rows:
    """Copy rows that `passes.scan` has passed, renumbered and scaled."""
    mass = np.ones(len(rows)) if scaling is Scaling.UNIT_SUM else None
    packed = passes.pack(rows.read_as(table_rows), n_used + 1, mass, np.float64, threads)
    if _largest(packed) > _LARGEST:
        raise ValueError(f"X has a value larger than {_LARGEST:g}. Scale it down first.")
    if scaling is Scaling.UNIT_LENGTH:
        lengths = np.sqrt(sum_squares(packed, threads))
        lengths[lengths == 0] = 1
        divisors = np.repeat(lengths, rows.lengths())
        packed.data[: len(divisors)] /= divisors
    return packed


def subset(packed: Rows, which: NDArray) -> Rows:
    """Some of these packed rows."""
    return replace(packed, starts=packed.starts[which], stops=packed.stops[which])


def project(rows: Rows, term: Term, factors: NDArray, threads: int) -> NDArray:
    """For each packed row, the sum of factors[j] * term."""
    sums = new_table(len(rows), 1, np.float64)
    table = as_table(factors[:, None], np.float64)
    passes.gather(rows, term, table, np.zeros(sums.shape[1]), sums, threads)
    return sums[:, 0].copy()


def sum_squares(rows: Rows, threads: int) -> NDArray:
    """Each packed row's squared length."""
    term = Term.square(new_table(rows.n_columns, 1, np.float64))
    return project(rows, term, np.ones(rows.n_columns), threads)


def _largest(packed: Rows) -> float:
    return max(packed.data.max(), -packed.data.min())
