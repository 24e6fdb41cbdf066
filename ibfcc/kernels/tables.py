"""Tables: arrays with the cluster axis innermost, padded to whole vectors and aligned."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ibfcc.kernels import _parallel

_CACHE_LINE = 64


def table_width(n_clusters: int, dtype: DTypeLike) -> int:
    """The padded length of a row. A few clusters get narrower vectors, with fewer idle lanes."""
    itemsize = np.dtype(dtype).itemsize
    vector = _parallel.vector_bytes()
    if n_clusters * itemsize <= 32:
        vector = min(vector, 32)
    return -(-n_clusters * itemsize // vector) * vector // itemsize


def new_table(n_rows: int, n_clusters: int, dtype: DTypeLike, threads: int = 0) -> NDArray:
    """A table of zeros. Its pages are first touched by the threads that fill it.

    For a table that threads will add to, give their number, and they write the zeros now. To read
    an untouched page and then write to it would interrupt them all.
    """
    width, itemsize = table_width(n_clusters, dtype), np.dtype(dtype).itemsize
    memory = (np.empty if threads else np.zeros)(n_rows * width + _CACHE_LINE // itemsize, dtype)
    if threads:
        _parallel.clear(memory, threads)
    start = -_parallel.location(memory) % _CACHE_LINE // itemsize
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def one_hot(labels: NDArray, n_clusters: int, dtype: DTypeLike) -> NDArray:
    """A table of crisp memberships."""
    table = new_table(len(labels), n_clusters, dtype)
    table[np.arange(len(labels)), labels] = 1
    return table


def as_table(values: NDArray, dtype: DTypeLike) -> NDArray:
    """A padded copy of a two-dimensional array."""
    table = new_table(values.shape[0], values.shape[1], dtype)
    table[:, : values.shape[1]] = values
    return table
