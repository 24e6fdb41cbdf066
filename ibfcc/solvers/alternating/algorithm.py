"""What the driver asks of an algorithm, and the steps that the algorithms share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.memory import require_memory
from ibfcc.kernels.tables import as_table, one_hot, table_width
from ibfcc.solvers.alternating.model import AlternatingModel
from ibfcc.solvers.alternating.sample import Sample

_TABLES = 6  # about how many a fit holds at once, for rows and for columns


class Algorithm(ABC):
    """The state of a fit. An iteration is `update_clusters`, then `update_rows`.

    `temperatures` has "t_u" and any others. While a start is being settled, `focus` is set, and
    the steps choose those others as they go: the higher the focus, the fewer features V favours.
    Early in that, `impartial` is set too, and no step favours a cluster for its size.
    """

    focuses: ClassVar[tuple[float, ...]] = (1.0,)  # what "auto" tries
    hottest: ClassVar[float] = np.inf  # the most that "auto" gives to t_u

    def __init__(self, sample: Sample, n_clusters: int) -> None:
        cells = (len(sample.rows) + sample.rows.n_columns) * table_width(n_clusters, np.float64)
        slices = sample.rows.nbytes * (sample.threads > 1)
        require_memory(cells * 8 * _TABLES + slices, f"A fit of {n_clusters:,} clusters")
        self.sample, self.n_clusters = sample, n_clusters
        self.memberships, self.costs = sample.row_table(n_clusters), sample.row_table(n_clusters)
        self.scratch = sample.column_table(n_clusters)
        self.temperatures: dict[str, float] = {}
        self.focus: float | None = None
        self.impartial = False

    def for_sample(self, sample: Sample) -> Self:
        """The same algorithm, afresh, on other rows."""
        return type(self)(sample, self.n_clusters)

    def begin(self, memberships: NDArray) -> None:
        """Forget any earlier start, and take up this table of memberships."""
        self.memberships[:] = memberships

    @abstractmethod
    def update_clusters(self) -> float:
        """Update all but U, and fill `costs`. Returns the part of J that U has no hand in."""

    def update_rows(self) -> tuple[float, float]:
        """Update U (Eq 7). Returns the rest of J, and the largest change of a membership."""
        summary = passes.soften(
            self.costs,
            self.n_clusters,
            self.temperatures["t_u"],
            self.memberships,
            self.sample.threads,
        )
        return float(self.sample.sum_rows(summary.energy)), float(summary.change.max())

    @abstractmethod
    def model(self) -> AlternatingModel:
        """The clusters that gave the present memberships."""

    def softmax_costs(self, positions: NDArray) -> NDArray:
        """For these rows, the table of which U is a softmax."""
        return self.costs[positions]

    def handicap(self, amounts: NDArray) -> None:
        """Add an amount for each cluster to `softmax_costs`."""
        self.costs += as_table(amounts[None], np.float64)

    def merit(self) -> float:
        """How good the rows' labels are, on a scale that no temperature changes.

        This is the information that clusters hold about columns, up to a constant and a factor.
        """
        sums = self.scratch
        self.sample.sum_columns(passes.LINEAR, self.crisp(), sums)
        totals = np.einsum("jc->c", sums)
        logs = sums / np.where(totals > 0, totals, 1)
        return float(np.einsum("jc,jc->", sums, np.log(logs + 1e-300, out=logs)))

    def crisp(self) -> NDArray:
        """The table that gives each row wholly to the cluster of its largest membership."""
        return one_hot(self.memberships.argmax(axis=1), self.n_clusters, np.float64)

    def find_means(self, shares: NDArray, out: NDArray) -> NDArray:
        """Write each cluster's mean row (Eq 12), and return the clusters' masses.

        A cluster of no mass gets the mean of all rows.
        """
        self.sample.sum_columns(passes.LINEAR, shares, out)
        masses = self.sample.sum_rows(shares)
        if masses.any() and len(massless := np.flatnonzero(masses[: self.n_clusters] == 0)):
            out[:, massless] = out.sum(axis=1, keepdims=True) / masses.sum()
        out /= np.where(masses > 0, masses, 1)
        return masses

    def update_features(self, costs: NDArray) -> float:
        """Turn a table of the columns' costs into V (Eq 8), in place. Returns -T_v H(V)."""
        if self.focus is not None:
            size = passes.typical_size(costs, self.n_clusters, self.sample.threads)
            self.temperatures["t_v"] = (size or 1.0) / self.focus
        counts = np.ones(len(costs))
        counts[-1] = self.sample.n_empty_columns
        if not counts[-1]:
            costs[-1] = costs[0]  # It stands for nothing, so it must not be the lowest.
        return self.spread(costs, counts, self.temperatures["t_v"])

    def spread(self, costs: NDArray, counts: NDArray, temperature: float) -> float:
        """Turn costs into their softmax down the table. Returns -T times the entropies."""
        entropies = passes.spread(costs, counts, temperature, self.sample.threads)
        return -temperature * float(entropies[: self.n_clusters].sum())

    def fields(self, **tables: NDArray) -> dict[str, Any]:
        """Arguments for a model: these tables unpadded, the temperatures and the columns in use."""
        unpadded = {name: table[..., : self.n_clusters].copy() for name, table in tables.items()}
        return unpadded | self.temperatures | {"used": self.sample.used}
