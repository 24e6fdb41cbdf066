"""The default method: its clusters, its temperatures, typicality and explanations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax, xlogy
from scipy.stats import spearmanr
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from support import planted

from ibfcc import IBFCC, TableEncoder

X, GROUPS = planted()


def fit(data=X, n_clusters=5, sample_weight=None, **settings):
    return IBFCC(n_clusters, random_state=0, **settings).fit(data, sample_weight=sample_weight)


def test_model_follows_the_documented_equations():
    counts = planted(tokens=150, own=0.5)[0].toarray() * np.geomspace(1, 50, 300)[:, None]
    model = fit(counts, t_u=0.5)
    totals = counts.sum(axis=1)
    mass = np.minimum(np.sqrt(totals / np.sort(totals)[150]), 4)
    rows = counts * model._model.column_weights
    rows *= (mass / rows.sum(axis=1))[:, None]
    sums = np.eye(5)[model.labels_].T @ rows
    costs = np.log(sums.sum(axis=1) + 0.3 * mass[:, None])
    costs -= xlogy(rows[:, None], sums + 0.3 * rows[:, None]).sum(axis=2) / mass[:, None]
    assert_allclose(model.memberships_, softmax(-costs / 0.5, axis=1), atol=1e-5)
    assert model.score(counts) == pytest.approx(-costs.min(axis=1) @ mass, rel=1e-5)

    profiles = sums / model._model.column_weights
    centers = profiles / profiles.sum(axis=1, keepdims=True)
    assert_allclose(model.cluster_centers_, centers, atol=1e-7)
    gains = np.maximum(xlogy(centers, centers * profiles.sum() / profiles.sum(axis=0)), 0)
    assert_allclose(model.feature_memberships_, gains / gains.sum(axis=1, keepdims=True), atol=1e-7)


def test_many_groups_in_many_dimensions():
    data, groups = planted(5000, 50_000, 25)
    model = fit(data, 25)
    assert adjusted_rand_score(groups, model.labels_) > 0.99
    assert model.memberships_.max(axis=1).mean() > 0.9


def test_unequal_groups_are_found_and_numbered_by_size():
    data, groups = planted(3000, 3000, 6, shares=[40, 20, 8, 4, 2, 1])
    assert_array_equal(fit(data, 6).labels_, groups)


def test_noise_gets_soft_memberships():
    noise = np.random.default_rng(0).poisson(0.05, (2000, 1000))
    assert fit(noise).memberships_.max(axis=1).mean() < 0.6


def test_one_telling_column_gets_sharp_memberships():
    rng = np.random.default_rng(0)
    table = np.c_[np.arange(200) % 2 * 20 + rng.normal(size=200)]
    assert fit(TableEncoder().fit_transform(table), 2).memberships_.max(axis=1).mean() > 0.95


def test_temperatures_change_sharpness_and_not_clusters():
    model = fit()
    softer, crisp = fit(t_u=5 * model.t_u_, t_v=3), fit(t_u=1e-300, t_v=1e-300)
    assert_array_equal(softer.labels_, model.labels_)
    assert_array_equal(crisp.memberships_, np.eye(5)[model.labels_])
    assert (softer.memberships_.max(axis=1) < model.memberships_.max(axis=1)).all()
    tops = [found.feature_memberships_.max(axis=1) for found in (softer, model, crisp)]
    assert (np.diff(tops, axis=0) > 0).all()
    assert (softer.t_v_, model.t_v_) == (3, 1)


@pytest.mark.parametrize("t_u", [1e4, 1e300])
def test_a_forced_collapse_warns(t_u):
    with pytest.warns(ConvergenceWarning, match="close to 1/5.*t_u"):
        assert_allclose(fit(t_u=t_u).memberships_, 0.2, atol=0.01)


@pytest.mark.parametrize("name", ["t_u", "t_v", "method"])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, "hot", None])
def test_illegal_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        fit(**{name: value})


def test_an_enormous_row_spoils_nothing():
    giant = np.random.default_rng(0).multinomial(10**6, np.full(2000, 1 / 2000))
    model = fit(sparse.vstack([X, sparse.csr_array(giant[None])]).astype(np.float32))
    assert adjusted_rand_score(GROUPS, model.labels_[:300]) == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 10**6),
    st.integers(1, 40),
    st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 33]),
    st.sampled_from([0.05, 1, 30]),
)
def test_weights_are_repeats_and_order_is_irrelevant(seed, n_columns, n_clusters, density):
    rng = np.random.default_rng(seed)
    data = rng.poisson(density, (n_clusters + rng.integers(30), n_columns))
    weights = rng.integers(1, 4, len(data))
    data[0, 0] += 1
    model = fit(data, n_clusters, weights)
    assert_allclose(model.memberships_.sum(axis=1), 1)
    assert_array_equal(model.labels_, model.memberships_.argmax(axis=1))
    assert ((model.typicality(data) >= 0) & (model.typicality(data) <= 1)).all()
    repeated = fit(rng.permutation(data.repeat(weights, axis=0)), n_clusters)
    assert_array_equal(repeated.transform(data), model.memberships_)


def test_weights_decide_what_gets_a_cluster():
    weights = np.where(GROUPS < 2, 1, 1e-3)
    labels = fit(n_clusters=2, sample_weight=weights).labels_
    assert adjusted_rand_score(GROUPS[GROUPS < 2], labels[GROUPS < 2]) == 1


def test_more_starts_keep_the_lowest_objective():
    data = planted(own=0.25)[0]
    one, four = (
        np.array(
            [
                IBFCC(5, n_init=n, random_state=seed).fit(data).objective_history_[-1]
                for seed in range(4)
            ]
        )
        for n in (1, 4)
    )
    assert (four <= one).all()
    assert four.sum() < one.sum()


def test_typicality_tells_strangers_and_not_length():
    lengths = (20, 60, 200)
    rows = [planted(900, tokens=tokens, seed=tokens)[0] for tokens in lengths]
    model = fit(sparse.vstack([part[:600] for part in rows]))
    own = model.typicality(sparse.vstack([part[600:] for part in rows]))
    shuffled = np.random.default_rng(0).permutation(2000)
    strangers = model.typicality(sparse.vstack([part[600:, shuffled] for part in rows]))
    assert roc_auc_score(np.arange(1800) < 900, np.r_[own, strangers]) > 0.99
    assert abs(spearmanr(own, np.repeat(lengths, 300))[0]) < 0.4
    assert_allclose(np.quantile(own, [0.25, 0.5, 0.75]), [0.25, 0.5, 0.75], atol=0.15)


def test_unseen_columns_and_empty_rows_are_not_typical():
    model = fit(sparse.hstack([X, sparse.csr_array((300, 1))]))
    rows = np.c_[X[[0, 0, 0]].toarray() * [[1], [1], [0]], [0, 180, 0]]
    whole, diluted, empty = model.typicality(rows)
    assert diluted == pytest.approx(whole / 4)
    assert empty == 0


def test_typicality_of_a_table():
    flowers, encoder = load_iris().data, TableEncoder()
    model = fit(encoder.fit_transform(flowers), 3)
    chimera = [[7.5, 4.2, 1.2, 2.4]]
    usual = model.typicality(encoder.transform(flowers))
    assert model.typicality(encoder.transform(chimera))[0] < min(usual.min(), 0.05)
    assert 0.3 < np.median(usual) < 0.7


@pytest.mark.parametrize(
    "guidance", [{}, {"known_labels": [0, 1, 2, 3, 4, 0, 1, 2, 3, 3] + [-1] * 290}]
)
def test_contributions_add_up_to_the_difference_in_cost(guidance):
    model = IBFCC(5, t_u=0.5, random_state=0).fit(X, **guidance)
    row = 2 * X[[0]] + X[[1]]
    memberships = model.transform(row)[0]
    for cluster, against in ((None, None), (3, 1)):
        found = model.explain(row, cluster, against)
        odds = memberships[found.cluster] / memberships[found.against]
        assert found.contributions.sum() == pytest.approx(0.5 * np.log(odds), abs=1e-5)
        assert sorted(found.features) == sorted(row.indices)
        assert (np.diff(found.contributions) <= 0).all()
    found = model.explain(row.toarray()[0], feature_names=np.arange(2000) // 400)
    assert [found.against, found.cluster] == memberships.argsort()[-2:].tolist()
    assert (found.features[0], found.features[-1]) == (0, 1)


def test_explain_refuses_what_it_cannot_explain():
    model = fit()
    with pytest.raises(ValueError, match="one row, not 2"):
        model.explain(X[:2])
    with pytest.raises(ValueError, match="no cluster 5"):
        model.explain(X[[0]], 5)
    assert model.explain(np.zeros(2000)).features == []


@pytest.mark.parametrize("seed", range(6))
def test_close_blobs_are_not_merged_to_leave_a_cluster_empty(seed):
    points, groups = make_blobs(600, 10, centers=10, random_state=seed)
    model = IBFCC(10, random_state=seed).fit(TableEncoder().fit_transform(points))
    assert adjusted_rand_score(groups, model.labels_) > 0.99


@pytest.mark.parametrize("n_clusters", [3, 6])
def test_spare_clusters_do_not_blur_the_others(n_clusters):
    with pytest.warns(ConvergenceWarning, match="empty"):
        model = fit(np.kron(np.eye(2), np.ones((8, 3))), n_clusters)
    assert adjusted_rand_score(np.arange(16) // 8, model.labels_) == 1


@pytest.mark.parametrize("seed", range(4))
def test_long_rows_in_unequal_groups_leave_no_cluster_empty(seed):
    shares = np.geomspace(10, 1, 12)
    counts, groups = planted(1500, 20_000, 12, tokens=600, own=0.4, seed=seed, shares=shares)
    model = IBFCC(12, random_state=seed).fit(counts)
    assert adjusted_rand_score(groups, model.labels_) > 0.99
