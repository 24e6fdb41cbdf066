"""Chooses the temperature at which memberships are reported.

Annealing makes clean data and noise equally sharp, so its temperature says nothing of either.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Pace, RowState
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table
from ibfcc.solvers.annealed.partition import Partition
from ibfcc.solvers.annealed.sample import LARGEST_MASS
from ibfcc.solvers.temperature import temperature_for

_ROWS = 512
_SHARPNESS = (0.2, 0.995)


def reporting_temperature(partition: Partition, rng: np.random.Generator) -> float:
    """Make memberships as sharp as rows' clusters are repeatable, by the lower of two estimates.

    Two random halves of the columns each place the rows, and the Spearman-Brown formula turns
    their agreement into that of whole rows. Where few columns tell the clusters apart the halves
    disagree, but rows then lie close to their clusters: their mean divergence is the other.
    """
    n_clusters, packed = partition.n_clusters, partition.rows
    count = min(len(packed), _ROWS)
    end = packed.stops[count - 1]
    rows = Rows(packed.starts[:count], packed.stops[:count], packed.indices, packed.data, 0)
    mass = partition.sample.mass[:count].astype(np.float64)

    costs = new_table(count, n_clusters, partition.sample.dtype)
    scale = (1.0, LARGEST_MASS)
    whole = replace(rows, n_columns=packed.n_columns)
    fits = passes.assign(whole, partition.clusters, Pace(1), scale, partition.threads, costs=costs)
    stored = _stored(rows, end)
    entropies = np.add.reduceat(entr(stored), rows.starts) / mass + np.log(mass)
    divergence = float(np.mean(fits.lowest - entropies))

    n_splits = min(1 + 200 // packed.n_columns, 4)
    agreement = max(np.mean([_agreement(partition, rows, stored, rng) for _ in range(n_splits)]), 0)
    sharpness = np.clip(2 * agreement / (1 + agreement), *_SHARPNESS)
    guess = float(costs[:, :n_clusters].clip(max=100).std(axis=1).mean()) or 1.0
    by_halves = temperature_for(costs, n_clusters, sharpness, guess / 3, (1 - sharpness) / 20)
    return min(by_halves, max(divergence, by_halves / 1000))


def _stored(rows: Rows, end: int) -> NDArray:
    """The values up to `end`, with zeros in any slots that lie between rows."""
    values = rows.data[:end].copy()
    for gap in np.flatnonzero(rows.stops[:-1] < rows.starts[1:]):
        values[rows.stops[gap] : rows.starts[gap + 1]] = 0
    return values


def _agreement(
    partition: Partition, rows: Rows, stored: NDArray, rng: np.random.Generator
) -> float:
    """How often two halves of the columns put a left-out row in one cluster, beyond chance."""
    n_clusters, sample, count = partition.n_clusters, partition.sample, len(rows)
    sums, mass = partition.clusters.sums, partition.clusters.mass
    chosen = (rng.random(len(sums)) < 0.5).astype(sample.dtype)
    values = stored * chosen[rows.indices[: len(stored)]]
    first = np.einsum("j,jc->c", chosen, sums)
    state = RowState(partition.state.memberships[:count])
    labels, filled = [], np.ones(count, np.bool_)
    for data, cluster_mass in ((values, first), (stored - values, mass - first)):
        half = np.add.reduceat(data, rows.starts)
        filled &= half > 0
        clusters = partition.clusters._replace(mass=cluster_mass)
        passes.sweep(
            replace(rows, data=data), np.maximum(half, 1e-12), sample.weights, clusters, state,
            Pace(1), 0, partition.threads,
        )  # fmt: skip
        labels.append(state.costs[:, :n_clusters].argmin(axis=1))
    if not filled.any() or n_clusters == 1:
        return 1.0
    return (np.mean(labels[0][filled] == labels[1][filled]) * n_clusters - 1) / (n_clusters - 1)
