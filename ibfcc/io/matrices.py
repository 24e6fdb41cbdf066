"""From a matrix file to a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.matrix_formats import MATRIX_FORMATS
from ibfcc.io.measurements import encode_measurements
from ibfcc.io.names import distinct_names
from ibfcc.io.options import FilePath, ReadOptions
from ibfcc.io.source import check_dimensions, open_binary, read_lines, reading_as
from ibfcc.io.wording import counted, listing


def read_matrix(path: Path, format: str, options: ReadOptions, recipe: Recipe | None) -> Dataset:
    kind = recipe.kind if recipe else options.kind
    if options.text_column or options.id_column or options.columns or options.exclude:
        raise ValueError("a matrix has no named columns to choose; ids come from --row-names")
    if kind == "text" and not recipe:
        raise ValueError("this is a matrix, so --kind is counts or measurements")
    if recipe and options.first_index is None:
        options = replace(options, first_index=recipe.first_index)
    description, reader = MATRIX_FORMATS[format]
    with open_binary(path, options) as stream, reading_as(description):
        matrix = reader(stream, options)
        X = checked_csr(matrix.values)
        X = X.T.tocsr() if options.transpose else X

    names = _names(options.feature_names, matrix.feature_names, options)
    if matrix.first_index is not None and not options.transpose:
        # The file gives no width, and its last columns may happen to be unused.
        if names:
            X.resize(X.shape[0], max(X.shape[1], len(names)))
        elif recipe and recipe.kind == "counts":
            X.resize(X.shape[0], recipe.n_features)
    names = sized(names, X.shape[1], "feature names", "column")
    ids = sized(_names(options.row_names, None, options), X.shape[0], "row names", "row")
    labels = None if options.labels else _names(None, matrix.labels, options)
    labels = sized(labels, X.shape[0], "classes", "row")
    names = distinct_names(names) if names else None

    if kind == "measurements":
        check_dimensions(X.shape[0], X.shape[1], X.shape[0] * X.shape[1], options)
        columns = dict(zip(names or map(str, range(X.shape[1])), X.T.toarray(), strict=True))
        if recipe and (absent := [name for name in recipe.columns if name not in columns]):
            raise ValueError(f"the model needs the columns {listing(absent)}; see --feature-names")
        data = encode_measurements(columns, recipe)
    else:
        check_counts(X, "; --kind measurements passes the columns through TableEncoder")
        if recipe:
            X = align_columns(X, names, recipe, matrix.notes)
        data = Dataset(X, recipe or Recipe("counts", names, X.shape[1]))
    if not recipe:
        data.recipe.first_index = matrix.first_index
    data.ids, data.labels, data.notes = ids or [], labels, matrix.notes
    return data


def _names(path: FilePath | None, stored: Any, options: ReadOptions) -> list[str] | None:
    """The lines of a file if one is given, or else the values stored beside the matrix."""
    if path:
        return read_lines(path, options)
    if stored is None:
        return None
    return [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in np.ravel(stored)]


def sized(names: list[str] | None, size: int, what: str, noun: str) -> list[str] | None:
    if names is None:
        return None
    if len(names) < size or any(names[size:]):
        raise ValueError(
            f"there are {len(names):,} {what} for {counted(size, noun)}; "
            "for one file, --transpose swaps rows and columns"
        )
    return names[:size]


def checked_csr(values: Any) -> sparse.csr_array:
    """SciPy trusts a matrix's indices when it converts it, so they are checked first."""
    if values.dtype.kind not in "biuf" or values.ndim != 2:
        raise ValueError(f"it holds {values.dtype} of shape {values.shape}, not a real matrix")
    if hasattr(values, "check_format"):
        values.check_format(full_check=True)
    return sparse.csr_array(values)


def check_counts(X: sparse.csr_array, hint: str = "") -> None:
    wrong = ~(np.isfinite(X.data) & (X.data >= 0))
    if wrong.any():
        entry = np.argmax(wrong)
        raise ValueError(
            f"row {np.searchsorted(X.indptr, entry, side='right')}, column {X.indices[entry] + 1} "
            f"(counted from 1) holds {X.data[entry]}, which is no count{hint}"
        )


def align_columns(
    X: sparse.csr_array, names: list[str] | None, recipe: Recipe, notes: list[str]
) -> Any:
    """Put the columns in the model's order: by name if both sides have names."""
    if not (names and recipe.feature_names):
        if X.shape[1] != recipe.n_features:
            raise ValueError(
                f"the matrix has {X.shape[1]:,} columns and the model {recipe.n_features:,}"
            )
        return X
    place = {name: column for column, name in enumerate(recipe.feature_names)}
    targets = np.array([place.get(name, -1) for name in names])
    known = np.flatnonzero(targets >= 0)
    if not known.size:
        raise ValueError(f"the model knows none of these features: {listing(names)}")
    notes.append(f"Features matched by name: {known.size:,} of {len(names):,}")
    X = X[:, known]
    return sparse.csr_array(
        (X.data, targets[known][X.indices], X.indptr), (X.shape[0], recipe.n_features)
    )
