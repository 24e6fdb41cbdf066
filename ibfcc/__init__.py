"""Fuzzy co-clustering of sparse data with an information-bottleneck distance."""

from importlib import import_module
from typing import Any

# Names load on first use: importing scikit-learn takes a second, and `ibfcc --help` needs none.
lazy from ibfcc.analysis.comparison import compare
lazy from ibfcc.analysis.selection import select_n_clusters
lazy from ibfcc.analysis.stability import stability
lazy from ibfcc.estimators.fcm import FCM
lazy from ibfcc.estimators.ibfcc import IBFCC
lazy from ibfcc.estimators.rivals import FCCI, FCCM, RFCC
lazy from ibfcc.estimators.table_encoder import TableEncoder
lazy from ibfcc.io.model_file import load
lazy from ibfcc.kernels.config import show_config

import_module("ibfcc.kernels")  # An installation that cannot run says so at once.

__all__ = [
    "FCCI",
    "FCCM",
    "FCM",
    "IBFCC",
    "RFCC",
    "TableEncoder",
    "compare",
    "load",
    "select_n_clusters",
    "show_config",
    "stability",
]

_MODULES = ("dask", "io", "metrics", "plot", "report")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"ibfcc.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("ibfcc")
    raise AttributeError(f"module 'ibfcc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES, "__version__"]
