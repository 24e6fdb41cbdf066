"""Rows of a sparse matrix, as the kernels read them."""

from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

_LAST_COLUMN = np.iinfo(np.int32).max
_VALUE_TYPES: tuple[np.dtype, ...] = tuple(
    map(np.dtype, (np.float32, np.float64, np.int32, np.int64))
)
_INDEX_TYPES = _VALUE_TYPES[2:]


@dataclass(frozen=True, eq=False)
class Rows:
    """A view of CSR arrays, which are never written to. The kernels check each row as they read it.

    Rows that `passes.pack` made are also sorted and free of duplicates, as most passes require.
    """

    starts: NDArray
    stops: NDArray
    indices: NDArray
    data: NDArray
    n_columns: int
    allow_negative: bool = False
    selection: NDArray | None = None
    column_map: NDArray | None = None
    column_weights: NDArray | None = None
    sliced: dict[int, Rows] = field(default_factory=dict, init=False)  # by number of slices

    @classmethod
    def of(cls, matrix: Any, allow_negative: bool = False) -> Self:
        """View a SciPy CSR matrix, copying only arrays of a type that the kernels don't read."""
        n_rows, n_columns = matrix.shape
        if n_columns >= _LAST_COLUMN:
            raise ValueError(f"X has {n_columns:,} columns; the most is {_LAST_COLUMN - 1:,}.")
        if len(matrix.indptr) != n_rows + 1 or len(matrix.indices) != len(matrix.data):
            raise ValueError(
                "X is a broken CSR matrix: the lengths of indptr, indices and data don't fit "
                "its shape or each other."
            )
        indptr = _readable(matrix.indptr, _INDEX_TYPES, np.int64)
        indices = _readable(matrix.indices, _INDEX_TYPES, np.int64)
        wider = np.float32 if matrix.data.itemsize < 4 else np.float64
        data = _readable(matrix.data, _VALUE_TYPES, wider)
        return cls(indptr[:-1], indptr[1:], indices, data, n_columns, allow_negative)

    def __len__(self) -> int:
        return len(self.starts if self.selection is None else self.selection)

    @property
    def mean_length(self) -> float:
        """About how many entries a row has."""
        return len(self.data) / max(len(self.starts), 1)

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.data.nbytes

    def lengths(self) -> NDArray:
        """How many entries each row stores."""
        which = slice(None) if self.selection is None else self.selection
        return self.stops[which].astype(np.int64) - self.starts[which]

    def take(self, positions: NDArray) -> Self:
        """These rows only, in this order."""
        chosen = positions if self.selection is None else self.selection[positions]
        return replace(self, selection=np.ascontiguousarray(chosen, np.int64))

    def read_as(self, column_map: NDArray | None, column_weights: NDArray | None = None) -> Self:
        """The same rows, with columns renumbered (-1 drops one) and then weighted."""
        return replace(self, column_map=column_map, column_weights=column_weights)

    def limits(self, parts: int) -> NDArray:
        """The ends of this many ranges of columns that hold about as many entries each."""
        sample = np.sort(self.indices[:: 1 + len(self.indices) // 4001])
        inner = sample[np.arange(1, parts) * len(sample) // parts]
        return np.concatenate((inner, [_LAST_COLUMN]), dtype=np.int32)

    def refuse(self, row: int) -> NoReturn:
        """Say what is wrong with a row that a kernel would not read."""
        start, stop = int(self.starts[row]), int(self.stops[row])
        if not 0 <= start <= stop <= len(self.data):
            raise ValueError(
                f"X is a broken CSR matrix: indptr gives row {row} the entries {start} to {stop}, "
                f"of {len(self.data)}."
            )
        columns, values = self.indices[start:stop], self.data[start:stop].astype(np.float64)
        outside = columns[(columns < 0) | (columns >= self.n_columns)]
        if len(outside):
            raise ValueError(
                f"X is a broken CSR matrix: row {row} has the column index {outside[0]}, "
                f"out of range for {self.n_columns} columns."
            )
        faults = {
            "X contains NaN": np.isnan(values),
            "X contains infinity": np.isinf(values),
            "Negative values in data are not allowed": (values < 0) & (not self.allow_negative),
            "X contains a value too large to add up": np.abs(values) == np.abs(values).max(),
        }
        fault, found = next((fault, found) for fault, found in faults.items() if found.any())
        raise ValueError(
            f"{fault}: row {row}, column {columns[found][0]} holds {values[found][0]}. "
            "For measurements with gaps or negative values, put ibfcc.TableEncoder first."
        )


def _readable(array: NDArray, types: tuple[np.dtype, ...], otherwise: type) -> NDArray:
    if array.dtype in types and array.flags.c_contiguous and array.flags.aligned:
        return array
    return np.array(array, array.dtype if array.dtype in types else otherwise)
