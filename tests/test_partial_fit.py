"""Learning from a stream of batches."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from support import planted

import ibfcc
from ibfcc import IBFCC

X, GROUPS = planted(2000, 1000, 5, tokens=25, own=0.6)


def streamed(bounds, model=None, matrix=X):
    model = model or IBFCC(5, random_state=0)
    for start, stop in pairwise(bounds):
        model.partial_fit(matrix[start:stop])
    return model


def test_the_first_batch_is_a_fit():
    first = IBFCC(5, random_state=0).fit(X[:200])
    np.testing.assert_array_equal(streamed([0, 200]).memberships_, first.memberships_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("first", [5, 20])
def test_later_batches_mend_what_a_tiny_first_one_found(first):
    model = streamed([0, first])
    assert adjusted_rand_score(GROUPS, model.predict(X)) < 0.8
    streamed([first, first + 1, *range(40, 2001, 70)], model)
    assert adjusted_rand_score(GROUPS, model.predict(X)) > 0.97


def test_numbers_stay_and_memberships_are_of_the_last_batch():
    model = streamed([0, 500])
    before = model.predict(X)
    streamed([500, 1000, 1007], model)
    assert np.mean(model.predict(X) == before) > 0.97
    np.testing.assert_array_equal(model.memberships_, model.transform(X[1000:1007]))
    np.testing.assert_array_equal(model.labels_, model.predict(X[1000:1007]))


def test_columns_that_only_later_batches_use_are_learnt():
    markers = sparse.csr_array(3 * np.eye(5)[GROUPS] * (np.arange(2000) >= 500)[:, None])
    wide = sparse.hstack([X, markers], format="csr")
    model = streamed([0, 500, 1000], matrix=wide)
    labels = model.predict(np.eye(1005)[1000:])
    assert adjusted_rand_score(GROUPS[:50], model.predict(wide[:50])) == 1
    np.testing.assert_array_equal(labels, model.predict(wide[:5]))
    assert [model.top_features(1)[label] for label in labels] == [[j] for j in range(1000, 1005)]
    assert model.explain(wide[[600]]).features[0] == 1000


def test_a_saved_model_resumes_to_the_same_bits(tmp_path):
    model = streamed([0, 300, 600])
    model.save(tmp_path / "model")
    twins = [ibfcc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    expected = streamed([600, 900, 1200], model).transform(X)
    for twin, threads in zip(twins, (1, 3), strict=True):
        twin.set_params(n_threads=threads)
        np.testing.assert_array_equal(streamed([600, 900, 1200], twin).transform(X), expected)


def test_the_model_does_not_grow():
    model = streamed([0, 400, 500])
    size = len(pickle.dumps(model))
    assert len(pickle.dumps(streamed(range(500, 2001, 100), model))) < size + 200


def test_weights_count_as_copies_and_empty_rows_as_nothing():
    weights = np.arange(300) % 3
    batch = X[300:600]
    copies = sparse.vstack([batch[np.repeat(np.arange(300), weights)], 0 * batch], format="csr")
    weighted = streamed([0, 300]).partial_fit(batch, sample_weight=weights)
    repeated = streamed([0, 300]).partial_fit(copies).partial_fit(0 * batch)
    np.testing.assert_array_equal(weighted.transform(X), repeated.transform(X))


def test_typicality_keeps_up_with_the_growing_sums():
    model = streamed([0, *range(100, 1501, 200)])
    assert 0.25 < np.median(model.typicality(X[1500:])) < 0.75


def test_a_table_streams_too():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=600)
    table = rng.uniform(2, 4, (3, 8))[groups] + rng.normal(0, 0.1, (600, 8))
    model = streamed(range(0, 601, 60), IBFCC(3, random_state=0), table)
    assert adjusted_rand_score(groups, model.predict(table)) == 1


def test_a_bad_batch_leaves_the_model_as_it_was():
    model = streamed([0, 300, 600])
    before = model.transform(X)
    with pytest.raises(ValueError, match="Negative"):
        model.partial_fit(-X)
    with pytest.raises(ValueError, match="999 features"):
        model.partial_fit(X[:, 1:])
    with pytest.raises(ValueError, match="n_clusters"):
        model.set_params(n_clusters=4).partial_fit(X)
    np.testing.assert_array_equal(model.transform(X), before)
    assert not hasattr(IBFCC(method="published"), "partial_fit")
