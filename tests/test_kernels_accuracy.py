"""The error bounds that `src_c/vector.h` states, read through passes that add little to them."""

import numpy as np
import pytest
from kernel_cases import PRECISIONS, rows_of, variant  # noqa: F401

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters, Pace, RowState
from ibfcc.kernels.tables import as_table, new_table

pytestmark = pytest.mark.parametrize("dtype", PRECISIONS)
N_ROWS, N_CLUSTERS = 8192, 16
EXPONENTIAL_FLOOR = {np.float32: -40, np.float64: -300}


def oracle_error(dtype):
    """What libm's own rounding adds, in eps, where a long double is no longer than a double."""
    return np.finfo(np.longdouble).eps / np.finfo(dtype).eps


def arguments(dtype):
    """Every binade of the normal numbers, a dense run around 1, and the reduction's edges."""
    rng, limits, size = np.random.default_rng(0), np.finfo(dtype), N_ROWS * N_CLUSTERS // 2
    wide = np.ldexp(rng.uniform(1, 1.999, size), rng.integers(limits.minexp, limits.maxexp, size))
    values = np.r_[wide, rng.uniform(0.25, 4, size)].astype(dtype)
    edges = np.array([0.5, np.sqrt(0.5), 1, np.sqrt(2), 2], dtype)
    edges = np.r_[edges, np.nextafter(edges, dtype(0)), np.nextafter(edges, dtype(9))]
    values[:17] = *edges, limits.tiny, limits.max
    return values.reshape(N_ROWS, N_CLUSTERS)


def identity_and_clusters(values):
    """Row i holds a 1 in column i. With no blend and a price of 1, its costs are -ln values[i]."""
    rows = rows_of(np.arange(N_ROWS + 1), np.arange(N_ROWS), np.ones(N_ROWS), N_ROWS)
    mass = as_table(np.ones((1, N_CLUSTERS)), values.dtype)[0]
    return rows, Clusters(N_CLUSTERS, as_table(values, values.dtype), mass, blend=0)


def logarithm(values):
    costs = np.empty_like(values)
    passes.assign(*identity_and_clusters(values), Pace(1, price=1), (1, 1), 1, costs=costs)
    return -costs


def assert_full_precision(logarithms, values):
    exact, dtype = np.log(values.astype(np.longdouble)), values.dtype
    errors = np.abs(logarithms - exact) / np.maximum(1, np.abs(exact)) / np.finfo(dtype).eps
    assert errors.max() <= 3 + oracle_error(dtype)


def test_logarithm_is_within_3_eps(dtype):
    assert_full_precision(logarithm(arguments(dtype)), arguments(dtype))


def test_logarithm_of_zero_is_finite(dtype):
    at_zero = logarithm(np.zeros((N_ROWS, N_CLUSTERS), dtype))
    assert np.isfinite(at_zero).all()
    assert (at_zero < np.log(np.finfo(dtype).tiny)).all()


def test_rough_logarithm_is_within_4_thousandths_and_exact_for_doubles(dtype):
    # A sweep takes the logarithm of nothing smaller.
    values, ones = arguments(dtype).clip(1e-12), np.ones(N_ROWS, dtype)
    rows, clusters = identity_and_clusters(values)
    state = RowState(new_table(N_ROWS, N_CLUSTERS, dtype))
    packed = passes.pack(rows, N_ROWS, None, dtype, 1)
    passes.sweep(packed, ones, ones, clusters, state, Pace(1, price=1), 0, 1)
    if dtype is np.float64:
        assert_full_precision(-state.costs, values)
    else:
        assert np.abs(-state.costs - np.log(values.astype(float))).max() <= 0.004


def exponential(x):
    """A row's memberships are e^x times its top one, if its best cost is 0: one more rounding."""
    costs = as_table(np.c_[np.zeros(len(x)), -x], x.dtype)
    memberships = np.zeros_like(costs)
    top = passes.soften(costs, x.shape[1] + 1, 1, memberships, 1).top
    return memberships[:, 1 : x.shape[1] + 1] / top[:, None].astype(np.longdouble)


def test_exponential_is_within_3_eps(dtype):
    rng, shape = np.random.default_rng(0), (N_ROWS // 2, N_CLUSTERS)
    x = np.r_[rng.uniform(EXPONENTIAL_FLOOR[dtype] + 1e-3, 0, shape), -(rng.random(shape) ** 4)]
    x = x.astype(dtype)
    errors = np.abs(exponential(x) / np.exp(x.astype(np.longdouble)) - 1) / np.finfo(dtype).eps
    assert errors.max() <= 3 + oracle_error(dtype)


def test_exponential_is_zero_below_its_floor(dtype):
    floor = EXPONENTIAL_FLOOR[dtype]
    x = np.array([[0, floor - 0.01, 10 * floor, np.finfo(dtype).min, -np.inf]], dtype)
    assert exponential(x).tolist() == [[1, 0, 0, 0, 0]]
