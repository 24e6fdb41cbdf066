"""Time the scores and TableEncoder on large inputs, on one thread."""

from functools import partial

import numpy as np
from corpora import planted
from measure import best_time, machine, markdown_table

from ibfcc import TableEncoder, metrics

N_ROWS, N_CLUSTERS = 1_000_000, 50


def main() -> None:
    rng = np.random.default_rng(0)
    counts, classes = planted(N_ROWS, 20_000, N_CLUSTERS, tokens=20)
    memberships = rng.random((N_ROWS, N_CLUSTERS), np.float32)
    memberships /= memberships.sum(axis=1, keepdims=True)
    labels = memberships.argmax(axis=1)
    calls = [
        partial(metrics.f_measure, classes, labels),
        partial(metrics.entropy, classes, labels),
        partial(metrics.clustering_score, classes, labels),
        partial(metrics.partition_coefficient, memberships),
        partial(metrics.partition_entropy, memberships),
        partial(metrics.information_retained, counts, memberships),
        partial(TableEncoder().fit_transform, memberships),
    ]
    print(f"{N_ROWS:,} rows, {N_CLUSTERS} clusters or columns. {machine()}\n")
    rows = [[call.func.__name__, f"{best_time(call, 2):.2f}"] for call in calls]
    print(markdown_table(["Function", "Seconds"], rows))


if __name__ == "__main__":
    main()
