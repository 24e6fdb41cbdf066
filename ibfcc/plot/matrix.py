"""The data, reordered into co-clusters."""

from typing import Any

import numpy as np
from scipy import sparse

from ibfcc.analysis.overview import cluster_titles
from ibfcc.plot.axes import axes_for, heat_map, name_ticks
from ibfcc.solvers.features import shares

_BLOCK_ROWS = 8192


def coclusters(model: Any, X: Any, *, bins: int = 200, ax: Any = None) -> Any:
    """The fitted matrix with rows and columns sorted by cluster, in at most `bins` x `bins` cells.

    A cell shows its sum over what its rows' and columns' totals would lead one to expect. A column
    stands under the cluster of which it is the largest share, however small that cluster is. It is
    as wide as it is frequent, so that a corpus's many rare terms don't fill the picture.
    """
    X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
    row_labels = model.labels_
    if X.shape != (len(row_labels), model.n_features_in_):
        raise ValueError(f"X has shape {X.shape}, so it is not the matrix that the model fitted.")
    totals = np.asarray(X.sum(axis=0), dtype=np.float64).ravel()
    rows = _Binning(row_labels, model.memberships_.max(axis=1), np.ones(X.shape[0]), bins)
    filled = np.unique(row_labels)
    claims = shares(shares(model.cluster_centers_[filled], 1), 0)
    columns = _Binning(filled[claims.argmax(axis=0)], claims.max(axis=0), totals, bins)

    sums = np.zeros(rows.n_bins * columns.n_bins)
    for start in range(0, X.shape[0], _BLOCK_ROWS):
        block = sparse.coo_array(X[start : start + _BLOCK_ROWS])
        cells = rows.bin_of[start + block.row] * columns.n_bins + columns.bin_of[block.col]
        sums += np.bincount(cells, block.data, len(sums))
    grid = sums.reshape(rows.n_bins, columns.n_bins)
    expected = np.outer(grid.sum(axis=1), grid.sum(axis=0)) / grid.sum()
    ratio = np.divide(grid, expected, out=np.zeros_like(grid), where=expected > 0)

    ax = axes_for(ax, "Co-clusters", "features, by cluster", "rows, by cluster")
    low, high = np.quantile(ratio, [0.3, 0.98])
    heat_map(ax, ratio, "observed / expected", min(low, 0.9), max(high, 1.1))
    titles = cluster_titles(model)
    for axis, binning in ((ax.xaxis, columns), (ax.yaxis, rows)):
        name_ticks(axis, [titles[cluster] for cluster in binning.clusters], binning.centres)
    return ax


class _Binning:
    """Items in order of cluster, then of strength, cut into bins of about equal weight."""

    def __init__(self, labels: np.ndarray, strength: np.ndarray, weights: np.ndarray, bins: int):
        order = np.lexsort((-strength, labels))
        order = order[weights[order] > 0]
        places = np.arange(len(order))
        if len(order) > bins:
            before = np.cumsum(weights[order]) - weights[order]
            places = np.unique((before * bins / weights.sum()).astype(int), return_inverse=True)[1]
        self.n_bins = int(places[-1]) + 1
        self.bin_of = np.zeros(len(labels), dtype=np.int64)
        self.bin_of[order] = places
        clusters, first, sizes = np.unique(labels[order], return_index=True, return_counts=True)
        self.clusters = clusters.tolist()
        self.centres = (places[first] + places[first + sizes - 1]) / 2
