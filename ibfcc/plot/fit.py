"""How a fit went."""

from typing import Any

import numpy as np

from ibfcc.plot.axes import COLOUR, axes_for


def membership_spread(model: Any, *, ax: Any = None) -> Any:
    """A histogram of each row's largest membership: 1 is crisp, and 1/C is undecided."""
    counts, edges = np.histogram(model.memberships_.max(axis=1).clip(0, 1), 40, (0, 1))
    ax = axes_for(ax, "Spread of memberships", "largest membership of a row", "rows")
    ax.stairs(counts, edges, fill=True, color=COLOUR)
    ax.axvline(1 / model.memberships_.shape[1], color="grey", linestyle=":")
    return ax


def convergence(model: Any, *, ax: Any = None) -> Any:
    """The objective after each iteration."""
    history = model.objective_history_
    ax = axes_for(ax, "Convergence", "iteration", "objective")
    ax.plot(np.arange(1, len(history) + 1), history, color=COLOUR, marker=".")
    ax.locator_params("x", integer=True)
    return ax
