"""The rows that are annealed: distinct, shuffled, scaled and packed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table, one_hot
from ibfcc.solvers.columns import column_map_of

LARGEST_MASS = 4.0  # times the median row's, so that one enormous row cannot spoil a cluster
_SMALLEST_MASS = 1e-6
_LOW_CONTRAST = 0.7  # nats
_ROUNDING = 1e-14  # of a fingerprint


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows ready for sweeps, with only the columns that they use."""

    rows: Rows  # packed
    mass: NDArray  # w: what each row sums to
    weights: NDArray  # how many typical rows each stands for
    origins: NDArray  # where each lay among the rows given
    used: NDArray  # which of the given columns are kept
    evidence: NDArray  # how many rows hold each kept column
    typical_total: float
    typical_weight: float

    @property
    def dtype(self) -> np.dtype:
        return self.mass.dtype

    @property
    def precise(self) -> bool:
        return self.dtype == np.float64


def row_mass(totals: NDArray, typical_total: float) -> NDArray:
    """A row counts by the square root of its total."""
    return np.clip(np.sqrt(totals) / np.sqrt(typical_total), _SMALLEST_MASS, LARGEST_MASS)


def prepare(
    rows: Rows,
    weights: NDArray,
    rng: np.random.Generator,
    threads: int,
    apart: NDArray | None = None,
) -> Sample:
    """Merge equal rows, except those marked `apart`, and put the rest in a random order.

    The order starts from the rows' content, so the result is the same however they were arranged,
    and whether a row was repeated or weighted.
    """
    kept = np.flatnonzero(weights)
    used = np.zeros(rows.n_columns, np.bool_)
    totals, fingerprints = passes.scan(rows.take(kept), threads, used)
    if not totals.any():
        raise ValueError("X has nothing to cluster: every row is all zeros, or has no weight.")
    if not used.all():
        rows = rows.read_as(column_map_of(used))
        totals, fingerprints = passes.scan(rows.take(kept), threads)

    marked = None if apart is None else apart[kept]
    order, copies = distinct(rows.take(kept), totals, fingerprints, marked, threads)
    merged = np.add.reduceat(weights[kept[order]], copies)
    shuffle = rng.permutation(len(copies))
    chosen, merged = order[copies[shuffle]], merged[shuffle]
    typical_total, typical_weight = _median(totals[chosen]), _median(merged)
    mass = row_mass(totals[chosen], typical_total)

    rows, n_columns = rows.take(kept[chosen]), int(np.count_nonzero(used))
    dtype = np.float64 if _contrast(rows, n_columns) < _LOW_CONTRAST else np.float32
    packed = passes.pack(rows, n_columns, mass, dtype, threads)
    counts = new_table(n_columns, 1, dtype, threads)
    passes.scatter(packed, passes.COUNT, one_hot(0 * chosen, 1, dtype), counts, threads)
    return Sample(
        packed,
        mass.astype(dtype),
        np.clip(merged / typical_weight, 1e-12, 1e12).astype(dtype),
        kept[chosen],
        used,
        counts[:, 0].astype(np.float64),
        typical_total,
        typical_weight,
    )


def distinct(
    rows: Rows, totals: NDArray, fingerprints: NDArray, apart: NDArray | None, threads: int
) -> tuple[NDArray, NDArray]:
    """The rows that aren't empty, equal ones together, and where each run of equal ones begins."""
    filled = np.flatnonzero(totals)
    # The total moves the key too little to reorder other rows when X is rescaled.
    keys = fingerprints[filled] + 1e-9 * np.log(totals[filled])
    ranks = np.argsort(keys)
    order = filled[ranks]
    differs = np.diff(keys[ranks]) > _ROUNDING
    if not differs.all():
        # Among 100,000 unequal rows, some do share a fingerprint. A second one tells them apart.
        runs = np.cumsum(np.concatenate(([True], differs)))
        tied = np.flatnonzero(np.bincount(runs)[runs] > 1)
        second = passes.scan(rows.take(order[tied]), threads, salt=2**31)[1]
        ranks = np.argsort(second)
        ranks = ranks[np.argsort(runs[tied][ranks], kind="stable")]
        order[tied] = order[tied[ranks]]
        differs[tied[:-1]] |= np.diff(second[ranks]) > _ROUNDING
    if apart is not None:
        differs |= apart[order[1:]] | apart[order[:-1]]
    return order, np.flatnonzero(np.concatenate(([True], differs)))


def _median(values: NDArray) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _contrast(rows: Rows, n_columns: int) -> float:
    """The information between some rows and the columns.

    Texts have several nats. Tables of measurements have hundredths, and need double precision.
    """
    count = min(len(rows), 32)
    few = passes.pack(rows.take(np.arange(count)), n_columns, np.ones(count), np.float64, 1)
    shares = np.bincount(few.indices, few.data)[few.indices] / count
    stored = few.data > 0
    return float(np.sum(few.data[stored] * np.log(few.data[stored] / shares[stored]))) / count
