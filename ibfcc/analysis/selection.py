"""Chooses the number of clusters: the one at which fits to different rows agree best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ibfcc.analysis.pool import Pool, pool_of
from ibfcc.analysis.resampling import shared_rows, trial_labels
from ibfcc.estimators import inputs
from ibfcc.estimators.ibfcc import IBFCC

_LARGEST_DEFAULT, _FEWEST_ROWS = 30, 3
_FITS, _LEADERS, _ROUNDS = 3, 3, 5
_SHRINKAGE = 0.1  # nats: of two numbers that recur equally well, the one that says more wins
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
        0 (by chance) to nearly 1; and the standard deviation of that over pairs of fits.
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

    A round fits a candidate three times, each time without a different tenth of the rows, and
    takes the mean adjusted mutual information of those fits' labels, shrunk a little where they
    carry little information. The leading candidates get five rounds, and score their median.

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
        Called after each round of fits with the rounds done and about how many there will be.
    """
    rows = inputs.as_rows(X)
    asked = None if candidates is None else _checked(candidates, len(rows))
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function or None, not {callback!r}.")
    rng, model = inputs.as_generator(random_state), IBFCC(n_threads=n_threads)
    threads = model._threads()
    pool = pool_of(rows, asked[-1] if asked else _LARGEST_DEFAULT, rng, threads)
    numbers = np.array(_within(pool, asked))

    scores, spreads = _race(pool, numbers, rng, threads, callback or (lambda done, total: None))
    leader = int(numbers[scores.argmax()])
    halves = _between_halves([pool] * _ROUNDS, leader, rng, threads)
    noise = _between_halves((pool.noise(rng) for _ in range(_ROUNDS)), leader, rng, threads)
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
    pool: Pool,
    numbers: NDArray,
    rng: np.random.Generator,
    threads: int,
    report: Callable[[int, int], object],
) -> tuple[NDArray, NDArray]:
    """Each number's score, and the standard deviation of its pairs' agreement.

    All get one round. Then the leaders get more, until those that lead have had all of theirs.
    One poor fit shouldn't put a number out, so the lead goes by each round's best pair.
    """
    evidence: list[list[list[float]]] = [[] for _ in numbers]
    scores, hopes = np.full((2, len(numbers)), np.inf)
    done, expected = 0, len(numbers) + (_ROUNDS - 1) * min(_LEADERS, len(numbers))
    while True:
        leaders = [*np.argsort(-hopes, kind="stable")[:_LEADERS], scores.argmax()]
        index = next((index for index in leaders if len(evidence[index]) < _ROUNDS), None)
        if index is None:
            return scores, np.array([np.std(rounds, ddof=1) for rounds in evidence])
        rounds = evidence[index]
        rounds.append(_round(pool, int(numbers[index]), rng, threads))
        scores[index], hopes[index] = np.median(np.mean(rounds, 1)), np.max(rounds, 1).mean()
        done += 1
        report(done, max(done, expected))


def _round(pool: Pool, n_clusters: int, rng: np.random.Generator, threads: int) -> list[float]:
    """Fit a few times, each without one fold. Returns each pair's agreement on the rows of both."""
    folds = pool.folds(rng)
    labels = [_labels(pool, folds != fold, n_clusters, rng, threads) for fold in range(_FITS)]
    agreements = []
    for pair in combinations(range(_FITS), 2):
        first, second = (labels[fold][~np.isin(folds, pair)] for fold in pair)
        agreements.append(_agreement(first, second, n_clusters, rng))
    return agreements


def _between_halves(
    pools: Iterable[Pool], n_clusters: int, rng: np.random.Generator, threads: int
) -> float:
    """The mean agreement of fits that share no rows, and so none of one sample's accidents."""
    agreements = []
    for pool in pools:
        halves = pool.folds(rng) % 2
        first, second = (_labels(pool, halves == half, n_clusters, rng, threads) for half in (0, 1))
        agreements.append(_agreement(first, second, n_clusters, rng))
    return float(np.mean(agreements))


def _labels(
    pool: Pool, seen: NDArray, n_clusters: int, rng: np.random.Generator, threads: int
) -> NDArray:
    # Labels don't depend on the temperature, and giving one saves its calibration.
    trial = IBFCC(n_clusters, t_u=1.0, n_init=1, n_threads=threads, random_state=rng)
    return trial_labels(trial, pool.matrix, pool.weights * seen)


def _agreement(first: NDArray, second: NDArray, n_clusters: int, rng: np.random.Generator) -> float:
    """Shrunk adjusted mutual information, times the share of the clusters that have rows."""
    shared, entropy = _information(first, second, n_clusters)
    chance, _ = _information(first, rng.permutation(second), n_clusters)
    filled = np.mean([np.bincount(labels, minlength=n_clusters) > 0 for labels in (first, second)])
    return float(filled) * max(shared - chance, 0) / (entropy - chance + _SHRINKAGE)


def _information(first: NDArray, second: NDArray, n_clusters: int) -> tuple[float, float]:
    """The mutual information of two labellings, and their mean entropy."""
    joint = shared_rows(first, second, n_clusters) / max(len(first), 1)
    entropies = float(entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum())
    return entropies - float(entr(joint).sum()), entropies / 2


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
