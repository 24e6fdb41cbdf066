"""Inputs for the kernel tests, and the means to run a test on every variant."""

import os
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import strategies as st

from ibfcc.kernels import _parallel, passes
from ibfcc.kernels.rows import Rows
from ibfcc.kernels.tables import as_table

# Either side of every vector width, and of every group of up to four vectors.
CLUSTER_COUNTS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 129]
PRECISIONS = [np.float32, np.float64]

huge = pytest.mark.skipif(
    not os.environ.get("IBFCC_HUGE_TESTS"), reason="needs 11 GB: set IBFCC_HUGE_TESTS=1"
)


@pytest.fixture(scope="module", params=_parallel.VARIANTS, autouse=True)
def variant(request):
    usual = _parallel.variant()
    _parallel.use_variant(request.param)
    yield request.param
    _parallel.use_variant(usual)


def rows_of(indptr, indices, data, n_columns, allow_negative=False):
    """Rows straight from arrays, which SciPy would have tidied, converted or refused."""
    shape = len(indptr) - 1, n_columns
    matrix = SimpleNamespace(shape=shape, indptr=indptr, indices=indices, data=data)
    return Rows.of(matrix, allow_negative)


@dataclass
class Case:
    """A small matrix, stored in one of the ways that callers store them."""

    n_rows: int
    n_columns: int
    n_clusters: int
    longest: int = 20
    dtype: type = np.float64
    value_type: type = np.float64
    index_type: type = np.int32
    offset_type: type = np.int32
    messy: bool = False  # unsorted, with duplicates and stored zeros
    seed: int = 0

    def __post_init__(self):
        self.rng = rng = np.random.default_rng(self.seed)
        lengths = rng.integers(self.longest + 1, size=self.n_rows) * (rng.random(self.n_rows) < 0.9)
        drawn = [rng.integers(self.n_columns, size=length) for length in lengths]
        drawn = drawn if self.messy else [np.unique(columns) for columns in drawn]
        self.indptr = np.cumsum([0, *map(len, drawn)]).astype(self.offset_type)
        self.indices = np.concatenate(drawn).astype(self.index_type)
        counts = rng.integers(0 if self.messy else 1, 9, size=len(self.indices))
        # Eighths add up exactly, in whatever order.
        unit = 1 / 8 if np.dtype(self.value_type).kind == "f" else 1
        self.data = (counts * unit).astype(self.value_type)
        for array in self.indptr, self.indices, self.data:
            array.flags.writeable = False
        self.rows = rows_of(self.indptr, self.indices, self.data, self.n_columns)

    def dense(self):
        dense = np.zeros((self.n_rows, self.n_columns))
        owners = np.repeat(np.arange(self.n_rows), np.diff(self.indptr))
        np.add.at(dense, (owners, self.indices), self.data)
        return dense

    def packed(self, mass=None, threads=2):
        return passes.pack(self.rows, self.n_columns, mass, self.dtype, threads)

    def uniform(self, *shape, low=0.1, high=2):
        return self.rng.uniform(low, high, shape).astype(self.dtype)

    def table(self, n_rows, low=0.1, high=2):
        return as_table(self.uniform(n_rows, self.n_clusters, low=low, high=high), self.dtype)

    def memberships(self):
        """A table in which some rows are crisp, so that whole vectors of it are zero."""
        soft = self.rng.dirichlet(np.ones(self.n_clusters), self.n_rows)
        crisp = soft == soft.max(axis=1, keepdims=True)
        return as_table(np.where(self.rng.random((self.n_rows, 1)) < 0.4, crisp, soft), self.dtype)

    def unpadded(self, table):
        return table[..., : self.n_clusters].astype(np.float64)


def cases():
    return st.fixed_dictionaries(
        {
            "n_rows": st.integers(1, 24),
            "n_columns": st.sampled_from([1, 2, 7, 40, 150]),
            "n_clusters": st.sampled_from(CLUSTER_COUNTS),
            "longest": st.sampled_from([1, 5, 20, 70]),
            "dtype": st.sampled_from(PRECISIONS),
            "value_type": st.sampled_from([*PRECISIONS, np.int32, np.int64, np.uint8, np.float16]),
            "index_type": st.sampled_from([np.int32, np.int64]),
            "offset_type": st.sampled_from([np.int32, np.int64]),
            "messy": st.booleans(),
            "seed": st.integers(0, 2**32),
        }
    ).map(lambda fields: Case(**fields))
