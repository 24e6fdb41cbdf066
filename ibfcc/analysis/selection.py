"""Chooses the number of clusters: the one at which fits to different rows agree best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from ibfcc.analysis.pool import N_FOLDS, Pool, pool_of
from ibfcc.analysis.resampling import shared_rows, trial_labels
from ibfcc.estimators import inputs
from ibfcc.estimators.ibfcc import IBFCC

_LARGEST_DEFAULT, _FEWEST_ROWS = 30, 3
_LEADERS, _ROUNDS = 3, 3
_SHRINKAGE = 0.1  # nats: of two numbers that recur equally well, the one that says more wins
_MARGIN = 0.25  # of the way from noise's agreement to 1


@dataclass(frozen=True, eq=False)
class Selection:
    """The result of `select_n_clusters`.

    Attributes
    ----------
    best : int
        The candidate of highest score or, if there is no structure, the smallest.
    model : IBFCC
        Fitted to all of X, with `best` clusters.
    candidates, scores, errors : arrays
        The numbers that were tried, in rising order; how well fits with each agree, from about
        0 (by chance) to nearly 1; and the standard error of that score.
    noise_score : float
        The score of noise shaped like X, with the number of clusters that scored highest.
    has_structure : bool
        Whether the highest score is well above that of noise.
    at_edge : bool
        Whether `best` ends the range, so that a number beyond it might be better.
    note : str
        The verdict, as a sentence.
    """

    best: int
    model: IBFCC = field(repr=False)
    candidates: NDArray = field(repr=False)
    scores: NDArray = field(repr=False)
    errors: NDArray = field(repr=False)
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

    Each candidate is fitted four times, each time without a different quarter of the rows. Its
    score is the mean adjusted mutual information of those fits' labels, shrunk a little where
    they carry little information. The leading candidates get three such rounds.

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
    asked = None if candidates is None else _checked(candidates)
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function or None, not {callback!r}.")
    rng, model = inputs.as_generator(random_state), IBFCC(n_threads=n_threads)
    threads = model._threads()
    pool = pool_of(inputs.as_rows(X), asked[-1] if asked else _LARGEST_DEFAULT, rng, threads)
    numbers = np.array(_within(pool, asked))

    scores, errors = _race(pool, numbers, rng, threads, callback or (lambda done, total: None))
    leader = int(numbers[scores.argmax()])
    noise_score = float(_round(pool.noise(rng), leader, rng, threads).mean())
    has_structure = bool(scores.max() - noise_score > _MARGIN * (1 - noise_score))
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
        best, model, numbers, scores, errors, noise_score, has_structure, bool(beyond), note
    )


def _checked(candidates: Any) -> list[int]:
    if isinstance(candidates, str | bytes) or not np.iterable(candidates):
        raise ValueError(
            f"candidates must be numbers of clusters, such as range(2, 11), not {candidates!r}."
        )
    numbers = sorted({inputs.whole_number("Each of the candidates", one, 2) for one in candidates})
    if not numbers:
        raise ValueError("candidates is empty: give numbers of clusters, such as range(2, 11).")
    return numbers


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
    """Each number's score and its standard error.

    All get one round. Then the leaders get more, until those that lead have had all of theirs.
    """
    evidence: list[list[NDArray]] = [[] for _ in numbers]
    scores = np.full(len(numbers), np.inf)
    done, expected = 0, len(numbers) + (_ROUNDS - 1) * min(_LEADERS, len(numbers))
    while due := [
        index
        for index in np.argsort(-scores, kind="stable")[:_LEADERS]
        if len(evidence[index]) < _ROUNDS
    ]:
        index = due[0]
        evidence[index].append(_round(pool, int(numbers[index]), rng, threads))
        scores[index] = np.mean(evidence[index])
        done += 1
        report(done, max(done, expected))
    # A fit is in several pairs, which makes the error twice that of a mean over independent fits.
    errors = [2 * np.std(rounds, ddof=1) / np.sqrt(np.size(rounds)) for rounds in evidence]
    return scores, np.array(errors)


def _round(pool: Pool, n_clusters: int, rng: np.random.Generator, threads: int) -> NDArray:
    """Fit without each fold in turn. Returns each fit's mean agreement with the others."""
    folds = pool.folds(rng)
    # Labels don't depend on the temperature, and giving one saves its calibration.
    trial = IBFCC(n_clusters, t_u=1.0, n_init=1, n_threads=threads, random_state=rng)
    labels = [
        trial_labels(trial, pool.matrix, pool.weights * (folds != fold)) for fold in range(N_FOLDS)
    ]
    # Shuffling within folds keeps any likeness that comes only of which rows a fit has seen.
    shuffle = np.empty_like(folds)
    shuffle[np.argsort(folds, kind="stable")] = np.argsort(folds + rng.random(len(folds)) / 2)
    totals = np.zeros(N_FOLDS)
    for first, second in combinations(range(N_FOLDS), 2):
        shared, entropy = _information(labels[first], labels[second], n_clusters)
        chance, _ = _information(labels[first], labels[second][shuffle], n_clusters)
        totals[[first, second]] += (shared - chance) / (entropy - chance + _SHRINKAGE)
    return totals / (N_FOLDS - 1)


def _information(first: NDArray, second: NDArray, n_clusters: int) -> tuple[float, float]:
    """The mutual information of two labellings, and their mean entropy."""
    joint = shared_rows(first, second, n_clusters) / len(first)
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
