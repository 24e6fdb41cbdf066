"""Timing, peak memory and Markdown tables for the benchmarks. Linux and macOS only."""

import ctypes
import multiprocessing
import os
import platform
import resource
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any


def timed[Result](call: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that one call takes, and its result."""
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def best_time(call: Callable[[], object], repeats: int = 3) -> float:
    """The seconds that the fastest of several calls takes."""
    return min(timed(call)[0] for _ in range(repeats))


def isolated[Result](
    call: Callable[[], Result], warm_up: Callable[[], object] = lambda: None
) -> tuple[float, Result]:
    """Run `call` in a fork. Return the megabytes that it adds at its peak, and its result.

    The fork shares this process's imports and data, so they count for nothing; nor does `warm_up`.
    Processes that `call` starts are not counted. A fork can hang once its parent has run OpenMP
    threads, so do all threaded work through this function.
    """

    def work() -> None:
        try:
            warm_up()
            before = _peak_megabytes()
            result = call()
            sender.send((_peak_megabytes() - before, result))
        except Exception as error:
            sender.send(RuntimeError(f"{type(error).__name__}: {error}"))

    with suppress(AttributeError):  # glibc keeps freed memory, which the fork would reuse unseen.
        ctypes.CDLL(None).malloc_trim(0)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=work)
    process.start()
    sender.close()
    try:
        outcome = receiver.recv()
    except EOFError:
        outcome = RuntimeError("The process died, perhaps for lack of memory.")
    process.join()
    if isinstance(outcome, RuntimeError):
        raise outcome
    return outcome


def _peak_megabytes() -> float:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def machine(*packages: str) -> str:
    """A sentence on the processor and the versions of the packages that are measured."""
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if line.startswith("model name")).split(": ")[1]
    versions = ", ".join(
        f"{name} {version(name)}" for name in ("ibfcc", "numpy", "scipy", "scikit-learn", *packages)
    )
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}."


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A Markdown table whose columns also line up as plain text."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths, strict=True)) for row in cells)
    return "\n".join(f"| {line} |" for line in lines)


def target_row(name: str, measured: float, target: float, *, at_most: bool = False) -> list[str]:
    """A row for `targets_table`."""
    met = measured <= target if at_most else measured >= target
    bound = f"{'at most' if at_most else 'at least'} {target:g}"
    return [name, bound, f"{measured:.3f}", "yes" if met else "**no**"]


def targets_table(rows: Iterable[Sequence[str]]) -> str:
    return markdown_table(["", "Target", "Measured", "Met"], rows)
