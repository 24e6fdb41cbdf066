"""Drawing the sample, and adding up all rows, against dense NumPy."""

from functools import reduce

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from support import planted

from ibfcc import IBFCC
from ibfcc.kernels import passes
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed import excerpts
from ibfcc.solvers.annealed.drawing import draw
from ibfcc.solvers.annealed.streaming import Statistics, Tally

X, GROUPS = planted(600, 200, 20, tokens=30)


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_is_the_same_however_its_corpus_is_sorted_and_cut(seed):
    rng = np.random.default_rng(seed)
    origins = np.r_[rng.integers(600, size=900), np.full(3000, 7)]
    size, salt = [1, 50, 200, 400, 2000][seed], rng.random()
    drawn = draw(Rows.of(X[origins]), np.ones(len(origins)), size, salt, 1)
    chosen = origins[drawn.positions]
    assert len(set(chosen)) == len(chosen) == min(size, len(set(origins)))
    np.testing.assert_array_equal(drawn.weights, np.bincount(origins)[chosen])

    found = []
    for part in np.array_split(rng.permutation(origins), 40):
        found = excerpts.extend(found, Rows.of(X[part]), size, salt, 1)
    combined = excerpts.combine(found, size, salt, 1)
    np.testing.assert_array_equal(combined.weights, drawn.weights)
    np.testing.assert_array_equal(combined.indices[: combined.stops[-1]], X[chosen].indices)
    assert combined.n_rows == len(origins)


def test_unequal_rows_that_share_a_fingerprint_stay_apart():
    pairs = np.transpose(np.triu_indices(700, 1))
    rows = sparse.csr_array((np.ones(pairs.size), pairs.ravel(), range(0, pairs.size + 1, 2)))
    _, places, counts = np.unique(
        passes.scan(Rows.of(rows), 1)[1], return_inverse=True, return_counts=True
    )
    alike = np.flatnonzero(counts[places] > 1)
    assert len(alike) >= 2
    origins = np.random.default_rng(0).permutation(alike.repeat(3))
    drawn = draw(Rows.of(rows[origins]), np.ones(len(origins)), len(origins), 0.5, 1)
    assert sorted(origins[drawn.positions]) == alike.tolist()
    assert set(drawn.weights) == {3}


def test_every_row_is_as_likely_to_be_drawn_but_those_set_apart_are_certain():
    apart, weights = np.arange(600) < 10, 1.0 * (np.arange(600) < 590)
    salts = np.random.default_rng(0).random(400)
    samples = [draw(Rows.of(X), weights, 145, salt, 1, apart).positions for salt in salts]
    counts = np.bincount(np.concatenate(samples), minlength=600)
    np.testing.assert_array_equal(counts[np.r_[:10, 590:600]], [400] * 10 + [0] * 10)
    assert abs(counts[10:590] - 100).max() < 45  # five standard deviations


@pytest.fixture(scope="module")
def model():
    return IBFCC(20, random_state=0).fit(X)._model


def test_a_tally_is_the_sum_of_the_scaled_rows(model):
    weights = np.random.default_rng(0).integers(3, size=600).astype(float)
    rows = X.toarray() * model.column_weights
    rows *= (weights * np.sqrt(X.sum(axis=1) / model.typical_total) / rows.sum(axis=1))[:, None]
    expected = rows.T @ np.eye(20)[model.place(Rows.of(X), 1).labels]
    found = Tally(model, 2).add(Rows.of(X), weights)
    np.testing.assert_allclose(found.sums, expected, rtol=1e-12)
    np.testing.assert_allclose(found.mass, expected.sum(axis=0), rtol=1e-12)
    assert found.n_entries == weights @ np.diff(X.indptr)


def test_a_tally_does_not_drift_where_floats_would_stop_growing(model):
    tally, once = Tally(model, 1), Tally(model, 1).add(Rows.of(X), np.ones(600))
    tally.restore(once._replace(sums=once.sums * 1e8, mass=once.mass * 1e8))
    found = tally.add(Rows.of(X), np.ones(600))
    np.testing.assert_allclose(found.sums - once.sums * 1e8, once.sums, rtol=1e-5)


def test_rounded_statistics_add_up_to_the_same_bits_in_any_order(model):
    rng = np.random.default_rng(0)
    parts = [Tally(model, 1).add(Rows.of(X[i::12]), np.ones(50)).rounded(600) for i in range(12)]
    total = reduce(Statistics.plus, parts)
    for _ in range(5):
        again = reduce(Statistics.plus, [parts[i] for i in rng.permutation(12)])
        np.testing.assert_equal(tuple(again), tuple(total))
    whole = Tally(model, 1).add(Rows.of(X), np.ones(600))
    np.testing.assert_allclose(total.sums, whole.sums, atol=1e-11)
    assert total.loss == pytest.approx(whole.loss)


def test_typicality_is_that_of_the_whole_corpus_and_not_of_its_sample():
    counts, groups = planted(6000, 5000, 4, tokens=30)
    fitted = IBFCC(4, random_state=0).fit_chunks(counts[:5000], sample_size=600)
    assert adjusted_rand_score(groups, fitted.predict(counts)) > 0.99
    assert 0.4 < np.median(fitted.typicality(counts[5000:])) < 0.6


def test_a_very_small_cluster_is_not_swamped_where_most_columns_are_rare():
    rng = np.random.default_rng(0)
    groups = rng.choice(8, 12_000, p=np.array([40, 25, 15, 8, 5, 4, 2.5, 0.5]) / 100)
    ranks = (10 * np.expm1(rng.random((12_000, 80)) * np.log(5000))).astype(int)
    columns = (ranks + 5000 * np.where(rng.random(ranks.shape) < 0.6, 8, groups[:, None])) % 50_000
    counts = sparse.csr_array(
        (np.ones(ranks.size), columns.ravel(), np.arange(0, ranks.size + 1, 80))
    )
    labels = IBFCC(8, random_state=0).fit_chunks(counts, sample_size=11_000).predict(counts)
    found = labels == np.bincount(labels[groups == 7]).argmax()
    assert np.sum(found & (groups == 7)) > 0.6 * np.sum(found | (groups == 7))
