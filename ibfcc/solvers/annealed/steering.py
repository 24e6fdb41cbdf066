"""Steers sweeps by a user's guidance, through penalties on the rows' costs."""

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import RowState
from ibfcc.kernels.tables import new_table
from ibfcc.solvers.annealed.sample import Sample
from ibfcc.solvers.columns import column_map_of
from ibfcc.solvers.guidance import Guidance

_BARRED = 1e4  # nats
_LOYALTY = 0.3  # the weight of a row's log prior, beside its cost over the temperature
_RESTRAINT = 0.25  # nats of handicap added in each sweep for being e times too large


class Steering:
    """Guidance for one sample. Links act from the start; labels and seeds after `align`."""

    def __init__(self, guidance: Guidance, sample: Sample, n_clusters: int, threads: int) -> None:
        self.guidance, self.n_clusters = guidance.take(sample.origins), n_clusters
        rows = np.flatnonzero(self.guidance.groups >= 0)
        labels = guidance.labels[self.guidance.groups[rows]]
        self.labelled, self.labels = rows[labels >= 0], labels[labels >= 0]
        self.linked = rows[labels < 0]
        self.hints = _seed_shares(sample, guidance.seeds, n_clusters, threads)
        self.hints[self.labelled] = 0
        self.hints[self.labelled, self.labels] = 1
        self.priors: NDArray | None = None
        self.handicaps = np.zeros_like(self.hints[0])

    def align(self, memberships: NDArray) -> None:
        """Share out each cluster that was found among the user's, as its hinted rows suggest.

        The user's free clusters take over the found ones that have next to no hinted rows.
        """
        n_clusters = self.n_clusters
        hinted = np.flatnonzero(self.hints.any(axis=1))
        if not len(hinted):
            return
        votes = np.einsum("ic,id->cd", memberships[hinted] + 1e-6, self.hints[hinted], dtype=float)
        shares = votes**2  # so that a stray hint takes little of a cluster
        shares /= shares.sum(axis=1, keepdims=True)
        found = memberships.argmax(axis=1)
        sizes = np.bincount(found, minlength=n_clusters)
        claims = np.bincount(found[hinted], minlength=n_clusters) / np.maximum(sizes, 1)
        claims /= claims[found[hinted]].mean()  # 1 is the share of hinted rows around a hinted row
        free = np.flatnonzero(votes[0, :n_clusters] == 0)
        unclaimed = np.argsort(claims, kind="stable")[: len(free)]
        novelty = np.maximum(1 / (1 + (5 * claims[unclaimed]) ** 6), 0.05)
        shares[unclaimed] *= 1 - novelty[:, None]
        shares[unclaimed, free] = novelty

        memberships[:] = shares.astype(memberships.dtype)[found]
        memberships[hinted] = self.hints[hinted]
        self.priors = -_LOYALTY * np.log(memberships + 0.01 / n_clusters)
        self.sizes = np.einsum("ic->c", memberships) + 1

    def steer(self, state: RowState, temperature: float) -> None:
        """Set the penalties for the next sweep."""
        if self.priors is not None:
            # Merging into a small cluster is cheap, so small ones would grow without a handicap.
            growth = np.log((np.einsum("ic->c", state.memberships) + 1) / self.sizes)
            self.handicaps = np.maximum(self.handicaps + _RESTRAINT * growth, 0)
            state.penalties = np.multiply(self.priors, float(temperature), out=state.penalties)
            state.penalties += self.handicaps
            state.penalties[self.labelled] = _BARRED
            state.penalties[self.labelled, self.labels] = 0
        if len(self.linked):
            if state.penalties is None:
                state.penalties = np.zeros_like(state.costs)
            # Linked rows choose by their group's costs in place of their own.
            own = state.costs[self.linked, : self.n_clusters]
            totals = self.guidance.pool(self.linked, own)
            _keep_apart(totals, self.guidance.opposed)
            totals = np.minimum(totals - totals.min(axis=1, keepdims=True), _BARRED)
            penalties = totals[self.guidance.groups[self.linked]] - own
            state.penalties[self.linked, : self.n_clusters] = penalties


def _keep_apart(totals: NDArray, opposed: NDArray) -> None:
    """Bar the less certain group of each opposed pair from the other's best cluster."""
    if not len(opposed):
        return
    best, second = np.partition(totals, 1, axis=1)[:, :2].T
    first_is_surer = np.greater(*(second - best)[opposed.T])
    surer, other = np.where(first_is_surer, opposed.T, opposed.T[::-1])
    totals[other, totals.argmin(axis=1)[surer]] += _BARRED


def _seed_shares(sample: Sample, seeds: NDArray, n_clusters: int, threads: int) -> NDArray:
    """A table of how each row's seed terms are shared among the clusters."""
    shares = new_table(len(sample.rows), n_clusters, sample.dtype)
    if not len(seeds):
        return shares
    columns, clusters = seeds.T
    held = sample.used[columns]
    for cluster in np.setdiff1d(clusters, clusters[held])[:1]:
        raise ValueError(f"The seed_terms of cluster {cluster} are absent from X, or too rare.")
    marks = new_table(sample.rows.n_columns, n_clusters, sample.dtype)
    marks[column_map_of(sample.used)[columns[held]], clusters[held]] = 1
    passes.gather(sample.rows, passes.LINEAR, marks, np.zeros_like(marks[0]), shares, threads)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
    return shares
