"""Optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str) -> Any:
    """Import a module of the `cli` extra, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is missing: install ibfcc with its 'cli' extra (pip install '.[cli]')"
        ) from None
