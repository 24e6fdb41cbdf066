"""Importing the large libraries quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector off modules, now and at exit: it takes a quarter of their time."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
