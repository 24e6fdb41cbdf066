"""select_n_clusters and its plot."""

import sys
import threading

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from support import planted, run_python

import ibfcc
from ibfcc import IBFCC, TableEncoder, select_n_clusters
from ibfcc.analysis.pool import pool_of
from ibfcc.estimators.inputs import as_rows

X, GROUPS = planted()
FEW = range(2, 9)


@pytest.fixture(scope="module")
def chosen():
    return select_n_clusters(X, FEW, random_state=0)


def noise(n_rows=300, n_columns=500, rate=0.1, seed=0):
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.lognormal(0, 0.5, n_rows), rng.lognormal(0, 1, n_columns))
    return rng.poisson(rate * rates)


@pytest.mark.parametrize("largest", [1, 5])
@pytest.mark.parametrize("n_groups", [3, 8, 20])
def test_finds_the_planted_number(n_groups, largest):
    shares = np.geomspace(largest, 1, n_groups)
    counts, groups = planted(80 * n_groups, n_groups=n_groups, shares=shares)
    result = select_n_clusters(counts, range(max(2, n_groups - 2), n_groups + 3), random_state=0)
    assert (result.best, result.has_structure, result.at_edge) == (n_groups, True, False)
    assert adjusted_rand_score(groups, result.model.labels_) > 0.9


def test_the_result_holds_its_evidence_and_the_ordinary_fit(chosen):
    assert chosen.candidates.tolist() == list(FEW)
    assert chosen.scores.shape == chosen.spreads.shape == (len(FEW),)
    assert chosen.best == chosen.candidates[chosen.scores.argmax()] == 5
    assert chosen.note == "Of the numbers tried (2 to 8), 5 clusters recur best."
    ordinary = IBFCC(5, random_state=0).fit(X)
    assert chosen.model.get_params() == ordinary.get_params()
    np.testing.assert_array_equal(chosen.model.memberships_, ordinary.memberships_)


def test_fits_that_all_agree_score_their_shrunk_information(chosen):
    assert adjusted_mutual_info_score(GROUPS, chosen.model.labels_) == pytest.approx(1)
    assert chosen.scores.max() == pytest.approx(np.log(5) / (np.log(5) + 0.1), abs=0.005)


@pytest.mark.parametrize(("shape", "rate"), [((300, 500), 0.1), ((500, 20), 2), ((40, 200), 30)])
def test_noise_has_no_structure(shape, rate):
    result = select_n_clusters(noise(*shape, rate), FEW, random_state=0)
    assert (result.best, result.has_structure, result.at_edge) == (2, False, False)
    assert result.halves_score == pytest.approx(result.noise_score, abs=0.12)
    assert "no clear structure" in result.note


@pytest.mark.parametrize(
    ("candidates", "best", "advice"),
    [([2, 3, 4], 4, "try more."), ([5, 9, 12], 5, "try fewer."), ([5], 5, "try fewer or more.")],
)
def test_the_edge_of_the_range_is_pointed_out(candidates, best, advice):
    result = select_n_clusters(X, candidates, random_state=0)
    assert (result.best, result.at_edge) == (best, True)
    assert result.note.endswith(f"edge of the range: {advice}")


def test_two_is_not_an_edge():
    result = select_n_clusters(planted(n_groups=2)[0], FEW, random_state=0)
    assert (result.best, result.has_structure, result.at_edge) == (2, True, False)


def test_copies_of_rows_neither_hide_structure_nor_invent_it():
    assert select_n_clusters(sparse.vstack([X] * 4), FEW, random_state=0).best == 5
    assert not select_n_clusters(np.tile(noise(100), (6, 1)), FEW, random_state=0).has_structure


@pytest.mark.parametrize(("n_blocks", "copies"), [(2, 3), (3, 3), (4, 100)])
def test_a_few_repeated_rows_are_the_clusters(n_blocks, copies):
    result = select_n_clusters(np.kron(np.eye(n_blocks), np.ones((copies, 4))), random_state=0)
    assert result.candidates[-1] == result.best == n_blocks
    assert (result.has_structure, result.at_edge) == (True, False)


def test_default_candidates_fit_the_data():
    result = select_n_clusters(planted(15, 60, 3)[0], random_state=0)
    assert (result.candidates.tolist(), result.best) == ([2, 3, 4, 5], 3)
    assert select_n_clusters(X, random_state=0).candidates.tolist() == list(range(2, 31))
    for n_rows in (2, 3, 5):
        result = select_n_clusters(np.eye(n_rows), random_state=0)
        assert (result.best, result.has_structure) == (2, False)


def test_an_encoded_table():
    table, groups = make_blobs(300, 8, centers=4, random_state=0)
    frame = TableEncoder().set_output(transform="pandas").fit_transform(pd.DataFrame(table))
    result = select_n_clusters(frame, FEW, random_state=0)
    assert (result.best, result.has_structure) == (4, True)
    assert adjusted_rand_score(groups, result.model.labels_) > 0.95
    assert list(result.model.feature_names_in_) == list(frame.columns)


def test_the_form_of_x_does_not_matter(chosen):
    halves = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr
    for same in (
        X.toarray().astype(np.int16),
        X.tocoo(),
        sparse.csr_array(halves, shape=X.shape),
        X[::-1],
        sparse.vstack([X, sparse.csr_array((40, X.shape[1]))]),
    ):
        result = select_n_clusters(same, FEW, random_state=0)
        np.testing.assert_array_equal(result.scores, chosen.scores)
        assert result.noise_score == chosen.noise_score
    for scale in (1e-12, 1e12):
        result = select_n_clusters(X * scale, FEW, random_state=0)
        assert (result.best, result.has_structure) == (5, True)


def test_threads_do_not_matter():
    counts, _ = planted(3000, n_groups=3)
    one, three = (select_n_clusters(counts, [3, 4], 0, n_threads=n) for n in (1, 3))
    np.testing.assert_array_equal(one.scores, three.scores)
    np.testing.assert_array_equal(one.model.memberships_, three.model.memberships_)
    assert (one.halves_score, one.noise_score) == (three.halves_score, three.noise_score)


def test_candidates_may_come_in_any_order_and_pairs_are_reported():
    calls = []
    result = select_n_clusters(
        X, iter([6, np.int8(4), 5, 6]), callback=lambda *counts: calls.append(counts)
    )
    assert result.candidates.tolist() == [4, 5, 6]
    assert calls == [(done, 18) for done in range(1, 19)]


def test_an_interruption_leaves_no_fits_running():
    def interrupt(done, total):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        select_n_clusters(X, n_threads=2, callback=interrupt)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidates": []}, "candidates is empty"),
        ({"candidates": 5}, r"such as range\(2, 11\), not 5"),
        ({"candidates": "auto"}, "not 'auto'"),
        ({"candidates": range(1, 5)}, "candidates must be a whole number of at least 2, not 1"),
        ({"candidates": [2, 3.5]}, "not 3.5"),
        ({"candidates": [2, None]}, "not None"),
        ({"X": np.tile(np.eye(3), (5, 1)), "candidates": [2, 4]}, "4, but X has only 3 distinct"),
        ({"candidates": range(2, 10**12)}, "X has only 300 rows"),
        ({"n_threads": 0}, "n_threads"),
        ({"callback": 3}, "callback"),
        ({"X": np.ones((9, 4))}, "two rows that differ"),
        ({"X": np.zeros((9, 4))}, "not all zeros"),
        ({"X": [[1, 2], [3, -1]]}, "row 1, column 1.*TableEncoder"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        select_n_clusters(**{"X": X} | arguments)


def test_noise_keeps_the_rows_lengths_and_the_columns_shares():
    rng = np.random.default_rng(0)
    pool = pool_of(as_rows(noise(2000, 50, 0.2)), 2, rng, 1)
    real, fake = pool.matrix, pool.noise(rng).matrix
    np.testing.assert_allclose(fake.sum(axis=1), real.sum(axis=1))
    np.testing.assert_allclose(fake.sum(axis=0) / fake.sum(), real.sum(0) / real.sum(), atol=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_a_large_matrix_is_sampled_and_fits_under_a_memory_cap():
    code = """
        import resource
        import numpy as np
        from support import planted
        import ibfcc
        from ibfcc.analysis.pool import pool_of
        from ibfcc.estimators.inputs import as_rows

        X = planted(200_000, 200_000, n_groups=8, tokens=5)[0]
        select, stability = ibfcc.select_n_clusters, ibfcc.stability
        held = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (held + 300_000_000,) * 2)
        result = select(X, [8], random_state=0, n_threads=2)
        rows = stability(result.model, X, n_resamples=1, random_state=0).rows
        pool = pool_of(as_rows(X), 8, np.random.default_rng(0), 1)
        print(len(result.model.labels_), len(rows), len(pool.weights))
    """
    assert run_python(code).split() == ["200000", "200000", "32768"]


def test_the_plot_shows_the_scores_and_the_verdict(chosen):
    ax = Figure().subplots()
    assert ibfcc.plot.selection(chosen, ax) is ax
    curve, marker = ax.lines
    np.testing.assert_array_equal(curve.get_xydata(), np.c_[chosen.candidates, chosen.scores])
    assert (marker.get_xdata()[0], ax.get_title()) == (5, "Number of clusters: 5")
    for data, verdict in ((X, "3, at the edge"), (noise(), "no clear structure")):
        result = select_n_clusters(data, [2, 3], random_state=0)
        assert ibfcc.plot.selection(result, Figure().subplots()).get_title().endswith(verdict)
