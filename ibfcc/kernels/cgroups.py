"""The limits that Linux control groups, and so containers and batch jobs, put on this process."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIP = Path("/proc/self/cgroup")
_ROOT = Path("/sys/fs/cgroup")


def cpu_quota() -> float:
    """How many processors' worth of time the process may take; infinity if there is no quota."""
    least = math.inf
    for group in _groups("cpu"):
        words = _words(group / "cpu.max") or (
            _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        )
        if len(words) == 2 and words[0].isdigit():  # No quota reads "max" or "-1".
            least = min(least, int(words[0]) / int(words[1]))
    return least


def memory_left() -> float:
    """The bytes left below the limit, counting cached files as free; infinity if there is none."""
    least = math.inf
    for group in _groups("memory"):
        words = _words(group / "memory.max") or _words(group / "memory.limit_in_bytes")
        if words and words[0].isdigit():
            report = _words(group / "memory.stat")
            usage = dict(zip(report[::2], report[1::2], strict=False))
            least = min(least, int(words[0]) - int(usage.get("anon", usage.get("total_rss", 0))))
    return least


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's group and of those above it, whose limits bind it too."""
    for line in read(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            top = _ROOT / controller if controllers else _ROOT  # Version 1 has a tree for each.
            own = PurePosixPath(name.lstrip("/"))
            yield from (top / group for group in (own, *own.parents))


def _words(path: Path) -> list[str]:
    return read(path).split()


def read(path: Path) -> str:
    """The text of a system file, or none where the system has no such file."""
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
