"""Fits over chunks that are read one at a time."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from support import planted

import ibfcc
from ibfcc import IBFCC
from ibfcc.io import Shards

X, GROUPS = planted(3000, 1500, 5, tokens=30)


def cut(matrix, *bounds):
    return [matrix[start:stop] for start, stop in pairwise([0, *bounds, matrix.shape[0]])]


def write(folder, chunks):
    folder.mkdir()
    for number, chunk in enumerate(chunks):
        sparse.save_npz(folder / f"part{number}.npz", chunk, compressed=number % 2)
    return folder


def fitted(chunks, **arguments):
    return IBFCC(5, random_state=0).fit_chunks(chunks, **{"sample_size": 400} | arguments)


def assert_same(model, other, matrix=X):
    np.testing.assert_array_equal(model.transform(matrix), other.transform(matrix))
    np.testing.assert_array_equal(model.cluster_centers_, other.cluster_centers_)


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "shards", cut(X, *range(250, 3000, 250)))


def test_a_small_corpus_gets_the_model_of_fit(folder):
    assert_same(fitted(folder, sample_size=None), IBFCC(5, random_state=0).fit(X))


def test_a_sampled_corpus_gets_the_model_of_fit_on_any_threads():
    large, groups = planted(70_000, 400, 3, tokens=12)
    whole = IBFCC(3, random_state=1, n_threads=1).fit(large)
    chunked = IBFCC(3, random_state=1, n_threads=3).fit_chunks(cut(large, 1, 9000, 9000, 69_000))
    assert_same(chunked, whole, large)
    assert adjusted_rand_score(groups, whole.labels_) > 0.98


def test_the_sums_are_of_all_rows_and_columns():
    wide = sparse.hstack([X, sparse.eye(3000)], format="csr")  # each row has a column of its own
    model = fitted(cut(wide, 1000))
    labels = model.predict(wide)
    assert adjusted_rand_score(GROUPS, labels) == 1
    np.testing.assert_array_equal(model.column_labels_[1500:], labels)
    counts = np.eye(5)[labels].T @ wide
    np.testing.assert_array_equal(model.cluster_centers_ > 0, counts > 0)


def test_shards_sorted_by_topic_give_the_same_clusters():
    by_topic = cut(X[np.argsort(GROUPS)], *range(60, 3000, 60))
    np.testing.assert_allclose(fitted(by_topic).transform(X), fitted([X]).transform(X), atol=1e-6)


def test_every_kind_of_source_gives_one_result(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(ibfcc.io.shards, "_SLICE_ENTRIES", 20_000)
    for name in ("data", "indices", "indptr"):
        np.save(tmp_path / f"{name}.npy", getattr(X, name))
    arrays = [np.load(tmp_path / f"{name}.npy", "r") for name in ("data", "indices", "indptr")]
    mapped = sparse.csr_array(tuple(arrays), shape=X.shape)
    assert len(Shards(mapped)) > 3
    first, second, third = cut(X, 100, 200)
    mixed = [X[:0], first.toarray(), second.tocoo(), np.empty((0, 0)), third.astype(np.uint8)]
    model = fitted(folder)
    for source in (str(folder), Shards(folder), mapped, mixed, X.tocsc()):
        assert_same(fitted(source), model)
        np.testing.assert_array_equal(
            np.vstack([*model.transform_chunks(source)]), model.transform(X)
        )
        np.testing.assert_array_equal(np.hstack([*model.predict_chunks(source)]), model.predict(X))


def test_the_model_is_ordinary_but_keeps_nothing_for_each_row(folder, tmp_path):
    model = IBFCC(5, random_state=0).fit(X[:50, :99]).fit_chunks(folder, sample_size=400)
    assert not any(hasattr(model, name) for name in ("memberships_", "labels_", "rows_"))
    assert model.n_features_in_ == 1500
    for group, label in enumerate(model.predict(X[:5])):
        assert {column // 300 for column in model.top_features()[label]} == {group}
    model.save(tmp_path / "model")
    assert_same(ibfcc.load(tmp_path / "model"), model)


def test_a_callback_that_stops_the_fit_spares_the_second_pass(folder):
    seen = []
    model = IBFCC(5, random_state=0, callback=lambda progress: progress.iteration == 20)
    model.fit_chunks(folder, sample_size=400, progress=lambda *step: seen.append(step))
    assert seen == [("drawing", done, 12) for done in range(1, 13)]
    assert model.n_iter_ == 20


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:999]), "damaged"),
        (lambda path: np.savez(path, other=[1]), "not a SciPy sparse matrix"),
        (lambda path: sparse.save_npz(path, X[:9, :7]), "7 features.*1500"),
        (lambda path: sparse.save_npz(path, -X[:9]), "Negative values.*row 0"),
    ],
)
def test_a_bad_shard_is_named_and_the_earlier_fit_kept(folder, spoil, message):
    model = fitted(folder)
    spoil(folder / "part7.npz")
    with pytest.raises(ValueError, match=f"part7.npz: .*{message}"):
        model.fit_chunks(folder)
    with pytest.raises(ValueError, match=f"part7.npz: .*{message}"):
        list(model.transform_chunks(folder))
    assert_same(model, fitted([X]))


def test_what_cannot_be_fitted_is_refused(tmp_path):
    for chunks, error, message in (
        (tmp_path, ValueError, "holds no .npz shards"),
        (tmp_path / "absent", FileNotFoundError, "absent"),
        ([X, tmp_path / "absent.npz"], ValueError, "absent.npz"),
        ([], ValueError, "empty"),
        ([X[:0]], ValueError, "None of the chunks has any rows"),
        ([X[:2], X[:2]], ValueError, "n_samples=4"),
        ([0 * X], ValueError, "nothing to cluster"),
        ([X, X[:, :9]], ValueError, "Chunk 1: .*9 features"),
        (iter([X]), TypeError, "read twice"),
    ):
        with pytest.raises(error, match=message):
            fitted(chunks)
    with pytest.raises(ValueError, match="sample_size"):
        fitted([X], sample_size=4)
    with pytest.raises(ValueError, match="init"):
        IBFCC(5, init=np.eye(5)[GROUPS]).fit_chunks([X])
    assert not hasattr(IBFCC(method="published"), "fit_chunks")


_DIES = """
import os, sys
from ibfcc import IBFCC
def die(stage, done, total):
    if (stage, done) == ("adding", 5):
        os._exit(9)
IBFCC(5, random_state=0).fit_chunks(
    sys.argv[1], sample_size=400, checkpoint=sys.argv[2], checkpoint_seconds=0, progress=die
)
"""


def test_a_process_that_dies_resumes_to_the_same_result(folder, tmp_path):
    path, seen = tmp_path / "checkpoint", []
    ended = subprocess.run([sys.executable, "-P", "-c", _DIES, folder, path], timeout=120)
    assert ended.returncode == 9
    resumed = fitted(folder, checkpoint=path, progress=lambda *step: seen.append(step[:2]))
    assert seen == [("adding", done) for done in range(6, 13)]
    unbroken = fitted(folder)
    assert_same(resumed, unbroken)
    np.testing.assert_array_equal(resumed.objective_history_, unbroken.objective_history_)


def test_a_fit_that_is_interrupted_after_every_chunk_still_ends_the_same(tmp_path):
    def interrupt(*step):
        raise KeyboardInterrupt

    chunks, settings = cut(X, 300, 700, 2000), {"checkpoint": tmp_path / "c", "progress": interrupt}
    for _ in range(2 * len(chunks)):
        with pytest.raises(KeyboardInterrupt):
            fitted(chunks, checkpoint_seconds=0, **settings)
    assert_same(fitted(chunks, **settings), fitted(chunks))


def test_a_checkpoint_of_anything_else_is_refused_and_left_alone(folder, tmp_path):
    path = tmp_path / "checkpoint"
    fitted(folder, checkpoint=path)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="differs in its n_clusters, random_state"):
        IBFCC(4, random_state=1).fit_chunks(folder, sample_size=400, checkpoint=path)
    sparse.save_npz(folder / "part3.npz", 2 * X[750:1000])
    with pytest.raises(ValueError, match="differs in its chunks"):
        fitted(folder, checkpoint=path)
    assert path.read_bytes() == saved
    path.write_bytes(saved[:-50])
    with pytest.raises(ValueError, match="checkpoint: this is not an ibfcc checkpoint"):
        fitted(folder, checkpoint=path)
