"""Fuzzy co-clustering of sparse data with an information-bottleneck distance."""

from importlib import import_module
from typing import Any

import_module("ibfcc.kernels")  # An installation that cannot run says so at once.

# Names load on first use: importing scikit-learn takes a second, and `ibfcc --help` needs none.
_HOMES = {
    "IBFCC": "estimators.ibfcc",
    "FCM": "estimators.fcm",
    "FCCM": "estimators.rivals",
    "FCCI": "estimators.rivals",
    "RFCC": "estimators.rivals",
    "TableEncoder": "estimators.table_encoder",
    "compare": "analysis.comparison",
    "select_n_clusters": "analysis.selection",
    "stability": "analysis.stability",
    "load": "io.model_file",
    "show_config": "kernels.config",
}
_MODULES = ("dask", "io", "metrics", "plot", "report")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"ibfcc.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"ibfcc.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("ibfcc")
    raise AttributeError(f"module 'ibfcc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES, "__version__"]
