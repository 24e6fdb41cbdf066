"""The flags that guide a fit."""

import argparse
from typing import Any

from ibfcc.cli.console import say
lazy from ibfcc import io
lazy from ibfcc.io.wording import counted


def seed_terms(text: str) -> tuple[str, list[str]]:
    """A cluster and its terms, from "heart=cardiac,coronary"."""
    cluster, _, rest = text.partition("=")
    terms = [term.strip() for term in rest.split(",") if term.strip()]
    if not (cluster.strip() and terms):
        raise argparse.ArgumentTypeError(f"{text!r} is not like heart=cardiac,coronary")
    return cluster.strip(), terms


def add_guidance(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("guidance (a cluster is a name, or a number from 0)")
    group.add_argument(
        "--known-column",
        metavar="NAME",
        default=argparse.SUPPRESS,
        help="a column that gives some rows' clusters",
    )
    group.add_argument("--known-labels", metavar="FILE", help="lines of id,cluster")
    group.add_argument("--must-link", metavar="FILE", help="lines of id,id: rows to keep together")
    group.add_argument("--cannot-link", metavar="FILE", help="lines of id,id: rows to keep apart")
    group.add_argument(
        "--seed-terms",
        type=seed_terms,
        action="append",
        default=[],
        metavar="CLUSTER=TERMS",
        help="such as heart=cardiac,coronary; repeat it for each cluster",
    )


def guidance_files(args: argparse.Namespace) -> dict[str, str]:
    names = ("known_labels", "must_link", "cannot_link")
    return {name: path for name in names if (path := getattr(args, name))}


def read_guidance(args: argparse.Namespace, data: io.Dataset) -> dict[str, Any]:
    """Read the guidance and say what it holds. Rows whose cluster is given are not scored."""
    terms: dict[str, list[str]] = {}
    for cluster, more in args.seed_terms:
        terms.setdefault(cluster, []).extend(more)
    encoding = getattr(args, "encoding", "utf-8")
    guidance = io.read_guidance(data, seed_terms=terms, encoding=encoding, **guidance_files(args))
    known = [row for row, label in enumerate(guidance.get("known_labels", ())) if label != -1]
    counts = {
        "known label": len(known),
        "must-link pair": len(guidance.get("must_link", ())),
        "cannot-link pair": len(guidance.get("cannot_link", ())),
        "seed term": sum(map(len, terms.values())),
    }
    if guidance:
        note = "Guided by " + ", ".join(counted(n, noun) for noun, n in counts.items() if n)
        if known and data.labels:
            note += "; rows with a known label are not scored"
            for row in known:
                data.labels[row] = ""
        data.notes.append(note)
        say(note)
    return guidance


def check_numbers(guidance: dict[str, Any], data: io.Dataset, n_clusters: int) -> None:
    for name, label in zip(data.ids, guidance.get("known_labels", ()), strict=False):
        if isinstance(label, int) and not -1 <= label < n_clusters:
            raise ValueError(
                f"the row '{name}' is given to cluster {label}, but with -k {n_clusters} clusters "
                f"run from 0 to {n_clusters - 1}; names, such as c{label}, work too"
            )


def clusters_needed(guidance: dict[str, Any]) -> int:
    """The fewest clusters that have room for all the names and numbers."""
    labels = {*guidance.get("known_labels", ()), *guidance.get("seed_terms", ())} - {-1}
    return max([len(labels), *(label + 1 for label in labels if isinstance(label, int))])
