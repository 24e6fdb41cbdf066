"""In-memory fits of a million generated rows, against the targets in docs/scale.md.

python benchmarks/large.py [quality] [threads] [growth]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from time import perf_counter
from typing import Any, NamedTuple

import corpora
import measure
import numpy as np
from measure import target_row
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from ibfcc import IBFCC
from ibfcc.kernels import _parallel
from ibfcc.kernels.rows import Rows

N_COLUMNS, N_CLUSTERS, SMALLEST = 200_000, 50, 0.002
PASSES = ("clear", "scan", "pack", "slice", "soften", "assign", "inform", "scatter", "sweep")


class Run(NamedTuple):
    megabytes: float
    seconds: float
    labels: np.ndarray
    digest: str


def run(counts: Any, n_clusters: int = N_CLUSTERS, threads: int = 2, seed: int = 0) -> Run:
    def fit() -> tuple:
        model = IBFCC(n_clusters, n_threads=threads, random_state=seed)
        seconds, _ = measure.timed(lambda: model.fit(counts))
        return seconds, model.labels_, sha256(model.memberships_).hexdigest()

    megabytes, result = measure.isolated(fit)
    return Run(megabytes, *result)


def million() -> corpora.Corpus:
    return corpora.planted(10**6, N_COLUMNS, N_CLUSTERS, unequal=True, smallest_share=SMALLEST)


def quality() -> list:
    counts, classes = million()
    runs = [run(counts, seed=seed) for seed in range(3)]
    floats, rng = counts.astype(np.float32), np.random.default_rng(0)
    by_column, by_row = (rng.random((n, N_CLUSTERS), np.float32) for n in counts.shape[::-1])
    pair = measure.best_time(lambda: (floats @ by_column, floats.T @ by_row), 2)
    seconds = float(np.median([one.seconds for one in runs]))
    size = (counts.data.nbytes + counts.indices.nbytes + counts.indptr.nbytes) / 1e6
    outputs = 8 * len(classes) * (N_CLUSTERS + 1) / 1e6
    print(f"A fit takes {seconds:.2f} s, and SciPy's pair {pair:.2f} s. X holds {size:.0f} MB.")

    def f_measure_of_smallest(labels: np.ndarray) -> float:
        sizes = np.bincount(labels, minlength=N_CLUSTERS)
        hits = np.bincount(labels[classes == N_CLUSTERS - 1], minlength=N_CLUSTERS)
        return float(np.max(2 * hits / (sizes + hits.sum())))

    worst_ami = min(adjusted_mutual_info_score(classes, one.labels) for one in runs)
    worst_f = min(f_measure_of_smallest(one.labels) for one in runs)
    megabytes = max(one.megabytes for one in runs)
    return [
        target_row("AMI, worst of 3 seeds", worst_ami, 0.98),
        target_row("F-measure of the 0.2% cluster, worst of 3 seeds", worst_f, 0.5),
        target_row("Time, in pairs of SciPy's products", seconds / pair, 10, at_most=True),
        target_row("Extra memory, MB", megabytes, round(size + 2 * outputs), at_most=True),
    ]


def profile(counts: Any, threads: int) -> tuple[float, dict[str, list], str]:
    """The seconds of a fit; each pass's regions and seconds; and a digest."""
    spent: dict[str, list] = defaultdict(lambda: [0, 0.0])

    def timed_pass(name: str, call: Callable, *arguments: Any) -> Any:
        before = np.array([_parallel.regions_opened(), perf_counter()])
        result = call(*arguments)
        after = np.array([_parallel.regions_opened(), perf_counter()])
        spent[name] = (after - before + spent[name]).tolist()
        return result

    for name in PASSES:
        setattr(_parallel, name, partial(timed_pass, name, getattr(_parallel, name)))
    model = IBFCC(N_CLUSTERS, n_threads=threads, random_state=0)
    seconds, _ = measure.timed(lambda: model.fit(counts))
    return seconds, {name: spent[name] for name in PASSES}, sha256(model.memberships_).hexdigest()


def threads() -> list:
    """Rows are dealt out in small chunks. Columns are cut beforehand, so may be cut unevenly."""
    counts, _ = million()
    tries = [measure.isolated(partial(profile, counts, n))[1] for n in (1, 2, 1, 2)]
    (alone, one, _), (paired, two, _) = (min(tries[n::2], key=lambda t: t[0]) for n in (0, 1))
    rows = [
        [name, f"{regions:.0f}", f"{one[name][1]:.2f}", f"{wall:.2f}", f"{one[name][1] / wall:.2f}"]
        for name, (regions, wall) in two.items()
    ]
    header = ["Pass", "Regions, 2 threads", "Seconds, 1 thread", "Seconds, 2 threads", "Speed-up"]
    print(measure.markdown_table(header, rows))
    print(f"A fit takes {alone:.2f} s on one thread and {paired:.2f} s on two.")
    for parts in (2, 32):
        sizes = np.histogram(counts.indices[::11], [0, *Rows.of(counts).limits(parts)])[0]
        fullest = sizes.max() / sizes.mean()
        print(f"Of {parts} ranges of columns, the fullest is {fullest:.2f} x the mean.")
    outside = 100 * (1 - sum(wall for _, wall in one.values()) / alone)
    return [
        target_row("Speed of 2 threads against 1", alone / paired, 1.8),
        target_row(
            "Distinct results among those fits", len({t[2] for t in tries}), 1, at_most=True
        ),
        target_row("% of a one-thread fit outside parallel regions", outside, 3, at_most=True),
    ]


def growth() -> list:
    def ratios(name: str, before: Run, after: Run, most: float = 12) -> list:
        return [
            target_row(f"{name}: time", after.seconds / before.seconds, most, at_most=True),
            target_row(f"{name}: memory", after.megabytes / before.megabytes, most, at_most=True),
        ]

    def generated(n_rows: int, n_clusters: int, tokens: int) -> Any:
        return corpora.planted(n_rows, N_COLUMNS, n_clusters, tokens).counts

    counts = generated(100_000, N_CLUSTERS, 100)
    base = run(counts)
    spread = (counts.data, counts.indices * 10, counts.indptr)
    padded = sparse.csr_array(spread, shape=(100_000, 10 * N_COLUMNS))
    return [
        *ratios("10 x the rows", base, run(generated(10**6, N_CLUSTERS, 100))),
        *ratios("10 x the tokens", base, run(generated(100_000, N_CLUSTERS, 1000))),
        *ratios("10 x the clusters", base, run(generated(100_000, 500, 100), 500)),
        *ratios("1,800,000 more columns, all empty", base, run(padded), 1.2),
    ]


def main() -> None:
    parts = {part.__name__: part for part in (quality, threads, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    rows = [row for name in parser.parse_args().parts for row in parts[name]()]
    print(measure.targets_table(rows), measure.machine(), sep="\n")


if __name__ == "__main__":
    main()
