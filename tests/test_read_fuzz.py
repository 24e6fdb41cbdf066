"""Damaged files give a result or a ValueError, never another exception or a crash."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from ibfcc.io import read

SAMPLES = {
    "cluto.mat": b"3 4 4\n3 1 1 2\n\n2 3 4 4.5\n",
    "table.csv": b"Title\nid;a;b;class\nr1;1,5;3;x\nr2;2,5;?;y\nr3;7;1.200;x\n\nTotal;11;1203;\n",
    "text.csv": b'id,text\n1,"aa bb"\n2,cc dd\n',
    "table.jsonl": b'{"id":1,"a":2.5,"b":[1],"class":"x"}\n{"id":2,"a":3,"b":7,"class":"y"}\n',
}
PIECES = [
    *(bytes([c]) for c in b'\n\r\t\0\x1e\xff,;"-.{[? 0'),
    b"",
    b"9" * 30,
    b"1e999",
    "²".encode(),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 90), st.integers(0, 6), st.sampled_from(PIECES)), max_size=5
)


@pytest.mark.parametrize("name", SAMPLES)
@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(edits=EDITS)
def test_edited_files(tmp_path_factory, name, edits):
    content = bytearray(SAMPLES[name])
    for start, length, piece in edits:
        content[start : start + length] = piece
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    try:
        data = read(path, max_size=10)
    except ValueError:
        return
    values = data.X.data if sparse.issparse(data.X) else data.X
    assert len(data.ids) == data.X.shape[0]
    assert (np.isfinite(values) & (values >= 0)).all()


def test_matrix_market_endings_that_crash_scipy(tmp_path):
    header = b"%%MatrixMarket matrix coordinate real general\n1 1 1\n"
    (tmp_path / "space.mtx").write_bytes(header + b"1 1 2 ")
    (tmp_path / "zero.mtx").write_bytes(header + b"1 1 2\0\n")
    script = "from ibfcc.io import read; print(read('space.mtx').X.sum()); read('zero.mtx')"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (1, "2.0\n")
    assert "zero byte" in done.stderr


def test_a_record_separator_in_a_cell(tmp_path):
    (tmp_path / "table.csv").write_bytes(b"id;a;b\nr\x1e1;1;3\nr2;2;0\nr3;0;1\n")
    assert read(tmp_path / "table.csv").X.toarray().tolist() == [[1, 3], [2, 0], [0, 1]]
