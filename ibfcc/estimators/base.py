"""The conventions that every clustering estimator here follows."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    BiclusterMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from ibfcc.estimators import inputs
from ibfcc.estimators.watching import Reporter, warn_of_faults
from ibfcc.kernels.memory import require_memory
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.threads import thread_count
from ibfcc.solvers import features
from ibfcc.solvers.columns import widen
from ibfcc.solvers.contract import Assignment, Job, Model, Solution
lazy from ibfcc import io

_TEMPERATURES = ("t_u", "t_v", "t_r", "m")


def _derived(compute: Callable[[Any], NDArray]) -> Any:
    """A fitted attribute that is worked out on first use, and kept with the model."""

    @wraps(compute)
    def get(self: Any) -> NDArray:
        cache = vars(self._fitted())
        if compute.__name__ not in cache:
            cache[compute.__name__] = compute(self)
        return cache[compute.__name__]

    return property(get)


class FuzzyCoclusterer(TransformerMixin, ClusterMixin, BiclusterMixin, BaseEstimator):
    """A subclass gives `__init__` and `_solve`. docs/reference.md lists the fitted attributes."""

    _allow_negative = False
    _model: Model

    n_clusters: int
    init: str | ArrayLike
    n_init: int | str
    max_iter: int
    tol: float
    n_threads: int | None
    random_state: Any
    verbose: bool
    callback: Callable | None

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        raise NotImplementedError

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X, an N x K matrix, sparse or dense. `y` is ignored.

        A row with a `sample_weight` of 2 counts as two copies of it.
        """
        with self._draft() as draft:
            draft._fit(X, sample_weight, draft._solve)
        warn_of_faults(self.memberships_, self.labels_)
        return self

    def fit_transform(self, X: Any, y: object = None, **arguments: Any) -> NDArray:
        """Fit, and return a copy of `memberships_`."""
        return self.fit(X, y, **arguments).memberships_.copy()

    def transform(self, X: Any) -> NDArray:
        """The memberships of each row, N x C. A row's answer does not depend on the others."""
        memberships = self._assign(X, inputs.output_type(X)).memberships
        assert memberships is not None
        return memberships

    def predict(self, X: Any) -> NDArray:
        """The cluster in which each row has its largest membership."""
        return self._assign(X, None).labels

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the rows' total cost in their clusters. Higher is better."""
        losses = self._assign(X, None).losses
        return -float((losses * inputs.as_weights(sample_weight, len(losses))).sum())

    def top_features(self, n: int = 10, feature_names: Sequence | None = None) -> list[list]:
        """For each cluster, up to `n` features that it holds much of, and more than others do.

        They are given by `feature_names`, or else by a DataFrame's names, or else by number.
        """
        model, names = self._fitted(), self._names(feature_names)
        tops = features.top_columns(model.profiles(), inputs.whole_number("n", n))
        return [names[np.flatnonzero(model.used)[top]].tolist() for top in tops]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """The names of the columns of `transform`: cluster_0, cluster_1, ..."""
        n_clusters = self._fitted().n_clusters
        if input_features is not None:
            known = getattr(self, "feature_names_in_", None)
            given = np.asarray(input_features, object)
            if known is not None and not np.array_equal(known, given):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(given) != len(self._model.used):
                raise ValueError("input_features should have length equal to n_features_in_.")
        return np.array([f"cluster_{cluster}" for cluster in range(n_clusters)], object)

    def save(self, path: str | PathLike) -> None:
        """Write the fitted model to one file, which `ibfcc.load` reads."""
        io.save(self, path)

    @_derived
    def cluster_centers_(self) -> NDArray:
        """C x K: the paper's P."""
        return widen(self._model.centers(), self._model.used).T

    @_derived
    def feature_memberships_(self) -> NDArray:
        """C x K, rows summing to 1: the paper's V."""
        return self._model.feature_memberships()

    @_derived
    def feature_partition_(self) -> NDArray:
        """K x C, rows summing to 1: how each feature is shared among the clusters."""
        model = self._model
        return widen(features.shares(model.profiles(), 1), model.used, 1 / model.n_clusters)

    @_derived
    def column_labels_(self) -> NDArray:
        """The cluster that holds most of each feature."""
        return widen(self._model.profiles().argmax(axis=1), self._model.used).astype(np.int64)

    @_derived
    def rows_(self) -> NDArray:
        """C x N: whether each row is in each co-cluster."""
        return self.labels_ == np.arange(self._model.n_clusters)[:, None]

    @_derived
    def columns_(self) -> NDArray:
        """C x K: whether each feature is in each co-cluster."""
        return self.column_labels_ == np.arange(self._model.n_clusters)[:, None]

    @property
    def row_labels_(self) -> NDArray:
        return self.labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = not self._allow_negative
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @contextmanager
    def _draft(self) -> Iterator[Self]:
        """A copy to fit, which replaces this estimator in one step, and only if all went well."""
        draft = copy.copy(self)
        yield draft
        self.__dict__ = draft.__dict__

    def _fit(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        solve: Callable[[Rows, NDArray, Job], Solution],
    ) -> Rows:
        rows = self._read(X, reset=True)
        job = self._job(len(rows))
        weights = inputs.as_weights(sample_weight, len(rows))
        dtype = inputs.output_type(X)
        _require_memberships(len(rows), job.n_clusters, dtype)
        solution = solve(rows, weights, job)
        self._adopt(solution)
        memberships, self.labels_, _ = solution.model.assign(rows, job.threads, dtype)
        assert memberships is not None
        self.memberships_ = memberships
        return rows

    def _adopt(self, solution: Solution) -> None:
        self._model, self.converged_ = solution.model, bool(solution.converged)
        self.objective_history_ = np.array(solution.history, np.float64)
        self.n_iter_ = len(solution.history)
        for name in _TEMPERATURES:
            if hasattr(solution.model, name):
                setattr(self, f"{name}_", float(getattr(solution.model, name)))

    def _job(self, n_rows: int) -> Job:
        n_clusters = inputs.whole_number("n_clusters", self.n_clusters)
        if n_clusters > n_rows:
            raise ValueError(f"n_samples={n_rows} should be >= n_clusters={n_clusters}.")
        automatic = isinstance(self.n_init, str) and self.n_init == "auto"
        return Job(
            n_clusters,
            inputs.as_generator(self.random_state),
            self._threads(),
            inputs.whole_number("max_iter", self.max_iter),
            inputs.real_number("tol", self.tol),
            None if automatic else inputs.whole_number('n_init, unless "auto",', self.n_init),
            inputs.as_memberships(self.init, n_rows, n_clusters),
            Reporter(self.verbose, self.callback),
        )

    def _threads(self) -> int:
        if self.n_threads is None or self.n_threads == -1:
            return thread_count(None)
        return thread_count(inputs.whole_number("n_threads", self.n_threads))

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            check_is_fitted(self, "_model")
        return self._model

    def _read(self, X: Any, reset: bool = False) -> Rows:
        rows = inputs.as_rows(X, self._allow_negative)
        validate_data(self, X, skip_check_array=True, reset=reset)
        if not reset and rows.n_columns != len(self._model.used):
            raise ValueError(f"X has {rows.n_columns} features, not {len(self._model.used)}.")
        return rows

    def _assign(self, X: Any, dtype: type | None) -> Assignment:
        model, rows = self._fitted(), self._read(X)
        if dtype is not None:
            _require_memberships(len(rows), model.n_clusters, dtype)
        return model.assign(rows, self._threads(), dtype)

    def _names(self, feature_names: Sequence | None) -> NDArray:
        check_is_fitted(self, "n_features_in_")
        n_features = self.n_features_in_
        if feature_names is None:
            return getattr(self, "feature_names_in_", np.arange(n_features))
        if len(feature_names) != n_features:
            raise ValueError(
                f"There are {len(feature_names)} feature_names for {n_features} features."
            )
        return np.asarray(feature_names, object)


def _require_memberships(n_rows: int, n_clusters: int, dtype: type) -> None:
    size = n_rows * n_clusters * np.dtype(dtype).itemsize
    require_memory(size, f"The memberships of {n_rows:,} rows in {n_clusters:,} clusters")
