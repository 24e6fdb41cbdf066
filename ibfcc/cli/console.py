"""Printing."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ibfcc.report.findings import Findings

_MOST_CLUSTERS = 30


def say(*lines: str) -> None:
    """Print. Neither a narrow encoding nor a reader that has gone away stops the work."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say_clusters(found: Findings) -> None:
    say("", "Cluster     Size  Top features")
    for cluster, features in enumerate(found.top_features[:_MOST_CLUSTERS]):
        say(f"{cluster:7} {found.sizes[cluster]:8,}  {', '.join(features[:6])}")
    if found.n_clusters > _MOST_CLUSTERS:
        say(f"... and {found.n_clusters - _MOST_CLUSTERS:,} more")


def say_scores(found: Findings) -> None:
    say("", f"Mean top membership: {found.sharpness.mean():.2f}")
    if scores := found.scores():
        say("Against the classes: " + ", ".join(f"{name} {v}" for name, v in scores.items()))
