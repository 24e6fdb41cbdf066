"""Measures on a few fitted rows how sharp memberships should be, and how well rows usually fit."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters, Pace, RowState
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table, new_table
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
        costs = self._left_out(self.rows, self.mass, partition.clusters)
        lowest = costs.min(axis=1) - partition.sample.precise * self.entropies
        low, middle, high = np.sort(misfit(lowest))[np.array([1, 2, 3]) * len(lowest) // 4]
        return float(middle), max(float(high - low) / 2, 1e-3)

    def temperature(self, rng: np.random.Generator) -> float:
        """Make memberships as sharp as clusters are repeatable, by the lower of two estimates.

        The first makes their sharpness the agreement between two random halves of the columns.
        Where few columns tell the clusters apart the halves disagree, but rows then lie close to
        their clusters: the second is their mean divergence. Annealing's own temperature would
        make noise as sharp as clean data.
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

        # An empty cluster gets nothing at any temperature, so it would make rows look sharp.
        filled = np.flatnonzero(partition.clusters.mass > 0)
        costs, n_clusters = as_table(costs[:, filled], costs.dtype), len(filled)
        agreement = self._agreement(rng)
        sharpness = min(max(agreement, _SHARPNESS[0]), _SHARPNESS[1])
        guess = max(divergence / 8, 1e-12)
        by_halves = temperature_for(costs, n_clusters, sharpness, guess, (1 - sharpness) / 20)
        return min(by_halves, max(divergence, by_halves / 1000))

    def _agreement(self, rng: np.random.Generator) -> float:
        """Cohen's kappa between the clusters that two halves of the columns give a left-out row.

        The columns' weights are taken off, as they favour whatever was found, even in noise.
        """
        rows, clusters, dtype = self.rows, self.partition.clusters, self.mass.dtype
        unweigh = (1 / self.partition.column_weights).astype(dtype)
        sums = clusters.sums * unweigh[:, None]
        columns = rows.indices[: rows.stops[-1]]
        stored = rows.data[: len(columns)] * unweigh[columns]
        found: tuple[list, list] = ([], [])
        for _ in range(min(1 + 200 // rows.n_columns, 4)):
            first, labels = rng.random(rows.n_columns) < 0.5, []
            filled = np.ones(len(rows), np.bool_)
            for half in (first.astype(dtype), (~first).astype(dtype)):
                data = stored * half[columns]
                mass = np.add.reduceat(data, rows.starts)
                seen = clusters._replace(sums=sums, mass=np.einsum("j,jc->c", half, sums))
                costs = self._left_out(replace(rows, data=data), np.maximum(mass, 1e-12), seen)
                labels.append(costs.argmin(axis=1))
                filled &= mass > 0
            for side, label in zip(found, labels, strict=True):
                side.append(label[filled])
        return _kappa(np.concatenate(found[0]), np.concatenate(found[1]), clusters.n_clusters)

    def _left_out(self, rows: Rows, mass: NDArray, clusters: Clusters) -> NDArray:
        weights, threads = self.partition.sample.weights, self.partition.threads
        passes.sweep(rows, mass, weights, clusters, self.state, Pace(1), 0, threads)
        return self.state.costs[:, : clusters.n_clusters]


def _kappa(first: NDArray, second: NDArray, n_clusters: int) -> float:
    """Agreement beyond chance. Without rows to judge by, it is 1."""
    if not len(first):
        return 1.0
    by_chance = np.bincount(first, minlength=n_clusters)[second].mean() / len(first)
    return float(np.mean(first == second) - by_chance) / max(1 - by_chance, 1e-9)
