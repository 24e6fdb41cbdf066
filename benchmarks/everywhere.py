"""Time every public function and command on generated inputs, each beside its peer or its floor.

python benchmarks/everywhere.py [--inputs NAME ...]

A cell is the seconds that we take, on one thread, and their ratio to the yardstick's.
"""

import argparse
import io
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from corpora import Corpus, planted
from matplotlib.figure import Figure
from measure import best_time, machine, markdown_table, timed
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

import ibfcc
from ibfcc import IBFCC, metrics, plot

Case = tuple[str, Callable[[], object], str, Callable[[], object]]


def dense(n_rows: int, n_columns: int, n_clusters: int) -> Corpus:
    rng = np.random.default_rng(7)
    labels = rng.integers(n_clusters, size=n_rows)
    return Corpus(rng.gamma(2, rng.gamma(3, size=(n_clusters, n_columns))[labels]), labels)


INPUTS: dict[str, Callable[[], Corpus]] = {
    "small": partial(planted, 500, 1_000, 4, 40, 7),
    "tall, short rows, C=2": partial(planted, 300_000, 5_000, 2, 8, 7),
    "wide, long rows": partial(planted, 2_000, 300_000, 10, 1_500, 7, background=0.8),
    "C=500": partial(planted, 15_000, 10_000, 500, 60, 7, background=0.4),
    "dense, tall": partial(dense, 50_000, 30, 8),
    "dense, wide": partial(dense, 300, 5_000, 5),
}


def estimators(X: object, n_clusters: int, classes: np.ndarray) -> Iterator[Case]:
    def new(**settings: object) -> IBFCC:
        return IBFCC(n_clusters, random_state=0, **settings)

    def k_means(kind: type = KMeans, method: str = "fit") -> object:
        rows = TfidfTransformer().fit_transform(X) if sparse.issparse(X) else X
        return getattr(kind(n_clusters, n_init=1, random_state=0), method)(rows)

    def fit() -> IBFCC:
        return new().fit(X)

    yield "fit", fit, "KMeans", k_means
    yield "fit, published", lambda: new(method="published").fit(X), "KMeans", k_means
    for name in ("FCM", "FCCM", "RFCC", "FCCI"):
        rival = getattr(ibfcc, name)(n_clusters, random_state=0)
        yield f"{name}.fit", partial(rival.fit, X), "KMeans", k_means
    known = np.where(np.arange(len(classes)) % 50, -1, classes)
    yield "fit, guided", lambda: new().fit(X, known_labels=known), "fit", fit
    batch = partial(k_means, MiniBatchKMeans)
    yield "partial_fit", lambda: new().partial_fit(X), "MiniBatchKMeans.fit", batch
    step = len(classes) // 4
    chunks = [X[start : start + step] for start in range(0, len(classes), step)]
    yield "fit_chunks", lambda: new().fit_chunks(chunks), "fit", fit
    candidates = [n_clusters, n_clusters + 1, n_clusters + 2]
    select = partial(ibfcc.select_n_clusters, X, candidates, random_state=0)
    yield "select_n_clusters, of 3", select, "fit", fit
    yield "stability", partial(ibfcc.stability, fit(), X, random_state=0), "fit", fit


def uses(X: object, model: IBFCC, classes: np.ndarray, folder: Path) -> Iterator[Case]:
    floats, centers = X.astype(np.float64), np.ascontiguousarray(model.cluster_centers_.T)

    def product() -> np.ndarray:
        return floats @ centers

    for name in ("transform", "predict", "score", "typicality"):
        yield name, partial(getattr(model, name), X), "X @ P", product
    row = X[[0]]
    yield "explain", partial(model.explain, row), "transform, 1 row", partial(model.transform, row)
    yield "top_features", model.top_features, "argsort of P", partial(np.argsort, centers, 0)
    path = folder / "model"
    yield (
        "save",
        partial(model.save, path),
        "pickle.dump",
        lambda: path.with_suffix(".p").write_bytes(pickle.dumps(model)),
    )
    yield (
        "load",
        partial(ibfcc.load, path),
        "pickle.load",
        lambda: pickle.loads(path.with_suffix(".p").read_bytes()),
    )
    labels, memberships = model.labels_, model.memberships_
    nmi = partial(normalized_mutual_info_score, classes, labels)
    for name in ("f_measure", "entropy", "p_values", "clustering_score"):
        yield name, partial(getattr(metrics, name), classes, labels), "scikit-learn's NMI", nmi
    for name in ("partition_coefficient", "partition_entropy"):
        logs = partial(np.log1p, memberships)
        yield name, partial(getattr(metrics, name), memberships), "log of U", logs
    yield (
        "information_retained",
        partial(metrics.information_retained, X, memberships),
        "X @ P",
        product,
    )


def drawn(draw: Callable[..., object], *arguments: object) -> None:
    figure = Figure()
    draw(*arguments, ax=figure.subplots())
    figure.savefig(io.BytesIO(), format="png")


def pictures(X: object, model: IBFCC, classes: np.ndarray) -> Iterator[Case]:
    blank = partial(drawn, lambda ax: ax.plot([0, 1]))
    arguments = {"coclusters": [X], "classes": [classes]}
    for name in sorted(set(plot.__all__) - {"selection"}):
        picture = partial(drawn, getattr(plot, name), model, *arguments.get(name, []))
        yield f"plot.{name}", picture, "a bare plot", blank


def files(X: object, model: IBFCC, folder: Path) -> Iterator[Case]:
    """Sparse inputs are written as texts, and dense ones as tables."""
    if sparse.issparse(X):
        path = folder / "texts.txt"
        words = np.char.add("term", np.arange(X.shape[1]).astype(str)).astype(object)
        rows = np.split(words[X.indices].repeat(X.data), np.cumsum(X.sum(axis=1))[:-1])
        path.write_text("\n".join(map(" ".join, rows)))
        plain = partial(CountVectorizer().fit_transform, path.read_text().splitlines())
    else:
        path = folder / "table.csv"
        pd.DataFrame(X).add_prefix("column ").to_csv(path, index=False, float_format="%.5g")
        plain = partial(pd.read_csv, path)
        encode, scale = (
            partial(kind().fit_transform, X) for kind in (ibfcc.TableEncoder, MinMaxScaler)
        )
        yield "TableEncoder", encode, "MinMaxScaler", scale
    yield "io.read", partial(ibfcc.io.read, path), "CountVectorizer, read_csv", plain
    ids, out = range(X.shape[0]), folder / "out.csv"
    write = partial(ibfcc.io.write_memberships, out, ids, model.memberships_)
    yield (
        "io.write_memberships",
        write,
        "to_csv",
        partial(pd.DataFrame(model.memberships_).to_csv, out),
    )

    def python(*arguments: object) -> Callable[[], object]:
        command = [sys.executable, *map(str, arguments)]
        return partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)

    start_up = python("-c", "import sklearn.cluster, pandas")

    def floor() -> object:
        return start_up(), plain()

    ibfcc_command = partial(python, "-m", "ibfcc")
    flags = "--overwrite", "--threads", 1
    fit = ibfcc_command("fit", path, "-k", model.n_clusters, "-o", "out", *flags)
    yield "ibfcc fit, with the report", fit, "imports and plain reading", floor
    predict = ibfcc_command("predict", "out/model.ibfcc", path, "-o", out, *flags)
    yield "ibfcc predict", predict, "imports and plain reading", floor


def seconds(call: Callable[[], object]) -> float:
    first = timed(call)[0]
    return first if first > 0.5 else min(first, best_time(call, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS), metavar="NAME")
    names = parser.parse_args().inputs
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for name in names:
        X, classes = INPUTS[name]()
        model = IBFCC(classes.max() + 1, random_state=0).fit(X)
        yardsticks: dict[str, float] = {}
        with TemporaryDirectory() as folder:
            for title, call, yardstick, other in (
                *estimators(X, model.n_clusters, classes),
                *uses(X, model, classes, Path(folder)),
                *pictures(X, model, classes),
                *files(X, model, Path(folder)),
            ):
                ours = seconds(call)
                if yardstick not in yardsticks:
                    yardsticks[yardstick] = seconds(other)
                cell = f"{ours:.2g} ({ours / yardsticks[yardstick]:.1f}x)"
                cells.setdefault((title, yardstick), {})[name] = cell
                print(f"{name}: {title}: {cell}", file=sys.stderr)
    rows = [[*key, *(found.get(name, "") for name in names)] for key, found in cells.items()]
    print(machine(), markdown_table(["", "Yardstick", *names], rows), sep="\n\n")


if __name__ == "__main__":
    main()
