"""Matrix files, written by the libraries made for them."""

import gzip

import numpy as np
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file
from support import FILES, needs_files

from ibfcc.io import read

X = np.array([[2.0, 0, 1, 0], [0, 0, 0, 0], [0, 3, 0, 4.5]])
CLUTO = b"3 4 4\n3 1 1 2\n\n2 3 4 4.5\n"
WRITERS = {
    "a.npz": lambda path: sparse.save_npz(path, sparse.csc_array(X)),
    "a.mtx": lambda path: io.mmwrite(path, sparse.coo_array(X)),
    "dense.mtx": lambda path: io.mmwrite(path, X),
    "zero.svm": lambda path: dump_svmlight_file(X, [1, 2, 1], str(path)),
    "one.svm": lambda path: dump_svmlight_file(X, [1, 2, 1], str(path), zero_based=False),
    "dense.mat": lambda path: io.savemat(path, {"fea": X, "gnd": [1.0, 2, 1]}),
    "sparse.mat": lambda path: io.savemat(path, {"A": sparse.csc_array(X)}),
    "cluto.mat": lambda path: path.write_bytes(CLUTO),
    "windows.mat": lambda path: path.write_bytes(CLUTO.replace(b"\n", b"\r\n") + b"\r\n"),
}


def save(folder, name):
    WRITERS[name](folder / name)
    return folder / name


def lines(path, *names):
    path.write_text("\n".join(names) + "\n")
    return path


@pytest.mark.parametrize("name", WRITERS)
def test_formats_plain_and_packed(tmp_path, name):
    path, packed = save(tmp_path, name), tmp_path / f"{name}.gz"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    for data in (read(path), read(packed)):
        np.testing.assert_array_equal(data.X.toarray(), X)
        assert data.labels == (
            ["1", "2", "1"] if name in ("zero.svm", "one.svm", "dense.mat") else None
        )


def test_names_and_matching_by_name(tmp_path):
    path, names = save(tmp_path, "a.npz"), lines(tmp_path / "names", *"abcd")
    data = read(path, feature_names=names, row_names=lines(tmp_path / "rows", "007", "NA", "z"))
    assert (data.ids, data.feature_names) == (["007", "NA", "z"], list("abcd"))
    other = read(path, recipe=data.recipe, feature_names=lines(tmp_path / "other", *"dxab"))
    assert other.X.toarray().tolist() == [[1, 0, 0, 2], [0, 0, 0, 0], [0, 4.5, 0, 0]]
    with pytest.raises(ValueError, match="4 row names for 3 rows"):
        read(path, row_names=names)
    assert read(path, row_names=names, transpose=True).X.shape == (4, 3)


def test_svmlight_keeps_the_numbering_and_width_of_the_recipe(tmp_path):
    recipe = read(save(tmp_path, "zero.svm")).recipe
    data = read(lines(tmp_path / "new.svm", "0 1:5"), recipe=recipe)
    assert data.X.toarray().tolist() == [[0, 5, 0, 0]]


def test_matlab_variables_and_measurements(tmp_path):
    io.savemat(path := tmp_path / "two.mat", {"A": X, "B": -X})
    with pytest.raises(ValueError, match="--variable: A, B"):
        read(path)
    with pytest.raises(ValueError, match=r"row 1, column 1 .*--kind measurements"):
        read(path, variable="B")
    assert read(path, variable="B", kind="measurements").X.min() >= 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mat", b"999999999999 5 0\n", "size limit"),
        ("a.mat", b"1 5 1\n6 1\n", "line 2 names column 6"),
        ("a.mat", b"1 5 1\n2 1 3\n", "line 2 has a column without a value"),
        ("a.mat", b"2 5 2\n2 1\n", "declares 2 rows and 2 entries"),
        ("a.mat", b"words\n", "neither a MATLAB file nor"),
        (
            "a.mtx",
            b"%%MatrixMarket matrix coordinate real general\n9 9 99999999999\n",
            "size limit",
        ),
        ("a.mtx", b"%%MatrixMarket matrix array real general\n999999 999999\n", "size limit"),
        ("a.svm", b"1 2000000000:1\n", "size limit"),
        ("a.npz", b"PK", "not a SciPy sparse matrix"),
        ("a.bin", b"", "--format"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("shape", "column", "message"), [((1, 10**12), 0, "size limit"), ((1, 3), 7, "damaged")]
)
def test_an_npz_is_checked(tmp_path, shape, column, message):
    arrays = {"format": b"csr", "data": [1.0], "indices": [column], "indptr": [0, 1]}
    np.savez(tmp_path / "a.npz", shape=shape, **arrays)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a.npz")


@needs_files
def test_real_matrices():
    cluto, matlab = read(FILES / "docbyterm.mat"), read(FILES / "cstr.mat")
    assert (cluto.X.shape, cluto.X.nnz) == ((7095, 5896), 247158)
    assert (matlab.X.shape, len(set(matlab.labels))) == ((475, 1000), 4)
