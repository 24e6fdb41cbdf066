"""Changes to a model whose rows are no longer at hand."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import one_hot
from ibfcc.solvers.annealed.calibration import PROBE_ROWS, Probe
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.annealed.partition import Partition, votes
from ibfcc.solvers.annealed.sample import Sample, row_mass


class Amid(Partition):
    """A partition of a few rows among the sums of many, which can't be counted again."""

    def __init__(
        self, sample: Sample, memberships: NDArray, held_by: Clusters, threads: int
    ) -> None:
        self._held_by = held_by
        super().__init__(sample, memberships, held_by.n_clusters, threads)

    @property
    def clusters(self) -> Clusters:
        return self._held_by

    def recount(self) -> None:
        pass

    def vote(self, floor: float) -> None:
        pass


def with_columns(model: AnnealedModel, used: NDArray) -> AnnealedModel:
    """The model with room for these columns too."""
    used = used | model.used
    known = model.used[used]
    if known.all():
        return model
    sums = np.zeros((len(known), model.n_clusters), model.sums.dtype)
    column_weights = np.full(len(known), model.new_column_weight)
    sums[known], column_weights[known] = model.sums, model.column_weights
    return replace(model, used=used, sums=sums, column_weights=column_weights)


def with_votes(model: AnnealedModel, n_entries: float, threads: int) -> AnnealedModel:
    """Let the columns vote again, and rescale the sums, in place, to their new weights.

    The rows that hold each column are not counted: it is credited with its share of `n_entries`.
    """
    totals = np.einsum("jc->j", model.sums) / model.column_weights
    evidence = totals * (n_entries / totals.sum())
    found = votes(model.clusters, evidence, totals, threads)
    if found is None:
        return model
    column_weights, sums = found + model.new_column_weight, model.sums
    sums *= (column_weights / model.column_weights).astype(sums.dtype)[:, None]
    sums *= (model.mass / np.maximum(sums.sum(axis=0, dtype=np.float64), 1e-30)).astype(sums.dtype)
    return replace(model, column_weights=column_weights)


def sample_for(model: AnnealedModel, rows: Rows, weights: NDArray, threads: int) -> Sample:
    """Rows that aren't empty, as the model reads them and in their own order."""
    dtype = np.float64 if model.precise else np.float32
    mass = row_mass(passes.scan(rows, threads)[0], model.typical_total)
    return Sample(
        passes.pack(model.read(rows), model.n_used, mass, dtype, threads),
        mass.astype(dtype),
        np.clip(weights / model.typical_weight, 1e-12, 1e12).astype(dtype),
        np.arange(len(rows)),
        model.used,
        np.zeros(model.n_used),
        model.typical_total,
        model.typical_weight,
    )


def recalibrated(
    model: AnnealedModel, rows: Rows, weights: NDArray, t_u: float | None, threads: int
) -> AnnealedModel:
    """Measure the temperature and the usual misfit again, on rows that the sums hold.

    Both fall as the sums grow. A few rows move them only part of the way.
    """
    few = np.linspace(0, len(rows) - 1, min(len(rows), PROBE_ROWS)).astype(np.int64)
    sample = sample_for(model, rows.take(few), weights[few], threads)
    memberships = one_hot(
        model.place(rows.take(few), threads).labels, model.n_clusters, sample.dtype
    )
    probe = Probe(Amid(sample, memberships, model.clusters, threads))
    share = len(few) / min(PROBE_ROWS, max(model.mass.sum(), len(few)))
    found = t_u or model.t_u ** (1 - share) * probe.temperature(np.random.default_rng(0)) ** share
    earlier = np.array([model.usual_misfit, model.misfit_spread])
    usual, spread = (earlier + share * (probe.usual_misfit() - earlier)).tolist()
    revised = replace(model, t_u=float(found), usual_misfit=usual, misfit_spread=spread)
    vars(revised)["clusters"] = model.clusters  # the same table, so it needs no copy
    return revised
