"""How many threads a pass may use, and what becomes of them at a fork."""

import functools
import math
import os
import sys
import time

from ibfcc.kernels import _parallel, cgroups

if sys.platform != "win32":
    # A child inherits OpenMP's record of its threads but not the threads, and would wait for them.
    os.register_at_fork(before=_parallel.release_threads)


def thread_count(requested: int | None) -> int:
    """The number that was asked for or, given None, all that this process may use just now.

    That is the least of OpenMP's limit (which OMP_NUM_THREADS, threadpoolctl and joblib set), the
    processors in the affinity mask, and the container's CPU quota, rounded up.
    """
    if requested is not None:
        return int(requested)
    allowed = min(_parallel.max_threads(), _quota_during(int(time.monotonic())))
    if sys.platform == "linux":
        allowed = min(allowed, len(os.sched_getaffinity(0)))
    return math.ceil(allowed)


@functools.lru_cache(maxsize=1)
def _quota_during(second: int) -> float:
    """A quota can change, but reading it takes as long as a small transform: once a second."""
    return cgroups.cpu_quota()
