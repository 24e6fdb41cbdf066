"""The order of sweeps in one start: warm to sharp, then cold, then merges and splits."""

from collections.abc import Generator

import numpy as np
from scipy.special import entr

from ibfcc.kernels.passes import Pace
from ibfcc.solvers.annealed.partition import Partition
from ibfcc.solvers.annealed.regrouping import regroup, steadiest_price
from ibfcc.solvers.contract import Job
from ibfcc.solvers.temperature import temperature_for

WARM_SWEEPS, COLD_SWEEPS = 22, 3
_SHARPNESS = (0.55, 0.88)
_PROBE_ROWS = 512  # enough to measure sharpness, as the rows are shuffled
_LARGEST_PRICE = 0.25
_SETTLED = 0.95  # a row with so large a membership is visited in every other warm sweep
_SMALLEST_STEP = 0.005
_NO_HEAT = 1e-9
_MOST_COLD_SWEEPS = 8
_MOST_REGROUPINGS = 10
_LEAST_GAIN = 0.1  # of one cluster's share of the objective, for regrouping to go on

Sweeps = Generator[float, None, bool]  # yields each objective; returns whether they settled


def plan(partition: Partition, job: Job) -> Sweeps:
    """The sweeps that suit a job."""
    if job.guidance and job.guidance.fixes_numbers:
        return (towards_labels if job.init is None else aligned)(partition, job.max_iter, job.tol)
    if job.init is not None:
        return from_memberships(partition, job.max_iter, job.tol)
    if 1 < job.n_clusters < len(partition.rows):
        return from_scratch(partition, job.max_iter, job.tol)
    return as_it_is(partition)


def from_scratch(partition: Partition, max_iter: int, tol: float) -> Sweeps:
    temperature = yield from warm(partition, min(WARM_SWEEPS, max_iter - COLD_SWEEPS), _SHARPNESS)
    converged = yield from cool(partition, temperature, tol)
    if not partition.steering:  # merges and splits know nothing of guidance
        yield from rearrange(partition, temperature)
    return converged


def from_memberships(
    partition: Partition, max_iter: int, tol: float, temperature: float = _NO_HEAT
) -> Sweeps:
    """Improve given clusters, without the heat that would melt them or a change of numbers."""
    n_sweeps = min(WARM_SWEEPS // 4, max_iter - COLD_SWEEPS)
    temperature = yield from warm(partition, n_sweeps, (0.75, _SHARPNESS[1]), temperature)
    return (yield from cool(partition, temperature, tol))


def towards_labels(partition: Partition, max_iter: int, tol: float) -> Sweeps:
    """Find the data's own clusters first: a few labels can name them, but could not find them."""
    n_sweeps = min(WARM_SWEEPS - 2, max_iter // 2)
    temperature = (yield from warm(partition, n_sweeps, _SHARPNESS)) if n_sweeps else _NO_HEAT
    return (yield from aligned(partition, max_iter - n_sweeps, tol, temperature))


def aligned(
    partition: Partition, max_iter: int, tol: float, temperature: float = _NO_HEAT
) -> Sweeps:
    """Renumber and regroup the clusters as the guidance has them, and improve those."""
    assert partition.steering
    partition.steering.align(partition.state.memberships)
    partition.recount()
    return (yield from from_memberships(partition, max_iter, tol, temperature))


def as_it_is(partition: Partition) -> Sweeps:
    """For one cluster, or a cluster for each row."""
    yield partition.sweep(Pace(_NO_HEAT, smallest_step=2.0))
    return True


def warm(
    partition: Partition,
    n_sweeps: int,
    sharpness: tuple[float, float],
    temperature: float = _NO_HEAT,
) -> Generator[float, None, float]:
    """Sweep at the temperatures that raise the sharpness evenly. Returns the last of them."""
    # A table's few columns are all evidence, so they vote once, and gently.
    votes, floor = ((0.6,), 1.0) if partition.sample.precise else ((0.55, 0.85), 0.3)
    vote_before = {int(share * n_sweeps) for share in votes} - {0}
    first, last = sharpness
    for sweep in range(max(n_sweeps, 1)):
        if sweep in vote_before:
            partition.vote(floor)
        price = min(temperature, _LARGEST_PRICE)
        period = 2 if sweep > 3 else 1
        yield partition.sweep(Pace(temperature, price, _SMALLEST_STEP, _SETTLED, period, sweep))
        target = first + (last - first) * min(sweep / max(n_sweeps - 2, 1), 1)
        costs = partition.state.costs[:_PROBE_ROWS]
        guess = temperature if sweep else float(costs[:, : partition.n_clusters].std(1).mean())
        temperature = temperature_for(costs, partition.n_clusters, target, guess or 1.0)
    return temperature


def cool(partition: Partition, temperature: float, tol: float) -> Sweeps:
    """Sweep ever colder, until the objective changes by no more than `tol` of itself."""
    last = np.inf
    for sweep in range(1, _MOST_COLD_SWEEPS + 1):
        objective = partition.sweep(_cold(temperature, sweep))
        yield objective
        if sweep >= COLD_SWEEPS and abs(last - objective) <= tol * abs(objective):
            return True
        last = objective
    return False


def rearrange(partition: Partition, temperature: float) -> Generator[float]:
    """Merge and split clusters for as long as that pays. The last attempt may be undone."""
    least = price = _cold(temperature, 0).price
    for _ in range(_MOST_REGROUPINGS):
        labels, objective, naming = partition.labels(), partition.objective, _naming(partition)
        if not np.bincount(labels, minlength=partition.n_clusters).all():
            least = 0.0  # as the price has drained a cluster
        surcharge = regroup(partition, price, least)
        if surcharge is None:
            return
        judged_at = least + surcharge
        to_beat = objective + (judged_at - price) * naming
        price = steadiest_price(partition, least, judged_at)
        for sweep in range(1, COLD_SWEEPS + 1):
            yield partition.sweep(_cold(temperature, sweep)._replace(price=price))
        gain = to_beat - partition.objective - (judged_at - price) * _naming(partition)
        # Without a surcharge the moves paid for themselves, whatever this gain says: it is too low,
        # since the earlier sums were smoothed by what annealing left of soft memberships.
        if surcharge and gain <= 0:
            partition.relabel(labels)
            yield objective
            return
        partition.extra_price = price - least
        if surcharge and gain < _LEAST_GAIN * abs(objective) / partition.n_clusters:
            return


def _cold(temperature: float, sweep: int) -> Pace:
    price = min(temperature / 2, _LARGEST_PRICE)
    return Pace(temperature / 3**sweep, price, 4 * _SMALLEST_STEP)


def _naming(partition: Partition) -> float:
    """The entropy of the clusters' sizes."""
    mass = np.maximum(partition.clusters.mass.astype(np.float64), 0)
    return float(entr(mass / mass.sum()).sum())
