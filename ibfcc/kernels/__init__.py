"""Kernels: the OpenMP passes over CSR arrays, and the threads and memory that they use."""

import os
from importlib.util import find_spec
from pathlib import Path

if find_spec("ibfcc.kernels._parallel") is None:
    raise ImportError(
        f"Python found ibfcc's source folder, {Path(__file__).parents[1]}, which has no compiled "
        "kernels and hides any installed copy. Install with `pip install .`, then start Python in "
        "another folder or as `python -P`. For the tests, type `pytest`, not `python -m pytest`."
    )

from ibfcc.kernels import _parallel

if _forced := os.environ.get("IBFCC_VARIANT"):
    if _forced not in _parallel.VARIANTS:
        raise ImportError(
            f"IBFCC_VARIANT is {_forced!r}, but this processor runs only "
            f"{', '.join(_parallel.VARIANTS)}. Choose one of those, or unset it for the fastest."
        )
    _parallel.use_variant(_forced)
