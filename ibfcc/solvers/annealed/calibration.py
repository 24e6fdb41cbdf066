"""Measures on a few fitted rows how sharp memberships should be, and how well rows usually fit."""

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

PROBE_ROWS = 512
_SHARPNESS = (0.2, 0.995)


def row_entropies(packed: Rows, mass: NDArray) -> NDArray:
    """The entropy of each row, given what it sums to. A cost less this is a divergence."""
    values = packed.data[: packed.stops[-1] + 1].astype(np.float64)
    return np.add.reduceat(entr(values), packed.starts) / mass + np.log(mass)


def misfit(costs: NDArray) -> NDArray:
    """Costs or divergences, on the scale on which they are spread about evenly."""
    return np.log(np.maximum(costs, 1e-12))


class Probe:
    """The first rows of a partition, which are a random few."""

    def __init__(self, partition: Partition) -> None:
        self.partition, packed = partition, partition.rows
        count = min(len(packed), PROBE_ROWS)
        self.rows = replace(packed, starts=packed.starts[:count], stops=packed.stops[:count])
        self.mass = partition.sample.mass[:count]
        self.entropies = row_entropies(self.rows, self.mass.astype(np.float64))
        self.state = RowState(partition.state.memberships[:count])

    def usual_misfit(self) -> tuple[float, float]:
        """The middle and the spread of the misfits of rows that are left out, as new rows are."""
        partition = self.partition
        costs = self._left_out(self.rows, self.mass, partition.clusters.mass)
        lowest = costs.min(axis=1) - partition.sample.precise * self.entropies
        low, middle, high = np.sort(misfit(lowest))[np.array([1, 2, 3]) * len(lowest) // 4]
        return float(middle), max(float(high - low) / 2, 1e-3)

    def temperature(self, rng: np.random.Generator) -> float:
        """Make memberships as sharp as clusters are repeatable, by the lower of two estimates.

        Two random halves of the columns each place the rows, and the Spearman-Brown formula turns
        their agreement into that of whole rows. Where few columns tell the clusters apart the
        halves disagree, but rows then lie close to their clusters: the other estimate is their
        mean divergence. Annealing's own temperature would make noise as sharp as clean data.
        """
        partition, n_clusters = self.partition, self.partition.n_clusters
        costs = new_table(len(self.rows), n_clusters, self.mass.dtype)
        fits = passes.assign(
            self.rows,
            partition.clusters,
            Pace(1),
            (1, LARGEST_MASS),
            partition.threads,
            None,
            costs,
        )
        divergence = float(np.mean(fits.lowest - self.entropies))

        n_splits = min(1 + 200 // self.rows.n_columns, 4)
        agreement = max(sum(self._agreement(rng) for _ in range(n_splits)) / n_splits, 0)
        sharpness = min(max(2 * agreement / (1 + agreement), _SHARPNESS[0]), _SHARPNESS[1])
        guess = max(divergence / 8, 1e-12)
        by_halves = temperature_for(costs, n_clusters, sharpness, guess, (1 - sharpness) / 20)
        return min(by_halves, max(divergence, by_halves / 1000))

    def _agreement(self, rng: np.random.Generator) -> float:
        """How often two halves of the columns put a left-out row in one cluster, beyond chance."""
        rows, clusters = self.rows, self.partition.clusters
        chosen = (rng.random(rows.n_columns) < 0.5).astype(self.mass.dtype)
        stored = rows.data[: rows.stops[-1]]
        values = stored * chosen[rows.indices[: len(stored)]]
        first = np.einsum("j,jc->c", chosen, clusters.sums)
        labels, filled = [], np.ones(len(rows), np.bool_)
        for data, cluster_mass in ((values, first), (stored - values, clusters.mass - first)):
            mass = np.add.reduceat(data, rows.starts)
            filled &= mass > 0
            costs = self._left_out(replace(rows, data=data), np.maximum(mass, 1e-12), cluster_mass)
            labels.append(costs.argmin(axis=1))
        if not filled.any() or clusters.n_clusters == 1:
            return 1.0
        agreed = np.count_nonzero((labels[0] == labels[1]) & filled) / np.count_nonzero(filled)
        return (agreed * clusters.n_clusters - 1) / (clusters.n_clusters - 1)

    def _left_out(self, rows: Rows, mass: NDArray, cluster_mass: NDArray) -> NDArray:
        partition = self.partition
        clusters, weights = partition.clusters._replace(mass=cluster_mass), partition.sample.weights
        passes.sweep(rows, mass, weights, clusters, self.state, Pace(1), 0, partition.threads)
        return self.state.costs[:, : partition.n_clusters]
