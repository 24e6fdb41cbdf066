"""Fuzzy co-clustering with an information-bottleneck distance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metaestimators import available_if

from ibfcc.estimators import inputs
from ibfcc.estimators.guidance import read_guidance
from ibfcc.estimators.large import LargeCorpora, is_annealed
from ibfcc.estimators.watching import warn_of_faults
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed import fit as annealed
from ibfcc.solvers.contract import Job, Progress, Solution
lazy from ibfcc.solvers.alternating import published


class Explanation(NamedTuple):
    """Why a row is in `cluster` rather than `against`: its features, those most in favour first.

    The contributions add up to the row's cost in `against` less its cost in `cluster`, which is
    `t_u_` times the logarithm of the ratio of its two memberships.
    """

    cluster: int
    against: int
    features: list
    contributions: NDArray


class IBFCC(LargeCorpora):
    """Fuzzy co-clustering of non-negative data, such as counts of terms in documents.

    After Liu, Wu, Liu and Chao (2017), PLoS ONE 12(4): e0176536.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters, C.
    method : {"annealed", "published"}, default="annealed"
        "published" is the paper's Algorithm 1. "annealed" finds better clusters, sooner.
    t_u, t_v : float or "auto", default="auto"
        Temperatures: higher gives softer memberships of rows (T_u) and of features (T_v).
        Under "annealed" they change how the clusters are reported, not which are found.
    init : "random" or array of shape (N, C), default="random"
        Memberships to start from, whose numbering is kept.
    n_init : int or "auto", default="auto"
        The number of starts. Under "annealed" the lowest objective wins, and "auto" is up to 4 for
        small texts, else 1. Under "published" the labels that retain most information win.
    max_iter : int, default=100
        The most sweeps over the rows in one start. Under 25, annealing is hurried to fit.
    tol : float, default=1e-3
        "annealed" has converged when a cold sweep changes the objective by at most this share;
        "published" when no membership changes by more than this.
    n_threads : int, optional
        By default, all that this process may use. Results do not depend on it.
    random_state : int, Generator or RandomState, optional
        The seed.
    verbose : bool, default=False
        Print each iteration to standard error.
    callback : callable, optional
        Called after each iteration with `.iteration`, `.total` and `.objective`.
        If it returns True the fit stops, and keeps what it has.

    Attributes
    ----------
    memberships_ : array of shape (N, C)
        U: rows sum to 1. Equal to `transform(X)`, except in rows that were labelled or linked.
    labels_, row_labels_ : array of shape (N,)
        Each row's cluster of largest membership. Equal to `predict(X)`.
    feature_memberships_, cluster_centers_ : arrays of shape (C, K)
        V and P: rows sum to 1.
    feature_partition_ : array of shape (K, C)
        How each feature is shared among the clusters: rows sum to 1.
    column_labels_, rows_, columns_ : arrays
        scikit-learn's bicluster protocol.
    cluster_names_ : list
        The name that guidance gave to each cluster, or else its number.
    t_u_, t_v_ : float
        The temperatures that were used.
    n_iter_, converged_, objective_history_
        How the start that was kept went.
    """

    _model: Any
    t_u_: float
    given_names_: list | None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        method: str = "annealed",
        t_u: float | str = "auto",
        t_v: float | str = "auto",
        init: str | ArrayLike = "random",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-3,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.t_u = t_u
        self.t_v = t_v
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose
        self.callback = callback

    def fit(
        self,
        X: Any,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        known_labels: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        seed_terms: Mapping[Any, Sequence] | None = None,
        feature_names: Sequence | None = None,
    ) -> Self:
        """Cluster the rows of X, an N x K matrix, sparse or dense. `y` is ignored.

        Parameters
        ----------
        sample_weight : array of shape (N,), optional
            A row of weight 2 counts as two copies of it.
        known_labels : array of shape (N,), optional
            Each row's cluster, by number or name. -1, None, NaN and "" mean unknown.
        must_link, cannot_link : pairs of row numbers, optional
            Rows that end in the same cluster, or in different ones.
        seed_terms : dict, optional
            For a cluster's number or name, features that point to it: by number, or by the names
            of a DataFrame's columns or in `feature_names`.
        """
        advice = known_labels, must_link, cannot_link, seed_terms
        guidance = None

        def solve(rows: Rows, weights: NDArray, job: Job) -> Solution:
            nonlocal guidance
            if any(part is not None for part in advice):
                if self.method == "published":
                    raise ValueError('Guidance needs method="annealed".')
                names = draft._names(feature_names)
                guidance, given = read_guidance(len(rows), job.n_clusters, names, *advice)
                draft.given_names_ = given
            return draft._solve(rows, weights, replace(job, guidance=guidance))

        with self._draft() as draft:
            draft.given_names_ = None
            rows = draft._fit(X, sample_weight, solve)
            if guidance and len(guided := np.flatnonzero(guidance.groups >= 0)):
                costs = draft._model.costs(rows.take(guided), self._threads())
                draft.memberships_[guided] = guidance.memberships(guided, costs, draft.t_u_)
                draft.labels_[guided] = draft.memberships_[guided].argmax(axis=1)
        warn_of_faults(self.memberships_, self.labels_)
        return self

    @property
    def cluster_names_(self) -> list:
        n_clusters = self._fitted().n_clusters
        return list(getattr(self, "given_names_", None) or range(n_clusters))

    @available_if(is_annealed)
    def typicality(self, X: Any) -> NDArray:
        """How well each row fits any cluster at all, from 0 to 1.

        New rows like the fitted ones spread evenly over that range, so one in twenty is below
        0.05. Rows of another kind, and empty ones, lie near 0.
        """
        self._fitted()
        return self._model.typicality(self._read(X), self._threads())

    def explain(
        self,
        x: Any,
        cluster: int | str | None = None,
        against: int | str | None = None,
        feature_names: Sequence | None = None,
    ) -> Explanation:
        """What each feature of one row adds to the case for a cluster.

        `cluster` is by default the row's own, and `against` the best of the others.
        """
        names = self._names(feature_names)
        if np.ndim(x) == 1:
            x = x.to_frame().T if hasattr(x, "to_frame") else np.reshape(x, (1, -1))
        row = self._read(x)
        if len(row) != 1:
            raise ValueError(f"explain takes one row, not {len(row)}.")
        ranked = np.argsort(self._model.costs(row, 1)[0], kind="stable").tolist()
        first = ranked[0] if cluster is None else self._number_of(cluster)
        others = [number for number in ranked if number != first] or [first]
        second = others[0] if against is None else self._number_of(against)
        columns, parts = self._model.contributions(row)
        favour = parts[:, second] - parts[:, first]
        order = np.argsort(-favour, kind="stable")
        return Explanation(first, second, names[columns[order]].tolist(), favour[order])

    def _number_of(self, cluster: int | str) -> int:
        names = self.cluster_names_
        if cluster in names:
            return names.index(cluster)
        if cluster in range(len(names)):
            return int(cluster)
        raise ValueError(f"There is no cluster {cluster!r}. The clusters are {names}.")

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        if inputs.one_of("method", self.method, ("annealed", "published")) == "published":
            return published.fit(rows, weights, job, *self._temperatures())
        return annealed.fit(rows, weights, job, *self._temperatures())

    def _temperatures(self) -> tuple[float | None, float | None]:
        return inputs.auto_or_above("t_u", self.t_u), inputs.auto_or_above("t_v", self.t_v)
