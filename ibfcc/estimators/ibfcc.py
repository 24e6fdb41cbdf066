"""Fuzzy co-clustering with an information-bottleneck distance."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ibfcc.estimators import inputs
from ibfcc.estimators.base import FuzzyCoclusterer
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed import fit as annealed
from ibfcc.solvers.contract import Job, Progress, Solution


class IBFCC(FuzzyCoclusterer):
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
        The number of starts. The one with the lowest objective is kept.
    max_iter : int, default=100
        The most sweeps over the rows in one start. Under 29, annealing is hurried to fit.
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
        U: rows sum to 1. Equal to `transform(X)`.
    labels_, row_labels_ : array of shape (N,)
        Each row's cluster of largest membership. Equal to `predict(X)`.
    feature_memberships_, cluster_centers_ : arrays of shape (C, K)
        V and P: rows sum to 1.
    feature_partition_ : array of shape (K, C)
        How each feature is shared among the clusters: rows sum to 1.
    column_labels_, rows_, columns_ : arrays
        scikit-learn's bicluster protocol.
    t_u_, t_v_ : float
        The temperatures that were used.
    n_iter_, converged_, objective_history_
        How the start that was kept went.
    """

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

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        if inputs.one_of("method", self.method, ("annealed", "published")) == "published":
            from ibfcc.solvers.alternating import published

            return published.fit(rows, weights, job, *self._temperatures())
        return annealed.fit(rows, weights, job, *self._temperatures())

    def _temperatures(self) -> tuple[float | None, float | None]:
        return inputs.auto_or_above("t_u", self.t_u), inputs.auto_or_above("t_v", self.t_v)
