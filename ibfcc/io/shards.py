"""A corpus in chunks that are read one at a time, and more than once."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ibfcc.io.source import reading_as
from ibfcc.kernels.memory import require_memory

_SLICE_ENTRIES, _SLICE_ROWS = 2**23, 2**17
_KIND = "a SciPy sparse matrix"


class Shards:
    """The chunks of a corpus: `len(shards)` of them, `shards[i]` being a matrix of whole rows.

    The source is one of:

    - a folder of files that `scipy.sparse.save_npz` wrote, taken in order of name, with
      `part2.npz` before `part10.npz`;
    - a list of such files or of matrices, or any object with `len` and indexing that gives them;
    - one CSR matrix, whose arrays may be memory-mapped. It is cut into ranges of rows.
    """

    def __init__(self, source: Any) -> None:
        if isinstance(source, Shards):
            source = source._items
        elif isinstance(source, str | os.PathLike):
            source = _files_in(Path(source))
        elif sparse.issparse(source) and source.format == "csr" and source.ndim == 2:
            source = _Slices(source)
        elif getattr(source, "ndim", None) == 2:
            source = [source]
        elif not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
            raise TypeError(
                "The chunks are read twice, so they must be a folder, a list or a CSR matrix, "
                f"not a {type(source).__name__}. For a stream, use partial_fit."
            )
        if not len(source):
            raise ValueError("The collection of chunks is empty.")
        self._items: Any = source

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> Any:
        with self.reading(index) as chunk:
            return chunk

    @contextmanager
    def reading(self, index: int) -> Iterator[Any]:
        """Give one chunk. A ValueError in reading it, or in the body, is made to name it."""
        name = f"Chunk {index}"
        if isinstance(self._items, _Slices):
            name = f"The chunk that begins at row {self._items.bounds[index]:,}"
        try:
            item = self._items[index]
            if isinstance(item, str | os.PathLike):
                name = os.fspath(item)
                item = _load(item)
            yield item
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error

    def signature(self) -> int:
        """A checksum that is quick to find: of every file, or else of some of the matrices."""
        listed, checksum = isinstance(self._items, list | tuple), len(self)
        for index in range(0, len(self), 1 if listed else 1 + len(self) // 16):
            item = self._items[index]
            if isinstance(item, str | os.PathLike):
                try:
                    with reading_as(_KIND), zipfile.ZipFile(item) as archive:
                        marks = [np.array([member.CRC for member in archive.infolist()])]
                except ValueError as error:
                    raise ValueError(f"{os.fspath(item)}: {error}") from error
            else:
                item = sparse.csr_array(item)
                marks = [np.array(item.shape), item.indptr, item.indices[::64], item.data[::64]]
            for mark in marks:
                checksum = zlib.crc32(mark.tobytes(), checksum)
        return checksum


class _Slices:
    """Ranges of a CSR matrix's rows, of bounded size."""

    def __init__(self, matrix: Any) -> None:
        self.matrix, n_rows = matrix, matrix.shape[0]
        by_entries = np.searchsorted(matrix.indptr, range(0, len(matrix.data), _SLICE_ENTRIES))
        by_rows = range(0, n_rows, _SLICE_ROWS)
        self.bounds = sorted({*by_rows, *by_entries.clip(max=n_rows).tolist(), n_rows})

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Any:
        # SciPy's own slicing would copy the entries, and trusts `indptr`.
        index, matrix = range(len(self))[index], self.matrix
        indptr = matrix.indptr[self.bounds[index] : self.bounds[index + 1] + 1]
        entries = slice(indptr[0], indptr[-1])
        chunk = sparse.csr_array((len(indptr) - 1, matrix.shape[1]))
        chunk.data, chunk.indices = matrix.data[entries], matrix.indices[entries]
        chunk.indptr = indptr - indptr[0]
        return chunk


def _files_in(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    files = [path for path in folder.iterdir() if re.fullmatch(r"(?is)[^.].*\.npz", path.name)]
    if not files:
        raise ValueError(f"{folder} holds no .npz shards.")
    return sorted(
        files, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path)
    )


def _load(path: str | os.PathLike) -> Any:
    with reading_as(_KIND), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require_memory(size, f"The shard {os.fspath(path)}")
    with reading_as(_KIND):
        return sparse.load_npz(path)
