import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from ibfcc import metrics

# Cluster 0 holds a a b; cluster 1 holds a b b b c.
CLASSES = list("aababbbc")
LABELS = [0, 0, 0, 1, 1, 1, 1, 1]


def scipy_log_p_values(classes, labels):
    table = contingency_matrix(classes, labels)
    sizes = table.sum(axis=1, keepdims=True)
    return stats.hypergeom.logsf(table - 1, table.sum(), sizes, table.sum(axis=0)).min(axis=0)


def mutual_information(joint):
    return (
        stats.entropy(joint.sum(axis=0))
        + stats.entropy(joint.sum(axis=1))
        - stats.entropy(joint.ravel())
    )


def test_worked_example():
    assert metrics.f_measure(CLASSES, LABELS) == pytest.approx((3 * 4 / 6 + 4 * 6 / 9 + 2 / 6) / 8)
    within = 3 * stats.entropy([2, 1], base=10) + 5 * stats.entropy([1, 3, 1], base=10)
    assert metrics.entropy(CLASSES, LABELS) == pytest.approx(within / 8)
    assert_allclose(metrics.p_values(CLASSES, LABELS), [16 / 56, 28 / 56])
    assert metrics.clustering_score(CLASSES, LABELS) == pytest.approx(0.05)
    assert metrics.clustering_score(CLASSES, LABELS, cutoff=0.4) == pytest.approx(1 / 7 + 0.2)
    assert metrics.empty_clusters(LABELS, 5) == 3


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        pd.Series,
        pd.Categorical,
        lambda classes: [(name, 1) for name in classes],
        lambda classes: [{"a": 1, "b": "1", "c": None}[name] for name in classes],
        lambda classes: np.array([-ord(name) / 7 for name in classes]),
    ],
)
def test_labels_may_be_of_any_type(convert):
    for score in (metrics.f_measure, metrics.entropy, metrics.clustering_score):
        assert score(convert(CLASSES), LABELS) == pytest.approx(score(CLASSES, LABELS))
        assert score(LABELS, convert(CLASSES)) == pytest.approx(score(LABELS, CLASSES))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=60))
def test_scores_agree_with_scipy_and_scikit_learn(pairs):
    classes, labels = np.transpose(pairs)
    assert_allclose(
        metrics.log_p_values(classes, labels), scipy_log_p_values(classes, labels), atol=1e-10
    )
    remaining = stats.entropy(np.bincount(classes)) - mutual_info_score(classes, labels)
    assert metrics.entropy(classes, labels, base=np.e) == pytest.approx(remaining, abs=1e-12)
    assert metrics.f_measure(classes, 7 - classes) == 1


@pytest.mark.parametrize("agreement", [0, 0.02, 0.9])
def test_log_p_values_hold_on_large_clusters(agreement):
    rng = np.random.default_rng(0)
    classes, noise = rng.integers(3, size=(2, 30_000))
    labels = np.where(rng.random(30_000) < agreement, classes, noise)
    found = metrics.log_p_values(classes, labels)
    assert np.isfinite(found).all()
    assert_allclose(found, scipy_log_p_values(classes, labels), rtol=1e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_partition_scores(dtype):
    memberships = np.tile(np.array([[1, 0], [0.5, 0.5]], dtype), (10_000, 1))
    assert metrics.partition_coefficient(memberships) == pytest.approx(0.75)
    assert metrics.partition_entropy(memberships) == pytest.approx(np.log(2) / 2)
    assert metrics.partition_entropy(memberships, base=2) == pytest.approx(0.5)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, sparse.csr_array, sparse.coo_matrix])
def test_information_retained_agrees_with_dense_entropies(convert):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.7, (20_000, 6))
    labels = X[:, :3].argmax(axis=1)
    crisp = np.eye(3)[labels]
    for given_as, weights in [(labels, crisp), (0.7 * crisp + 0.1,) * 2]:
        expected = mutual_information(weights.T @ X) / mutual_information(X)
        assert metrics.information_retained(convert(X), given_as) == pytest.approx(expected)


def test_information_retained_at_its_limits():
    X = np.array([[3, 0, 1], [0, 0, 0], [1, 2, 0]])
    assert metrics.information_retained(X, [0, 0, 0]) == pytest.approx(0)
    assert metrics.information_retained(X * 1e-12, [0, 1, 2]) == pytest.approx(1)
    assert metrics.information_retained([[1, 2], [2, 4]], [0, 0]) == 1


def test_duplicate_entries_are_summed_in_a_copy():
    X = sparse.csr_array(([1.0, 2, 1, 5, 1, 1], [1, 0, 1, 0, 1, 2], [0, 3, 4, 6]))
    expected = metrics.information_retained(X.toarray(), [0, 0, 1])
    assert metrics.information_retained(X, [0, 0, 1]) == pytest.approx(expected)
    assert X.indices.tolist() == [1, 0, 1, 0, 1, 2]


def test_memory_is_linear():
    size = 200_000
    each = np.arange(size)
    tracemalloc.start()
    assert metrics.f_measure(each, each) == 1
    assert metrics.clustering_score(each, each) == pytest.approx(1 / size)
    retained = metrics.information_retained(sparse.eye_array(size), each % 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert retained == pytest.approx(np.log(4) / np.log(size))
    assert peak < 500 * size


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.f_measure([0, 1], [0]), "2 classes but 1 labels"),
        (lambda: metrics.f_measure([], []), "one label per row"),
        (lambda: metrics.f_measure([0, 1], np.eye(2)), "one label per row"),
        (lambda: metrics.entropy(["a", np.nan], [0, 1]), "classes holds NaN"),
        (lambda: metrics.entropy([0, 1], np.array([np.nan, 1])), "labels holds NaN"),
        (lambda: metrics.entropy([0], [0], base=1), "base"),
        (lambda: metrics.clustering_score([0], [0], cutoff=0), "cutoff"),
        (lambda: metrics.empty_clusters([0, 1, 2], 2), "3 clusters"),
        (lambda: metrics.partition_entropy([0.5, 0.5]), "rows by clusters"),
        (lambda: metrics.partition_coefficient([[1, 1]]), "sum to 1"),
        (lambda: metrics.information_retained([[1, -1]], [0]), "non-negative"),
        (lambda: metrics.information_retained([[0, 0]], [0]), "all zeros"),
        (lambda: metrics.information_retained([[1, 1]], [0, 1]), "for 2 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
