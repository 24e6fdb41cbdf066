"""Thread counts, memory limits, the choice of variant and a misplaced import."""

import math
import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from support import run_python
from threadpoolctl import threadpool_limits

import ibfcc
from ibfcc.kernels import _parallel, cgroups, threads
from ibfcc.kernels.memory import require_memory

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
SHOW_CONFIG = "import ibfcc; ibfcc.show_config()"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Stands files in for the system's control groups."""

    def enter(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
        monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
        threads._quota_during.cache_clear()

    yield enter
    threads._quota_during.cache_clear()


def version_1_quota(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": str(quota), f"{folder}/cpu.cfs_period_us": "100000"}


def failure_of(code, **options):
    done = subprocess.run([sys.executable, *code], capture_output=True, text=True, **options)
    assert done.returncode == 1
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/", {}, math.inf),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/a/b", {"a/b/cpu.max": "400000 100000", "a/cpu.max": "50000 25000"}, 2),
        ("0::/a", {"other/cpu.max": "100000 100000"}, math.inf),
        ("2:cpu,cpuacct:/job\n1:cpuset:/", version_1_quota("cpu/job", 300000), 3),
        ("2:cpu,cpuacct:/job", version_1_quota("cpu/job", -1), math.inf),
        ("2:cpu:/docker/known:outside", version_1_quota("cpu", 50000), 0.5),
    ],
)
def test_cpu_quota_is_the_least_on_the_way_up(container, membership, files, quota):
    container(membership, files)
    assert cgroups.cpu_quota() == quota


@pytest.mark.parametrize(
    ("openmp", "mask", "quota", "expected"),
    [(64, 64, "max", 64), (5, 64, "max", 5), (64, 7, "max", 7), (64, 64, 250, 3), (64, 64, 10, 1)],
)
@on_linux
def test_default_threads_obey_every_limit(container, monkeypatch, openmp, mask, quota, expected):
    container("0::/", {"cpu.max": f"{quota} 100"})
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(mask)))
    with threadpool_limits(openmp, "openmp"):
        assert threads.thread_count(None) == expected
        assert threads.thread_count(np.int64(100)) == 100


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "300000000",
                     "a/memory.stat": "anon 100000000\nfile 190000000"}),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": "300000000",
                         "memory/a/memory.stat": "rss 5\ntotal_rss 100000000"}),
    ],
)  # fmt: skip
@on_linux
def test_memory_beyond_a_containers_limit_is_refused(container, membership, files):
    container(membership, files)
    require_memory(199e6, "a fit")
    with pytest.raises(MemoryError, match=r"A fit needs about 201 MB .* only 200 MB .* container"):
        require_memory(201e6, "a fit")


@pytest.mark.skipif(sys.platform == "win32", reason="there the allocation itself fails")
def test_memory_beyond_the_machine_is_refused():
    with pytest.raises(MemoryError, match=r"needs about 5,000\.0 TB of memory, but only"):
        require_memory(5 * 10**15, "a fit")


@pytest.mark.parametrize(("limit", "flag"), [("RLIMIT_AS", "-v"), ("RLIMIT_DATA", "-d")])
@on_linux
def test_memory_beyond_a_ulimit_is_refused(limit, flag):
    code = f"""
        import resource
        from ibfcc.kernels.memory import require_memory
        resource.setrlimit(resource.{limit}, (400_000_000, 400_000_000))
        require_memory(200e6, "a fit")
        held = bytearray(250_000_000)
        try:
            require_memory(200e6, "a fit")
        except MemoryError as error:
            print(error)
    """
    assert f"under ulimit {flag}" in run_python(code)


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="reads x86 Linux's flags"
)
def test_the_widest_variant_that_the_system_reports_is_chosen():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"baseline": set(), "avx2": {"avx2", "fma"}}
    needs["avx512"] = needs["avx2"] | {"avx512f", "avx512dq", "avx512vl", "avx512bw"}
    expected = [name for name, needed in needs.items() if needed <= flags]
    shown = run_python(SHOW_CONFIG, env={"IBFCC_VARIANT": ""})
    assert f"variant:  {expected[-1]}\nvariants: {', '.join(expected)}\n" in shown


@pytest.mark.parametrize("name", _parallel.VARIANTS)
def test_show_config_tells_a_forced_variant(name):
    shown = run_python(SHOW_CONFIG, env={"IBFCC_VARIANT": name, "OMP_NUM_THREADS": "1"})
    facts = dict(map(str.strip, line.split(":")) for line in shown.splitlines())
    assert facts["ibfcc"] == ibfcc.__version__ == version("ibfcc")
    assert (facts["variant"], facts["threads"]) == (name, "1")
    assert facts["OpenMP"].startswith("yes")


def test_an_unknown_variant_is_refused():
    error = failure_of(["-P", "-c", "import ibfcc"], env=os.environ | {"IBFCC_VARIANT": "mmx"})
    assert f"'mmx', but this processor runs only {', '.join(_parallel.VARIANTS)}" in error


def test_importing_the_source_folder_explains_the_fix(tmp_path):
    source = Path(ibfcc.__file__).parent
    shutil.copytree(source, tmp_path / "ibfcc", ignore=shutil.ignore_patterns("_parallel.*"))
    error = failure_of(["-E", "-S", "-c", "import ibfcc"], cwd=tmp_path)
    assert error.startswith("ImportError: Python found ibfcc's source folder")
    assert "`python -P`" in error


def test_importing_the_kernels_leaves_subnormal_numbers_alone():
    assert sys.float_info.min / 4 > 0
