"""The fuzzy co-clustering algorithms that the paper compares with. See docs/published.md."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ibfcc.estimators import inputs
from ibfcc.estimators.base import FuzzyCoclusterer
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.alternating import fcci, fccm, rfcc
from ibfcc.solvers.contract import Job, Progress, Solution


class _Rival(FuzzyCoclusterer):
    def __init__(
        self,
        n_clusters: int = 8,
        *,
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

    def _temperatures(self, *names: str) -> list[float | None]:
        return [inputs.auto_or_above(name, getattr(self, name)) for name in names]


class FCCM(_Rival):
    """Fuzzy co-clustering that draws rows to the clusters whose features they hold most of.

    It favours large clusters and frequent features, so give it rows and columns of even totals.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters, C.
    t_u, t_v : float or "auto", default="auto"
        Temperatures: higher gives softer memberships of rows (T_u) and of features (T_v).
    init : "random" or array of shape (N, C), default="random"
        Memberships to start from, as they are. A random start is settled first.
    n_init : int or "auto", default="auto"
        The number of random starts, of which the best is iterated. "auto" is 1.
    max_iter : int, default=100
        The most iterations.
    tol : float, default=1e-3
        The fit has converged when no membership changes by more than this.
    n_threads, random_state, verbose, callback
        As for `IBFCC`.

    The fitted attributes are as for `IBFCC`, but `cluster_centers_` is in the units of X.
    """

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        return fccm.fit(rows, weights, job, *self._temperatures("t_u", "t_v"))


class FCCI(_Rival):
    """Fuzzy co-clustering by squared distance, with a weight for each feature in each cluster.

    The parameters and fitted attributes are as for `FCCM`.
    """

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        return fcci.fit(rows, weights, job, *self._temperatures("t_u", "t_v"))


class RFCC(_Rival):
    """`FCCM` in which a cluster's most typical rows have more say in its features.

    Its equations are reconstructed from a description, and may differ from its authors'.

    Parameters
    ----------
    t_r : float or "auto", default="auto"
        Lower gives that say to fewer rows. The value used is `t_r_`.

    The other parameters and the fitted attributes are as for `FCCM`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        t_u: float | str = "auto",
        t_v: float | str = "auto",
        t_r: float | str = "auto",
        init: str | ArrayLike = "random",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-3,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            t_u=t_u,
            t_v=t_v,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            n_threads=n_threads,
            random_state=random_state,
            verbose=verbose,
            callback=callback,
        )
        self.t_r = t_r

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        return rfcc.fit(rows, weights, job, *self._temperatures("t_u", "t_v", "t_r"))
