"""Draws the sample that is annealed when the rows are many: the distinct rows of lowest hash.

The hash is of a row's content and a salt. So it doesn't matter how the rows are sorted, and drawing
from what was drawn from each part of a corpus is drawing from all of it.
"""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed.sample import distinct


class Drawn(NamedTuple):
    """Distinct rows, the summed weights of their copies, and the columns that any row uses."""

    positions: NDArray
    weights: NDArray
    hashes: NDArray
    used: NDArray


def sample_size(n_clusters: int, n_rows: float = math.inf) -> int:
    """The most rows that are annealed. A cluster of 0.2% of the corpus has over 100 of them.

    Many clusters get a larger sample, for as long as it costs about as much as a pass over all.
    """
    return int(max(2**16, 128 * n_clusters, min(1024 * n_clusters, n_rows / 16)))


def salt_of(rng: np.random.Generator) -> float:
    """The generator doesn't move, so a sample that is the whole corpus is annealed just like it."""
    return deepcopy(rng).random()


def draw(
    rows: Rows,
    weights: NDArray,
    size: int,
    salt: float,
    threads: int,
    apart: NDArray | None = None,
    ceiling: float = 1.0,
) -> Drawn:
    """Check all rows, and keep those marked `apart` and the `size` others of lowest hash.

    Hashes lie between 0 and 1. Rows whose hash is above the `ceiling` are passed over.
    """
    kept = None if weights.all() else np.flatnonzero(weights)
    used = np.zeros(rows.n_columns, np.bool_)
    totals, fingerprints = passes.scan(rows if kept is None else rows.take(kept), threads, used)
    hashes = fingerprints * (1e6 * (1 + salt))
    hashes -= hashes.astype(np.int32)
    if apart is not None:
        hashes[apart if kept is None else apart[kept]] = -1
        size += int(np.count_nonzero((hashes < 0) & (totals > 0)))

    # Only the lowest hashes are sorted. Where many rows are copies, the limit must rise.
    limit = 1.1 * size / max(len(hashes), 1)
    while True:
        low = np.flatnonzero(hashes <= min(limit, ceiling))
        low = low[totals[low] > 0]
        positions = low if kept is None else kept[low]
        marked = None if apart is None else apart[positions]
        order, copies = distinct(
            rows.take(positions), totals[low], fingerprints[low], marked, threads
        )
        if min(len(low), len(copies)) >= size or limit >= ceiling:
            break
        limit *= 4
    if not len(low):
        return Drawn(low, weights[:0], hashes[:0], used)
    firsts, merged = order[copies], np.add.reduceat(weights[positions[order]], copies)
    chosen = np.sort(np.argsort(hashes[low[firsts]], kind="stable")[:size])
    return Drawn(positions[firsts[chosen]], merged[chosen], hashes[low[firsts[chosen]]], used)
