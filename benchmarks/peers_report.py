"""Tables and a plot of the fits that peers.py measures on one number of threads."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter
from measure import markdown_table, target_row, targets_table
from scipy.stats import gmean

OURS = "ibfcc"


def by_corpus(fits: pd.DataFrame, figure: str, statistic: str = "mean") -> pd.DataFrame:
    """A statistic over seeds, with a row per corpus and a column per method."""
    table = fits.groupby(["corpus", "method"])[figure].agg(statistic).unstack()
    return table.reindex(index=fits.corpus.unique(), columns=fits.method.unique())


def tables(fits: pd.DataFrame, *, with_targets: bool) -> str:
    seconds, ami = by_corpus(fits, "seconds"), by_corpus(fits, "ami")
    spread = by_corpus(fits, "ami", "std")
    ami.loc["Mean"], spread.loc["Mean"] = ami.mean(skipna=False), spread.mean(skipna=False)
    seeds = ", ".join(
        f"{name} {n:.0f}" for name, n in by_corpus(fits, "seed", "size").min().items()
    )
    sections = {
        "AMI: mean ± standard deviation over seeds": _markdown(
            _text(ami, "{:.3f}") + _text(spread, " ± {:.3f}", missing="")
        ),
        "Seconds: mean over seeds": _markdown(_text(seconds, "{:.3f}")),
        "Peak memory beyond the input, in MB": _markdown(
            _text(by_corpus(fits, "megabytes", "max"), "{:.0f}")
        ),
    }
    if OURS in seconds and seconds.shape[1] > 1:
        ratios = seconds.drop(columns=OURS).div(seconds[OURS], axis=0)
        summary = {"Geometric mean": np.exp(np.log(ratios).mean()), "Least": ratios.min()}
        sections["Each peer's time over ours"] = _markdown(
            _text(pd.concat([ratios, pd.DataFrame(summary).T]), "{:.2f}")
        )
        if with_targets:
            sections["Targets"] = _targets(ratios, ami.drop(index="Mean"))
    note = f"\nSeeds: {seeds}. A dash marks what was not measured.\n"
    return note + "".join(f"\n### {title}\n\n{text}\n" for title, text in sections.items())


def _targets(ratios: pd.DataFrame, ami: pd.DataFrame) -> str:
    """The targets that the measured methods bear on. They are set for all 14 corpora."""
    rows = []

    def add(name: str, values: pd.Series, statistic: Callable, target: float) -> None:
        if len(values := values.dropna()):
            rows.append(target_row(f"{name} of {len(values)}", statistic(values), target))

    add("AMI: mean", ami[OURS], np.mean, 0.61)
    if "sib" in ratios:
        add("Our AMI minus sib's: least", ami[OURS] - ami["sib"], min, -0.02)
        add("Times faster than sib: geometric mean", ratios["sib"], gmean, 30)
        add("Times faster than sib: least", ratios["sib"], min, 8)
    if "kmeans" in ratios:
        add("Times faster than kmeans: geometric mean", ratios["kmeans"], gmean, 1)
        for name, ratio in ratios["kmeans"].filter(["20ng", "ohsumed"]).dropna().items():
            rows.append(target_row(f"Times faster than kmeans on {name}", ratio, 2))
    return targets_table(rows)


def quality_against_time(fits: pd.DataFrame) -> Figure:
    """A point per method that ran on every corpus, so that all points are comparable."""
    seconds, ami = by_corpus(fits, "seconds").dropna(axis=1), by_corpus(fits, "ami")
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for method in seconds:
        point = gmean(seconds[method]), ami[method].mean()
        axes.scatter(*point, s=60, color="C3" if method == OURS else "C0", zorder=2)
        axes.annotate(method, point, xytext=(0, 7), textcoords="offset points", ha="center")
    axes.set(
        xscale="log",
        xlabel="Seconds per fit (geometric mean)",
        ylabel="Adjusted mutual information (mean)",
        title=f"{len(seconds)} corpora, {fits.threads.iloc[0]} thread(s)",
    )
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    return figure


def _text(table: pd.DataFrame, style: str, missing: str = "-") -> pd.DataFrame:
    return table.map(lambda value: missing if np.isnan(value) else style.format(value))


def _markdown(table: pd.DataFrame) -> str:
    return markdown_table(["Corpus", *table.columns], table.itertuples())
