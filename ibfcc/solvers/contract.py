"""What an estimator hands to a solver, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ibfcc.kernels.rows import Rows
from ibfcc.solvers.guidance import Guidance


class Progress(NamedTuple):
    """What a callback is told after each iteration."""

    iteration: int  # from 1, counted over all starts
    total: int  # how many are expected; a fit may take fewer or a few more
    objective: float


@dataclass(frozen=True)
class Job:
    """The settings of one fit. They have been checked; the rows' entries have not."""

    n_clusters: int
    rng: np.random.Generator
    threads: int
    max_iter: int
    tol: float
    n_init: int | None = None  # None leaves it to the solver
    init: NDArray | None = None  # N x C memberships, rows summing to 1
    report: Callable[[int, float], bool] = lambda total, objective: False  # True stops the fit
    guidance: Guidance | None = None

    def take(self, positions: NDArray) -> Self:
        """The job for some of the rows."""
        init = None if self.init is None else self.init[positions]
        return replace(self, init=init, guidance=self.guidance and self.guidance.take(positions))

    @property
    def guided(self) -> NDArray | None:
        """Which rows the guidance speaks of."""
        return None if self.guidance is None else self.guidance.groups >= 0


class Assignment(NamedTuple):
    """Rows placed in a model's clusters. An empty row has uniform memberships and no loss."""

    memberships: NDArray | None
    labels: NDArray  # the first largest membership of each row
    losses: NDArray  # each row's part of the objective; `score` is minus their sum


class Model(Protocol):
    """A frozen dataclass of arrays and numbers: all that is needed to place and describe rows.

    Its arrays have a row for each column in use (K'), and a column for each cluster.
    """

    @property
    def n_clusters(self) -> int: ...

    @property
    def used(self) -> NDArray:
        """For each of the K columns, whether it held any data."""

    def assign(self, rows: Rows, threads: int, dtype: DTypeLike | None) -> Assignment:
        """Check and place rows, each regardless of the others. No dtype, no memberships."""

    def profiles(self) -> NDArray:
        """K' x C, not negative: how much of each column each cluster holds."""

    def centers(self) -> NDArray:
        """K' x C: the paper's P."""

    def feature_memberships(self) -> NDArray:
        """C x K, over all columns, rows summing to 1: the paper's V."""


class Solution(NamedTuple):
    model: Model
    history: list[float]  # the objective after each iteration of the start that was kept
    converged: bool
