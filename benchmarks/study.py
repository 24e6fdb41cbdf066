"""Repeat the study of Liu, Wu, Liu and Chao (2017), PLoS ONE 12(4): e0176536.

    python benchmarks/study.py --data DIR

DIR holds ohsumed/oh1.npz and oh2.npz (see corpora.load), and in tables/ the UCI tables
lung_cancer.csv, breast_tissue.csv, cardiotocography.csv and mice_protein.csv, each with a header
and the class in its last column. Every method runs with its default settings on every data set.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import study_figures
from corpora import add_data_option, load
from measure import machine, markdown_table, target_row, targets_table
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from ibfcc import IBFCC, TableEncoder, compare
from ibfcc.analysis.comparison import Comparison

DEFAULT, PUBLISHED = "ibFCC annealed", "ibFCC published"
TABLES = ("Lung Cancer", "Breast Tissue", "Cardiotocography", "Mice Protein")
BUNDLED_TABLES = ("iris", "wine", "breast_cancer", "digits")
ENCODED = ", encoded"

# What the paper's text reports for its ibFCC and its FCCI.
PAPER = {
    "f_measure": {
        "Oh1": (0.36, 0.33),
        "Oh2": (0.21, 0.18),
        "Lung Cancer": (0.76, 0.62),
        "Breast Tissue": (0.56, 0.50),
        "Cardiotocography": (0.36, 0.33),
        "Mice Protein": (0.40, 0.34),
    },
    "entropy": {
        "Oh1": (0.65, 0.70),
        "Oh2": (0.93, 0.99),
        "Lung Cancer": (0.23, 0.32),
        "Breast Tissue": (0.40, 0.46),
        "Cardiotocography": (0.60, 0.64),
        "Mice Protein": (0.62, 0.68),
    },
}

# Each score's title and number format.
SCORES = {
    "f_measure": ("F-measure (Figure 2a; higher is better)", ".3f"),
    "entropy": ("Entropy (Figure 2b; lower is better)", ".3f"),
    "clustering_score": ("Clustering score (Figure 3; lower is better)", ".2g"),
    "empty_clusters": ("Empty clusters (Figure 6)", ".1f"),
    "seconds": ("Seconds per fit (Table 4)", ".4f"),
}

Results = dict[str, Comparison]


def read_table(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(data / "tables" / f"{name.lower().replace(' ', '_')}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


def unencoded(table: pd.DataFrame) -> np.ndarray:
    """The least change that lets every method read a table: no gaps and no negative values."""
    return (table.fillna(table.mean()) - table.min().clip(upper=0)).to_numpy(float)


def paper_data(data: Path) -> Iterator[tuple[str, tuple[Any, Any]]]:
    """The matrix and classes of each of the paper's data sets; a table's both ways."""
    for name in ("Oh1", "Oh2"):
        yield name, load(data, name.lower(), "ohsumed")
    for name in TABLES:
        table, classes = read_table(data, name)
        yield name, (unencoded(table), classes)
        yield name + ENCODED, (TableEncoder().fit_transform(table), classes)


def against_kmeans(data: Path, **settings: int) -> dict[str, tuple[float, float]]:
    """The F-measures of the default method and of k-means on z-scores, on eight tables."""
    tables = {name: read_table(data, name) for name in TABLES}
    for name in BUNDLED_TABLES:
        tables[name] = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)

    def f_measure(estimator: Any, X: np.ndarray, classes: pd.Series) -> float:
        return compare(X, classes, methods={"": estimator}, **settings).mean("f_measure")[""]

    scores = {
        name: (
            f_measure(IBFCC(), TableEncoder().fit_transform(table), classes),
            f_measure(KMeans(n_init=1), scale(unencoded(table)), classes),
        )
        for name, (table, classes) in tables.items()
    }
    return scores | {"Mean": tuple(np.mean(list(scores.values()), axis=0))}


def score_table(results: Results, score: str) -> str:
    """A score's means, with spreads and the paper's figures where the paper gives any."""
    header = ["Data", *results["Oh1"].runs]
    rows = []
    for name, result in results.items():
        cells = [format(mean, SCORES[score][1]) for mean in result.mean(score).values()]
        if score in PAPER:
            spreads = result.std(score).values()
            cells = [f"{cell} ± {std:.3f}" for cell, std in zip(cells, spreads, strict=True)]
            cells += [f"{value:.2f}" for value in PAPER[score][name.removesuffix(ENCODED)]]
        rows.append([name, *cells])
    return markdown_table(header + ["Paper's ibFCC", "Paper's FCCI"] * (score in PAPER), rows)


def targets(results: Results, mean_over_tables: float) -> str:
    floors = {"Oh1": 0.47, "Oh2": 0.32, "Lung Cancer": PAPER["f_measure"]["Lung Cancer"][0]}
    rows = [
        target_row(f"F-measure, {name}", results[name].mean("f_measure")[DEFAULT], floor)
        for name, floor in floors.items()
    ]
    for name in TABLES[1:]:
        for score, title in (("f_measure", "F-measure"), ("entropy", "Entropy")):
            mean, paper = results[name + ENCODED].mean(score)[DEFAULT], PAPER[score][name][0]
            rows.append(
                target_row(f"{title}, {name}{ENCODED}", mean, paper, at_most=score == "entropy")
            )
    rows.append(target_row("Mean F-measure of eight encoded tables", mean_over_tables, 0.70))
    empty = sum(run.empty_clusters for result in results.values() for run in result.runs[DEFAULT])
    rows.append(target_row("Empty clusters in all fits of the study", empty, 0, at_most=True))
    return targets_table(rows)


def claims(results: Results) -> str:
    """Where a rival beats ibFCC, which the paper finds the best on every data set."""
    rows = []
    for score in ("f_measure", "entropy", "clustering_score", "empty_clusters"):
        sign = -1 if score == "f_measure" else 1
        losses: dict[str, list[str]] = {PUBLISHED: [], DEFAULT: []}
        for name, result in results.items():
            means = result.mean(score)
            _, rival = min((sign * means[each], each) for each in means if each not in losses)
            for method, beaten in losses.items():
                if sign * means[rival] < sign * means[method]:
                    beaten.append(f"{name} ({rival})")
        title = SCORES[score][0].partition(" (")[0]
        rows.append([title, *("; ".join(beaten) or "nowhere" for beaten in losses.values())])
    return markdown_table(["Score", f"{PUBLISHED} is beaten on", f"{DEFAULT} is beaten on"], rows)


def warned(results: Results) -> str:
    rows = [
        [name, method, len(messages), messages[0]]
        for name, result in results.items()
        for method, runs in result.runs.items()
        if (messages := [run.warnings[0] for run in runs if run.warnings])
    ]
    return markdown_table(["Data", "Method", "Fits", "First warning"], rows) if rows else "None."


def report(results: Results, baseline: dict[str, tuple[float, float]], settings: str) -> str:
    sections = {
        "Targets for the default method": targets(results, baseline["Mean"][0]),
        **{title: score_table(results, score) for score, (title, _) in SCORES.items()},
        "Where the best rival beats ibFCC": claims(results),
        "F-measure against k-means": markdown_table(
            ["Table", "TableEncoder and IBFCC", "z-scores and KMeans"],
            [[name, *(f"{score:.3f}" for score in pair)] for name, pair in baseline.items()],
        ),
        "Warnings": warned(results),
    }
    return (
        f"# The paper's study\n\n{settings} {machine()}\n\n"
        "Oh1 and Oh2 are stand-ins: we don't know the paper's own subsets. In an unencoded table, "
        "a gap holds its column's mean, and a column with negative values is shifted to start at "
        "0. ± is the standard deviation over seeds.\n"
    ) + "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_data_option(parser, required=True)
    parser.add_argument("-o", "--output", type=Path, default=Path("build/study"), metavar="DIR")
    parser.add_argument("--seeds", type=int, default=10, help="fits per method (default: 10)")
    parser.add_argument("--threads", type=int, default=1, help="threads per fit (default: 1)")
    options = parser.parse_args()
    try:
        inputs = dict(paper_data(options.data))
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing.")
    options.output.mkdir(parents=True, exist_ok=True)

    settings = {"n_seeds": options.seeds, "n_threads": options.threads}
    results = {}
    for name, (X, classes) in inputs.items():
        print(f"Fitting {name}", file=sys.stderr)
        results[name] = compare(X, classes, **settings)
    fits = [{"data": name} | fit for name, result in results.items() for fit in result.records()]
    pd.DataFrame(fits).to_csv(options.output / "fits.csv", index=False)

    text = report(
        results,
        against_kmeans(options.data, **settings),
        f"Means of {options.seeds} seeds, with default settings and {options.threads} thread(s).",
    )
    (options.output / "study.md").write_text(text, encoding="utf-8")
    print(text)

    shown = ("Lung Cancer", "Oh1", "Breast Tissue" + ENCODED)
    figures = {
        2: study_figures.scores(results, {"f_measure": "F-measure", "entropy": "Entropy"}),
        3: study_figures.scores(results, {"clustering_score": "Clustering score"}),
        4: study_figures.p_values(results),
        5: study_figures.compositions({name: (results[name], inputs[name][1]) for name in shown}),
        6: study_figures.scores(results, {"empty_clusters": "Empty clusters"}),
    }
    for number, figure in figures.items():
        study_figures.save(figure, options.output / f"study_figure{number}.png")
    print(f"The tables, the figures and every fit's scores are in {options.output}.")


if __name__ == "__main__":
    main()
