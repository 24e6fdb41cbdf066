"""Merges clusters that hold one group between them, to split others that hold two.

Annealing spends clusters in proportion to mass, so a large group may get several while small ones
share. Gains and losses are those of left-out costs, by which splitting noise gains nothing.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters, Pace, RowState
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table, one_hot, table_width
from ibfcc.solvers.annealed.partition import Partition

_SPLIT_SWEEPS = 4
_POLLED_ROWS = 8192
_HARDLY_ANY = 0.005
_TWINS = 0.8  # clusters may merge if they are closer than this share of the mean gap


def regroup(partition: Partition, swept_at: float, price: float) -> float | None:
    """Make every merge and split that together lower the objective at this price.

    Any split gains something, so each is charged for the nats that name its halves, at the median
    rate of gain, unless a cluster is empty. Returns that surcharge, or None if nothing changed.
    `swept_at` is the price that the partition's costs hold.
    """
    labels, n_clusters = partition.labels(), partition.n_clusters
    sizes = np.bincount(labels, partition.importance, n_clusters)
    pairs = _twins(partition, labels, sizes)
    spare = np.flatnonzero(sizes == 0)
    if not pairs and not len(spare):
        return None

    def total_by_cluster(values: NDArray) -> NDArray:
        return np.bincount(labels, values * partition.importance, n_clusters)

    own = partition.state.costs[np.arange(len(labels)), labels]
    others = np.maximum(sizes[labels] - partition.importance, 0)
    own = own + (swept_at - price) * np.log(others + passes.BLEND * partition.sample.mass)
    merged_into = np.arange(n_clusters)
    for keep, drop in pairs:
        merged_into[drop] = keep
    merged = _confined(partition, price, merged_into[labels], 0 * labels, 0).expected
    losses = total_by_cluster(merged - own)
    halves = _confined(partition, price, labels, _misfits(labels, own, n_clusters), _SPLIT_SWEEPS)
    leaving = halves.memberships[:, 1] > 0.5
    # Rows count in the half where they last lay: a whole block may rush into one that is drained.
    lay_in = (leaving != halves.moved).astype(np.int64)
    gains = total_by_cluster(own - halves.costs[np.arange(len(labels)), lay_in])
    moved = total_by_cluster(leaving)
    naming = _naming(moved, sizes - moved)
    splits = naming > 1e-9 * sizes
    if not splits.any():
        return None
    surcharge = 0.0 if len(spare) else max(float(np.median(gains[splits] / naming[splits])), 0.0)
    gains = np.where(splits, gains - surcharge * naming, -np.inf)

    offers = [(-np.inf, free, free) for free in spare.tolist()]
    for keep, drop in pairs:
        refund = surcharge * _naming(sizes[keep], sizes[drop])
        offers.append((losses[keep] + losses[drop] - refund, keep, drop))
    new_labels, taken = labels.copy(), np.zeros(n_clusters, np.bool_)
    for loss, keep, drop in sorted(offers):
        if taken[keep] or taken[drop]:
            continue
        open_gains = np.where(taken, -np.inf, gains)
        open_gains[[keep, drop]] = -np.inf
        split = int(open_gains.argmax())
        if open_gains[split] <= (loss if keep == drop else max(loss, 0)):
            continue
        new_labels[labels == drop] = keep
        new_labels[(labels == split) & leaving] = drop
        taken[[keep, drop, split]] = True
    if not taken.any():
        return None
    partition.relabel(new_labels)
    return surcharge


def steadiest_price(partition: Partition, least: float, most: float) -> float:
    """A price in this range at which hardly any rows would leave their clusters, or the least.

    Where most columns are rare, any row looks cheap in a very small cluster, and strangers would
    swamp one that was just split off. Too high a price would drain it into the large ones.
    """
    sample, clusters, n_clusters = partition.sample, partition.clusters, partition.n_clusters
    state = RowState(partition.state.memberships[:_POLLED_ROWS])
    passes.sweep(
        partition.rows, sample.mass, sample.weights, clusters, state, Pace(1), 0, partition.threads
    )
    costs, labels = state.costs[:, :n_clusters], state.memberships.argmax(axis=1)
    log_mass = np.log(np.maximum(clusters.mass[:n_clusters], 1))

    def leaving(price: float, among: NDArray | slice = slice(None)) -> NDArray:
        return (costs[among] - price * log_mass).argmin(axis=1) != labels[among]

    restless = np.flatnonzero(leaving(most) | leaving(least))  # others stay at any price between
    prices = np.linspace(most, least, 5).tolist()
    counts = [np.count_nonzero(leaving(price, restless)) for price in prices]
    return prices[np.argmin(counts)] if min(counts) < _HARDLY_ANY * len(labels) else least


def _naming(first: NDArray, second: NDArray) -> NDArray:
    """The nats that it takes to say which of two groups of these masses each row is in."""
    return entr(first) + entr(np.maximum(second, 0)) - entr(first + second)


def _twins(partition: Partition, labels: NDArray, sizes: NDArray) -> list[tuple[int, int]]:
    """Disjoint pairs (keep, drop): the first is the next best cluster for the second's rows."""
    n_rows, n_clusters, dtype = len(labels), partition.n_clusters, partition.sample.dtype
    bounds = np.arange(n_rows + 1)
    by_label = Rows(bounds[:-1], bounds[1:], labels, np.ones(n_rows), n_clusters)
    by_label = passes.pack(by_label, n_clusters, partition.importance, dtype, partition.threads)
    totals = new_table(n_clusters, n_clusters, dtype)
    passes.scatter(by_label, passes.LINEAR, partition.state.costs, totals, partition.threads)
    filled = np.flatnonzero(sizes)
    if len(filled) < 3:
        return []
    extra = totals[np.ix_(filled, filled)] - totals[filled, filled][:, None]
    gaps = extra / sizes[filled, None]
    typical = gaps.sum() / (len(filled) * (len(filled) - 1))
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.argmin(axis=1)
    nearest_gaps = gaps.min(axis=1)
    pairs = []
    taken: set[int] = set()
    for drop in np.argsort(nearest_gaps * sizes[filled]):
        if nearest_gaps[drop] < _TWINS * typical and not {drop, nearest[drop]} & taken:
            pairs.append((int(filled[nearest[drop]]), int(filled[drop])))
            taken |= {drop, nearest[drop]}
    return pairs


def _misfits(labels: NDArray, costs: NDArray, n_clusters: int) -> NDArray:
    """1 for the rows in each cluster's costliest fifth, and 0 for the rest."""
    order = np.argsort(labels + costs / (2.0 * np.abs(costs).max() + 1))
    counts = np.bincount(labels, minlength=n_clusters)
    cut = np.cumsum(counts) - -(-counts // 5)
    misfits = np.empty_like(labels)
    misfits[order] = np.arange(len(labels)) >= cut[labels[order]]
    return misfits


def _confined(
    partition: Partition, price: float, labels: NDArray, halves: NDArray, sweeps: int
) -> RowState:
    """Sweep with each row confined to the two halves of its cluster; with no sweeps, to one."""
    sample, rows, threads = partition.sample, partition.rows, partition.threads
    parts = 2 if sweeps else 1
    state = RowState(one_hot(halves, parts, sample.dtype), (parts * labels).astype(np.int32))
    room = parts * partition.n_clusters + table_width(parts, sample.dtype)
    clusters = Clusters.empty(rows.n_columns, room, sample.dtype, threads)
    clusters = clusters._replace(n_clusters=parts)
    passes.absorb(
        rows, sample.mass, sample.weights, state.memberships, clusters, threads, state.offsets
    )
    cold = Pace(1e-30, price)
    for blocks in [16] * sweeps or [0]:
        passes.sweep(rows, sample.mass, sample.weights, clusters, state, cold, blocks, threads)
    return state
