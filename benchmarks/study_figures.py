"""The counterparts of the paper's Figures 2 to 6, for study.py."""

from io import BytesIO
from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image
from sklearn.metrics.cluster import contingency_matrix

from ibfcc.analysis.comparison import Comparison


def scores(results: dict[str, Comparison], titles: dict[str, str]) -> Figure:
    """A panel per score, with a bar for each method's mean on each data set."""
    figure = Figure(figsize=(14, 0.8 + 2.8 * len(titles)), layout="constrained")
    panels = figure.subplots(len(titles), squeeze=False)[:, 0]
    methods = list(next(iter(results.values())).runs)
    places, width = np.arange(len(results)), 0.8 / len(methods)
    for axes, (score, title) in zip(panels, titles.items(), strict=True):
        for index, method in enumerate(methods):
            heights = [result.mean(score)[method] for result in results.values()]
            axes.bar(places - 0.4 + (index + 0.5) * width, heights, width, label=method)
        axes.set_xticks(places, [name.replace(", ", ",\n") for name in results], fontsize=9)
        axes.set_ylabel(title)
        axes.set_ylim(bottom=0)
        axes.margins(x=0.01)
    return _with_legend(figure)


def p_values(results: dict[str, Comparison]) -> Figure:
    """A panel per data set, with the significance of the first seed's clusters."""
    figure = Figure(figsize=(14, 6.5), layout="constrained")
    panels = figure.subplots(2, ceil(len(results) / 2)).flatten(order="F")
    for axes, (name, result) in zip(panels, results.items(), strict=False):
        for method, runs in result.runs.items():
            significance = -np.sort(runs[0].log_p_values) / np.log(10)
            axes.plot(np.arange(len(significance)) + 1, significance, marker=".", label=method)
        axes.set_title(name, fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.supxlabel("Clusters of the first seed, most significant first")
    figure.supylabel("$-\\log_{10}$ p-value")
    return _with_legend(figure)


def compositions(results: dict[str, tuple[Comparison, ArrayLike]]) -> Figure:
    """The classes in each of the first seed's clusters, by data set and method."""
    figure = Figure(figsize=(14, 2.6 * len(results)), layout="constrained")
    rows = figure.subfigures(len(results), squeeze=False)[:, 0]
    for row, (name, (result, classes)) in zip(rows, results.items(), strict=True):
        panels = row.subplots(1, len(result.runs), sharey=True)
        for axes, (method, runs) in zip(panels, result.runs.items(), strict=True):
            table = contingency_matrix(classes, runs[0].labels)
            clusters, bottoms = np.unique(runs[0].labels), table.cumsum(axis=0) - table
            for label, counts, bottom in zip(np.unique(classes), table, bottoms, strict=True):
                axes.bar(clusters, counts, bottom=bottom, label=str(label))
            axes.set(xticks=range(result.n_clusters), xlim=(-0.6, result.n_clusters - 0.4))
            axes.set_title(method, fontsize=10)
        panels[0].set_ylabel(f"{name}\nrows per cluster")
        panels[-1].legend(title="Class", loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
    return figure


def save(figure: Figure, path: Path) -> None:
    """Write a PNG with a palette, which is a fraction of the size."""
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )


def _with_legend(figure: Figure) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure
