"""Run ibfcc and its peers on the same corpora and threads; report time, peak memory and AMI.

    python benchmarks/peers.py              # generated corpora and 20 Newsgroups
    python benchmarks/peers.py --data DIR   # every DIR/corpora/*.npz

A time runs from integer counts to labels, so it includes tf-idf for the peers that want it.
Imports, loading and a warm-up on a tiny corpus are left out.
"""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers_report
import skfuzzy
from corpora import Corpus, add_data_option, corpus_names, load, newsgroups, planted
from joblib.externals.loky import get_reusable_executor
from measure import isolated, machine, timed
from scipy import sparse
from sib import SIB
from sklearn.cluster import KMeans, MiniBatchKMeans, SpectralCoclustering
from sklearn.decomposition import NMF, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from ibfcc import IBFCC

Counts = sparse.csr_matrix  # sib-clustering predates SciPy's sparse arrays.
MOST_DENSE_CELLS = 20_000_000  # scikit-fuzzy is left out above this.
COLUMNS = ["corpus", "method", "threads", "seed", "seconds", "megabytes", "ami"]

WITHOUT_DATA: dict[str, Callable[[], Corpus]] = {
    "planted-small": partial(planted, 2_000, 5_000, 8, 60),
    "planted-short": partial(planted, 10_000, 10_000, 20, 20, background=0.4, unequal=True),
    "planted-large": partial(planted, 20_000, 50_000, 20, 100, background=0.8, unequal=True),
    "20newsgroups": newsgroups,
}


def tfidf(counts: Counts) -> Counts:
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts)


def annealed(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    return IBFCC(n_clusters, random_state=seed, n_threads=threads).fit(counts).labels_


def sib(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    return SIB(n_clusters, random_state=seed, n_jobs=threads).fit(counts).labels_


def kmeans(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    return KMeans(n_clusters, n_init=1, random_state=seed).fit_predict(tfidf(counts))


def minibatch(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    return MiniBatchKMeans(n_clusters, random_state=seed).fit_predict(tfidf(counts))


def lsa_kmeans(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    reduced = normalize(TruncatedSVD(100, random_state=seed).fit_transform(tfidf(counts)))
    return KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(reduced)


def nmf(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    model = NMF(n_clusters, beta_loss="kullback-leibler", solver="mu", random_state=seed)
    return model.fit_transform(tfidf(counts)).argmax(axis=1)


def spectral(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    used = counts[:, counts.getnnz(axis=0) > 0]  # An empty column makes it fail.
    return SpectralCoclustering(n_clusters, random_state=seed).fit(tfidf(used)).row_labels_


def fuzzy_cmeans(counts: Counts, n_clusters: int, seed: int, threads: int) -> np.ndarray:
    # The usual exponent, 2, gives uniform memberships on text.
    fit = skfuzzy.cmeans(tfidf(counts).toarray().T, n_clusters, 1.05, 1e-3, 100, seed=seed)
    return fit[1].argmax(axis=0)


METHODS = {
    "ibfcc": annealed,
    "sib": sib,
    "kmeans": kmeans,
    "minibatch": minibatch,
    "lsa-kmeans": lsa_kmeans,
    "nmf": nmf,
    "spectral": spectral,
    "skfuzzy": fuzzy_cmeans,
}
SLOW_METHODS = ("sib", "lsa-kmeans", "nmf", "spectral", "skfuzzy")


def run(method: str, corpus: Corpus, n_seeds: int, threads: int) -> pd.DataFrame:
    """Fit once per seed, each time in a new process."""
    cluster, counts = METHODS[method], Counts(corpus.counts)
    n_clusters = len(np.unique(corpus.labels))
    tiny = Counts(planted(120, 150, 2, 30).counts)

    def warm_up() -> None:
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"  # For sib-clustering's worker processes.
        threadpool_limits(threads)
        cluster(tiny, 2, 0, threads)
        time.sleep(0.3)  # Setting a limit restarts OpenBLAS's threads, which spin before they rest.

    def fit(seed: int) -> tuple[float, np.ndarray]:
        outcome = timed(partial(cluster, counts, n_clusters, seed, threads))
        if in_workers:  # The fork could not end while they idle.
            get_reusable_executor(reuse=True).shutdown()
        return outcome

    in_workers = method == "sib" and threads > 1
    rows = []
    for seed in range(n_seeds):
        megabytes, (seconds, labels) = isolated(partial(fit, seed), warm_up)
        ami = adjusted_mutual_info_score(corpus.labels, labels)
        rows.append([method, threads, seed, seconds, np.nan if in_workers else megabytes, ami])
    return pd.DataFrame(rows, columns=COLUMNS[1:])


def measurements(
    loaders: dict[str, Callable[[], Corpus]], options: argparse.Namespace
) -> Iterator[pd.DataFrame]:
    """The fits of each corpus, method and thread count. What can't run is named and left out."""
    for name, loader in loaders.items():
        try:
            corpus = loader()
        except OSError as error:
            log(f"{name} is left out: it could not be downloaded or read ({error}).")
            continue
        for method in options.methods:
            if method == "skfuzzy" and np.prod(corpus.counts.shape) > MOST_DENSE_CELLS:
                log(f"{name}, {method}: left out, as the dense matrix is too large.")
                continue
            n_seeds = (method in SLOW_METHODS and options.slow_seeds) or options.seeds
            for threads in options.threads:
                title = f"{name}, {method}, {threads} thread(s)"
                try:
                    fits = run(method, corpus, n_seeds, threads)
                except RuntimeError as error:
                    log(f"{title}: failed. {error}")
                    continue
                log(f"{title}: {fits.seconds.mean():.3f} s, AMI {fits.ami.mean():.3f}")
                yield fits.assign(corpus=name)[COLUMNS]


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def parse_options() -> tuple[argparse.Namespace, dict[str, Callable[[], Corpus]]]:
    """The options, and a loader for each corpus that they pick."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add_data_option(parser)
    add("--corpora", nargs="+", metavar="NAME", help="default: all")
    add("--methods", nargs="*", choices=METHODS, default=list(METHODS), help="default: all")
    add("--seeds", type=int, default=3, help="fits per method and corpus (default: 3)")
    add("--slow-seeds", type=int, help=f"another number of fits for {', '.join(SLOW_METHODS)}")
    add("--threads", type=int, nargs="+", default=[1], help="one or more counts (default: 1)")
    add("--update", action="store_true", help="keep the saved fits that this run does not repeat")
    add("-o", "--output", type=Path, default=Path("build/peers"), metavar="DIR")
    options = parser.parse_args()
    if min(options.seeds, options.slow_seeds or 1, *options.threads) < 1:
        parser.error("Seeds and threads must be at least 1.")
    loaders = WITHOUT_DATA
    if options.data:
        loaders = {name: partial(load, options.data, name) for name in corpus_names(options.data)}
        if not loaders:
            parser.error(f"There is no .npz file in {options.data / 'corpora'}.")
    if unknown := set(options.corpora or ()) - set(loaders):
        parser.error(f"No corpus is named {', '.join(unknown)}. Choose from {', '.join(loaders)}.")
    return options, {name: loaders[name] for name in options.corpora or loaders}


def main() -> None:
    options, loaders = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    saved = options.output / "fits.csv"
    keys = ["corpus", "method", "threads"]
    groups = {}
    if options.update and saved.exists():
        groups = dict(list(pd.read_csv(saved, dtype={"corpus": str}).groupby(keys, sort=False)))
    for fits in measurements(loaders, options):
        groups[tuple(fits.loc[0, keys])] = fits
        pd.concat(groups.values()).to_csv(saved, index=False)  # An interrupted run loses little.
    if not groups:
        sys.exit("Nothing was measured.")

    fits = pd.concat(groups.values())
    text = f"# ibfcc and its peers\n\n{machine('sib-clustering', 'scikit-fuzzy')}\n"
    for threads, group in fits.groupby("threads"):
        text += f"\n## {threads} thread(s)\n"
        text += peers_report.tables(group, with_targets=options.data is not None and threads == 1)
        figure = peers_report.quality_against_time(group)
        figure.savefig(options.output / f"quality_against_time_{threads}.png", dpi=130)
    (options.output / "peers.md").write_text(text, encoding="utf-8")
    print(f"{text}\nThe tables, the plot and every fit's figures are in {options.output}.")


if __name__ == "__main__":
    main()
