"""Fit with the installed package, and check that the variant given as the argument did the work."""

import sys
from pathlib import Path

import numpy as np

import ibfcc
from ibfcc.kernels import _parallel

ibfcc.show_config()
assert Path(ibfcc.__file__).is_relative_to(sys.prefix), ibfcc.__file__
assert _parallel.variant() == sys.argv[1]

groups = np.arange(90) % 3
counts = np.random.default_rng(0).poisson(0.1 + 2 * (groups[:, None] == np.arange(60) % 3))
labels = ibfcc.IBFCC(3, random_state=0).fit_predict(counts)
assert np.array_equal(labels[:, None] == labels, groups[:, None] == groups)
assert _parallel.regions_opened() > 0
