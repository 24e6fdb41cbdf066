"""What the memberships are worth: their sharpness, shared classes, terms, guidance, typicality.

python benchmarks/memberships.py --data DIR
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from corpora import add_data_option, corpus_names, load
from measure import best_time, machine, markdown_table, target_row, targets_table
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.naive_bayes import MultinomialNB

from ibfcc import IBFCC

SEEDS = range(3)
LABELLED_SHARE = 0.02


def array_in(data: Path, name: str, key: str, folder: str = "corpora") -> np.ndarray:
    with np.load(data / folder / f"{name}.npz") as arrays:
        return arrays[key]


def fits(counts: sparse.csr_array, n_clusters: int) -> list[IBFCC]:
    return [IBFCC(n_clusters, random_state=seed).fit(counts) for seed in SEEDS]


def mean_top(models: list[IBFCC]) -> float:
    return np.mean([model.memberships_.max(axis=1).mean() for model in models])


def sharpness(data: Path) -> list[list[str]]:
    rng = np.random.default_rng(0)
    multi = fits(sparse.load_npz(data / "ohsumed" / "ohsumed_multi.npz"), 23)
    classes = array_in(data, "ohsumed_multi", "multilabels", "ohsumed").astype(bool)
    first, second = rng.integers(len(classes), size=(2, 200_000))
    shared = (classes[first] & classes[second]).any(axis=1)
    precisions = [
        average_precision_score(shared, (found[first] * found[second]).sum(axis=1))
        for found in (model.memberships_ for model in multi)
    ]
    clean = mean_top(fits(load(data, "classic3").counts, 3))
    noise = mean_top(fits(sparse.csr_array(rng.poisson(0.02, (3000, 3000))), 5))
    return [
        target_row("Mean top membership, classic3", clean, 0.9),
        target_row("Mean top membership, ohsumed_multi", mean_top(multi), 0.5),
        target_row("The same", mean_top(multi), 0.9, at_most=True),
        target_row("Mean top membership, Poisson noise", noise, 0.6, at_most=True),
        target_row("Average precision for shared classes", np.mean(precisions), 0.3),
    ]


def typicality(data: Path) -> list[list[str]]:
    """Held-out OHSUMED abstracts against 20 Newsgroups posts, in OHSUMED's vocabulary."""
    abstracts, posts = load(data, "ohsumed").counts, load(data, "20ng").counts
    vocabularies = (array_in(data, name, "terms") for name in ("ohsumed", "20ng"))
    _, ours, theirs = np.intersect1d(*vocabularies, return_indices=True)
    shape = posts.shape[1], abstracts.shape[1]
    posts = posts @ sparse.csr_array((np.ones(len(ours)), (theirs, ours)), shape=shape)
    held_out = np.arange(abstracts.shape[0]) % 4 == 0
    areas, correlations = [], []
    for model in fits(abstracts[~held_out], 23):
        own, strange = model.typicality(abstracts[held_out]), model.typicality(posts)
        areas.append(roc_auc_score(np.repeat([1, 0], [len(own), len(strange)]), [*own, *strange]))
        correlations.append(spearmanr(own, abstracts[held_out].sum(axis=1))[0])
    print(f"Typicality's rank correlation with length: {np.mean(correlations):.2f}\n")
    return [target_row("Typicality, ROC AUC", np.mean(areas), 0.9)]


def guided_fit(counts: sparse.csr_array, classes: np.ndarray, seed: int) -> list[float]:
    """Three accuracies on the unlabelled rows, and the cost of guidance."""
    n_rows = len(classes)
    given = np.random.default_rng(seed).permutation(n_rows) < round(LABELLED_SHARE * n_rows)
    free, guided = (IBFCC(classes.max() + 1, random_state=seed, n_threads=1) for _ in range(2))
    cost = best_time(lambda: guided.fit(counts, known_labels=np.where(given, classes, -1)))
    cost /= best_time(lambda: free.fit(counts))
    table = contingency_matrix(classes[~given], free.labels_[~given])
    matched = table[linear_sum_assignment(-table)].sum() / table.sum()
    bayes = MultinomialNB().fit(counts[given], classes[given]).predict(counts)
    right = [np.mean((labels == classes)[~given]) for labels in (guided.labels_, bayes)]
    return [*right, matched, cost]


def guidance(data: Path) -> list[list[str]]:
    results = {}
    for name in corpus_names(data):
        counts, labels = load(data, name)
        classes = np.unique(labels, return_inverse=True)[1]
        results[name] = np.mean([guided_fit(counts, classes, seed) for seed in SEEDS], axis=0)
    results["mean"] = guided, bayes, matched, cost = np.mean(list(results.values()), axis=0)
    header = ["Corpus", "Guided", "MultinomialNB", "Unguided, best matching", "Time over unguided"]
    rows = [[name, *(f"{value:.3f}" for value in values)] for name, values in results.items()]
    print(markdown_table(header, rows), end="\n\n")
    return [
        target_row("Guided accuracy", guided, round(max(bayes, matched), 3)),
        target_row("Guided time over unguided", cost, 1.5, at_most=True),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser, required=True)
    data = parser.parse_args().data
    warnings.simplefilter("ignore")  # A class without a labelled row may get an empty cluster.
    print(machine(), end="\n\n")
    model = IBFCC(23, random_state=0).fit(load(data, "ohsumed").counts)
    for cluster, terms in enumerate(model.top_features(7, array_in(data, "ohsumed", "terms"))):
        print(f"{cluster:2}", *terms)
    print()
    print(targets_table([*sharpness(data), *typicality(data), *guidance(data)]))


if __name__ == "__main__":
    main()
