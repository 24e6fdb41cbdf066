"""Fits on a real cluster of worker processes, bound to loopback."""

import os
import signal
import time
from itertools import pairwise

import dask
import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from support import planted, run_python

import ibfcc
from ibfcc import IBFCC

X, GROUPS = planted(3000, 1500, 5, tokens=30)
X = X[np.argsort(GROUPS, kind="stable")]
GROUPS = np.sort(GROUPS)
CHUNKS = [X[start:stop] for start, stop in pairwise([0, 0, *range(250, 3001, 250), 3000])]
BLOCKS = [dask.delayed(sparse.csr_array)(chunk) for chunk in CHUNKS]


@pytest.fixture(scope="module")
def client():
    # With no address for the dashboard, the scheduler would still serve HTTP on port 8787.
    settings = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        # Or else the cluster gives up on a killed worker that is slow to start again.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
            scheduler_kwargs=settings, silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):  # fmt: skip
        yield client


def fitted(blocks, client, sample_size=400):
    return ibfcc.dask.fit(IBFCC(5, random_state=0), blocks, client, sample_size=sample_size)


def assert_same(model, other):
    np.testing.assert_array_equal(model.transform(X), other.transform(X))
    np.testing.assert_array_equal(model.objective_history_, other.objective_history_)


def test_a_small_corpus_gets_the_model_of_fit(client):
    assert_same(fitted(BLOCKS, client, None), IBFCC(5, random_state=0).fit(X))


def test_a_sampled_corpus_gets_the_model_of_one_process(client, tmp_path):
    model = fitted(client.compute(BLOCKS), client)
    alone = IBFCC(5, random_state=0).fit_chunks(CHUNKS, sample_size=400)
    np.testing.assert_allclose(model.cluster_centers_, alone.cluster_centers_, atol=1e-8)
    assert adjusted_rand_score(GROUPS, model.predict(X)) == 1
    model.save(tmp_path / "model")
    assert_same(ibfcc.load(tmp_path / "model"), model)


@pytest.mark.parametrize(
    "chunks",
    [
        [X[start : start + 40] for start in range(0, 3000, 40)],
        [X[:2000], *(X[start : start + 100] for start in range(2000, 3000, 100))],
        [X[:600]] * 8,
    ],
    ids=["many", "one large", "all alike"],
)
def test_the_sample_is_the_same_however_the_blocks_share_it(client, chunks):
    model = fitted([dask.delayed(sparse.csr_array)(chunk) for chunk in chunks], client)
    alone = IBFCC(5, random_state=0).fit_chunks(chunks, sample_size=400)
    np.testing.assert_array_equal(model.objective_history_[:-1], alone.objective_history_[:-1])


def test_one_worker_and_two_give_the_same_bits(client):
    both = fitted(BLOCKS, client)
    client.cluster.scale(1)
    deadline = time.monotonic() + 60
    while len(client.nthreads()) > 1:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert_same(fitted(BLOCKS, client), both)
    client.cluster.scale(2)
    client.wait_for_workers(2, timeout=60)


def test_memberships_come_back_lazily_from_lists_and_arrays(client):
    array = dask.array.from_array(X.toarray().astype(np.uint8), chunks=(700, 1000))
    array = array.astype(np.float32).map_blocks(sparse.csr_matrix)
    model = fitted(array, client)
    memberships = ibfcc.dask.transform(model, array)
    assert (memberships.shape, memberships.dtype) == ((3000, 5), np.float32)
    np.testing.assert_array_equal(memberships.compute(), model.transform(X.astype(np.float32)))
    np.testing.assert_array_equal(ibfcc.dask.transform(model, BLOCKS), model.transform(X))
    np.testing.assert_array_equal(ibfcc.dask.predict(model, BLOCKS), model.predict(X))
    wrong = ibfcc.dask.predict(model, [dask.delayed(X[:, :9])])
    with pytest.raises(ValueError, match="Block 0: it has 9 columns"):
        wrong.compute()


def test_a_bad_block_is_named(client):
    for blocks, message in (
        ([*BLOCKS[:2], dask.delayed(X[:, :9])], "Block 2 has 9 columns, but block 1 has 1500"),
        ([*BLOCKS[:2], dask.delayed(-X)], "Block 2: Negative values"),
        (BLOCKS[:1], "None of the blocks has any rows"),
        ([], "empty"),
    ):
        with pytest.raises(ValueError, match=message):
            fitted(blocks, client)
    with pytest.raises(TypeError, match="Dask array"):
        fitted(X, client)
    with pytest.raises(ValueError, match="annealed"):
        ibfcc.dask.fit(IBFCC(method="published"), BLOCKS, client)


@pytest.mark.parametrize("fatal_reading", [1, 2])
def test_a_worker_that_is_killed_in_either_pass_changes_nothing(client, tmp_path, fatal_reading):
    def read(chunk):
        """The worker that reads this block kills itself, once."""
        with (tmp_path / "readings").open("a") as file:
            file.write(".")
        if (tmp_path / "readings").stat().st_size == fatal_reading:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return chunk

    blocks = [*BLOCKS[:7], dask.delayed(read)(CHUNKS[7]), *BLOCKS[8:]]
    assert_same(fitted(blocks, client), fitted(BLOCKS, client))
    assert (tmp_path / "readings").stat().st_size >= 3
    client.wait_for_workers(2, timeout=60)


def test_a_missing_extra_is_named():
    printed = run_python("""
        import sys, ibfcc
        sys.modules["dask"] = None
        try:
            ibfcc.dask
        except ModuleNotFoundError as error:
            print(error)
    """)
    assert "'dask' extra" in printed
    assert printed.count("\n") == 1
