"""Checks what users pass to an estimator. The kernels check the entries of X as they read them."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array, check_random_state

from ibfcc.kernels.rows import Rows


def as_rows(X: Any, allow_negative: bool = False) -> Rows:
    """The rows of any matrix. CSR arrays are read where they lie, and nothing is ever changed."""
    if not (sparse.issparse(X) and X.ndim == 2 and X.dtype.kind in "biuf" and 0 not in X.shape):
        X = check_array(X, accept_sparse=True, ensure_all_finite=False, input_name="X")
    return Rows.of(_sparse_as_csr(X) if sparse.issparse(X) else _dense_as_csr(X), allow_negative)


def _sparse_as_csr(X: Any) -> Any:
    # SciPy converts without checking indices, so a twin that shares the arrays checks them first.
    try:
        if X.format in ("csc", "bsr"):
            X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
            X.check_format()
        elif X.format == "coo":
            X = type(X)((X.data, (X.row, X.col)), shape=X.shape)
    except ValueError as error:
        raise ValueError(f"X is a broken {X.format.upper()} matrix: {error}") from error
    return X.tocsr()


def _dense_as_csr(X: NDArray) -> Any:
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, not {X.dtype}.")
    stored = X != 0
    index_type = np.int32 if X.size < 2**31 else np.int64
    indptr = np.zeros(len(X) + 1, index_type)
    np.cumsum(np.count_nonzero(stored, axis=1), out=indptr[1:])
    indices = np.broadcast_to(np.arange(X.shape[1], dtype=index_type), X.shape)[stored]
    values = X[stored].astype(np.float32 if X.dtype == np.float32 else np.float64, copy=False)
    return sparse.csr_array((values, indices, indptr), shape=X.shape)


def output_type(X: Any) -> type:
    """Memberships are float32 for float32 input, and float64 otherwise."""
    return np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            f"sample_weight must be finite, 0 or more: row {wrong[0]} has {weights[wrong[0]]}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return weights


def as_memberships(init: Any, n_rows: int, n_clusters: int) -> NDArray | None:
    """None for "random"; otherwise a copy whose rows sum to 1."""
    if isinstance(init, str) and init == "random":
        return None
    if isinstance(init, str) or np.shape(init) != (n_rows, n_clusters):
        given = repr(init) if isinstance(init, str) else f"shape {np.shape(init)}"
        raise ValueError(
            f'init must be "random" or memberships of shape {(n_rows, n_clusters)}, not {given}.'
        )
    memberships = check_array(init, dtype=np.float64, input_name="init")
    totals = memberships.sum(axis=1, keepdims=True)
    if len(wrong := np.flatnonzero((memberships < 0).any(axis=1) | (totals[:, 0] == 0))):
        raise ValueError(f"Row {wrong[0]} of init has a negative membership, or only zeros.")
    return memberships / totals


def as_generator(random_state: Any) -> np.random.Generator:
    """A generator of our own. Without a seed, NumPy's global state is neither read nor moved."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if isinstance(random_state, Integral):
        return np.random.default_rng(whole_number("random_state", random_state, 0))
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1, size=4))


def whole_number(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def real_number(name: str, value: Any, least: float = 0.0) -> float:
    if not isinstance(value, Real) or not least <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number of at least {least}, not {value!r}.")
    return float(value)


def auto_or_above(name: str, value: Any, bound: float = 0.0) -> float | None:
    """None for "auto"; otherwise a finite number above the bound."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Real) or not bound < float(value) < np.inf:
        raise ValueError(
            f'{name} must be "auto" or a finite number above {bound:g}, not {value!r}.'
        )
    return float(value)


def one_of(name: str, value: Any, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}.")
    return value
