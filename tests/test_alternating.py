"""The published method and its rivals, against their equations."""

from functools import partial

import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from support import planted

from ibfcc import FCCI, FCCM, FCM, IBFCC, RFCC
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.alternating import start

Published, Spherical = partial(IBFCC, method="published"), partial(FCM, spherical=True)

# Each estimator, its oracle, and settings at which `small` gives soft, distinct clusters.
CASES = {
    "published": (Published, oracles.published, {"t_u": 1.5e-4, "t_v": 0.02}),
    "FCCI": (FCCI, oracles.fcci, {"t_u": 0.1, "t_v": 40.0}),
    "FCCM": (FCCM, oracles.fccm, {"t_u": 0.1, "t_v": 20.0}),
    "RFCC": (RFCC, oracles.rfcc, {"t_u": 0.1, "t_v": 20.0, "t_r": 0.2}),
    "FCM": (FCM, oracles.fcm, {"m": 1.3}),
    "spherical": (Spherical, partial(oracles.fcm, spherical=True), {"m": 1.6}),
}
EXACT = {"rtol": 1e-9, "atol": 1e-12}

may_warn = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
each_case = pytest.mark.parametrize("name", CASES)


def small(n_clusters=3, empty_columns=(), seed=0):
    """Dense counts, and random memberships that lean to their groups."""
    counts, groups = planted(45, 30, 3, 20, seed=seed)
    init = np.random.default_rng(seed).dirichlet(np.ones(n_clusters), 45)
    init += 0.5 * np.eye(n_clusters)[groups]
    return np.insert(counts.toarray(), list(empty_columns), 0, axis=1), oracles.unit_sum(init)


def fit(name, X, init, n_iter, **changes):
    estimator, _, settings = CASES[name]
    return estimator(init.shape[1], init=init, max_iter=n_iter, tol=0, **settings | changes).fit(X)


@may_warn
@each_case
@pytest.mark.parametrize("n_clusters", [3, 9, 35])
@pytest.mark.parametrize("empty_columns", [(), (0, 7, 7, 30)])
def test_agrees_with_the_dense_equations(name, n_clusters, empty_columns):
    X, init = small(n_clusters, empty_columns)
    settings = dict(CASES[name][2])
    if name in ("FCCM", "RFCC"):  # Many small clusters would melt.
        settings["t_u"] *= 3 / n_clusters
        settings["t_v"] *= (3 / n_clusters) ** 0.5
    model = fit(name, sparse.csr_array(X), init, 6, **settings)
    states = oracles.iterate(CASES[name][1], X, init, model.n_iter_, **settings)
    assert states[-1].U.std() > 0.01, "Uniform memberships would show nothing."
    assert_allclose(model.objective_history_, [state.J for state in states], **EXACT)
    assert_allclose(model.memberships_, states[-1].U.T, rtol=1e-9, atol=1e-100)
    assert_allclose(model.cluster_centers_, states[-1].P, **EXACT)
    if hasattr(states[-1], "V"):
        assert_allclose(model.feature_memberships_, states[-1].V, **EXACT)


@each_case
def test_auto_is_the_same_iteration_at_the_temperatures_that_it_reports(name):
    estimator, step, settings = CASES[name]
    X, init = small()
    model = estimator(3, init=init).fit(X)
    found = {key: getattr(model, f"{key}_") for key in settings}
    last = oracles.iterate(step, X, init, model.n_iter_, **found)[-1]
    assert_allclose(model.memberships_, last.U.T, **EXACT)

    model = estimator(3, random_state=0).fit(X)
    found = {key: getattr(model, f"{key}_") for key in settings}
    again = estimator(3, random_state=0, **found).fit(X)
    assert_allclose(again.memberships_, model.memberships_, **EXACT)


@each_case
def test_stops_when_no_membership_moves_by_more_than_tol(name):
    estimator, step, settings = CASES[name]
    X, init = small()
    states = oracles.iterate(step, X, init, 60, **settings)
    changes = np.abs(np.diff([init.T, *(state.U for state in states)], axis=0)).max(axis=(1, 2))
    model = estimator(3, init=init, tol=1e-4, **settings).fit(X)
    assert model.converged_
    assert model.n_iter_ == 1 + np.flatnonzero(changes <= 1e-4)[0]


def test_new_rows_follow_eq_7_even_in_unseen_columns():
    X, init = small(empty_columns=(0, 7))
    model, settings = fit("published", X, init, 4), CASES["published"][2]
    last = oracles.iterate(oracles.published, X, init, 4, **settings)[-1]
    new = np.random.default_rng(1).poisson(0.7, (10, 32)).astype(float)
    new[0, [0, 8]] = 2
    parts = last.V[:, None] * oracles.information_loss(oracles.unit_sum(new), last.P, last.n, 45)
    costs = parts.sum(axis=2).T
    assert_allclose(model.transform(new), softmax(-costs / settings["t_u"], axis=1), **EXACT)

    rows = Rows.of(sparse.csr_array(new))
    assert_allclose(model._model.costs(rows, 1), costs, rtol=1e-9)
    columns, values = model._model.contributions(rows.take(np.array([0])))
    assert_allclose(values, parts[:, 0, columns].T, **EXACT)
    assert_allclose(values.sum(axis=0), costs[0], rtol=1e-9)


@each_case
def test_a_row_of_unseen_columns_is_empty(name):
    X, init = small(empty_columns=(0,))
    model, row = fit(name, X, init, 3), np.eye(1, 31)
    assert_array_equal(model.transform(row), 1 / 3)
    assert model.score(row) == 0


def mutual_information(joint):
    margins = joint.sum(axis=0), joint.sum(axis=1)
    return sum(map(oracles.entropy, margins)) - oracles.entropy(joint)


def test_the_distance_is_the_information_lost_by_merging():
    X, init = small()
    labels = init.argmax(axis=1)
    # So hot a V is uniform, and a cost is then sum_j d / K.
    model = fit("published", X, np.eye(3)[labels], 1, t_v=1e30)._model
    row = oracles.unit_sum(small(seed=1)[0][:1])
    distances = 30 * model.costs(Rows.of(sparse.csr_array(row)), 1)[0]
    clusters = np.eye(3)[labels].T @ oracles.unit_sum(X)
    before = mutual_information(np.vstack([clusters, row]) / 46)
    after = [mutual_information((clusters + np.outer(into, row)) / 46) for into in np.eye(3)]
    # With the new row there are 46, and Eq 11 divides by the 45 that were fitted.
    assert_allclose(distances * 45 / 46, before - np.array(after), rtol=1e-9)


@may_warn
@pytest.mark.parametrize("seed", range(3))
def test_the_u_and_v_steps_never_raise_j(seed):
    X, init = small(4, seed=seed)
    U, V = init.T, np.full((4, 30), 1 / 30)
    for n_iter in range(1, 7):
        model = fit("published", X, init, n_iter)
        d = oracles.information_loss(
            oracles.unit_sum(X), model.cluster_centers_, oracles.sizes(U), 45
        )
        J = partial(oracles.objective, d=d, **CASES["published"][2])
        new_U, new_V = model.memberships_.T, model.feature_memberships_
        assert J(U, V) + 1e-14 >= J(U, new_V) >= J(new_U, new_V) - 1e-14
        U, V = new_U, new_V


@may_warn
@pytest.mark.parametrize("name", [name for name in CASES if name != "published"])
def test_the_rivals_objectives_never_rise(name):
    model = CASES[name][0](6, random_state=0, tol=0, max_iter=20).fit(planted(own=0.2)[0])
    history = model.objective_history_
    assert history[-1] < history[0]
    assert np.diff(history).max() <= 1e-12 * np.abs(history).max()


@pytest.mark.parametrize("m", [1.5, 2.0, 3.0])
def test_fcm_agrees_with_scikit_fuzzy(m):
    cmeans = pytest.importorskip("skfuzzy").cmeans
    X = load_iris().data - 4  # Some rows sum to more than 0, and others to less.
    init = np.random.default_rng(0).dirichlet(np.ones(3), 150)
    centers, memberships, *_ = cmeans(X.T, 3, m, error=0, maxiter=15, init=init.T)
    model = FCM(3, m=m, init=init, tol=0, max_iter=15).fit(X)
    assert_allclose(model.cluster_centers_, centers, **EXACT)
    assert_allclose(model.memberships_, memberships.T, **EXACT)
    assert model.score(X) == pytest.approx(-model.objective_history_[-1])


@each_case
def test_weights_are_repeats_in_any_order(name):
    X, rng = planted(120, 300, 4, 30, own=0.6)[0], np.random.default_rng(0)
    weights = rng.integers(0, 4, 120)
    repeated = X[rng.permutation(np.repeat(np.arange(120), weights))]
    make = partial(CASES[name][0], 4, random_state=0, max_iter=10)
    weighted, plain = make().fit(X, sample_weight=weights), make().fit(repeated)
    assert_allclose(weighted.memberships_, plain.transform(X), atol=1e-7)
    assert_allclose(weighted.objective_history_, plain.objective_history_, rtol=1e-7)


@pytest.mark.parametrize("name", ["published", "FCM", "FCCI", "FCCM"])
def test_defaults_recover_many_groups_in_many_columns(name):
    X, groups = planted(1000, 50_000, 25, tokens=100)
    model = CASES[name][0](25, random_state=0).fit(X)
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    assert model.memberships_.max(axis=1).mean() > 0.9


@each_case
def test_a_search_among_some_rows_starts_all_of_them(name, monkeypatch):
    monkeypatch.setattr(start, "_SEARCHED_ROWS", 500)
    X, groups = planted(2500, 300, 4, 60)
    order = np.random.default_rng(0).permutation(2500)
    model, shuffled = (CASES[name][0](4, random_state=0).fit(rows) for rows in (X, X[order]))
    assert adjusted_rand_score(groups, model.labels_) > 0.9
    assert_allclose(shuffled.memberships_, model.memberships_[order], atol=1e-7)


@pytest.mark.parametrize("estimator", [FCM, FCCI])
def test_defaults_find_small_distant_groups(estimator):
    X, groups = make_blobs([600, 30, 15], centers=[[9, 9], [30, 9], [30, 25]], random_state=0)
    assert adjusted_rand_score(groups, estimator(3, random_state=0).fit_predict(X)) == 1


def test_a_few_long_rows_do_not_take_the_clusters():
    X, groups = planted(600)
    lengths = np.where(np.arange(600) < 4, 6.0, 1.0)
    labels = FCM(5, random_state=0).fit_predict(sparse.diags_array(lengths) @ X)
    assert adjusted_rand_score(groups, labels) > 0.7


@may_warn
def test_a_cluster_that_starts_without_rows_lies_at_the_mean():
    X = small()[0]
    model = fit("published", X, np.eye(3)[np.arange(45) % 2], 1)
    assert_allclose(model.cluster_centers_[2], oracles.unit_sum(X).mean(axis=0))


@may_warn
@each_case
@pytest.mark.parametrize("temperature", [1e-300, 1e-15, 1e3, 1e200])
def test_extreme_temperatures_stay_finite(name, temperature):
    X, init = small(5)
    for key in CASES[name][2]:
        value = 1 + max(temperature, 1e-15) if key == "m" else temperature
        model = fit(name, X, init, 5, **{key: value})
        assert_allclose(model.memberships_.sum(axis=1), 1)
        assert_allclose(model.feature_memberships_.sum(axis=1), 1)
        assert np.isfinite(model.objective_history_).all()
        assert np.isfinite(model.cluster_centers_).all()


@pytest.mark.parametrize("estimator", [partial(Published, t_u=1.0), partial(FCM, m=2)])
def test_a_forced_collapse_warns(estimator):
    with pytest.warns(ConvergenceWarning, match="close to 1/5"):
        estimator(5, random_state=0).fit(planted()[0])


@each_case
@pytest.mark.parametrize("factor", [1e-90, 1e90])
def test_auto_follows_any_scale(name, factor):
    X, make = small()[0], partial(CASES[name][0], 3, random_state=0)
    assert_allclose(make().fit(X * factor).memberships_, make().fit(X).memberships_, atol=1e-7)


def test_values_whose_squares_would_overflow_or_vanish_are_refused():
    X = small()[0]
    model = FCM(3, random_state=0).fit(X)
    for call in (FCM(3).fit, model.transform):
        with pytest.raises(ValueError, match=r"larger than 1e\+100"):
            call(X * 1e200)
    with pytest.raises(ValueError, match="below 1e-100"):
        FCM(3).fit(X * 1e-200)


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [(FCM, {"m": 1}), (FCM, {"spherical": "no"}), (FCCM, {"t_u": 0}), (RFCC, {"t_r": -1.0})],
)
def test_bad_settings_are_named(estimator, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        estimator(3, **setting).fit(small()[0])
