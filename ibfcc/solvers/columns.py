"""Models keep only the columns that hold data, so that empty ones cost next to nothing."""

import numpy as np
from numpy.typing import NDArray


def column_map_of(used: NDArray) -> NDArray:
    """New, consecutive numbers for the columns in use, and -1 for the others."""
    column_map = np.full(len(used), -1, np.int32)
    column_map[used] = np.arange(np.count_nonzero(used), dtype=np.int32)
    return column_map


def widen(values: NDArray, used: NDArray, fill: float = 0.0) -> NDArray:
    """Spread an array with a row for each column in use over all the columns."""
    shape = (len(used), *values.shape[1:])
    wide = np.full(shape, fill) if fill else np.zeros(shape)
    wide[used] = values
    return wide
