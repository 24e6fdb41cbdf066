"""Time `ibfcc fit` against a script that only vectorises, and its stages on ten times the input.

python benchmarks/command_line.py --data DIR
"""

import argparse
import gzip
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from corpora import add_data_option
from measure import machine
from scipy import sparse

import ibfcc
from ibfcc.io import Dataset, Recipe

N_CLUSTERS = 23
VECTORISE = """
import gzip, json, sys
from sklearn.feature_extraction.text import CountVectorizer
with gzip.open(sys.argv[1], "rt", encoding="utf-8") as lines:
    texts = [json.loads(line)["text"] for line in lines]
CountVectorizer(stop_words="english", min_df=2).fit_transform(texts)
"""


def whole_commands(corpus: Path, folder: Path, repeats: int) -> None:
    fit = ["fit", str(corpus), "-k", str(N_CLUSTERS), "-o", str(folder / "out"), "--overwrite"]
    commands = {
        "ibfcc --help": ["-m", "ibfcc", "--help"],
        "import scikit-learn, read, vectorise": ["-c", VECTORISE, str(corpus)],
        "ibfcc fit": ["-m", "ibfcc", *fit],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, arguments in commands.items():
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, *arguments], cwd=folder, check=True, capture_output=True
            )
            seconds[name].append(time.perf_counter() - start)
    medians = [np.median(times) for times in seconds.values()]
    for name, median in zip(commands, medians, strict=True):
        print(f"{name:40} {median:6.2f} s")
    print(f"{'ratio':40} {medians[2] / medians[1]:6.2f}")


def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    start = time.perf_counter()
    result = function(*arguments)
    print(f"{name:40} {time.perf_counter() - start:6.2f} s", flush=True)
    return result


def stages(corpus: Path, folder: Path) -> None:
    larger = folder / "larger.jsonl.gz"
    larger.write_bytes(gzip.compress(gzip.decompress(corpus.read_bytes()), 1) * 10)
    data = timed("read and vectorise", ibfcc.io.read, larger)
    model = timed("fit", ibfcc.IBFCC(N_CLUSTERS, random_state=0).fit, data.X)
    io, path = ibfcc.io, folder / "result"
    timed("memberships.csv", io.write_memberships, path, data.ids, model.memberships_)
    timed("features.csv", io.write_features, path, model, data.feature_names)
    timed("report.html", ibfcc.report.write_report, path, model, data)
    print(f"{'  its size':40} {path.stat().st_size / 1e6:6.2f} MB")
    timed("save", io.save, model, path, data.recipe)
    timed("load", io.load, path)


def tables(folder: Path) -> None:
    path = folder / "table.csv"
    values = np.random.default_rng(0).normal(size=(100_000, 50))
    np.savetxt(path, values, "%.5f", ",", header=",".join(f"x{n}" for n in range(50)), comments="")
    timed("read and encode", ibfcc.io.read, path)
    timed(
        "pandas.read_csv and TableEncoder",
        lambda: ibfcc.TableEncoder().fit_transform(pd.read_csv(path)),
    )


def many_rows(folder: Path) -> None:
    n_rows, n_columns, tokens = 1_000_000, 50_000, 20
    rng, rows = np.random.default_rng(0), np.arange(n_rows).repeat(tokens)
    columns = rng.integers(n_columns // 10, size=len(rows)) * 10 + rows % 10
    X = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
    model = timed("fit", ibfcc.IBFCC(10, random_state=0).fit, X)
    path = folder / "result"
    timed("memberships.csv", ibfcc.io.write_memberships, path, range(n_rows), model.memberships_)
    timed("report.html", ibfcc.report.write_report, path, model, Dataset(X, Recipe("counts")))
    print(f"{'  its size':40} {path.stat().st_size / 1e6:6.2f} MB")


def main() -> None:
    parts = ("command", "stages", "table", "rows")
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if args.data is None and args.only not in ("table", "rows"):
        parser.error("--data is needed for files/ohsumed.jsonl.gz")
    corpus = Path(args.data or "").resolve() / "files" / "ohsumed.jsonl.gz"
    with TemporaryDirectory() as folder:
        if args.only in (None, "command"):
            print(f"Whole commands, median of {args.repeats}")
            whole_commands(corpus, Path(folder), args.repeats)
        if args.only in (None, "stages"):
            print("The corpus ten times over")
            stages(corpus, Path(folder))
        if args.only in (None, "table"):
            print("A table of 100,000 x 50 measurements")
            tables(Path(folder))
        if args.only in (None, "rows"):
            print("1,000,000 generated rows of 20 tokens, 10 clusters")
            many_rows(Path(folder))
    print(machine("matplotlib"))


if __name__ == "__main__":
    main()
