"""Matrix files, each through the library made for it."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
from scipy import sparse
lazy from scipy.io import loadmat, mminfo, mmread, whosmat
lazy from sklearn.datasets import load_svmlight_file

from ibfcc.io.cluto import read_cluto
from ibfcc.io.names import CLASS_NAME, find_name
from ibfcc.io.options import ReadOptions
from ibfcc.io.source import Refusal, check_dimensions, open_archive
from ibfcc.io.wording import listing


@dataclass
class Matrix:
    """A matrix, with whatever else its file held."""

    values: Any
    labels: Any = None
    feature_names: Any = None
    first_index: int | None = None  # set where the file declares no width
    notes: list[str] = field(default_factory=list)


def _choose_labels(vectors: list[str], options: ReadOptions) -> str | None:
    if options.label_column:
        return find_name(options.label_column, vectors, "--label-column")
    return next((name for name in vectors if CLASS_NAME.fullmatch(name)), None)


def _read_npz(stream: BinaryIO, options: ReadOptions) -> Matrix:
    if "format.npy" not in open_archive(stream, options).namelist():
        raise Refusal("it holds no sparse matrix: write one with scipy.sparse.save_npz")
    stream.seek(0)
    values = sparse.load_npz(stream)
    check_dimensions(values.shape[0], values.shape[1], values.data.size, options)
    matrix = Matrix(values)
    stream.seek(0)
    with np.load(stream) as arrays:
        if name := _choose_labels(list(arrays), options):
            matrix.labels = arrays[name]
            matrix.notes.append(f"Classes: array {name}")
        for name in {"terms", "feature_names"} & set(arrays):
            matrix.feature_names = arrays[name]
    return matrix


def _read_matrix_market(stream: BinaryIO, options: ReadOptions) -> Matrix:
    # SciPy's parser reads past the end of a last line that has no line break, or at a zero byte.
    content = stream.read().removeprefix(b"\xef\xbb\xbf") + b"\n"
    if b"\0" in content:
        raise ValueError("it holds a zero byte")
    rows, columns, entries, *_ = mminfo(io.BytesIO(content))
    check_dimensions(rows, columns, entries, options)
    return Matrix(mmread(io.BytesIO(content), spmatrix=False))


def _read_svmlight(stream: BinaryIO, options: ReadOptions) -> Matrix:
    values, targets = load_svmlight_file(stream, zero_based=True, multilabel=True)
    check_dimensions(values.shape[0], values.shape[1], values.nnz, options)
    first = options.first_index
    if first is None:
        first = 0 if (values.indices == 0).any() else 1
    labels = ["; ".join(f"{target:.15g}" for target in row) for row in targets]
    return Matrix(
        values[:, first:],
        labels if len(set(labels)) > 1 else None,
        first_index=first,
        notes=[f"Column numbers start at {first} (--first-index)"],
    )


def _read_matlab(stream: BinaryIO, options: ReadOptions) -> Matrix:
    if stream.read(10) == b"MATLAB 7.3":
        raise Refusal("MATLAB's 7.3 format is not supported; save the file with -v7")
    stream.seek(0)
    variables = {name: (shape, kind) for name, shape, kind in whosmat(stream) if len(shape) == 2}

    def load(name: str) -> Any:
        (rows, columns), kind = variables[name]
        check_dimensions(rows, columns, 0 if kind == "sparse" else rows * columns, options)
        stream.seek(0)
        return loadmat(stream, variable_names=[name], spmatrix=False)[name]

    matrices = [name for name, (shape, _) in variables.items() if min(shape) > 1]
    if options.variable:
        matrices = [find_name(options.variable, list(variables), "--variable")]
    if len(matrices) != 1:
        raise Refusal(f"choose the matrix with --variable: {listing(matrices or variables)}")
    matrix = Matrix(load(matrices[0]), notes=[f"Matrix: variable {matrices[0]}"])
    if name := _choose_labels([name for name in variables if name not in matrices], options):
        matrix.labels = [np.squeeze(label).item() for label in load(name).ravel()]
        matrix.notes.append(f"Classes: variable {name}")
    return matrix


MATRIX_FORMATS: dict[str, tuple[str, Callable[[BinaryIO, ReadOptions], Matrix]]] = {
    "npz": ("a SciPy sparse matrix", _read_npz),
    "mtx": ("a Matrix Market file", _read_matrix_market),
    "svmlight": ("an SVMlight file", _read_svmlight),
    "matlab": ("a MATLAB file", _read_matlab),
    "cluto": ("a CLUTO matrix", lambda stream, options: Matrix(read_cluto(stream, options))),
}
