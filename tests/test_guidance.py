"""Known labels, links and seed terms."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.naive_bayes import MultinomialNB
from support import planted

import ibfcc
from ibfcc import IBFCC
from ibfcc.solvers.annealed import fit as annealed

X, GROUPS = planted()


def fit(data=X, n_clusters=5, **guidance):
    return IBFCC(n_clusters, random_state=0).fit(data, **guidance)


def labels_for(rows, labels, n_rows=300):
    known = np.full(n_rows, -1)
    known[rows] = labels
    return known


def test_labels_set_the_numbering_and_only_their_rows_differ_from_transform():
    order = np.array([3, 0, 4, 1, 2])
    known = labels_for(np.arange(10), order[GROUPS[:10]])
    known[10] = 0  # against the evidence
    model = fit(known_labels=known)
    assert_array_equal(model.memberships_[:11], np.eye(5)[known[:11]])
    assert_array_equal(model.labels_[11:], order[GROUPS[11:]])
    assert_array_equal(model.memberships_[11:], model.transform(X[11:]))
    assert model.labels_[10] == 0 != model.predict(X[[10]])[0]


def test_free_clusters_find_what_is_new():
    model = fit(known_labels=labels_for([0, 5, 1], [4, 4, 2]))
    assert adjusted_rand_score(GROUPS, model.labels_) == 1
    assert model.labels_[[10, 11]].tolist() == [4, 2]


def test_labels_join_groups_that_the_data_would_part():
    classes = np.array([0, 0, 0, 0, 1])[GROUPS]
    model = fit(n_clusters=2, known_labels=labels_for(np.arange(100), classes[:100]))
    assert np.mean(model.labels_ == classes) > 0.98


def test_a_few_labels_beat_naive_bayes():
    data, groups = planted(1500, 3000, 6, 40, own=0.3, shares=[8, 4, 2, 2, 1, 1])
    model = fit(data, 6, known_labels=labels_for(np.arange(45), groups[:45], 1500))
    bayes = MultinomialNB().fit(data[:45], groups[:45]).predict(data)
    assert np.mean(model.labels_ == groups) > np.mean(bayes == groups) + 0.15


@pytest.mark.parametrize("gap", [None, "", np.nan, pd.NA, -1])
@pytest.mark.parametrize("form", [list, pd.Series])
def test_names(gap, form, tmp_path):
    model = fit(known_labels=form(["tumour", "heart", 0, *[gap] * 297]))
    assert model.cluster_names_ == [0, "heart", "tumour", 3, 4]
    assert model.labels_[5:8].tolist() == [2, 1, 0]
    assert model.explain(X[[0]], "heart").against == 2
    model.save(tmp_path / "model")
    assert ibfcc.load(tmp_path / "model").cluster_names_ == model.cluster_names_
    assert model.fit(X).cluster_names_ == [0, 1, 2, 3, 4]


def test_seed_terms():
    names = [f"term {column}" for column in range(2000)]
    seeds = {"fourth": ["term 1200", "term 1201", "term 1202"], 4: [0, 1, 2]}
    for model in (
        fit(seed_terms=seeds, feature_names=names),
        fit(pd.DataFrame(X.toarray(), columns=names), seed_terms=seeds),
    ):
        assert adjusted_rand_score(GROUPS, model.labels_) == 1
        assert [model.cluster_names_[label] for label in model.labels_[[3, 0]]] == ["fourth", 4]


def test_links_improve_the_other_rows():
    data, groups = planted(600, 2000, 4, 25, own=0.38)
    pairs = np.random.default_rng(0).permutation(np.arange(600)[:400].repeat(4)).reshape(-1, 2)
    same = np.equal(*groups[pairs.T])
    model = fit(data, 4, must_link=pairs[same], cannot_link=pairs[~same])
    assert_array_equal(np.equal(*model.labels_[pairs.T]), same)
    guided, free = (
        adjusted_rand_score(groups[400:], found.labels_[400:]) for found in (model, fit(data, 4))
    )
    assert guided > free + 0.05


PAIRS = st.lists(
    st.tuples(st.integers(0, 5), st.integers(0, 5)).filter(lambda p: p[0] != p[1]), max_size=7
)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([-1, -1, -1, 0, 1]), min_size=6, max_size=6),
    PAIRS.map(lambda p: p[:2]),
    PAIRS,
    st.integers(2, 3),
)
def test_constraints_hold_unless_no_labelling_can_meet_them(known, must, cannot, n_clusters):
    def holds(labels):
        return (
            all(wanted in (-1, label) for wanted, label in zip(known, labels, strict=False))
            and all(labels[first] == labels[second] for first, second in must)
            and all(labels[first] != labels[second] for first, second in cannot)
        )

    guidance = {"known_labels": known + [-1] * 24, "must_link": must, "cannot_link": cannot}
    data = X[::10] + X[1:31]
    if any(map(holds, itertools.product(range(n_clusters), repeat=6))):
        model = fit(data, n_clusters, **guidance)
        assert holds(model.labels_)
        assert_allclose(model.memberships_.sum(axis=1), 1)
    else:
        with pytest.raises(ValueError, match=r"rows \d"):
            fit(data, n_clusters, **guidance)


@pytest.mark.parametrize(
    ("guidance", "message"),
    [
        ({"known_labels": [0, 1]}, r"shape \(2,\), but X has 300"),
        ({"known_labels": labels_for(7, 5)}, "row 7 the cluster 5"),
        ({"known_labels": labels_for(7, -2)}, "row 7 the cluster -2"),
        ({"known_labels": list("abcdef") * 50}, "names 6 clusters"),
        ({"must_link": [(1, 300)]}, "rows 1 and 300"),
        ({"cannot_link": [(-1, 3)]}, "rows -1 and 3"),
        ({"must_link": [1, 2]}, "pairs of row numbers"),
        ({"must_link": [(1, 2), (2, 9)], "cannot_link": [(9, 1)]}, "rows 1 and 9"),
        ({"must_link": [(1, 2)], "known_labels": labels_for([1, 2], [0, 1])}, "rows 1 and 2"),
        ({"cannot_link": [(1, 2)], "known_labels": labels_for([1, 2], 3)}, "rows 1 and 2"),
        ({"cannot_link": [(20, 25), *itertools.combinations(range(6), 2)]}, "0, 1, 2, 3, 4 and 5 "),
        ({"seed_terms": {0: ["heart"]}}, "'heart', which is no feature"),
        ({"seed_terms": {9: [1]}}, "the cluster 9"),
        ({"seed_terms": [1]}, "must map"),
    ],
)
def test_bad_guidance_is_refused(guidance, message):
    with pytest.raises(ValueError, match=message) as caught:
        fit(**guidance)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_guidance_survives_sampling(monkeypatch):
    monkeypatch.setattr(annealed, "sample_size", lambda *sizes: 500)
    data, groups = planted(3000)
    model = fit(data, known_labels=labels_for(np.arange(5), 4 - groups[:5], 3000))
    assert_array_equal(model.labels_, 4 - groups)


def test_published_takes_no_guidance():
    with pytest.raises(ValueError, match="annealed"):
        IBFCC(5, method="published").fit(X, must_link=[(0, 1)])
