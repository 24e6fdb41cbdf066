"""What a user knows of the clusters beforehand, and the memberships that respect it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

_SOLVER_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Guidance:
    """Guided rows fall into groups: rows that must be together, or a row alone."""

    groups: NDArray  # of each row; -1 for a free row
    labels: NDArray  # of each group; -1 if unknown
    opposed: NDArray  # pairs of groups that cannot be together
    seeds: NDArray  # pairs of a column and its cluster

    @classmethod
    def of(cls, known: NDArray, must: NDArray, cannot: NDArray, seeds: NDArray) -> Self:
        """Join linked rows, and refuse plain contradictions. Rows and labels are in range."""
        guided = np.unique(
            np.concatenate([np.flatnonzero(known >= 0), must.ravel(), cannot.ravel()])
        )
        groups = np.full(len(known), -1)
        groups[guided] = _components(np.searchsorted(guided, must), len(guided))
        labelled = np.flatnonzero(known >= 0)
        labels, witnesses = np.full((2, groups.max() + 1), -1)
        labels[groups[labelled]], witnesses[groups[labelled]] = known[labelled], labelled
        for row in labelled[labels[groups[labelled]] != known[labelled]][:1]:
            raise Contradiction(
                "must_link joins rows {}, but their known_labels differ.",
                [row, witnesses[groups[row]]],
            )
        first, second = groups[cannot.T]
        for pair in cannot[first == second][:1]:
            raise Contradiction("cannot_link parts rows {}, which must be together.", pair)
        for pair in cannot[(labels[first] == labels[second]) & (labels[first] >= 0)][:1]:
            raise Contradiction(
                "cannot_link parts rows {}, but known_labels put them in one cluster.", pair
            )
        return cls(groups, labels, groups[cannot], seeds)

    @property
    def fixes_numbers(self) -> bool:
        return bool(len(self.seeds) or (self.labels >= 0).any())

    def take(self, positions: NDArray) -> Self:
        return replace(self, groups=self.groups[positions])

    def pool(self, rows: NDArray, costs: NDArray) -> NDArray:
        """Each group's total of its rows' costs; infinite where a known label rules that out."""
        totals = np.zeros((len(self.labels), costs.shape[1]))
        np.add.at(totals, self.groups[rows], costs)
        labelled = np.flatnonzero(self.labels >= 0)
        totals[labelled] = np.inf
        totals[labelled, self.labels[labelled]] = 0
        return totals

    def memberships(self, rows: NDArray, costs: NDArray, temperature: float) -> NDArray:
        """The memberships of all guided rows, whose largest satisfy every constraint."""
        totals = self.pool(rows, np.minimum(costs - costs.min(axis=1, keepdims=True), 1e3))
        chosen = self._cheapest_apart(totals)
        for one, other in (self.opposed.T, self.opposed.T[::-1]):
            totals[one, chosen[other]] = np.inf
        # Whatever ties or rounding there are, the chosen cluster stays ahead.
        everyone = np.arange(len(totals))
        gaps = np.maximum((totals - totals[everyone, chosen, None]) / temperature, 1e-5)
        gaps[everyone, chosen] = 0
        return softmax(-gaps, axis=1)[self.groups[rows]]

    def _cheapest_apart(self, totals: NDArray) -> NDArray:
        """The cheapest cluster for each group, with opposed groups apart.

        An integer program decides, which is given only the pairs that have clashed so far.
        """
        chosen, clashed = totals.argmin(axis=1), np.zeros(len(self.opposed), np.bool_)
        while (clashes := np.equal(*chosen[self.opposed.T])).any():
            clashed |= clashes
            groups, pairs = np.unique(self.opposed[clashed], return_inverse=True)
            pairs = pairs.reshape(-1, 2)
            found = _colour(totals[groups], pairs)
            if found is None:
                parts = _components(pairs, len(groups))
                for part in range(parts.max() + 1):
                    if _colour(totals[groups], pairs[parts[pairs[:, 0]] == part]) is None:
                        groups = groups[parts == part]
                        break
                raise Contradiction(
                    f"No way was found to keep rows {{}} apart as cannot_link asks, "
                    f"with {totals.shape[1]} clusters and their known_labels.",
                    np.flatnonzero(np.isin(self.groups, groups)),
                )
            chosen[groups] = found
        return chosen


class Contradiction(ValueError):
    """Guidance that cannot hold. `template` has a place for a list of the `rows` at fault."""

    def __init__(self, template: str, rows: NDArray | list) -> None:
        super().__init__(template, sorted(map(int, rows)))
        self.template, self.rows = self.args

    def __str__(self) -> str:
        return self.naming(self.rows)

    def naming(self, names: list) -> str:
        """The message, with other names for the rows."""
        *most, last = names if len(names) <= 10 else [*names[:9], f"{len(names) - 9} more"]
        return self.template.format(f"{', '.join(map(str, most))} and {last}")


def _components(pairs: NDArray, size: int) -> NDArray:
    if not len(pairs):
        return np.arange(size)
    graph = sparse.coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def _colour(costs: NDArray, pairs: NDArray) -> NDArray | None:
    """The cheapest column for each row such that paired rows differ, if there is a way."""
    n_rows, n_clusters = costs.shape
    edges = np.repeat(np.arange(len(pairs)), 2)
    ends = sparse.coo_array((np.ones(pairs.size), (edges, pairs.ravel())), (len(pairs), n_rows))
    one_each = sparse.kron(sparse.eye(n_rows), np.ones((1, n_clusters)), "csc")
    not_both = sparse.kron(ends, sparse.eye(n_clusters), "csc")
    matrix = sparse.csc_matrix(sparse.vstack([one_each, not_both]).tocoo())
    allowed = np.isfinite(costs.ravel())
    result = milp(
        np.where(allowed, costs.ravel() / (costs[np.isfinite(costs)].max() or 1), 0),
        integrality=1,
        bounds=Bounds(0, allowed),
        constraints=LinearConstraint(matrix, np.arange(matrix.shape[0]) < n_rows, 1),
        options={"time_limit": _SOLVER_SECONDS},
    )
    return None if result.x is None else result.x.reshape(costs.shape).argmax(axis=1)
