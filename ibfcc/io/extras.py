"""Optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str = "cli") -> Any:
    """Import a module of an extra, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is missing: install ibfcc with its '{extra}' extra "
            f"(pip install '.[{extra}]')"
        ) from None
