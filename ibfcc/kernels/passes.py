"""One function for each parallel pass. `src_c/kernels.h` gives their arithmetic."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ibfcc.kernels import _parallel
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table

BLEND = 0.3  # the share of a row that is mixed into a cluster to find its cost there
_DONE, _NO_MEMORY = -1, -2
_EXTREMES, _SIZES, _ODDS = range(3)


class Term(NamedTuple):
    """What a stored entry x adds to a sum, given a cluster's value p for that column."""

    kind: int
    effort: int = 1
    centers: NDArray | None = None
    center_entropies: NDArray | None = None
    slopes: NDArray | None = None

    @classmethod
    def square(cls, centers: NDArray) -> Self:
        """(x - p)^2 - p^2."""
        return cls(2, 4, centers)

    @classmethod
    def merge(cls, centers: NDArray, center_entropies: NDArray, slopes: NDArray) -> Self:
        """x ln x + p ln p - (x + p) ln(x + p) + slope x, given -p ln p."""
        return cls(3, 8, centers, center_entropies, slopes)


COUNT, LINEAR = Term(0), Term(1)


class Clusters(NamedTuple):
    """The sufficient statistics of the default method: S (a table) and n (one row of one)."""

    n_clusters: int
    sums: NDArray
    mass: NDArray
    blend: float = BLEND

    @classmethod
    def empty(cls, n_columns: int, n_clusters: int, dtype: DTypeLike, threads: int = 0) -> Self:
        sums = new_table(n_columns, n_clusters, dtype, threads)
        return cls(n_clusters, sums, new_table(1, n_clusters, dtype)[0])

    def clear(self, threads: int) -> None:
        _parallel.clear(self.sums, threads)
        self.mass[:] = 0


class Softened(NamedTuple):
    """For each row: its top membership, its free energy and its largest change of membership."""

    top: NDArray
    energy: NDArray
    change: NDArray


class Fits(NamedTuple):
    """For each row: its best cluster, its cost there, and its mass (0 if it is empty)."""

    labels: NDArray
    lowest: NDArray
    mass: NDArray


class Pace(NamedTuple):
    """How a pass treats rows."""

    temperature: float
    price: float = 0.0  # of each nat that it takes to name a row's cluster: it favours large ones
    smallest_step: float = 0.0  # a membership that would move less stays as it is
    settled: float = 2.0  # rows whose top membership is higher are visited once in a period
    period: int = 1
    phase: int = 0


class RowState:
    """What sweeps keep for each row.

    With `offsets`, a row sees only the few clusters that begin at its offset in the sums.
    A table of `penalties` is added to the costs.
    """

    def __init__(self, memberships: NDArray, offsets: NDArray | None = None) -> None:
        (n_rows, width), dtype = memberships.shape, memberships.dtype
        self.memberships, self.offsets = memberships, offsets
        self.penalties: NDArray | None = None
        self.costs, self.steps = new_table(n_rows, width, dtype), new_table(n_rows, width, dtype)
        self.top, self.expected = np.zeros(n_rows, dtype), np.zeros(n_rows, dtype)
        self.moved = np.zeros(n_rows, np.uint8)


def scan(
    rows: Rows, threads: int, used: NDArray | None = None, salt: int = 0
) -> tuple[NDArray, NDArray]:
    """Check every row, mark the columns in use, and return the rows' totals and fingerprints."""
    totals, fingerprints = np.empty(len(rows)), np.empty(len(rows))
    _check(_parallel.scan(rows, totals, fingerprints, used, salt, threads), rows)
    return totals, fingerprints


def pack(
    rows: Rows,
    n_columns: int,
    mass: NDArray | None,
    dtype: DTypeLike,
    threads: int,
    spent: Rows | None = None,
) -> Rows:
    """Copy rows that `scan` has passed into tidy arrays, each scaled to any mass that is given.

    The arrays of `spent`, an earlier result of this type, are overwritten if they are a close fit.
    """
    bounds = _bounds_of(rows)
    size = bounds[-1] + _parallel.SPARE_SLOTS
    if spent is not None and size <= len(spent.data) <= 1.2 * size:
        indices, data = spent.indices, spent.data
    else:
        indices, data = np.zeros(size, np.int32), np.zeros(size, dtype)
    packed = Rows(bounds[:-1], bounds[1:].copy(), indices, data, n_columns, rows.allow_negative)
    repack(rows, mass, packed, threads)
    return packed


def repack(rows: Rows, mass: NDArray | None, packed: Rows, threads: int) -> None:
    """Overwrite what `pack` made of these rows, as when their column weights have changed."""
    mass = None if mass is None else np.ascontiguousarray(mass, np.float64)
    packed.sliced.clear()
    _check(_parallel.pack(rows, mass, packed, threads), rows)


def gather(
    rows: Rows,
    term: Term,
    factors: NDArray,
    base: NDArray,
    costs: NDArray,
    threads: int,
    row_base: NDArray | None = None,
) -> None:
    """costs[i, c] = base[c] + row_base[i] + the sum of factors[j, c] * term over row i."""
    _parallel.gather(rows, term, factors, base, row_base, costs, threads)


def scatter(
    rows: Rows,
    term: Term,
    shares: NDArray,
    sums: NDArray,
    threads: int,
    weights: NDArray | None = None,
) -> None:
    """sums[j, c] += the sum of weights[i] * shares[i, c] * term down column j."""
    slices = _slices_of(rows, shares.shape[1] * term.effort, threads)
    _parallel.scatter(rows, slices, term, shares, weights, None, None, sums, None)


def absorb(
    rows: Rows,
    mass: NDArray,
    weights: NDArray,
    memberships: NDArray,
    clusters: Clusters,
    threads: int,
    offsets: NDArray | None = None,
) -> None:
    """Add rows to the clusters by their memberships."""
    slices = _slices_of(rows, memberships.shape[1], threads)
    _parallel.scatter(
        rows, slices, LINEAR, memberships, weights, offsets, mass, clusters.sums, clusters.mass
    )


def soften(
    costs: NDArray,
    n_clusters: int,
    temperature: float,
    memberships: NDArray,
    threads: int,
    powers: NDArray | None = None,
) -> Softened:
    """Overwrite memberships with softmax(-costs / temperature).

    With `powers`, costs count by their logarithms, which is the rule of fuzzy c-means for
    m = 1 + temperature, and `powers` receives memberships ** m.
    """
    summary = Softened(*np.empty((3, len(costs)), costs.dtype))
    _check(_parallel.soften(costs, n_clusters, temperature, memberships, powers, summary, threads))
    return summary


def spread(costs: NDArray, counts: NDArray, temperature: float, threads: int) -> NDArray:
    """Overwrite each cluster's costs with their softmax, in which each row has a count.

    Returns the entropy of each.
    """
    lowest = _down(_EXTREMES, costs, threads)[:, 0].min(axis=0)
    totals, exponents = _down(_ODDS, costs, threads, temperature, lowest, counts).sum(axis=0)
    costs *= 1 / totals
    return np.log(totals) - exponents / totals


def typical_size(costs: NDArray, n_clusters: int, threads: int) -> float:
    """The mean size, weighted by size, so that a crowd of small costs doesn't drag it down."""
    if not (largest := float(np.abs(_down(_EXTREMES, costs, threads)[..., :n_clusters]).max())):
        return 0.0
    sizes, squares = _down(_SIZES, costs, threads, largest)[..., :n_clusters].sum(axis=(0, 2))
    return largest * float(squares / sizes)


def _down(
    step: int,
    costs: NDArray,
    threads: int,
    unit: float = 1.0,
    lowest: NDArray | None = None,
    counts: NDArray | None = None,
) -> NDArray:
    found = np.empty((-(-len(costs) // _parallel.SPREAD_ROWS), 2, costs.shape[1]), costs.dtype)
    _parallel.spread(step, costs, unit, lowest, counts, found, threads)
    return found


def sweep(
    rows: Rows,
    mass: NDArray,
    weights: NDArray,
    clusters: Clusters,
    state: RowState,
    pace: Pace,
    n_blocks: int,
    threads: int,
) -> None:
    """Update memberships and clusters a block of rows at a time, each row left out of its cost.

    With no blocks, only the costs and their summaries change.
    """
    pace = pace if n_blocks else pace._replace(smallest_step=2.0)
    slices = _slices_of(rows, state.costs.shape[1], threads) if n_blocks else rows
    _parallel.sweep(rows, slices, mass, weights, clusters, state, pace, n_blocks, threads)


def assign(
    rows: Rows,
    clusters: Clusters,
    pace: Pace,
    mass_scale: tuple[float, float],
    threads: int,
    memberships: NDArray | None = None,
    costs: NDArray | None = None,
) -> Fits:
    """Scale each row and find its costs and memberships, written to the arrays that are given.

    `mass_scale` is the total of a row of mass 1, and the largest mass.
    """
    fits = Fits(np.empty(len(rows), np.int64), np.empty(len(rows)), np.empty(len(rows)))
    status = _parallel.assign(rows, clusters, pace, mass_scale, memberships, costs, fits, threads)
    _check(status, rows)
    return fits


def inform(
    clusters: Clusters, evidence: NDArray, prior: float, threads: int
) -> tuple[NDArray, NDArray]:
    """For each column, a shrunk KL(p(c | column) || p(c)), and its total."""
    information, totals = np.empty(len(evidence)), np.empty(len(evidence))
    _parallel.inform(clusters, evidence, prior, information, totals, threads)
    return information, totals


def _slices_of(rows: Rows, width: int, threads: int) -> Rows:
    """The rows with their columns shared out among threads. One such copy is kept with them."""
    parts = _parallel.useful_slices(rows, width, threads)
    for count, slices in rows.sliced.items():
        if parts <= count <= threads:
            return slices
    if parts == 1:
        return rows
    rows.sliced.clear()
    bounds = _bounds_of(rows)
    size = bounds[-1] + _parallel.SPARE_SLOTS
    starts, stops = np.empty((2, parts * len(rows)), np.int64)
    indices, data = np.empty(size, np.int32), np.empty(size, rows.data.dtype)
    indices[bounds[-1] :] = 0
    slices = Rows(starts, stops, indices, data, rows.n_columns)
    _parallel.slice(rows, rows.limits(parts), bounds, slices, threads)
    return rows.sliced.setdefault(parts, slices)


def _bounds_of(rows: Rows) -> NDArray:
    """How many entries come before each row, and then how many there are."""
    bounds = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(rows.lengths(), out=bounds[1:])
    return bounds


def _check(status: int, rows: Rows | None = None) -> None:
    if status == _DONE:
        return
    if status == _NO_MEMORY or rows is None:
        raise MemoryError("There is no memory left for a row of X.")
    rows.refuse(status)
