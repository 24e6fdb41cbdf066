"""Chooses temperatures from the data."""

import math

import numpy as np
from numpy.typing import NDArray

from ibfcc.kernels import passes

_COLDEST, _HOTTEST = math.log(1e-30), math.log(1e30)


def sharpness_of(top: NDArray, n_clusters: int) -> float:
    """How far the mean top membership is along the way from 1/C to 1."""
    return (float(top.sum()) / len(top) * n_clusters - 1) / max(n_clusters - 1, 1)


def temperature_for(
    costs: NDArray, n_clusters: int, sharpness: float, guess: float, tolerance: float = 0.03
) -> float:
    """The temperature at which a table of costs gives memberships of this sharpness."""
    memberships = np.zeros_like(costs)
    low, high, here, stride = _COLDEST, _HOTTEST, math.log(guess), 3.0
    for _ in range(40):
        top = passes.soften(costs, n_clusters, math.exp(here), memberships, 1).top
        excess = sharpness_of(top, n_clusters) - sharpness
        low, high = (here, high) if excess > 0 else (low, here)
        # Sharpness falls by about a third for each factor of e. Where it is flatter, stride out.
        if abs(excess) < tolerance or high - low < 0.01:
            here = min(max(here + 3 * excess, low), high)
            break
        here += excess * stride
        stride *= 1.7
        if not low < here < high:
            here = (low + high) / 2
    return math.exp(min(max(here, _COLDEST), _HOTTEST))
