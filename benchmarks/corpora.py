"""Labelled data for the benchmarks: loaded from a data folder, downloaded, or generated."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy from sklearn.datasets import fetch_20newsgroups
lazy from sklearn.feature_extraction.text import CountVectorizer

CHUNK_TOKENS = 250_000  # Tokens drawn at a time: few enough to stay in the cache.


class Corpus(NamedTuple):
    """A matrix of counts and the class of each row."""

    counts: sparse.csr_array
    labels: NDArray


def add_data_option(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        required=required,
        help="a folder with corpora/, ohsumed/ and tables/",
    )


def corpus_names(data: Path) -> list[str]:
    """The corpora in `data`/corpora, smallest first."""
    paths = sorted((data / "corpora").glob("*.npz"), key=lambda path: path.stat().st_size)
    return [path.stem for path in paths]


def load(data: Path, name: str, folder: str = "corpora") -> Corpus:
    """Read `data`/`folder`/`name`.npz: a `scipy.sparse.save_npz` file that also has `labels`."""
    path = data / folder / f"{name}.npz"
    with np.load(path) as arrays:
        return Corpus(sparse.csr_array(sparse.load_npz(path)), arrays["labels"])


def newsgroups() -> Corpus:
    """20 Newsgroups (Lang 1995), which scikit-learn downloads once. OSError if it can't."""
    posts = fetch_20newsgroups(subset="all", n_retries=1)
    counts = CountVectorizer(stop_words="english", max_df=0.5, min_df=3).fit_transform(posts.data)
    filled = np.diff(counts.indptr) > 0
    return Corpus(sparse.csr_array(counts[filled]), posts.target[filled])


def planted(
    n_rows: int,
    n_columns: int,
    n_clusters: int,
    tokens: int = 100,
    seed: int = 0,
    *,
    background: float = 0.6,
    unequal: bool = False,
    smallest_share: float | None = None,
    shard: int = 0,
) -> Corpus:
    """Generate a corpus with known clusters, as canonical CSR with int32 counts.

    Every row has `tokens` tokens. A share `background` of them comes from a distribution that all
    clusters share, and the rest from the row's cluster's own. Each distribution is Zipf-like over
    the whole vocabulary, in an order of its own, so clusters overlap and no column is reserved.

    With `unequal`, the largest cluster is ten times the smallest. `smallest_share` fixes the last
    cluster's expected share of the rows. `seed` alone fixes the clusters, so calls that differ in
    `shard` give different rows of one corpus.
    """
    shares = np.geomspace(10 if unequal else 1, 1, n_clusters)
    if smallest_share is not None:
        shares[-1] = shares[:-1].sum() * smallest_share / (1 - smallest_share)
    # Each distribution orders the terms by a shift of one shuffle. The background's is the last.
    model_rng = np.random.default_rng([seed, 0])
    terms = model_rng.permutation(n_columns).astype(np.int32)
    shifts = np.arange(n_clusters + 1) * n_columns // (n_clusters + 1)

    rng = np.random.default_rng([seed, 1, shard])
    labels = rng.choice(n_clusters, n_rows, p=shares / shares.sum())
    step = max(1, CHUNK_TOKENS // tokens)
    chunks = []
    for start in range(0, n_rows, step):
        own = shifts[labels[start : start + step], None]
        size = (len(own), tokens)
        shift = np.where(rng.random(size, np.float32) < background, shifts[-1], own)
        drawn = terms.take(_zipf_ranks(rng, n_columns, size) + shift, mode="wrap")
        chunks.append(_count_tokens(drawn, n_columns))
    return Corpus(sparse.csr_array(sparse.vstack(chunks, format="csr")), labels)


def _zipf_ranks(rng: np.random.Generator, n_ranks: int, size: tuple[int, int]) -> NDArray:
    """Ranks from 0 whose probability falls as 1 / (rank + 10), as in text without stop words."""
    offset = 10
    ranks = offset * np.expm1(rng.random(size) * np.log1p(n_ranks / offset))
    return ranks.astype(np.int32)


def _count_tokens(drawn: NDArray[np.int32], n_columns: int) -> sparse.csr_array:
    """The counts of each row's tokens."""
    drawn.sort(axis=1)
    indptr = np.arange(0, drawn.size + 1, drawn.shape[1], dtype=np.int32)
    ones = np.ones(drawn.size, np.int32)
    counts = sparse.csr_array((ones, drawn.ravel(), indptr), shape=(len(drawn), n_columns))
    counts.sum_duplicates()
    return counts
