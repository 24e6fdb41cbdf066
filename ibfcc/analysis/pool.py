"""The rows on which numbers of clusters are tried, and noise of the same shape."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed.drawing import draw

_FOLDS = 10
_MOST_ROWS, _MOST_ENTRIES, _ROWS_PER_CLUSTER = 2**15, 2**21, 100
_COMMON = 0.05  # of the rows
_TOKENS_PER_ENTRY = 4


class Pool(NamedTuple):
    """Rows that aren't empty, how many of X's each stands for, and which distinct row each is."""

    matrix: sparse.csr_array
    weights: NDArray
    kinds: NDArray

    @property
    def n_distinct(self) -> int:
        return int(self.kinds[-1]) + 1

    def folds(self, rng: np.random.Generator) -> NDArray:
        """Deal the rows into ten folds at random, spreading the copies of any row among them."""
        order = np.argsort(rng.permutation(self.n_distinct)[self.kinds], kind="stable")
        return np.argsort(order) % _FOLDS

    def noise(self, rng: np.random.Generator) -> Pool:
        """Rows of the same lengths, all drawn from the one overall distribution of the columns."""
        matrix = self.matrix
        n_rows, n_columns = matrix.shape
        totals = matrix.sum(axis=1)
        most = _TOKENS_PER_ENTRY * np.diff(matrix.indptr)
        unit = np.maximum(matrix.data.min(), totals / most)
        tokens = np.rint(totals / unit).astype(np.int64)
        shares = (1 / totals) @ matrix
        columns = rng.choice(n_columns, tokens.sum(), p=shares / shares.sum())
        where = np.repeat(np.arange(n_rows), tokens), columns
        counts = sparse.csr_array((np.repeat(unit, tokens), where), shape=matrix.shape)
        return Pool(counts, self.weights, np.arange(n_rows))


def pool_of(rows: Rows, n_clusters: int, rng: np.random.Generator, threads: int) -> Pool:
    """The distinct rows or, if they are many, a sample that is enough for so many clusters.

    Copies of a row would put it in every fit, and make noise look repeatable, so they become its
    weight. A row that makes up much of the data is a group in itself, and keeps a few copies.
    """
    affordable = int(min(_MOST_ROWS, _MOST_ENTRIES / max(rows.mean_length, 1)))
    size = max(affordable, _ROWS_PER_CLUSTER * n_clusters)
    drawn = draw(rows, np.ones(len(rows)), size, rng.random(), threads)
    if len(drawn.positions) < 2:
        raise ValueError(
            "X has too little to choose a number of clusters: it needs two rows that differ "
            "and are not all zeros."
        )
    common = drawn.weights >= _COMMON * drawn.weights.sum()
    copies = np.where(common, np.minimum(drawn.weights, _FOLDS), 1).astype(np.int64)
    kinds = np.repeat(np.arange(len(copies)), copies)
    packed = passes.pack(
        rows.take(drawn.positions[kinds]), rows.n_columns, None, np.float64, threads
    )
    end = packed.stops[-1]
    used, indices = np.unique(packed.indices[:end], return_inverse=True)
    arrays = packed.data[:end], indices, np.append(packed.starts, end)
    matrix = sparse.csr_array(arrays, shape=(len(kinds), len(used)))
    matrix.eliminate_zeros()  # They fill the slots that packing left between rows.
    return Pool(matrix, (drawn.weights / copies)[kinds], kinds)
