"""Refuses a job that cannot fit in memory, before the system has to kill it."""

import math
import os
import re
import sys
from pathlib import Path

from ibfcc.kernels import cgroups

_TOO_SMALL_TO_CHECK = 32 << 20


def require_memory(n_bytes: float, what: str) -> None:
    """Raise MemoryError unless `n_bytes` more can be had. `what` begins the error's sentence."""
    if n_bytes <= _TOO_SMALL_TO_CHECK:
        return
    available, where = min(_limits(), default=(math.inf, ""))
    if n_bytes > available:
        raise MemoryError(
            f"{what[:1].upper()}{what[1:]} needs about {_in_units(n_bytes)} of memory, "
            f"but only {_in_units(max(available, 0))} is available {where}."
        )


def _limits() -> list[tuple[float, str]]:
    """The bytes left under each limit. Windows never overcommits: there the allocation fails."""
    limits: list[tuple[float, str]] = []
    if sys.platform == "linux":
        import resource

        machine, process = _sizes("/proc/meminfo"), _sizes("/proc/self/status")
        if "MemAvailable" in machine:
            limits.append((machine["MemAvailable"] + machine["SwapFree"], "on this machine"))
        limits.append((cgroups.memory_left(), "under the memory limit of this container or job"))
        for limit, used, flag in (
            (resource.RLIMIT_AS, "VmSize", "-v"),
            (resource.RLIMIT_DATA, "VmData", "-d"),
        ):
            most = resource.getrlimit(limit)[0]
            if most != resource.RLIM_INFINITY:
                limits.append((most - process.get(used, 0), f"under ulimit {flag}"))
    elif sys.platform != "win32":
        limits.append((os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), "on this machine"))
    return limits


def _sizes(path: str) -> dict[str, int]:
    lines = re.findall(r"^(\w+):\s+(\d+) kB$", cgroups.read(Path(path)), re.MULTILINE)
    return {name: int(kilobytes) * 1024 for name, kilobytes in lines}


def _in_units(n_bytes: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9)):
        if n_bytes >= size:
            return f"{n_bytes / size:,.1f} {unit}"
    return f"{n_bytes / 1e6:.0f} MB"
