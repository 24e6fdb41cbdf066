"""CLUTO's sparse text format."""

from typing import BinaryIO

import numpy as np
from scipy import sparse

from ibfcc.io.options import ReadOptions
from ibfcc.io.source import Refusal, check_dimensions


def read_cluto(stream: BinaryIO, options: ReadOptions) -> sparse.csr_array:
    """A line of rows, columns and entries, then a line of column-value pairs for each row."""
    header, *lines = stream.read().removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]
    sizes = header.split()
    if len(sizes) != 3 or not all(size.isdigit() for size in sizes):
        raise Refusal(
            "this is neither a MATLAB file nor CLUTO's sparse format, "
            "whose first line gives the numbers of rows, columns and entries"
        )
    rows, columns, entries = map(int, sizes)
    check_dimensions(rows, columns, entries, options)
    while len(lines) > rows and not lines[-1].strip():
        lines.pop()
    lengths = np.array([len(line.split()) for line in lines], dtype=np.int64)
    if (lengths % 2).any():
        raise Refusal(f"line {np.argmax(lengths % 2) + 2} has a column without a value")
    indptr = np.concatenate([[0], np.cumsum(lengths // 2)])
    if len(lines) != rows or indptr[-1] != entries:
        raise Refusal(
            f"the first line declares {rows:,} rows and {entries:,} entries, "
            f"but {len(lines):,} rows and {indptr[-1]:,} entries follow"
        )
    pairs = np.loadtxt([b" ".join(lines)], comments=None) if entries else np.empty(0)
    indices, values = pairs.reshape(-1, 2).T
    wrong = ~((indices >= 1) & (indices <= columns) & (indices == np.floor(indices)))
    if wrong.any():
        entry = np.argmax(wrong)
        raise Refusal(
            f"line {np.searchsorted(indptr, entry, side='right') + 1} names column "
            f"{indices[entry]:g}, but columns run from 1 to {columns:,}"
        )
    return sparse.csr_array((values.copy(), indices.astype(np.int64) - 1, indptr), (rows, columns))
