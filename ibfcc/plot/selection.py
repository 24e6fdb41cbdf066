"""The evidence for each number of clusters."""

from typing import Any

from ibfcc.plot.axes import COLOUR, axes_for


def selection(result: Any, ax: Any = None) -> Any:
    """The score of each candidate of `select_n_clusters`, with its standard error, beside noise."""
    ax = axes_for(ax, "Number of clusters", "clusters", "agreement between fits")
    ax.errorbar(
        result.candidates, result.scores, result.errors, color=COLOUR, marker=".", elinewidth=0.6
    )
    if result.has_structure:
        label = f"best: {result.best}" + (", at the edge" if result.at_edge else "")
        ax.plot(
            result.best,
            result.scores.max(),
            "o",
            color="crimson",
            fillstyle="none",
            ms=11,
            label=label,
        )
    leader = result.candidates[result.scores.argmax()]
    ax.plot(leader, result.noise_score, "x", color="grey", label="noise")
    ax.set_ylim(min(0, result.scores.min(), result.noise_score) - 0.03, 1.03)
    ax.locator_params("x", integer=True, min_n_ticks=1)
    ax.legend(title=None if result.has_structure else "no clear structure", frameon=False)
    return ax
