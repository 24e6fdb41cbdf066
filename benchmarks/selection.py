"""How often select_n_clusters is right, what it picks on real corpora, and how long it takes."""

import argparse
from functools import partial
from itertools import product

import numpy as np
from corpora import add_data_option, corpus_names, load, planted
from measure import machine, markdown_table, target_row, targets_table, timed
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
lazy from sib import SIB

from ibfcc import IBFCC, select_n_clusters

SEEDS = range(10)
BACKGROUNDS = {"clear": 0.4, "faint": 0.6}


def planted_table(args: argparse.Namespace) -> str:
    """Seeds in which the planted number is chosen, and in which a fit given it finds them all."""
    rows = []
    for name, unequal, number in product(args.names or BACKGROUNDS, (False, True), (3, 8, 20)):
        picks, recovered = [], 0
        for seed in SEEDS:
            counts, labels = planted(
                2000, 5000, number, 60, seed, background=BACKGROUNDS[name], unequal=unequal
            )
            picks.append(select_n_clusters(counts, random_state=seed, n_threads=args.threads).best)
            found = IBFCC(number, random_state=seed).fit_predict(counts)
            recovered += len(set(contingency_matrix(labels, found).argmax(axis=0))) == number
        wrong = " ".join(str(pick) for pick in sorted(picks) if pick != number)
        sizes = "10 to 1" if unequal else "equal"
        rows.append([name, sizes, number, picks.count(number), wrong, recovered])
    header = ["Corpus", "Sizes", "Clusters", "Right (target 9)", "Other picks", "Fit finds all"]
    return markdown_table(header, rows)


def noise_table(args: argparse.Namespace) -> str:
    """Seeds in which Poisson noise, with uneven rows and columns, is said to have structure."""
    rows = []
    for n_rows, n_columns, rate in ((30, 200, 0.3), (300, 2000, 0.02), (500, 20, 2)):
        alarms = 0
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            rates = np.outer(rng.lognormal(0, 0.5, n_rows), rng.lognormal(0, 1, n_columns))
            counts = rng.poisson(rate * rates)
            alarms += select_n_clusters(counts, None, seed, n_threads=args.threads).has_structure
        rows.append([f"{n_rows} x {n_columns}", alarms])
    return markdown_table(["Noise", "False alarms"], rows)


def corpora_table(args: argparse.Namespace) -> str:
    rows = []
    for name in args.names or corpus_names(args.data):
        counts, labels = load(args.data, name)
        results = [
            select_n_clusters(counts, random_state=seed, n_threads=args.threads)
            for seed in range(args.seeds)
        ]
        picks = [f"{one.best}{'+' * one.at_edge}{'?' * (not one.has_structure)}" for one in results]
        ami = np.mean([adjusted_mutual_info_score(labels, one.model.labels_) for one in results])
        rows.append([name, len(np.unique(labels)), " ".join(picks), f"{ami:.2f}"])
    return markdown_table(["Corpus", "Classes", "Picks (+ edge, ? no structure)", "AMI"], rows)


def speed_table(args: argparse.Namespace) -> str:
    """Trying 2 to 30 on ohsumed, against one default fit of sib-clustering."""
    counts, _ = load(args.data, "ohsumed")
    ours, _ = timed(partial(select_n_clusters, counts, range(2, 31), 0, n_threads=args.threads))
    peer = SIB(23, random_state=0, n_jobs=args.threads or -1)
    theirs, _ = timed(partial(peer.fit, sparse.csr_matrix(counts)))
    return targets_table([target_row("Seconds on ohsumed", ours, round(theirs, 1), at_most=True)])


TABLES = {
    "planted": planted_table,
    "noise": noise_table,
    "corpora": corpora_table,
    "speed": speed_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("names", nargs="*", help="only these corpora")
    parser.add_argument("--seeds", type=int, default=3, help="for each real corpus")
    parser.add_argument("--threads", type=int)
    add_data_option(parser)
    args = parser.parse_args()
    if args.table in ("corpora", "speed") and args.data is None:
        parser.error(f"{args.table} needs --data")
    print(f"{machine()}\n\n{TABLES[args.table](args)}")


if __name__ == "__main__":
    main()
