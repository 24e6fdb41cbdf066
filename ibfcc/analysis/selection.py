"""Chooses the number of clusters: the one at which fits to different rows agree best."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibfcc.analysis import agreement
from ibfcc.analysis.pool import Pool, pool_of
from ibfcc.analysis.resampling import quietly
from ibfcc.estimators import inputs
from ibfcc.estimators.ibfcc import IBFCC

_LARGEST_DEFAULT, _FEWEST_ROWS = 30, 3
_LEADERS, _PAIRS, _HALVINGS = 3, 6, 4
_MOST_AT_ONCE = 8  # each holds a copy of the pool
_MARGIN = 0.15  # of the way from noise's agreement to 1


@dataclass(frozen=True, eq=False)
class Selection:
    """The result of `select_n_clusters`.

    Attributes
    ----------
    best : int
        The candidate of highest score or, if there is no structure, the smallest.
    model : IBFCC
        Fitted to all of X, with `best` clusters.
    candidates, scores, spreads : arrays
        The numbers that were tried, in rising order; how well fits with each agree, from
        0 (by chance) to nearly 1; and the standard deviation of that over pairs of fits
        (0 for a number that had only one pair).
    halves_score, noise_score : float
        With the number that scored highest: how well fits to separate halves of the rows agree,
        for X and for noise shaped like X.
    has_structure : bool
        Whether the first of those is well above the second.
    at_edge : bool
        Whether `best` ends the range, so that a number beyond it might be better.
    note : str
        The verdict, as a sentence.
    """

    best: int
    model: IBFCC = field(repr=False)
    candidates: NDArray = field(repr=False)
    scores: NDArray = field(repr=False)
    spreads: NDArray = field(repr=False)
    halves_score: float = field(repr=False)
    noise_score: float = field(repr=False)
    has_structure: bool
    at_edge: bool
    note: str


def select_n_clusters(
    X: Any,
    candidates: Iterable[int] | None = None,
    random_state: Any = None,
    *,
    n_threads: int | None = None,
    callback: Callable[[int, int], object] | None = None,
) -> Selection:
    """Find the number of clusters that recurs best, and fit `IBFCC` with it.

    A candidate is fitted twice, each time without a different tenth of the rows, and scores the
    adjusted mutual information of the two fits' labels, shrunk a little where they carry little
    information. The leading candidates get six such pairs, and score the mean of the best five.

    Parameters
    ----------
    X : matrix of shape (N, K)
        As for `IBFCC.fit`. If it is large, the candidates are tried on a sample of its rows.
    candidates : whole numbers, optional
        By default 2 to 30, but no more than a third of the rows.
    random_state : int, Generator or RandomState, optional
        The seed. With an int, the model equals ``IBFCC(best, random_state=seed).fit(X)``.
    n_threads : int, optional
        By default, all that this process may use. Results do not depend on it.
    callback : callable, optional
        Called after each pair of fits with the pairs done and about how many there will be.
    """
    rows = inputs.as_rows(X)
    asked = None if candidates is None else _checked(candidates, len(rows))
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function or None, not {callback!r}.")
    rng, model = inputs.as_generator(random_state), IBFCC(n_threads=n_threads)
    threads = model._threads()
    pool = pool_of(rows, asked[-1] if asked else _LARGEST_DEFAULT, rng, threads)
    numbers = np.array(_within(pool, asked))

    # Fits this small gain more from a thread each than from sharing threads.
    with quietly(), ThreadPoolExecutor(min(threads, _MOST_AT_ONCE)) as workers:

        def measure(trial: Callable, counts: NDArray) -> Iterable[float]:
            streams = np.random.default_rng(rng.integers(2**63)).spawn(len(counts))
            return workers.map(partial(trial, pool), counts.tolist(), streams)

        report = callback or (lambda done, total: None)
        try:
            scores, spreads = _race(numbers, partial(measure, agreement.of_tenths), report)
            leader = int(numbers[scores.argmax()])
            halves, noise = (
                fmean(measure(trial, np.full(_HALVINGS, leader)))
                for trial in (agreement.of_halves, agreement.of_noise)
            )
        finally:
            workers.shutdown(cancel_futures=True)
    has_structure = halves - noise > _MARGIN * (1 - noise)
    best = leader if has_structure else int(numbers[0])
    beyond = [
        side
        for side, open_ended in (
            ("fewer", best == numbers[0] > 2),
            ("more", best == numbers[-1] < pool.n_distinct),
        )
        if open_ended and has_structure
    ]
    model.set_params(n_clusters=best, random_state=random_state).fit(X)
    note = _note(best, numbers, has_structure, beyond)
    return Selection(
        best, model, numbers, scores, spreads, halves, noise, has_structure, bool(beyond), note
    )


def _checked(candidates: Any, n_rows: int) -> list[int]:
    if isinstance(candidates, str | bytes) or not np.iterable(candidates):
        raise ValueError(
            f"candidates must be numbers of clusters, such as range(2, 11), not {candidates!r}."
        )
    numbers = set()
    for candidate in candidates:
        numbers.add(inputs.whole_number("Each of the candidates", candidate, 2))
        if candidate > n_rows:
            raise ValueError(f"candidates include {candidate}, but X has only {n_rows} rows.")
    if not numbers:
        raise ValueError("candidates is empty: give numbers of clusters, such as range(2, 11).")
    return sorted(numbers)


def _within(pool: Pool, asked: list[int] | None) -> list[int]:
    """The candidates that were asked for, if the rows allow them, or else the default ones."""
    if asked is None:
        most = min(_LARGEST_DEFAULT, pool.n_distinct, len(pool.kinds) // _FEWEST_ROWS)
        return list(range(2, max(most, 2) + 1))
    if asked[-1] > pool.n_distinct:
        raise ValueError(
            f"candidates go up to {asked[-1]}, but X has only {pool.n_distinct} distinct rows "
            "that are not all zeros."
        )
    return asked


def _race(
    numbers: NDArray, measure: Callable[[NDArray], Iterable[float]], report: Callable
) -> tuple[NDArray, NDArray]:
    """Each number's score, and the standard deviation of its pairs' agreement.

    All get one pair of fits. The leaders get more, until those that lead have had all of theirs.
    One poor fit must not put a number out, so the worst of several pairs is dropped, and the
    neighbours of the best get a second look.
    """
    pairs: list[list[float]] = [[] for _ in numbers]
    had, wanted = np.zeros(len(numbers), np.int64), np.ones(len(numbers), np.int64)
    while len(due := np.repeat(np.arange(len(numbers)), wanted - had)):
        expected = max(int(wanted.sum()), len(numbers) + len(numbers[:_LEADERS]) * (_PAIRS - 1))
        for index, value in zip(due, measure(numbers[due]), strict=True):
            pairs[index].append(value)
            had[index] += 1
            report(int(had.sum()), expected)
        scores = np.array([np.mean(sorted(values)[len(values) > 1 :]) for values in pairs])
        leaders = np.argsort(-scores, kind="stable")[:_LEADERS]
        near = abs(np.arange(len(numbers)) - leaders[0]) == 1
        wanted[near] = np.maximum(had[near], _PAIRS // 2)
        wanted[leaders] = np.where(had[leaders] == 1, _PAIRS // 2, _PAIRS)
    return scores, np.array([np.std(values) for values in pairs])


def _note(best: int, numbers: NDArray, has_structure: bool, beyond: list[str]) -> str:
    tried = f"{numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else f"only {best}"
    if not has_structure:
        return (
            f"The data shows no clear structure at the numbers tried ({tried}): its clusters "
            f"recur little better than those of noise, so the {best} given may mean nothing."
        )
    verdict = f"Of the numbers tried ({tried}), {best} clusters recur best"
    if beyond:
        return f"{verdict}, but that is at the edge of the range: try {' or '.join(beyond)}."
    return f"{verdict}."
