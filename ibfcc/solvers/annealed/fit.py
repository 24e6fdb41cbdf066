"""The default method from start to finish."""

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels.memory import require_memory
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table, one_hot, table_width
from ibfcc.solvers.annealed import schedule, streaming
from ibfcc.solvers.annealed.calibration import Probe
from ibfcc.solvers.annealed.drawing import draw, salt_of, sample_size
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.annealed.partition import Partition
from ibfcc.solvers.annealed.sample import Sample, prepare
from ibfcc.solvers.annealed.steering import Steering
from ibfcc.solvers.contract import Job, Solution

_SMALL_TEXT = 100_000  # entries, over all starts
_MOST_STARTS = 4
_TABLES = 4  # about how many a fit holds at once, for rows and for columns
_COPIES = 2  # of the sample: with weighted columns, and sliced for threads


def fit(rows: Rows, weights: NDArray, job: Job, t_u: float | None, t_v: float | None) -> Solution:
    """Anneal the rows or, if they are many, a sample of them; the rest then refine the model."""
    size = sample_size(job.n_clusters, len(rows))
    if len(rows) <= size:
        return fit_sample(rows, weights, job, t_u, t_v)
    drawn = draw(rows, weights, size, salt_of(job.rng), job.threads, job.guided)
    sample = rows.take(drawn.positions)
    solution = fit_sample(sample, drawn.weights, job.take(drawn.positions), t_u, t_v)
    if len(drawn.positions) < size:
        return solution

    def add_up(model: AnnealedModel) -> streaming.Statistics:
        return streaming.Tally(model, job.threads).add(rows, weights)

    return streaming.refine(solution, sample, drawn.weights, drawn.used, add_up, job, t_u)


def fit_sample(
    rows: Rows, weights: NDArray, job: Job, t_u: float | None, t_v: float | None
) -> Solution:
    """Anneal all of these rows, from each start, and keep the lowest objective."""
    sample = prepare(rows, weights, job.rng, job.threads, job.guided)
    cells = (len(sample.rows) + sample.rows.n_columns) * table_width(job.n_clusters, sample.dtype)
    size = _TABLES * cells * sample.dtype.itemsize + _COPIES * sample.rows.nbytes
    require_memory(size, f"A fit of {job.n_clusters:,} clusters")
    n_starts = 1 if job.init is not None else job.n_init or _starts_for(sample)
    best = None
    for _ in range(n_starts):
        partition, history, converged, stopped = _start(sample, job, n_starts)
        if best is None or history[-1] < best[1][-1]:
            best = partition, history, converged
        if stopped:
            break
    assert best is not None
    partition, history, converged = best
    labels = partition.labels()
    if job.init is None and not (job.guidance and job.guidance.fixes_numbers):
        sizes = np.bincount(labels, sample.weights, job.n_clusters)
        labels = np.argsort(np.argsort(-sizes, kind="stable"))[labels]
    partition.relabel(labels)
    return Solution(_model_of(partition, job.rng, t_u, t_v), history, converged)


def _starts_for(sample: Sample) -> int:
    """Starts differ most on small texts, where they also cost least. On tables they agree."""
    if sample.precise:
        return 1
    return min(max(_SMALL_TEXT // int(sample.rows.lengths().sum()), 1), _MOST_STARTS)


def _start(sample: Sample, job: Job, n_starts: int) -> tuple[Partition, list[float], bool, bool]:
    """One start: its partition and objectives, whether it converged, and whether it was stopped."""
    n_rows, n_clusters = len(sample.rows), job.n_clusters
    if job.init is None:
        memberships = one_hot(job.rng.permutation(n_rows) % n_clusters, n_clusters, sample.dtype)
    else:
        memberships = as_table(job.init[sample.origins], sample.dtype)
    steering = Steering(job.guidance, sample, n_clusters, job.threads) if job.guidance else None
    partition = Partition(sample, memberships, n_clusters, job.threads, steering)
    sweeps = schedule.plan(partition, job)
    expected = n_starts * min(schedule.WARM_SWEEPS + schedule.COLD_SWEEPS, job.max_iter)
    return partition, *follow(sweeps, job, expected)


def follow(sweeps: schedule.Sweeps, job: Job, expected: int) -> tuple[list[float], bool, bool]:
    """Run sweeps: their objectives, whether they converged, and whether they were stopped."""
    history: list[float] = []
    while len(history) < job.max_iter:
        try:
            history.append(next(sweeps))
        except StopIteration as end:
            return history, end.value, False
        if job.report(expected, history[-1]):
            return history, False, True
    return history, False, False


def _model_of(
    partition: Partition, rng: np.random.Generator, t_u: float | None, t_v: float | None
) -> AnnealedModel:
    sample, clusters, probe = partition.sample, partition.clusters, Probe(partition)
    handicaps = partition.steering.handicaps if partition.steering else 0 * clusters.mass
    model = AnnealedModel(
        sample.used,
        clusters.sums[:, : clusters.n_clusters],
        clusters.mass[: clusters.n_clusters],
        handicaps[: clusters.n_clusters],
        partition.column_weights,
        partition.floor,
        sample.typical_total,
        sample.typical_weight,
        sample.precise,
        t_u or probe.temperature(rng),
        t_v or 1.0,
        *probe.usual_misfit(),
        partition.extra_price,
    )
    if not handicaps.any():
        vars(model)["clusters"] = clusters  # already padded, so it needs no copy
    return model
