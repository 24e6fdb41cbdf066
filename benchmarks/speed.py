"""Time `transform`, tiny fits, threads and each vector variant.

python benchmarks/speed.py [--data DIR]   # DIR/corpora/20ng.npz, or else a generated corpus
"""

import argparse
from functools import partial

import numpy as np
from corpora import add_data_option, load, planted
from measure import best_time, machine, markdown_table, target_row, targets_table
from scipy import sparse

from ibfcc import IBFCC
from ibfcc.kernels import _parallel


def fit(counts: sparse.csr_array, n_clusters: int, threads: int) -> IBFCC:
    return IBFCC(n_clusters, n_threads=threads, random_state=0).fit(counts)


def transforms(counts: sparse.csr_array) -> list[list[str]]:
    model, floats = fit(counts, 20, 1), counts.astype(np.float32)
    centers = np.ascontiguousarray(model.cluster_centers_.T, np.float32)
    ratio = best_time(partial(model.transform, counts), 9) / best_time(lambda: floats @ centers, 9)
    rows = [target_row("transform over SciPy's float32 X @ P", ratio, 2, at_most=True)]
    for n_columns in (10_000, 5_000_000):
        wide = planted(5_000, n_columns, 20).counts
        call = partial(fit(wide, 20, 1).set_params(n_threads=None).transform, wide[[0]])
        micros = 1e6 * np.median([best_time(call, 1) for _ in range(999)])
        rows.append(target_row(f"One row of {n_columns:,} columns, µs", micros, 200, at_most=True))
    return rows


def tiny_fits() -> list[list[str]]:
    rng = np.random.default_rng(0)
    inputs = {"dense": rng.random((100, 20)), "sparse": planted(100, 20, 3, 5).counts}
    rows = []
    for name, data in inputs.items():
        for threads in (1, 64):
            millis = 1e3 * best_time(partial(fit, data, 8, threads), 30)
            rows.append(
                target_row(f"100 x 20, {name}, {threads} thread(s), ms", millis, 10, at_most=True)
            )
    return rows


def variants(counts: sparse.csr_array) -> list[list[str]]:
    rows = []
    for variant in _parallel.VARIANTS:
        _parallel.use_variant(variant)
        one, two = (best_time(partial(fit, counts, 20, threads), 7) for threads in (1, 2))
        rows.append([variant, f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}"])
    print(markdown_table(["Variant", "1 thread, s", "2 threads, s", "Ratio"], rows), end="\n\n")
    same = np.array_equal(*(fit(counts, 20, threads).memberships_ for threads in (1, 2)))
    return [target_row(f"Two threads against one; same bits: {same}", one / two, 1.8)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    data = parser.parse_args().data
    counts = (load(data, "20ng") if data else planted(20_000, 50_000, 20)).counts
    print(machine(), end="\n\n")
    print(targets_table([*variants(counts), *transforms(counts), *tiny_fits()]))


if __name__ == "__main__":
    main()
