"""What the clusters hold, and how they relate."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ibfcc.analysis import overview
from ibfcc.io.wording import shorten
from ibfcc.plot.axes import COLOUR, axes_for, heat_map, name_ticks


def top_features(
    model: Any, feature_names: Sequence[str] | None = None, *, n: int = 6, ax: Any = None
) -> Any:
    """A bar for each cluster, as long as its size, with its `n` top features beside it."""
    features = model.top_features(n, feature_names)
    sizes = np.bincount(model.labels_, minlength=len(features))
    ax = axes_for(ax, "Top features", "rows", "cluster")
    ax.barh(range(len(sizes)), sizes, color=COLOUR, alpha=0.25)
    size = min(9, 0.8 * ax.bbox.height * 72 / ax.figure.dpi / len(sizes))
    for cluster, names in enumerate(features):
        words = " " + ", ".join(shorten(name, 24) for name in names)
        style = {"va": "center", "clip_on": True, "parse_math": False, "usetex": False}
        ax.text(0, cluster, words, fontsize=max(size, 1), **style)
    name_ticks(ax.yaxis, overview.cluster_titles(model))
    ax.set_ylim(len(sizes) - 0.5, -0.5)
    return ax


def overlap(model: Any, *, ax: Any = None) -> Any:
    """How much each two clusters share their rows: the cosine between their memberships."""
    shared = overview.overlap(model.memberships_)
    np.fill_diagonal(shared, np.nan)
    ax = axes_for(ax, "Overlap between clusters", "cluster", "cluster")
    heat_map(ax, shared, "cosine of memberships", 0, np.nanmax(shared, initial=0.01))
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, overview.cluster_titles(model))
    return ax


def classes(model: Any, known: Sequence[Any], *, most: int = 30, ax: Any = None) -> Any:
    """Where the rows of each of the `most` largest classes went. "" or None is no class."""
    if len(known) != len(model.labels_):
        raise ValueError(f"There are {len(known)} classes for {len(model.labels_)} rows.")
    known = np.asarray(known, object).tolist()
    sizes = Counter(known)
    del sizes[""], sizes[None]
    if not sizes:
        raise ValueError("No row has a class.")
    place = {name: index for index, (name, _) in enumerate(sizes.most_common(most))}
    counts = np.zeros((len(place) + 1, model.memberships_.shape[1]))  # the last row takes the rest
    np.add.at(counts, ([place.get(name, -1) for name in known], model.labels_), 1)
    shares = counts[:-1] / counts[:-1].sum(axis=1, keepdims=True)
    order, names = np.argsort(shares.argmax(axis=1), kind="stable"), list(place)
    ax = axes_for(ax, "Clusters against known classes", "cluster", "")
    heat_map(ax, shares[order], "share of the class", 0, 1)
    name_ticks(ax.xaxis, overview.cluster_titles(model))
    name_ticks(ax.yaxis, [names[index] for index in order])
    return ax
