"""stability."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from support import planted

from ibfcc import FCM, IBFCC, stability

X, GROUPS = planted()


@pytest.fixture(scope="module")
def model():
    return IBFCC(5, random_state=0).fit(X)


class ByColumn(IBFCC):
    """Reports the clusters that the first column names, and refits to those of the second."""

    def fit(self, X, y=None, sample_weight=None):
        assert np.count_nonzero(sample_weight) == 8
        self.labels_ = X[:, 1]
        return self

    def transform(self, X):
        return np.eye(3)[X[:, 0]]


def test_values_worked_by_hand():
    labels = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2]
    found = [2, 2, 2, 2, 0, 0, 0, 1, 1, 1]
    result = stability(ByColumn(3), np.c_[labels, found], n_resamples=3)
    np.testing.assert_allclose(result.clusters, [4 / 5, 2 / 4, 2 / 3])
    assert result.recurrence.tolist() == [1, 0, 0]
    assert result.rows.tolist() == [1, 1, 1, 1, 0, 1, 1, 0, 1, 1]


def test_planted_clusters_recur_and_the_model_is_left_alone(model):
    before = pickle.dumps(model)
    result = stability(model, X, random_state=0)
    assert min(result.clusters.min(), result.recurrence.min(), result.rows.min()) >= 0.9
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("numbers", [[0, 1, 2, 3], [3, 0, 2, 1]])
def test_a_needless_split_is_found_under_the_models_numbers(numbers):
    tight, diffuse = planted(200, 20, 2, 200, own=1)[0], planted(200, n_groups=1, tokens=200)[0]
    counts = sparse.block_diag([tight, diffuse])
    groups = np.arange(400) % 2 + 2 * (np.arange(400) >= 200)
    split = IBFCC(4, init=np.eye(4)[numbers][groups], random_state=0).fit(counts)
    result = stability(split, counts, random_state=0)
    assert result.clusters[numbers[:2]].min() > 0.8 > result.clusters[numbers[2:]].max()
    assert result.rows[groups < 2].mean() > 0.9 > result.rows[groups >= 2].mean()


def test_rows_between_clusters_waver():
    mixed = X[GROUPS == 0][:20] + X[GROUPS == 1][:20]
    counts = sparse.vstack([X[100:], mixed])
    rows = stability(IBFCC(5, random_state=0).fit(counts), counts, random_state=0).rows
    assert rows[:200].mean() > 0.95 > rows[200:].mean()


def test_noise_does_not_recur():
    counts = np.random.default_rng(0).poisson(0.1, (300, 500))
    result = stability(IBFCC(5, random_state=0).fit(counts), counts, random_state=0)
    assert result.clusters.max() < 0.5
    assert not result.recurrence.any()


def test_an_empty_cluster_has_no_stability():
    labels = np.repeat([0, 2], 5)
    assert stability(ByColumn(3), np.c_[labels, labels]).clusters.tolist() == [1, 0, 1]


def test_empty_rows_have_no_stability():
    counts = np.vstack([np.kron(np.eye(2), np.ones((10, 3))), np.zeros((5, 6))])
    fitted = IBFCC(2, random_state=0).fit(counts)
    result = stability(fitted, counts, random_state=0)
    assert result.clusters.tolist() == [1, 1]
    assert result.rows.tolist() == [1] * 20 + [0] * 5
    assert not stability(fitted, counts[20:]).clusters.any()


def test_one_cluster_always_recurs():
    result = stability(IBFCC(1).fit(X), X, n_resamples=2)
    assert result.clusters.tolist() == [1]
    assert result.rows.all()


def test_rows_without_weight_shape_no_refit():
    weights = (GROUPS < 3).astype(float)
    fitted = IBFCC(3, random_state=0).fit(X, sample_weight=weights)
    assert stability(fitted, X, sample_weight=weights, random_state=0).clusters.min() > 0.95
    assert stability(fitted, X, random_state=0).clusters.min() < 0.8


def test_other_estimators():
    table, _ = make_blobs(150, 5, centers=3, random_state=0)
    assert stability(FCM(3, random_state=0).fit(table), table, random_state=0).clusters.min() > 0.9


def test_a_seed_gives_one_result_on_any_threads_and_refits_are_silent(capsys):
    counts, _ = planted(3000, n_groups=3)
    results, calls = [], []
    for n_threads in (1, 3):
        fitted = IBFCC(4, n_threads=n_threads, random_state=0).fit(counts)
        fitted.set_params(verbose=True, callback=calls.append)
        results.append(stability(fitted, counts, n_resamples=3, random_state=1))
    np.testing.assert_array_equal(results[0].rows, results[1].rows)
    np.testing.assert_array_equal(results[0].clusters, results[1].clusters)
    assert (calls, capsys.readouterr().err) == ([], "")


def test_bad_arguments_are_named(model):
    with pytest.raises(NotFittedError):
        stability(IBFCC(), X)
    with pytest.raises(TypeError, match="not Pipeline"):
        stability(make_pipeline(model), X)
    with pytest.raises(ValueError, match="n_resamples"):
        stability(model, X, n_resamples=0)
    with pytest.raises(ValueError, match="features"):
        stability(model, X[:, :10])
