"""A folder that holds a matrix too large for memory, as data sets that come one at a time."""

from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.matrices import align_columns, check_counts, checked_csr, sized
from ibfcc.io.names import distinct_names
from ibfcc.io.options import FilePath, ReadOptions
from ibfcc.io.shards import Shards
from ibfcc.io.source import open_text, read_lines, reading_as
from ibfcc.io.wording import counted

_OPTIONS = ("row_names", "feature_names", "labels", "encoding", "max_size")


def holds_shards(path: FilePath) -> bool:
    """Whether this is a folder of `.npz` shards or of CSR arrays."""
    names = [file.name.lower() for file in Path(path).iterdir()] if Path(path).is_dir() else []
    return any(name == "indptr.npy" or (name.endswith(".npz") and name[0] != ".") for name in names)


class ShardedData:
    """A folder of `.npz` shards, or of `data.npy`, `indices.npy`, `indptr.npy` and `shape.npy`.

    `shards` is what `IBFCC.fit_chunks` takes. Iterating gives a `Dataset` for each shard, with its
    part of the files `row_names` and `labels`, and with the features of `recipe` if there is one.
    """

    def __init__(self, folder: FilePath, *, recipe: Recipe | None = None, **options: Any) -> None:
        for option in sorted(set(options) - set(_OPTIONS)):
            raise ValueError(f"--{option.replace('_', '-')} doesn't apply to a folder of shards")
        if recipe and recipe.kind == "measurements":
            raise ValueError("shards hold counts, but the model was fitted on measurements")
        folder, self._options = Path(folder), ReadOptions(**options)
        mapped = (folder / "indptr.npy").exists()
        self.shards = Shards(_map_arrays(folder) if mapped else folder)
        self._width = width = self._first_width()
        self._names = None
        if path := self._options.feature_names:
            names = sized(read_lines(path, self._options), width, "feature names", "column")
            self._names = distinct_names(names or [])
        for path in (self._options.row_names, self._options.labels):
            if path:
                Path(path).stat()  # a wrong name should not wait for the end of a fit
        self.recipe = recipe or Recipe("counts", self._names, width)
        self.name = folder.resolve().name
        source = "memory-mapped arrays" if mapped else counted(len(self.shards), "shard")
        self.notes = [f"Read as counts, out of core: {source}, {counted(width, 'feature')}"]

    def __len__(self) -> int:
        return len(self.shards)

    def __iter__(self) -> Iterator[Dataset]:
        options, n_rows = self._options, 0
        with (
            closing(self._lines(options.row_names)) as ids,
            closing(self._lines(options.labels)) as labels,
        ):
            for index in range(len(self)):
                with self.shards.reading(index) as chunk:
                    if not (size := chunk.shape[0]):
                        continue
                    if chunk.shape[-1] != self._width:
                        raise ValueError(f"it has {chunk.shape[-1]:,} columns, not {self._width:,}")
                    check_counts(X := checked_csr(chunk))
                    X = align_columns(X, self._names, self.recipe, [])
                n_rows += size
                part = Dataset(X, self.recipe, _take(ids, size, options.row_names), name=self.name)
                if options.labels:
                    part.labels = _take(labels, size, options.labels)
                yield part
            for path, lines in ((options.row_names, ids), (options.labels, labels)):
                if path and any(lines):
                    raise ValueError(f"{path} has more lines than the {n_rows:,} rows")

    def _first_width(self) -> int:
        for index in range(len(self)):
            if (shape := self.shards[index].shape)[0]:
                return int(shape[-1])
        raise ValueError("none of the shards has any rows")

    def _lines(self, path: FilePath | None) -> Any:
        """The lines of a file or, without one, the numbers from 1."""
        if not path:
            yield from map(str, count(1))
        else:
            with open_text(Path(path), self._options) as text:
                yield from (line.strip() for line in text)


def _take(lines: Iterator[str], size: int, path: FilePath | None) -> list[str]:
    if len(taken := list(islice(lines, size))) < size:
        raise ValueError(f"{path} has fewer lines than there are rows")
    return taken


def _map_arrays(folder: Path) -> sparse.csr_array:
    arrays = {}
    for name in ("data", "indices", "indptr", "shape"):
        (path := folder / f"{name}.npy").stat()
        with reading_as(f"a folder of CSR arrays, for {path}"):
            arrays[name] = array = np.load(path, mmap_mode="r")
            if array.ndim != 1 or array.dtype.kind not in ("biuf" if name == "data" else "i"):
                raise ValueError(f"it holds {array.dtype} of shape {array.shape}")
    if (folder / "format.npy").exists() and np.load(folder / "format.npy").item() not in (
        b"csr",
        "csr",
    ):
        raise ValueError(f"{folder}: the arrays are not in CSR format; save X.tocsr()")
    shape = tuple(arrays.pop("shape").tolist())
    sizes = len(arrays["indptr"]) - 1, len(arrays["indices"])
    if len(shape) != 2 or sizes != (shape[0], len(arrays["data"])):
        raise ValueError(f"{folder}: the lengths of the arrays don't fit the shape {shape}")
    # SciPy's constructor may copy the arrays, to give both kinds of index one type.
    matrix = sparse.csr_array(shape)
    vars(matrix).update(arrays)
    return matrix
