"""Collects the sample from a corpus whose parts are never in memory together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed.drawing import draw

_ROUNDING = 1e-9  # how far apart the hashes of one row can be, if stored in different orders


class Excerpt(NamedTuple):
    """Copies of the rows that were drawn from some parts, and what is known of the others."""

    starts: NDArray
    stops: NDArray
    indices: NDArray
    data: NDArray
    weights: NDArray
    hashes: NDArray
    used: NDArray  # the columns that any row of those parts uses
    n_rows: int  # in those parts

    @property
    def rows(self) -> Rows:
        return Rows(self.starts, self.stops, self.indices, self.data, len(self.used))


def excerpt_of(
    rows: Rows, weights: NDArray, size: int, salt: float, threads: int, ceiling: float = 1.0
) -> Excerpt:
    """Draw from one part. Rows whose hash is above the `ceiling` are known not to be needed."""
    drawn = draw(rows, weights, size, salt, threads, ceiling=ceiling)
    kept = passes.pack(rows.take(drawn.positions), rows.n_columns, None, np.float64, threads)
    arrays = kept.starts, kept.stops, kept.indices, kept.data
    return Excerpt(*arrays, drawn.weights, drawn.hashes, drawn.used, len(rows))


def combine(excerpts: Sequence[Excerpt], size: int, salt: float, threads: int) -> Excerpt:
    """What would be drawn from all of their parts at once, however they are ordered or grouped."""
    starts, stops, indices, data, weights, _, used, n_rows = zip(*excerpts, strict=True)
    shifts = np.repeat(np.cumsum([0, *map(len, data[:-1])]), list(map(len, starts)))
    bounds = np.concatenate(starts) + shifts, np.concatenate(stops) + shifts
    rows = Rows(*bounds, np.concatenate(indices), np.concatenate(data), len(used[0]))
    combined = excerpt_of(rows, np.concatenate(weights), size, salt, threads)
    return combined._replace(used=np.logical_or.reduce(used), n_rows=sum(n_rows))


def ceiling_of(excerpt: Excerpt, size: int) -> float:
    """No row of higher hash can be in a sample of this size, given that these rows were found."""
    return float(excerpt.hashes.max()) + _ROUNDING if len(excerpt.hashes) == size else 1.0


def extend(excerpts: list[Excerpt], rows: Rows, size: int, salt: float, threads: int) -> list:
    """Draw from one more part. Excerpts pile up for a while, so the sample is seldom copied."""
    ceiling = ceiling_of(excerpts[0], size) if excerpts else 1.0
    excerpts = [*excerpts, excerpt_of(rows, np.ones(len(rows)), size, salt, threads, ceiling)]
    if len(excerpts) > 32 or sum(len(excerpt.hashes) for excerpt in excerpts) > 1.5 * size:
        return [combine(excerpts, size, salt, threads)]
    return excerpts
