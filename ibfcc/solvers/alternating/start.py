"""Random memberships to start from, and the choice among settled starts."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels.passes import LINEAR
from ibfcc.kernels.tables import as_table
from ibfcc.solvers.alternating.algorithm import Algorithm
from ibfcc.solvers.alternating.sample import Sample, project
from ibfcc.solvers.alternating.seeding import seeded
from ibfcc.solvers.alternating.settling import Start, rehearse, settle
from ibfcc.solvers.contract import Job

_PROBE_ROWS = 1000
_SEARCHED_ROWS, _ROWS_PER_CLUSTER = 2**14, 256
_OUTLIERS = 0.05  # A seed that draws less than this part of an equal share has found only outliers.


def choose_start(algorithm: Algorithm, job: Job, needs_temperatures: bool) -> Start:
    """The best of some settled random starts, or else the caller's memberships as they are.

    If the rows are many, the search is among some of them, and only its winner is rehearsed on all.
    """
    sample = algorithm.sample
    given = None if job.init is None else as_table(job.init[sample.positions], np.float64)
    if given is not None and not needs_temperatures:
        return Start(given, {})
    ranks = _rank_by_content(sample, job.rng)
    n_distinct = ranks.max() + 1
    probe = _evenly(ranks, sample.weights, min(_PROBE_ROWS, 4 * n_distinct))
    searched = max(_SEARCHED_ROWS, _ROWS_PER_CLUSTER * job.n_clusters)
    if given is not None:
        starts = (rehearse(algorithm, given, focus, probe) for focus in algorithm.focuses)
        return reduce(_better, starts)
    if n_distinct <= 2 * searched:
        return reduce(_better, _random_starts(algorithm, job, ranks, probe))

    scout = algorithm.for_sample(sample.standing_in(_evenly(ranks, sample.weights, searched)))
    found = choose_start(scout, job, needs_temperatures)
    scout.temperatures = found.temperatures
    scout.begin(found.memberships)
    scout.update_clusters()
    memberships = scout.model().memberships_of(sample.rows, sample.threads)
    return rehearse(algorithm, memberships, found.focus, probe)


def _better(best: Start, other: Start) -> Start:
    """Starts often reach the same clusters. Rounding errors must not choose their numbering."""
    return other if other.merit > best.merit + 1e-10 * abs(best.merit) else best


def _random_starts(
    algorithm: Algorithm, job: Job, ranks: NDArray, probe: NDArray
) -> Iterator[Start]:
    for _ in range(job.n_init or 1):
        drawn = job.rng.dirichlet(np.ones(job.n_clusters), ranks.max() + 1)
        memberships = as_table(drawn[ranks], np.float64)
        nearest = seeded(algorithm.sample, probe, job.n_clusters, job.rng)
        shares = algorithm.sample.sum_rows(nearest) / algorithm.sample.weights.sum()
        found_groups = shares[: job.n_clusters].min() * job.n_clusters > _OUTLIERS
        for focus in algorithm.focuses:
            yield settle(algorithm, memberships, focus, probe, balanced=False)
            yield settle(algorithm, memberships, focus, probe, balanced=True)
            if found_groups:
                yield rehearse(algorithm, nearest, focus, probe)


def _rank_by_content(sample: Sample, rng: np.random.Generator) -> NDArray:
    """Number the rows at random, equal rows alike, whatever their order and the scale of X.

    That makes a row of weight 2 start as two copies of it do.
    """
    factors = rng.standard_normal(sample.rows.n_columns)
    keys = project(sample.rows, LINEAR, factors, sample.threads)
    order = np.argsort(keys)
    keys = keys[order]
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.r_[0, np.cumsum(np.diff(keys) > 1e-12 * np.abs(keys[1:]))]
    return ranks


def _evenly(ranks: NDArray, weights: NDArray, count: int) -> NDArray:
    """Rows that stand for all, taken at even steps of weight."""
    order = np.argsort(ranks, kind="stable")
    running = np.cumsum(weights[order])
    # An irrational offset keeps the steps off the bounds between rows, where rounding would decide.
    return order[np.searchsorted(running, (np.arange(count) + 0.5**0.5) / count * running[-1])]
