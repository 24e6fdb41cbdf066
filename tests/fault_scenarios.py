"""What `test_faults.py` runs in new processes, where a hang, signal or limit harms no other test.

Each scenario is a check of one unfitted estimator.
"""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from support import planted
from threadpoolctl import threadpool_limits

from ibfcc.kernels import _parallel, cgroups, threads

# Large enough that a pass is shared among threads.
X = planted(n_rows=2000)[0]


def run(scenario, estimators_file, *arguments):
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name, estimator in pickle.loads(Path(estimators_file).read_bytes()).items():
        try:
            globals()[scenario](estimator, *arguments)
        except BaseException as error:
            error.add_note(f"The estimator was {name}.")
            raise


def fitted(estimator, data=X, **settings):
    return clone(estimator).set_params(**settings).fit(data)


def hurried(estimator, data, n_clusters, **settings):
    """One iteration from a given start at given temperatures, which spares the search for both."""
    automatic = [name for name, value in estimator.get_params().items() if value == "auto"]
    init = np.arange(data.shape[0])[:, None] % n_clusters == np.arange(n_clusters)
    settings |= dict.fromkeys(automatic, 2) | {"init": init, "n_clusters": n_clusters}
    return fitted(estimator, data, max_iter=1, **settings).set_params(init="random")


def memberships_on_two_threads(estimator):
    return fitted(estimator, n_threads=2).memberships_


@cache
def workers(start_method):
    return ProcessPoolExecutor(1, multiprocessing.get_context(start_method))


def fit_in_a_child(estimator, start_method):
    expected = memberships_on_two_threads(estimator)
    child = workers(start_method).submit(memberships_on_two_threads, estimator)
    try:
        assert_array_equal(child.result(timeout=60), expected)
    except TimeoutError:
        for process in multiprocessing.active_children():
            process.kill()
        raise
    if start_method == "fork":  # Each estimator gets a fork of its own, straight after its fit.
        workers(start_method).shutdown()
        workers.cache_clear()
    assert_array_equal(memberships_on_two_threads(estimator), expected)


def fit_beside_scikit_learn(estimator):
    before = memberships_on_two_threads(estimator)
    assert len(set(KMeans(5, n_init=1, max_iter=3, random_state=0).fit_predict(X))) > 1
    assert_array_equal(memberships_on_two_threads(estimator), before)
    with threadpool_limits(1, "openmp"):
        assert threads.thread_count(None) == 1


def threads_started(estimator, **settings):
    """How many new threads wait in OpenMP's pool after a fit and a transform."""
    _parallel.release_threads()
    before = set(os.listdir("/proc/self/task"))
    fitted(estimator, **settings).transform(X)
    return len(set(os.listdir("/proc/self/task")) - before)


@contextmanager
def one_processor_in_the_mask():
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(usual)})
    yield
    os.sched_setaffinity(0, usual)


@contextmanager
def quota_of_one_processor():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "membership").write_text("0::/\n")
        (root / "cpu.max").write_text("100000 100000\n")
        threads._quota_during.cache_clear()
        with mock.patch.multiple(cgroups, _ROOT=root, _MEMBERSHIP=root / "membership"):
            yield
    threads._quota_during.cache_clear()


def fit_within_limits(estimator):
    for limit in one_processor_in_the_mask, quota_of_one_processor, lambda: threadpool_limits(1):
        with limit():
            assert threads_started(estimator) == 0
    assert threads_started(estimator, n_threads=1) == 0
    allowed = threads.thread_count(None)
    assert min(allowed, 2) <= 1 + threads_started(estimator) <= allowed


def fit_with_one_thread_unless_told(estimator):
    assert threads_started(estimator) == 0
    assert threads_started(estimator, n_threads=2) == 1


def fit_in_a_joblib_worker(estimator):
    (started,) = joblib.Parallel(2)([joblib.delayed(threads_started)(estimator)])
    assert 1 + started <= max(joblib.cpu_count() // 2, 1)


@cache
def long_job():
    """With 2,048 clusters, one pass over these twenty million entries takes seconds."""
    n_rows, n_columns = 10_000, 2000
    data = np.random.default_rng(0).random(n_rows * n_columns, np.float32) ** 8
    indices = np.tile(np.arange(n_columns, dtype=np.int32), n_rows)
    return sparse.csr_array((data, indices, np.arange(n_rows + 1, dtype=np.int32) * n_columns))


def assert_stops_at_ctrl_c(job, delay):
    """Processor time is counted, not the clock's, so that a busy machine changes nothing."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.process_time()

    def press():
        while time.process_time() < start + delay:
            time.sleep(0.005)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        job()
    assert time.process_time() - start < delay + 2  # A second on each of two threads


def interrupt(estimator):
    few = planted(n_rows=2048, tokens=10)[0]
    model = hurried(estimator, few, 2048, n_threads=2)
    expected, data = model.transform(few[:20]), long_job()
    before = dict(vars(model.set_params(n_init=100, max_iter=1000, tol=0)))
    assert_stops_at_ctrl_c(lambda: model.transform(data), 0.2)
    assert_stops_at_ctrl_c(lambda: model.fit(data), 0.6)
    assert vars(model).keys() == before.keys()
    assert all(vars(model)[name] is value for name, value in before.items())
    assert_array_equal(model.transform(few[:20]), expected)


def cap_memory(n_bytes):
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (int(n_bytes), int(n_bytes)))


def peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def assert_lean(size, fit):
    data = planted(size, size, n_groups=8, tokens=5)[0]

    def job():
        model = fit(data)
        assert np.isfinite(model.score(data))
        assert len(model.top_features()) == 8

    table_bytes = (size + size) * 8 * 8
    assert peak_memory(job) < 40 * data.nnz + 8 * table_bytes


def fit_vast_sparse_matrices(estimator):
    """As a dense array the larger would take 320 GB."""
    cap_memory(1.5e9)
    assert_lean(2000, lambda data: fitted(estimator, data, n_clusters=8, n_init=4, n_threads=16))
    assert_lean(200_000, lambda data: hurried(estimator, data, 8, n_threads=16))


def distinct_rows(n_rows, n_columns):
    """Each column is in one row."""
    indptr = np.arange(n_rows + 1) * (n_columns // n_rows)
    return sparse.csr_array((np.ones(indptr[-1], np.float32), np.arange(indptr[-1]), indptr))


def assert_refused_before_allocating(method, data):
    def refused():
        with pytest.raises(MemoryError, match=r"needs? about [\d,.]+ [MGT]B .* is available"):
            method(data)

    assert peak_memory(refused) < 200e6


def refuse_for_memory(estimator):
    cap_memory(1.5e9)
    model, tall = hurried(estimator, X, 200), sparse.csr_array((2_000_000, X.shape[1]))
    assert_refused_before_allocating(model.transform, tall)
    for n_rows, n_columns, n_clusters in (
        (100_000, 100_000, 50_000),  # The memberships would not fit.
        (1000, 1_000_000, 1000),  # The centers would not.
        (40_000, 40_000, 4000),  # Each table would, by itself.
    ):
        model = clone(estimator).set_params(n_clusters=n_clusters)
        assert_refused_before_allocating(model.fit, distinct_rows(n_rows, n_columns))


def pass_two_billion_cells(estimator):
    """N x C is over 2^31, so that the last rows lie beyond any 32-bit offset."""
    n_clusters, n_rows = 1024, 2**21 + 5000
    few = X.astype(np.float32)
    indptr = np.r_[np.zeros(n_rows - few.shape[0], few.indptr.dtype), few.indptr]
    tall = sparse.csr_array((few.data, few.indices, indptr), shape=(n_rows, few.shape[1]))
    cap_memory(11e9)
    model = hurried(estimator, few, n_clusters)
    assert_array_equal(model.transform(tall)[-few.shape[0] :], model.memberships_)
    try:
        model.fit(tall)
    except MemoryError as error:
        refusal = str(error)
    else:
        assert_array_equal(model.memberships_[-few.shape[0] :], model.transform(few))
        return
    assert "is available" in refusal
