"""Printing."""

import os
import sys

lazy from ibfcc.report.findings import Findings

_MOST_CLUSTERS = 30


def say(*lines: str) -> None:
    """Print. Neither a narrow encoding nor a reader that has gone away stops the work."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(severity: str, message: object) -> None:
    over_a_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{over_a_bar}ibfcc: {severity}:", " ".join(str(message).split()), file=sys.stderr)


def say_clusters(found: Findings) -> None:
    if found.choice:
        say("", found.choice)
    width = max(7, *map(len, found.titles[:_MOST_CLUSTERS]))
    stability = "Stability  " if found.stability else ""
    say("", f"{'Cluster':{width}} {'Size':>10}  {stability}Top {found.feature}s")
    for number, features in enumerate(found.top_features[:_MOST_CLUSTERS]):
        title, size = found.titles[number], found.sizes[number]
        stability = f"{found.stability.clusters[number]:9.2f}  " if found.stability else ""
        say(f"{title:{width}} {size:10,}  {stability}{', '.join(features[:6])}")
    if found.n_clusters > _MOST_CLUSTERS:
        say(f"... and {found.n_clusters - _MOST_CLUSTERS:,} more")


def say_scores(found: Findings) -> None:
    say("")
    if found.is_sample:
        say(f"In a random sample of {len(found.sharpness):,} rows:")
    say(f"Mean top membership: {found.sharpness.mean():.2f}")
    if scores := found.scores:
        say("Against the classes: " + ", ".join(f"{name} {v}" for name, v in scores.items()))
