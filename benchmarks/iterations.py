"""The published method and its rivals: time per iteration, and what "auto" gives.

    python benchmarks/iterations.py speed --data DIR
    python benchmarks/iterations.py auto --data DIR [--methods NAME ...] [--corpora NAME ...]

Everything runs on one thread.
"""

import argparse
import sys
import warnings
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from corpora import add_data_option, corpus_names, load
from measure import best_time, machine, markdown_table, target_row, targets_table
from scipy.special import rel_entr
from skfuzzy import cmeans
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score
from threadpoolctl import threadpool_limits

from ibfcc import FCCI, FCCM, FCM, IBFCC, RFCC

METHODS = {
    "published": IBFCC(method="published"),
    "FCM": FCM(),
    "spherical": FCM(spherical=True),
    "FCCM": FCCM(),
    "RFCC": RFCC(),
    "FCCI": FCCI(),
}
DENSE_ROWS = 100  # The dense equations are timed on this many, and their time is linear in rows.


def random_memberships(n_rows: int, n_clusters: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet(np.ones(n_clusters), n_rows)


def iteration_time(estimator: Any, X: Any, n_clusters: int) -> float:
    """The least time between two callbacks, with memberships so soft that no cluster is skipped."""
    stamps: list[float] = []
    hot = {"t_u": 1.0, "t_v": 1e3, "t_r": 1.0, "m": 2.0}
    model = clone(estimator).set_params(
        n_clusters=n_clusters,
        init=random_memberships(X.shape[0], n_clusters),
        max_iter=20,
        tol=0,
        callback=lambda progress: stamps.append(perf_counter()),
        **{name: value for name, value in hot.items() if name in estimator.get_params()},
    )
    model.fit(X)
    return float(np.diff(stamps).min())


def products_time(X: Any, n_clusters: int) -> float:
    """The time of SciPy's X @ P and X.T @ U, in float64."""
    X = X.astype(np.float64)
    P, U = (random_memberships(length, n_clusters) for length in X.shape[::-1])
    return best_time(lambda: (X @ P, X.T @ U), 20)


def dense_time(X: Any, n_clusters: int) -> float:
    """The time of Eq 11 and its two sums in NumPy, a row at a time."""
    rows = X[:DENSE_ROWS].toarray() / X[:DENSE_ROWS].sum(axis=1)[:, None]
    P = V = random_memberships(n_clusters, X.shape[1])
    U, size = random_memberships(len(rows), n_clusters), X.shape[0] / n_clusters

    def iterate() -> None:
        spreads, costs = np.zeros_like(P), np.zeros_like(U)
        for i, x in enumerate(rows):
            merged = (x + size * P) / (1 + size)
            d = rel_entr(x, merged) + size * rel_entr(P, merged)
            spreads += U[i, :, None] * d
            costs[i] = (V * d).sum(axis=1)

    return best_time(iterate, 2) * X.shape[0] / len(rows)


def scikit_fuzzy_time(X: np.ndarray, n_clusters: int) -> float:
    """The time that three more iterations add, divided by three."""
    columns, init = X.T, random_memberships(len(X), n_clusters).T.copy()
    short, long = (
        best_time(lambda n=n: cmeans(columns, n_clusters, 2, 0, n, init=init), 3) for n in (1, 4)
    )
    return (long - short) / 3


def speed(data: Path) -> str:
    inputs = {name: load(data, name) for name in ("ohsumed", "bbc")}
    inputs = {name: (X, len(set(classes))) for name, (X, classes) in inputs.items()}
    inputs["table"] = np.abs(make_blobs(100_000, 50, centers=10, random_state=0)[0]), 10
    times = {
        method: {name: iteration_time(estimator, *pair) for name, pair in inputs.items()}
        for method, estimator in METHODS.items()
    }
    published = times["published"]
    slowest = max(
        times[rival][name] / published[name] for rival in list(METHODS)[1:] for name in inputs
    )
    products, dense = products_time(*inputs["ohsumed"]), dense_time(*inputs["ohsumed"])
    on_table = scikit_fuzzy_time(*inputs["table"])
    on_bbc = scikit_fuzzy_time(inputs["bbc"][0].toarray().astype(np.float64), inputs["bbc"][1])
    times["scikit-fuzzy"] = {"bbc": on_bbc, "table": on_table}
    times["SciPy's pair of products"] = {"ohsumed": products}
    times["published, dense"] = {"ohsumed": dense}

    header = [
        f"{name} ({X.shape[0]:,} x {X.shape[1]:,}; C = {C})" for name, (X, C) in inputs.items()
    ]
    rows = [
        [method, *(f"{1e3 * row[name]:,.2f}" if name in row else "" for name in inputs)]
        for method, row in times.items()
    ]
    fcm, ours = times["FCM"], published["ohsumed"]
    targets = [
        target_row("published / SciPy's pair, ohsumed", ours / products, 4, at_most=True),
        target_row("FCM / scikit-fuzzy, table", fcm["table"] / on_table, 0.5, at_most=True),
        target_row("scikit-fuzzy / FCM, bbc", on_bbc / fcm["bbc"], 100),
        target_row("Slowest rival / published", slowest, 1, at_most=True),
    ]
    return (
        f"{markdown_table(['Milliseconds per iteration', *header], rows)}\n\n"
        f"{targets_table(targets)}\n\nThe dense equations take {dense / ours:,.0f} times as long."
    )


def outcome(estimator: Any, X: Any, classes: np.ndarray) -> str:
    model = clone(estimator).set_params(n_clusters=len(set(classes)), random_state=0).fit(X)
    figures = (
        adjusted_mutual_info_score(classes, model.labels_),
        model.memberships_.max(axis=1).mean(),
        np.bincount(model.labels_).max() / len(classes),
    )
    return " / ".join(f"{figure:z.2f}" for figure in figures) + ("" if model.converged_ else " †")


def auto(data: Path, methods: list[str], names: list[str]) -> str:
    rows = []
    for name in names:
        print(f"Fitting {name}", file=sys.stderr)
        corpus = load(data, name)
        rows.append([name, *(outcome(METHODS[method], *corpus) for method in methods)])
    legend = "AMI / mean top membership / the largest cluster's share of rows; † not converged."
    return f"{legend}\n\n{markdown_table(['Corpus', *methods], rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("speed", "auto"))
    add_data_option(parser, required=True)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--corpora", nargs="+", metavar="NAME", help="default: all in DIR")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # Collapses are forced in one table, and shown in the other.
    with threadpool_limits(1):
        if options.what == "speed":
            text = speed(options.data)
        else:
            text = auto(
                options.data, options.methods, options.corpora or corpus_names(options.data)
            )
    print(f"{machine('scikit-fuzzy')}\n\n{text}")


if __name__ == "__main__":
    main()
