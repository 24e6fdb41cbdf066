"""Every estimator amid forks, signals, other threads, and limits on processors and memory."""

import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernel_cases import huge
from numpy.testing import assert_array_equal
from support import planted, run_python
from test_conventions import ESTIMATORS

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and /proc")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def brief(name):
    return ESTIMATORS[name](n_clusters=5, n_init=1, max_iter=5, random_state=0)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a function of `fault_scenarios` on each estimator, all in one new process."""
    estimators = tmp_path / "estimators.pickle"
    estimators.write_bytes(pickle.dumps({name: brief(name) for name in ESTIMATORS}))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def run(scenario, *arguments, first="sys", timeout=300, **env):
        code = f"import {first}, sys, fault_scenarios; fault_scenarios.run(*sys.argv[1:])"
        # BLAS would start threads, and reserve memory for each, by the size of the machine.
        env["OPENBLAS_NUM_THREADS"] = "1"
        run_python(code, scenario, estimators, *arguments, env=env, timeout=timeout)

    return run


@pytest.mark.parametrize("start_method", multiprocessing.get_all_start_methods())
def test_a_child_process_fits_after_its_parent(run, start_method):
    run("fit_in_a_child", start_method)


@pytest.mark.parametrize("first", ["ibfcc", "sklearn.cluster"])
def test_our_openmp_lives_beside_scikit_learns(run, first):
    run("fit_beside_scikit_learn", first=first)


@on_linux
def test_teams_obey_the_mask_the_quota_and_threadpoolctl_on_a_large_host(run):
    run("fit_within_limits", OMP_NUM_THREADS="64")


@on_linux
def test_teams_obey_omp_num_threads(run):
    run("fit_with_one_thread_unless_told", OMP_NUM_THREADS="1")


@on_linux
def test_joblib_workers_share_the_processors(run):
    run("fit_in_a_joblib_worker")


def test_ctrl_c_stops_long_passes_and_leaves_the_old_fit(run):
    run("interrupt")


@on_linux
def test_memory_follows_the_entries_whatever_the_threads_and_starts(run):
    run("fit_vast_sparse_matrices")


@on_linux
def test_a_job_that_cannot_fit_is_refused_with_an_estimate(run):
    run("refuse_for_memory")


@huge
@on_linux
def test_offsets_pass_32_bits(run):
    run("pass_two_billion_cells", timeout=1200)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_one_model_serves_several_threads_at_once(name):
    data, n_callers = planted(n_rows=2000)[0], 6
    model = brief(name).fit(data)
    # A model that was just loaded has yet to make its tables, and the callers race to do so.
    served, together = pickle.loads(pickle.dumps(model)), threading.Barrier(n_callers)
    batches = [np.arange(first, 2000, 1 + first**2) for first in range(n_callers)]

    def call(batch):
        rows = data[batch]
        together.wait(60)
        return [(served.transform(rows), served.predict(rows)) for _ in range(10)]

    with ThreadPoolExecutor(n_callers) as callers:
        for batch, answers in zip(batches, callers.map(call, batches), strict=True):
            for memberships, labels in answers:
                assert_array_equal(memberships, model.memberships_[batch])
                assert_array_equal(labels, model.labels_[batch])
