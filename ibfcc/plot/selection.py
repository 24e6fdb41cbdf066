"""The evidence for each number of clusters."""

from typing import Any

from ibfcc.plot.axes import COLOUR, axes_for


def selection(result: Any, ax: Any = None) -> Any:
    """The score of each candidate of `select_n_clusters`, with its spread, and the verdict."""
    verdict = "no clear structure"
    if result.has_structure:
        verdict = f"{result.best}, at the edge" if result.at_edge else str(result.best)
    ax = axes_for(ax, f"Number of clusters: {verdict}", "clusters", "agreement between fits")
    ax.errorbar(
        result.candidates, result.scores, result.spreads, color=COLOUR, marker=".", elinewidth=0.6
    )
    if result.has_structure:
        ax.axvline(result.best, color="grey", linestyle=":")
    ax.set_ylim(min(0, result.scores.min() - 0.02), 1)
    ax.locator_params("x", integer=True, min_n_ticks=1)
    return ax
