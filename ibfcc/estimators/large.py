"""Fitting, and placing rows, when the corpus is not in memory all at once."""

import copy
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

import ibfcc
from ibfcc.estimators import inputs
from ibfcc.estimators.base import FuzzyCoclusterer
from ibfcc.estimators.watching import warn_of_faults
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed import drawing, excerpts, online, streaming
from ibfcc.solvers.annealed.excerpts import Excerpt
from ibfcc.solvers.annealed.fit import fit_sample
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.annealed.streaming import Statistics
from ibfcc.solvers.contract import Job, Solution
lazy from ibfcc import io

_NEUTRAL = ("random_state", "init", "n_threads", "verbose", "callback")


def is_annealed(estimator: Any) -> bool:
    if estimator.method != "annealed":
        raise AttributeError('This needs method="annealed".')
    return True


class Plan(NamedTuple):
    """The checked settings of a fit whose number of rows is not yet known."""

    job: Job
    salt: float
    asked_size: int | None

    def size(self, n_rows: float = np.inf) -> int:
        """How many rows are annealed, or at most will be."""
        return self.asked_size or drawing.sample_size(self.job.n_clusters, n_rows)


class LargeCorpora(FuzzyCoclusterer):
    """The methods of `IBFCC` that docs/scale.md describes."""

    def _temperatures(self) -> tuple[float | None, float | None]:
        raise NotImplementedError

    @available_if(is_annealed)
    def partial_fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from one more batch of rows, of any size. `y` is ignored.

        On an unfitted model this is `fit`. Later batches keep the clusters' numbers and may use
        new columns. `memberships_` and `labels_` are those of the last batch.
        """
        if not hasattr(self, "_model"):
            return self.fit(X, sample_weight=sample_weight)
        model, rows = self._model, self._read(X)
        if not isinstance(model, AnnealedModel) or model.n_clusters != self.n_clusters:
            raise ValueError("n_clusters or method has changed since the last fit: call fit.")
        weights = inputs.as_weights(sample_weight, len(rows))
        with self._draft() as draft:
            job = copy.copy(self).set_params(init="random")._job(sys.maxsize)
            draft._adopt(online.update(model, rows, weights, job, *self._temperatures()))
            memberships, draft.labels_, _ = draft._assign(X, inputs.output_type(X))
            assert memberships is not None
            draft.memberships_ = memberships
        return self

    @available_if(is_annealed)
    def fit_chunks(
        self,
        chunks: Any,
        *,
        sample_size: int | None = None,
        checkpoint: str | os.PathLike | None = None,
        checkpoint_seconds: float = 60.0,
        progress: Callable[[str, int, int], object] | None = None,
    ) -> Self:
        """Fit a corpus that is read twice, a chunk at a time. The model is the one `fit` gives.

        It has no `memberships_` or `labels_`: see `transform_chunks` and `predict_chunks`.

        Parameters
        ----------
        chunks : path, list or CSR matrix
            A folder of `.npz` shards, or whatever else `ibfcc.io.Shards` takes.
        sample_size : int, optional
            How many rows are annealed in memory. By default, 65,536 or more.
        checkpoint : path, optional
            A file in which the work is saved every `checkpoint_seconds`, and from which the same
            call resumes. It holds the sample's rows, and is left for you to delete.
        progress : callable, optional
            Called after each chunk with the pass ("drawing" or "adding"), the number of chunks
            that it has done, and the number of chunks.
        """
        shards = io.Shards(chunks)
        seconds = inputs.real_number("checkpoint_seconds", checkpoint_seconds)
        with self._draft() as draft:
            plan, journal = draft._plan(sample_size), None
            if checkpoint is not None:
                identity = draft._identity(plan) | {"chunks": shards.signature()}
                journal = io.Checkpoint(checkpoint, identity, seconds)
            reader = _Reader(draft, shards, journal, progress)
            plan = plan._replace(salt=reader.stages.setdefault("salt", plan.salt))
            sample = reader.draw(plan)
            if "annealing" not in reader.stages:
                solution = draft._anneal(sample, plan)
            else:
                solution = Solution(*reader.stages["annealing"])

            def add_up(model: AnnealedModel) -> Statistics:
                reader.stages["annealing"] = solution
                return reader.add_up(model, plan.job.threads)

            draft._finish(solution, sample, add_up, plan)
        self._warn_of_faults(sample.rows)
        return self

    def transform_chunks(self, chunks: Any) -> Iterator[NDArray]:
        """Yield the memberships of each chunk in turn. `chunks` is as for `fit_chunks`."""
        return self._each(
            io.Shards(chunks), self.transform, np.empty((0, self._fitted().n_clusters))
        )

    def predict_chunks(self, chunks: Any) -> Iterator[NDArray]:
        """Yield the labels of each chunk in turn. `chunks` is as for `fit_chunks`."""
        self._fitted()
        return self._each(io.Shards(chunks), self.predict, np.empty(0, np.int64))

    @staticmethod
    def _each(shards: Any, method: Callable[[Any], NDArray], empty: NDArray) -> Iterator[NDArray]:
        for index in range(len(shards)):
            with shards.reading(index) as chunk:
                result = method(chunk) if has_rows(chunk) else empty
            yield result

    def _plan(self, sample_size: int | None) -> Plan:
        """Check the settings, and forget any earlier fit."""
        if not isinstance(self.init, str):
            raise ValueError('init must be "random" unless all rows are in memory.')
        self._temperatures()
        job = self._job(sys.maxsize)
        if sample_size is not None:
            sample_size = inputs.whole_number("sample_size", sample_size, job.n_clusters)
        for name in [name for name in vars(self) if name.endswith("_") or name == "_model"]:
            delattr(self, name)
        return Plan(job, drawing.salt_of(job.rng), sample_size)

    def _identity(self, plan: Plan) -> dict[str, Any]:
        """What the result of a fit depends on, but for its rows."""
        settings = {k: str(v) for k, v in self.get_params().items() if k not in _NEUTRAL}
        seed = None if self.random_state is None else plan.salt
        return settings | {
            "random_state": seed,
            "sample_size": plan.asked_size,
            "version": ibfcc.__version__,
        }

    def _anneal(self, sample: Excerpt, plan: Plan) -> Solution:
        if plan.job.n_clusters > sample.n_rows:
            raise ValueError(
                f"n_samples={sample.n_rows} should be >= n_clusters={plan.job.n_clusters}."
            )
        return fit_sample(sample.rows, sample.weights, plan.job, *self._temperatures())

    def _finish(
        self,
        solution: Solution,
        sample: Excerpt,
        add_up: Callable[[AnnealedModel], Statistics],
        plan: Plan,
    ) -> None:
        """Refine the annealed sample, unless it was the whole corpus or the callback said stop."""
        size = plan.size(sample.n_rows)
        if len(sample.weights) == size < sample.n_rows and not vars(plan.job.report)["stopped"]:
            drawn, t_u = (sample.rows, sample.weights, sample.used), self._temperatures()[0]
            solution = streaming.refine(solution, *drawn, add_up, plan.job, t_u)
        self.n_features_in_ = len(sample.used)
        self._adopt(solution)

    def _warn_of_faults(self, rows: Rows) -> None:
        memberships, labels, _ = self._model.assign(rows, self._threads(), np.float32)
        assert memberships is not None
        warn_of_faults(memberships, labels)


def has_rows(chunk: Any) -> bool:
    return np.shape(chunk)[:1] != (0,)


class _Reader:
    """The two passes over the chunks. Each goes on from where the checkpoint left it."""

    def __init__(
        self, estimator: LargeCorpora, shards: Any, checkpoint: Any, progress: Callable | None
    ) -> None:
        self.estimator, self.shards = estimator, shards
        self.checkpoint, self.progress = checkpoint, progress
        self.stages: dict[str, Any] = checkpoint.stages if checkpoint else {}
        for index in range(len(shards)):
            with shards.reading(index) as chunk:
                if has_rows(chunk):
                    estimator._read(chunk, reset=True)
                    return
        raise ValueError("None of the chunks has any rows.")

    def draw(self, plan: Plan) -> Excerpt:
        def extend(found: list, rows: Rows) -> list:
            found = [Excerpt(*excerpt) for excerpt in found]
            return excerpts.extend(found, rows, plan.size(), plan.salt, plan.job.threads)

        found = [Excerpt(*excerpt) for excerpt in self._fold("drawing", [], extend)]
        size = plan.size(sum(excerpt.n_rows for excerpt in found))
        sample = excerpts.combine(found, size, plan.salt, plan.job.threads)
        self.stages["drawing"] = len(self.shards), [sample]
        return sample

    def add_up(self, model: AnnealedModel, threads: int) -> Statistics:
        tally = streaming.Tally(model, threads)
        if "adding" in self.stages:
            tally.restore(Statistics(*self.stages["adding"][1]))
        elif self.checkpoint:
            self.checkpoint.save()

        def add(_: Statistics, rows: Rows) -> Statistics:
            return tally.add(rows, np.ones(len(rows)))

        return Statistics(*self._fold("adding", tally.statistics, add))

    def _fold(self, stage: str, state: Any, step: Callable[[Any, Rows], Any]) -> Any:
        done, state = self.stages.get(stage, (0, state))
        for index in range(done, len(self.shards)):
            with self.shards.reading(index) as chunk:
                if has_rows(chunk):
                    state = step(state, self._rows_of(chunk))
            del chunk  # so that one chunk is in memory, not two
            self.stages[stage] = index + 1, state
            if self.checkpoint:
                self.checkpoint.save_if_due()
            if self.progress:
                self.progress(stage, index + 1, len(self.shards))
        return state

    def _rows_of(self, chunk: Any) -> Rows:
        rows = inputs.as_rows(chunk)
        validate_data(self.estimator, chunk, skip_check_array=True, reset=False)
        return rows
