"""partial_fit, out-of-core fits and Dask, against the targets in docs/scale.md.

python benchmarks/scale.py --data DIR [batches] [sampling] [disk] [workers]

`disk` writes 4 GB of shards to a temporary folder, and needs 14 GB for its in-memory comparison.
"""

import argparse
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import corpora
import dask
import measure
import numpy as np
from distributed import Client, LocalCluster, wait
from measure import target_row
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_mutual_info_score as ami

import ibfcc
from ibfcc import IBFCC

SEEDS = range(5)
N_COLUMNS, N_CLUSTERS, SHARD_ROWS = 200_000, 50, 100_000


def real_corpora(data: Path) -> Iterator[tuple[str, Any, np.ndarray, int]]:
    for name in corpora.corpus_names(data):
        counts, classes = corpora.load(data, name)
        if len(classes) > 7000:
            yield name, counts, classes, len(set(classes))


def show(header: list[str], scores: dict[str, np.ndarray]) -> np.ndarray:
    """Print the scores of each corpus and their means, and return the means."""
    means = np.mean(list(scores.values()), axis=0)
    rows = [[name, *(f"{x:.3f}" for x in row)] for name, row in (scores | {"Mean": means}).items()]
    print(measure.markdown_table(["AMI", *header], rows), end="\n\n")
    return means


def streamed(model: Any, X: Any, n_batches: int) -> np.ndarray:
    order = np.random.default_rng(model.random_state).permutation(X.shape[0])
    for batch in np.array_split(order, n_batches):
        model.partial_fit(X[batch])
    return model.predict(X)


def batches(arguments: argparse.Namespace) -> list:
    scores = {}
    for name, counts, classes, k in real_corpora(arguments.data):
        weighted = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
        found = [
            (
                IBFCC(k, random_state=seed).fit(counts).labels_,
                streamed(IBFCC(k, random_state=seed), counts, 10),
                streamed(IBFCC(k, random_state=seed), counts, 50),
                streamed(MiniBatchKMeans(k, random_state=seed), weighted, 10),
            )
            for seed in SEEDS
        ]
        scores[name] = np.mean([[ami(classes, labels) for labels in row] for row in found], axis=0)
    means = show(["`fit`", "10 batches", "50 batches", "`MiniBatchKMeans`, 10"], scores)
    lead = min(row[1] - row[3] for row in scores.values())
    return [
        target_row("`partial_fit`: mean AMI lost", means[0] - means[1], 0.03, at_most=True),
        target_row("`partial_fit`: least lead over `MiniBatchKMeans`", lead, 0),
    ]


@contextmanager
def cluster_of(n_workers: int) -> Iterator[Client]:
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs=loopback, silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):  # fmt: skip
        yield client


def sampling(arguments: argparse.Namespace) -> list:
    """These corpora are smaller than the default sample, so smaller ones are forced too."""
    scores = {}
    with cluster_of(2) as client:
        for name, counts, classes, k in real_corpora(arguments.data):
            by_class = [counts[rows] for rows in np.array_split(np.argsort(classes), 4)]
            blocks, found = client.scatter(by_class), []
            for seed in SEEDS:
                models = [IBFCC(k, random_state=seed) for _ in range(4)]
                models[0].fit(counts)
                ibfcc.dask.fit(models[1], blocks)
                models[2].fit_chunks(by_class, sample_size=len(classes) // 2)
                models[3].fit_chunks(by_class, sample_size=len(classes) // 4)
                found.append([ami(classes, model.predict(counts)) for model in models])
            scores[name] = np.mean(found, axis=0)
    means = show(["`fit`", "Dask", "Sample of 1/2", "Sample of 1/4"], scores)
    return [target_row("Dask: mean AMI lost", means[0] - means[1], 0.01, at_most=True)]


def shard(number: int, tokens: int = 50) -> corpora.Corpus:
    return corpora.planted(SHARD_ROWS, N_COLUMNS, N_CLUSTERS, tokens, shard=number)


def disk(arguments: argparse.Namespace) -> list:
    def on_disk() -> tuple:
        model = IBFCC(N_CLUSTERS, random_state=0)

        def fit_and_transform() -> list:
            model.fit_chunks(folder, checkpoint=folder / "checkpoint")
            return [block.argmax(1).astype(np.uint8) for block in model.transform_chunks(folder)]

        seconds, labels = measure.timed(fit_and_transform)
        (folder / "checkpoint").unlink()
        return seconds, np.concatenate(labels), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    def in_memory() -> tuple:
        counts, model = (
            sparse.vstack(list(ibfcc.io.Shards(folder))),
            IBFCC(N_CLUSTERS, random_state=0),
        )
        return measure.timed(lambda: model.fit(counts).labels_.astype(np.uint8))

    with TemporaryDirectory() as temporary:
        folder = arguments.shards or Path(temporary)
        for number in range(100):
            if not (path := folder / f"{number}.npz").exists():
                counts, classes = shard(number)
                sparse.save_npz(path, counts, compressed=False)
                np.save(path.with_suffix(".npy"), classes)
        classes = np.concatenate([np.load(folder / f"{number}.npy") for number in range(100)])
        seconds, labels, kilobytes = measure.isolated(on_disk)[1]
        least, same_labels = measure.isolated(in_memory)[1]
    print(f"10,000,000 rows take {seconds:.1f} s from disk and {least:.1f} s in memory.")
    differing = np.count_nonzero(labels != same_labels)
    return [
        target_row("Out of core: peak resident GB", kilobytes * 1024 / 1e9, 2, at_most=True),
        target_row("Out of core: AMI of every 20th row", ami(classes[::20], labels[::20]), 0.98),
        target_row("Out of core: time, against `fit`", seconds / least, 1.5, at_most=True),
        target_row("Out of core: labels unlike those of `fit`", differing, 0, at_most=True),
    ]


def workers(arguments: argparse.Namespace) -> list:
    def on(n_workers: int) -> tuple[float, float, np.ndarray]:
        model = IBFCC(N_CLUSTERS, random_state=0)
        with cluster_of(n_workers) as client:
            blocks = client.compute(
                [dask.delayed(shard)(number, 100).counts for number in range(20)]
            )
            wait(blocks)
            client.run(lambda: ibfcc.dask.fit and None)  # so that imports aren't timed
            fitting, _ = measure.timed(lambda: ibfcc.dask.fit(model, blocks))
            placing, _ = measure.timed(lambda: ibfcc.dask.predict(model, blocks).compute())
        print(f"{n_workers} workers: fit {fitting:.1f} s, predict {placing:.1f} s.")
        return fitting, placing, model.cluster_centers_

    one, two = on(1), on(2)
    differing = np.count_nonzero(one[2] != two[2])
    return [
        target_row("Dask: speed of 2 workers against 1, fit", one[0] / two[0], 1.6),
        target_row("Dask: the same, fit and labels", sum(one[:2]) / sum(two[:2]), 1.6),
        target_row("Dask: values of the two models that differ", differing, 0, at_most=True),
    ]


def main() -> None:
    parts = {part.__name__: part for part in (disk, batches, sampling, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument(
        "--shards", type=Path, metavar="DIR", help="keep the shards here, for reuse"
    )
    corpora.add_data_option(parser)
    arguments = parser.parse_args()
    if {"batches", "sampling"} & set(arguments.parts) and not arguments.data:
        parser.error("batches and sampling need --data")
    rows = [row for name in parts if name in arguments.parts for row in parts[name](arguments)]
    print(measure.targets_table(rows), measure.machine("dask"), sep="\n")


if __name__ == "__main__":
    main()
