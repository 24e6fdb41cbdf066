"""What the plots share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ibfcc.io.extras import require
from ibfcc.io.wording import shorten

COLOUR = "#2b6cb0"
_MOST_TICKS = {"x": 24, "y": 30}


def axes_for(ax: Any, title: str, xlabel: str, ylabel: str) -> Any:
    if ax is None:
        ax = require("matplotlib.pyplot").subplots(layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_title(title, y=1)  # a given height spares matplotlib from measuring the ticks
    return ax


def name_ticks(axis: Any, names: Sequence[object], positions: Any = None) -> None:
    """Label as many positions as fit. Names stay text: "$x$" is not taken for mathematics."""
    positions = np.arange(len(names)) if positions is None else np.asarray(positions)
    room = (positions[-1] - positions[0]) / _MOST_TICKS[axis.axis_name]
    kept = [0]
    for index in range(1, len(names)):
        if positions[index] - positions[kept[-1]] >= room:
            kept.append(index)
    labels = [shorten(names[index], 16) for index in kept]
    style: dict[str, Any] = {"fontsize": 7, "parse_math": False, "usetex": False}
    if axis.axis_name == "x" and max(map(len, labels)) > 3:
        style |= {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(positions[kept], labels, **style)


def heat_map(ax: Any, values: np.ndarray, legend: str, low: float, high: float) -> None:
    image = ax.imshow(
        values, cmap="Blues", aspect="auto", interpolation="none", vmin=low, vmax=high
    )
    ax.figure.colorbar(image, ax=ax, label=legend, fraction=0.05, pad=0.02)
