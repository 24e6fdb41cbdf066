"""The plots, as images inside the page."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from ibfcc import plot
from ibfcc.io.dataset import Dataset
from ibfcc.io.extras import require

_MOST_CLUSTERS_COMPARED = 500  # beyond this, a C x C picture is too large and shows nothing
# The browser draws the labels with its own fonts, which cover more scripts than matplotlib's.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "ibfcc", "font.size": 9, "text.usetex": False}


def pictures(model: Any, data: Dataset, selection: Any) -> dict[str, str]:
    """Each plot's caption and its data URL."""
    plots: dict[str, Callable[..., Any]] = {
        "Rows by cluster, and features by the cluster that favours them most.": partial(
            plot.coclusters, model, data.X
        )
    }
    if selection:
        plots[selection.note] = partial(plot.selection, selection)
    if data.labels and any(data.labels):
        plots["Where the rows of each known class went."] = partial(
            plot.classes, model, data.labels
        )
    if 1 < model.memberships_.shape[1] <= _MOST_CLUSTERS_COMPARED:
        plots["Dark cells are pairs of clusters that share rows."] = partial(plot.overlap, model)
    plots["Rows at the right belong to one cluster; the dotted line is an even split."] = partial(
        plot.membership_spread, model
    )
    plots["The objective during the fit. It can rise while the temperature changes."] = partial(
        plot.convergence, model
    )
    return {caption: _as_url(draw) for caption, draw in plots.items()}


def _as_url(draw: Callable[..., Any]) -> str:
    image = io.BytesIO()
    with require("matplotlib").rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = require("matplotlib.figure").Figure(figsize=(6, 4.2))
        figure.subplots_adjust(left=0.17, right=0.88, bottom=0.15, top=0.92)
        draw(ax=figure.add_subplot())
        figure.savefig(image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
