"""Data and helpers that many tests share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

FILES = Path(os.environ.get("IBFCC_DATA", "")) / "files"
needs_files = pytest.mark.skipif(
    "IBFCC_DATA" not in os.environ, reason="needs the public data sets: set IBFCC_DATA"
)


def planted(n_rows=300, n_columns=2000, n_groups=5, tokens=60, own=0.8, seed=0, shares=None):
    """Counts and groups. A share `own` of each row's tokens is from its group's own columns."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n_rows) % n_groups
    if shares is not None:
        groups = rng.choice(n_groups, n_rows, p=np.divide(shares, np.sum(shares)))
    size, span = (n_rows, tokens), n_columns // n_groups
    columns = np.where(
        rng.random(size) < own,
        groups[:, None] * span + rng.integers(span, size=size),
        rng.integers(n_columns, size=size),
    )
    where = np.repeat(np.arange(n_rows), tokens).astype(np.int32), columns.ravel().astype(np.int32)
    counts = sparse.csr_array((np.ones(columns.size), where), shape=(n_rows, n_columns))
    return counts, groups


def run_python(code, *arguments, timeout=120, env=None):
    """Run code, which may import this module, in a new process. Returns what it printed."""
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [sys.executable, "-P", "-c", textwrap.dedent(code), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=timeout,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | (env or {}),
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
