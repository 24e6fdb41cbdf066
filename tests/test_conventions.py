"""What every estimator promises: scikit-learn's conventions, and sound results on odd input."""

import copy
import pickle
import warnings
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from support import planted

import ibfcc

ESTIMATORS = {
    "annealed": ibfcc.IBFCC,
    "published": partial(ibfcc.IBFCC, method="published"),
    "FCM": ibfcc.FCM,
    "spherical": partial(ibfcc.FCM, spherical=True),
    "FCCM": ibfcc.FCCM,
    "FCCI": ibfcc.FCCI,
    "RFCC": ibfcc.RFCC,
}
X, GROUPS = planted()

may_warn = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=ESTIMATORS, scope="module")
def make(request):
    return partial(ESTIMATORS[request.param], n_clusters=5, random_state=0)


@pytest.fixture(scope="module")
def model(make):
    return make().fit(X)


def assert_sound(model, data):
    memberships = model.memberships_
    assert memberships.shape == (data.shape[0], model.n_clusters)
    assert_allclose(memberships.sum(axis=1), 1, atol=1e-5)
    assert memberships.min() >= 0
    assert_array_equal(memberships, model.transform(data))
    assert_array_equal(model.labels_, model.predict(data))
    assert_array_equal(model.labels_, memberships.argmax(axis=1))
    assert_allclose(model.feature_memberships_.sum(axis=1), 1, atol=1e-6)
    assert_allclose(model.feature_partition_.sum(axis=1), 1, atol=1e-6)
    assert np.isfinite(model.cluster_centers_).all()
    assert np.isfinite(model.objective_history_).all()
    assert len(model.objective_history_) == model.n_iter_ >= 1


def assert_same(fitted, model):
    assert_array_equal(fitted.labels_, model.labels_)
    assert_allclose(fitted.memberships_, model.memberships_, atol=1e-4)


def expected_failures(estimator):
    if not estimator.__sklearn_tags__().input_tags.positive_only:
        return {}
    return {"check_clustering": "It feeds negative data. test_blobs is its equivalent."}


@pytest.mark.filterwarnings("ignore")
@estimator_checks.parametrize_with_checks(
    [estimator(n_clusters=3) for estimator in ESTIMATORS.values()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@may_warn
@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
    ],
)
def test_names_and_set_output(make, check):
    estimator = make(n_clusters=2)
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_blobs(make):
    rng = np.random.default_rng(0)
    groups = np.arange(60) % 3
    blobs = np.abs(1 + 8 * np.eye(3)[groups] + rng.normal(0, 0.5, (60, 3)))
    labels = make(n_clusters=3).fit_predict(blobs.tolist())
    assert labels.dtype == np.int64
    assert adjusted_rand_score(groups, labels) > 0.9


def test_groups_are_found_and_memberships_are_sharp(model):
    assert_sound(model, X)
    assert adjusted_rand_score(GROUPS, model.labels_) > 0.95
    assert model.memberships_.max(axis=1).mean() > 0.9


def test_pipeline_keeps_emptied_documents_in_place(make):
    texts = ["heart attack artery", "", "heart artery pulse", "the of and", "tumour cell growth"]
    texts += ["cell tumour biopsy", "attack pulse heart", "growth biopsy cell"]
    pipeline = make_pipeline(CountVectorizer(stop_words="english"), make(n_clusters=2))
    memberships = pipeline.fit_transform(texts)
    assert_allclose(memberships[[1, 3]], 0.5)
    assert adjusted_rand_score([0, 0, 1, 1, 0, 1], memberships[[0, 2, 4, 5, 6, 7]].argmax(1)) == 1
    assert_allclose(pipeline.transform(["", "unseen words"]), 0.5)


def test_biclusters_and_terms_share_one_numbering(model):
    for cluster, top in enumerate(model.top_features(5)):
        rows, columns = model.get_indices(cluster)
        assert_array_equal(rows, np.flatnonzero(model.row_labels_ == cluster))
        assert_array_equal(columns, np.flatnonzero(model.column_labels_ == cluster))
        group = np.bincount(GROUPS[rows]).argmax()
        assert [column // 400 for column in top] == [group] * 5
        assert set(top) <= set(columns)
        assert_array_equal(model.feature_partition_[top].argmax(axis=1), cluster)
        assert model.get_submatrix(cluster, X).shape == model.get_shape(cluster)


def test_feature_names(make, model):
    names = [f"term {column}" for column in range(X.shape[1])]
    expected = [[names[column] for column in top] for top in model.top_features(3)]
    assert model.top_features(3, names) == expected
    assert make().fit(pd.DataFrame(X.toarray(), columns=names)).top_features(3) == expected
    with pytest.raises(ValueError, match="1999 feature_names for 2000"):
        model.top_features(3, names[1:])


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_scale_changes_nothing(make, model, factor):
    assert_same(make().fit(X * factor), model)


@may_warn
@pytest.mark.parametrize(
    ("data", "n_clusters"),
    [(X[:6], 6), (X, 1), (X[[0] * 9], 3), (X[[0, 1] * 5], 4), (X[:1], 1), (np.ones((7, 1)), 2)],
)
def test_few_distinct_rows(make, data, n_clusters):
    assert_sound(make(n_clusters=n_clusters).fit(data), data)


def test_empty_clusters_are_reported(make):
    with pytest.warns(ConvergenceWarning, match="empty|all alike"):
        make(n_clusters=4).fit(X[[0, 1] * 5])
    with pytest.raises(ValueError, match="n_samples=4 should be >= n_clusters=5"):
        make().fit(X[:4])


def test_empty_rows_and_stored_zeros_have_no_effect(make, model):
    gaps = np.insert(X.toarray(), [0, 150, 300], 0, axis=0)
    stored = sparse.csr_array(gaps + (np.arange(gaps.size).reshape(gaps.shape) % 97 == 0))
    stored.data[:] = gaps[stored.nonzero()]
    fitted = make().fit(stored)
    assert_allclose(fitted.memberships_[[0, 151, 302]], 0.2)
    assert_allclose(np.delete(fitted.memberships_, [0, 151, 302], 0), model.memberships_, atol=1e-6)
    with pytest.raises(ValueError, match="all zeros"):
        make().fit(sparse.csr_array((10, 10)))


def test_empty_columns_keep_their_places(make):
    wide = np.insert(X.toarray(), [0, 1000, 2000], 0, axis=1)
    fitted = make().fit(wide)
    assert_sound(fitted, wide)
    assert adjusted_rand_score(GROUPS, fitted.labels_) > 0.95
    assert_allclose(fitted.feature_partition_[[0, 1001, 2002]], 0.2)
    assert not fitted.cluster_centers_[:, [0, 1001, 2002]].any()


def test_block_diagonal(make):
    blocks = np.kron(np.eye(2), np.ones((3, 3)))
    fitted = make(n_clusters=2).fit(blocks)
    assert_sound(fitted, blocks)
    assert fitted.converged_
    assert adjusted_rand_score([0, 0, 0, 1, 1, 1], fitted.labels_) == 1


def with_index_types(indices, indptr):
    changed = X.copy()
    changed.indices, changed.indptr = X.indices.astype(indices), X.indptr.astype(indptr)
    return changed


def unsorted():
    order = np.concatenate([part[::-1] for part in np.split(np.arange(X.nnz), X.indptr[1:-1])])
    return sparse.csr_array((X.data[order], X.indices[order], X.indptr), X.shape)


def split_in_two():
    parts = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr
    return sparse.csr_array(parts, X.shape)


FORMS = {
    "int64": partial(with_index_types, np.int64, np.int64),
    "int64 indices": partial(with_index_types, np.int64, np.int32),
    "int64 indptr": partial(with_index_types, np.int32, np.int64),
    "matrix": partial(sparse.csr_matrix, X),
    "dense": X.toarray,
    "fortran": partial(X.toarray, order="F"),
    "frame": lambda: pd.DataFrame(X.toarray()),
    "unsorted": unsorted,
    "duplicates": split_in_two,
    **{name: partial(X.asformat, name) for name in ("csc", "coo", "bsr", "lil", "dok", "dia")},
    **{name: partial(X.astype, name) for name in ("float32", "int64", "int32", "uint8", "uint64")},
}


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(make, model, form):
    data = FORMS[form]()
    fitted = make().fit(data)
    assert_same(fitted, model)
    assert fitted.memberships_.dtype == (np.float32 if form == "float32" else np.float64)


def test_booleans(make):
    assert_same(make().fit(X.astype(bool)), make().fit(X.astype(bool).astype(float)))


@pytest.mark.parametrize("form", [unsorted, split_in_two])
def test_input_is_not_changed_and_may_be_read_only(make, model, form, tmp_path):
    data = form()
    before = pickle.dumps((data.data, data.indices, data.indptr))
    make().fit(data)
    assert pickle.dumps((data.data, data.indices, data.indptr)) == before
    joblib.dump(data, tmp_path / "data")
    assert_same(make().fit(joblib.load(tmp_path / "data", mmap_mode="r")), model)


def test_copies_predict_alike(model, tmp_path):
    joblib.dump(model, tmp_path / "mapped")
    model.save(tmp_path / "saved")
    mapped = joblib.load(tmp_path / "mapped", mmap_mode="r")
    pickled = pickle.loads(pickle.dumps(model))
    for twin in (mapped, pickled, copy.deepcopy(model), ibfcc.load(tmp_path / "saved")):
        assert_array_equal(twin.transform(X), model.memberships_)
        assert twin.top_features() == model.top_features()


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(
    ("array", "position", "value"),
    [("indices", 50, 2000), ("indices", 50, -1), ("indptr", 7, 10**8), ("indptr", 7, -3)],
)
def test_broken_matrices_are_refused(make, model, layout, array, position, value):
    broken = X.asformat(layout).copy()
    getattr(broken, array)[position] = value
    for call in (make().fit, model.transform):
        with pytest.raises(ValueError, match=f"broken {layout.upper()} matrix"):
            call(broken)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0])
@pytest.mark.parametrize("weight", [0, 1])
def test_bad_values_are_located(make, model, value, weight):
    if value < 0 and not model.__sklearn_tags__().input_tags.positive_only:
        pytest.skip("This estimator takes negative values.")
    bad, weights = X.toarray(), np.ones(300)
    bad[17, 23], weights[17] = value, weight
    for call in (partial(make().fit, sample_weight=weights), model.transform):
        for form in (bad, sparse.csr_array(bad)):
            with pytest.raises(ValueError, match=r"row 17, column 23.*TableEncoder"):
                call(form)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"max_iter": 0},
        {"tol": -1},
        {"n_init": "many"},
        {"n_threads": 0},
        {"init": "k-means++"},
        {"init": np.ones((3, 5))},
        {"init": np.zeros((300, 5))},
        {"random_state": -1},
        {"callback": 3},
    ],
)
def test_bad_settings_are_named(make, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        make(**setting).fit(X)


def test_a_failed_fit_leaves_the_old_one_whole(make, model):
    fresh, fitted = make(), copy.deepcopy(model)
    for estimator in (fresh, fitted):
        with pytest.raises(ValueError, match="NaN"):
            estimator.fit(np.full((9, 3), np.nan))
    assert_sound(fitted, X)
    assert not hasattr(fresh, "n_features_in_")
    with pytest.raises(NotFittedError):
        fresh.predict(X)


def test_threads_change_no_bit(make):
    data, _ = planted(3000, 3000, 12, 40, own=0.4)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    first, *others = (
        make(n_clusters=12, n_threads=threads, max_iter=12).fit(data)
        for threads in (1, 2, 3, 8, 64)
    )
    for other in others:
        assert_array_equal(other.memberships_, first.memberships_)
        assert_array_equal(other.feature_memberships_, first.feature_memberships_)
        assert_array_equal(other.objective_history_, first.objective_history_)
    make(random_state=None).fit(X)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@may_warn
@pytest.mark.parametrize("setting", [{"n_init": 3}, {"max_iter": 1}, {}])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fit_and_predict_agree_in_any_batch(make, setting, dtype):
    data = planted(own=0.3)[0].astype(dtype)
    fitted = make(**setting).fit(data)
    assert_sound(fitted, data)
    assert fitted.n_iter_ <= fitted.max_iter
    for rows in ([7], [250, 3, 3], slice(100, 133)):
        assert_array_equal(fitted.transform(data[rows]), fitted.memberships_[rows])


def test_a_start_keeps_its_numbering(make):
    order = np.array([3, 0, 4, 1, 2])
    fitted = make(init=np.eye(5)[order[GROUPS]] + 0.05).fit(X)
    assert np.mean(fitted.labels_ == order[GROUPS]) > 0.98


def test_score_prefers_the_rows_that_were_fitted(model):
    shuffled = X[:, np.random.default_rng(0).permutation(2000)]
    assert model.score(X) > model.score(shuffled)
    assert model.score(X, sample_weight=np.full(300, 2)) == pytest.approx(2 * model.score(X))


def test_progress_and_stopping(make, capsys):
    seen = []

    def stop_at_two(progress):
        seen.append(progress)
        return progress.iteration == 2

    data = planted(own=0.3)[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted = make(callback=stop_at_two, verbose=True).fit(data)
    assert_sound(fitted, data)
    assert [progress.iteration for progress in seen] == [1, 2]
    assert not fitted.converged_
    assert_array_equal(fitted.objective_history_, [progress.objective for progress in seen])
    assert capsys.readouterr().err.count("objective") == 2
