"""The paper's comparison of algorithms, on any labelled matrix."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_scalar

import ibfcc
from ibfcc import metrics

# Each score's heading and number format.
_COLUMNS = {
    "f_measure": ("F-measure", ".3f"),
    "entropy": ("Entropy", ".3f"),
    "clustering_score": ("Clustering score", ".2g"),
    "empty_clusters": ("Empty clusters", ".1f"),
    "seconds": ("Seconds", ".3f"),
}


@dataclass(frozen=True, eq=False)
class Run:
    """One fit of one method: its scores (see `ibfcc.metrics`), time, labels and warnings."""

    seed: int
    f_measure: float
    entropy: float
    clustering_score: float
    empty_clusters: int
    seconds: float
    log_p_values: NDArray[np.float64] = field(repr=False)
    labels: NDArray[np.integer] = field(repr=False)
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`, which prints as a table. `runs` has each method's fits by name."""

    n_clusters: int
    runs: dict[str, list[Run]]

    def mean(self, score: str) -> dict[str, float]:
        """Each method's mean over the seeds of a score of `Run`, such as ``"f_measure"``."""
        return {method: float(self._values(method, score).mean()) for method in self.runs}

    def std(self, score: str) -> dict[str, float]:
        """Each method's standard deviation of a score over the seeds."""
        return {method: float(self._values(method, score).std()) for method in self.runs}

    def records(self) -> list[dict[str, Any]]:
        """One dictionary per fit, for `pandas.DataFrame` or `csv.DictWriter`."""
        return [
            {"method": method} | {name: getattr(run, name) for name in ("seed", *_COLUMNS)}
            for method, runs in self.runs.items()
            for run in runs
        ]

    def __repr__(self) -> str:
        columns = [["Method", *self.runs]]
        for score, (heading, style) in _COLUMNS.items():
            cells = [format(mean, style) for mean in self.mean(score).values()]
            if score in ("f_measure", "entropy"):
                spreads = self.std(score).values()
                cells = [f"{cell} ({std:.3f})" for cell, std in zip(cells, spreads, strict=True)]
            columns.append([heading, *cells])
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        n_seeds = max(map(len, self.runs.values()))
        lines.append(
            f"\n{self.n_clusters} clusters; mean (standard deviation) of {n_seeds} seed(s). "
            "Higher is better for F-measure, lower for the rest."
        )
        for method, runs in self.runs.items():
            if warned := [run.warnings[0] for run in runs if run.warnings]:
                lines.append(f"{method} warned in {len(warned)} fit(s): {warned[0]}")
        return "\n".join(lines)

    def _values(self, method: str, score: str) -> NDArray[np.float64]:
        if score not in _COLUMNS:
            raise ValueError(f"score must be one of {list(_COLUMNS)}, not {score!r}.")
        return np.array([getattr(run, score) for run in self.runs[method]], dtype=np.float64)


def paper_methods() -> dict[str, BaseEstimator]:
    """Both ibFCC methods and the paper's four rivals, with default settings."""
    return {
        "ibFCC annealed": ibfcc.IBFCC(),
        "ibFCC published": ibfcc.IBFCC(method="published"),
        "FCM": ibfcc.FCM(),
        "FCCM": ibfcc.FCCM(),
        "RFCC": ibfcc.RFCC(),
        "FCCI": ibfcc.FCCI(),
    }


def compare(
    X: Any,
    classes: ArrayLike,
    n_clusters: int | None = None,
    *,
    methods: Mapping[str, BaseEstimator] | None = None,
    n_seeds: int = 10,
    random_state: int = 0,
    n_threads: int | None = None,
) -> Comparison:
    """Fit several methods from several seeds, and score each fit against known classes.

    This is the experiment of Liu, Wu, Liu and Chao (2017), PLoS ONE 12(4): e0176536.

    Parameters
    ----------
    X : array or sparse matrix of shape (N, K)
        Non-negative data. Pass measurements through `TableEncoder` first.
    classes : array of shape (N,)
        Each row's class, of any type. No method sees them.
    n_clusters : int, optional
        By default, the number of classes.
    methods : dict of str to estimator, optional
        Clusterers that take `n_clusters`, by name; they are cloned. By default, both ibFCC methods,
        FCM, FCCM, RFCC and FCCI.
    n_seeds : int, default=10
        The number of fits of each method.
    random_state : int, default=0
        The first seed. The others count up from it.
    n_threads : int, optional
        The number of threads, for the methods that take it.

    Returns
    -------
    Comparison
        A fit's warnings are kept in it, and printed under its table.
    """
    check_scalar(n_seeds, "n_seeds", Integral, min_val=1)
    check_scalar(random_state, "random_state", Integral, min_val=0)
    codes = metrics.label_codes(classes, "classes")
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if n_rows != len(codes):
        raise ValueError(f"X has {n_rows} rows but there are {len(codes)} classes.")
    if n_clusters is None:
        n_clusters = int(codes.max()) + 1
    if methods is None:
        methods = paper_methods()
    if not methods:
        raise ValueError("methods is empty.")
    seeds = range(random_state, random_state + n_seeds)
    runs = {
        name: [_run(estimator, X, codes, n_clusters, seed, n_threads) for seed in seeds]
        for name, estimator in methods.items()
    }
    return Comparison(n_clusters, runs)


def _run(
    estimator: BaseEstimator,
    X: Any,
    classes: NDArray[np.intp],
    n_clusters: int,
    seed: int,
    n_threads: int | None,
) -> Run:
    model = clone(estimator).set_params(n_clusters=n_clusters)
    for name, value in (("random_state", seed), ("n_threads", n_threads)):
        if value is not None and name in model.get_params():
            model.set_params(**{name: value})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = perf_counter()
        labels = model.fit(X).labels_
        seconds = perf_counter() - start
    return Run(
        seed=seed,
        f_measure=metrics.f_measure(classes, labels),
        entropy=metrics.entropy(classes, labels),
        clustering_score=metrics.clustering_score(classes, labels),
        empty_clusters=metrics.empty_clusters(labels, n_clusters),
        seconds=seconds,
        log_p_values=metrics.log_p_values(classes, labels),
        labels=labels,
        warnings=tuple(str(warning.message) for warning in caught),
    )
