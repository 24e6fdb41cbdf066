"""Learns from one more batch, when all that is left of earlier ones is the model's sums."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import new_table, one_hot
from ibfcc.solvers.annealed import revising, schedule
from ibfcc.solvers.annealed.drawing import draw
from ibfcc.solvers.annealed.fit import follow
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.contract import Job, Solution

_FADING = 3
_TRUST = 15  # votes for each row that holds a column: those rows won't be back to speak for it


def update(
    model: AnnealedModel,
    rows: Rows,
    weights: NDArray,
    job: Job,
    t_u: float | None,
    t_v: float | None,
) -> Solution:
    """Anneal the batch among the earlier rows' sums, add it to them, and let the columns vote.

    Early rows were placed by a model that knew little, and can't be placed again. So they fade:
    the row that came at a share s of the stream so far counts s cubed.
    """
    threads, n_clusters = job.threads, model.n_clusters
    drawn = draw(rows, weights, len(rows), 0.0, threads)
    if not len(drawn.positions):
        return Solution(model, [], True)
    shuffle = np.argsort(drawn.hashes)
    rows, weights = rows.take(drawn.positions[shuffle]), drawn.weights[shuffle]
    model = revising.with_columns(model, drawn.used)
    sample = revising.sample_for(model, rows, weights, threads)
    mass, counts = sample.mass.astype(np.float64), sample.weights.astype(np.float64)

    earlier = float(model.mass.sum(dtype=np.float64)) + model.faded_mass
    seen = earlier + float(np.sum(mass * counts))
    kept = (earlier / seen) ** _FADING
    total = Clusters.empty(model.n_used, n_clusters, np.float64)
    sums, cluster_mass = total.sums[:, :n_clusters], total.mass[:n_clusters]
    np.multiply(model.sums, kept, out=sums, dtype=np.float64)
    np.multiply(model.mass, kept, out=cluster_mass, dtype=np.float64)
    model = replace(model, sums=sums, mass=cluster_mass, t_v=t_v or 1.0)

    outside = new_table(len(rows), n_clusters, sample.dtype)
    partition = revising.Amid(sample, outside, model.clusters, threads)
    sweeps = schedule.from_memberships(partition, job.max_iter, job.tol)
    history, converged, _ = follow(sweeps, job, schedule.WARM_SWEEPS // 3)

    exact = passes.pack(sample.rows, model.n_used, None, np.float64, threads)
    passes.absorb(
        exact, mass, counts, one_hot(partition.labels(), n_clusters, np.float64), total, threads
    )
    model = replace(model, faded_mass=seen - float(cluster_mass.sum()))
    n_entries = seen * float(exact.lengths().sum() / mass.sum())
    model = revising.with_votes(model, _TRUST * n_entries, threads)
    return Solution(revising.recalibrated(model, rows, weights, t_u, threads), history, converged)
