"""Progress bars, which appear on a terminal and clear themselves when they are done."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ibfcc.io.extras import require


def shown(items: Iterable[Any], title: str, unit: str) -> Iterable[Any]:
    """The items, with a bar that follows a loop over them."""
    return _bar(title, unit, items) if _on_a_terminal() else items


@contextmanager
def following(title: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function to call with the number of steps that are done, and their total."""
    if not _on_a_terminal():
        yield lambda done, total: None
        return
    with _bar(title, unit) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def _on_a_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _bar(title: str, unit: str, items: Iterable[Any] | None = None) -> Any:
    return require("tqdm").tqdm(items, desc=title, unit=f" {unit}", leave=False)
