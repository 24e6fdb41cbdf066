"""Fuzzy c-means."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ibfcc.estimators import inputs
from ibfcc.estimators.base import FuzzyCoclusterer
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.alternating import fcm
from ibfcc.solvers.contract import Job, Progress, Solution


class FCM(FuzzyCoclusterer):
    """Fuzzy c-means, on sparse or dense data of either sign.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters, C.
    m : float or "auto", default="auto"
        The exponent, above 1: higher gives softer memberships. The textbook's 2 gives uniform
        memberships on sparse text, so "auto" finds a lower one from the data.
    spherical : bool, default=False
        Scale rows and centres to unit length, and measure 1 - cosine. It suits text.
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

    Attributes
    ----------
    m_ : float
        The exponent that was used.
    cluster_centers_ : array of shape (C, K)
        The centres, in the units of X, or of unit length if `spherical`.
    feature_memberships_ : array of shape (C, K)
        The method has no V. These are the centres, made non-negative and scaled to sum to 1.

    The others are as for `IBFCC`.
    """

    _allow_negative = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        spherical: bool = False,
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
        self.m = m
        self.spherical = spherical
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose
        self.callback = callback

    def _solve(self, rows: Rows, weights: NDArray, job: Job) -> Solution:
        if self.spherical not in (True, False):
            raise ValueError(f"spherical must be True or False, not {self.spherical!r}.")
        m = inputs.auto_or_above("m", self.m, 1)
        return fcm.fit(rows, weights, job, m, bool(self.spherical))
