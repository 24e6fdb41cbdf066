"""A sample of rows that are never all in memory."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ibfcc.io.dataset import Dataset


class RowSample:
    """`data` is a uniform sample of up to `size` rows, in order, of the data sets added so far."""

    data: Dataset

    def __init__(self, size: int, seed: int | None = None) -> None:
        self._size, self._rng, self._keys = size, np.random.default_rng(seed), np.empty(0)

    def add(self, part: Dataset) -> Dataset:
        """Keep the rows that have drawn the lowest keys. Returns `part`."""
        n_old = len(self._keys)
        keys = np.concatenate([self._keys, self._rng.random(len(part.ids))])
        kept = np.sort(np.argpartition(keys, min(self._size, len(keys)) - 1)[: self._size])
        sources = [(self.data, kept[kept < n_old])] if n_old else []
        sources.append((part, kept[kept >= n_old] - n_old))
        self._keys = keys[kept]
        self.data = replace(
            part,
            X=sparse.vstack([data.X[rows] for data, rows in sources], "csr"),
            ids=[data.ids[row] for data, rows in sources for row in rows],
            labels=[data.labels[row] for data, rows in sources if data.labels for row in rows],
        )
        return part
