"""Settles a random start, and finds the temperatures that "auto" means.

From random memberships at a fixed T_u, these algorithms melt into uniform memberships or freeze
where they began, and the range between moves with the data. So the algorithm's own steps first run
with T_u steered to sharpen the memberships gradually. A rehearsal then fixes
the temperatures.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibfcc.solvers.alternating.algorithm import Algorithm
from ibfcc.solvers.temperature import temperature_for

_SHARPNESS = 0.95
_RAMP = np.linspace(0.1, _SHARPNESS, 20)
_REHEARSED_STEPS = 15  # enough to show up a start whose clusters then merge
_AT_REST = 0.01
_BALANCING_STEPS = 3
_MARGIN = 0.8  # At the T_u that just gives that sharpness, very sparse rows may still melt.


class Start(NamedTuple):
    memberships: NDArray
    temperatures: dict[str, float]
    merit: float = 0.0
    focus: float = 1.0


def settle(
    algorithm: Algorithm, memberships: NDArray, focus: float, probe: NDArray, balanced: bool
) -> Start:
    """Sharpen these memberships. If `balanced`, the clusters are held to about equal masses."""
    algorithm.temperatures, algorithm.focus, algorithm.impartial = {}, focus, True
    algorithm.begin(memberships)
    for sharpness in _RAMP:
        algorithm.update_clusters()
        if balanced:
            means = algorithm.softmax_costs(probe)[:, : algorithm.n_clusters].mean(axis=0)
            algorithm.handicap(means.mean() - means)
        temperature = algorithm.temperatures["t_u"] = _temperature(algorithm, probe, sharpness)
        algorithm.update_rows()
        for _ in range(_BALANCING_STEPS if balanced else 0):
            masses = algorithm.sample.sum_rows(algorithm.memberships)[: algorithm.n_clusters]
            algorithm.handicap(temperature * np.log(masses / masses.mean() + 1e-3))
            algorithm.update_rows()
    algorithm.impartial = False
    return rehearse(algorithm, algorithm.memberships.copy(), focus, probe)


def rehearse(algorithm: Algorithm, memberships: NDArray, focus: float, probe: NDArray) -> Start:
    """Find the temperatures that keep these memberships sharp, and the merit they lead to."""
    algorithm.temperatures, algorithm.focus = {}, focus
    algorithm.begin(memberships)
    coldest = np.inf
    for step in range(_REHEARSED_STEPS):
        algorithm.update_clusters()
        coldest = min(coldest, _MARGIN * _temperature(algorithm, probe, _SHARPNESS))
        algorithm.temperatures["t_u"] = coldest
        _, change = algorithm.update_rows()
        if step > 1 and change < _AT_REST:
            break
    algorithm.focus = None
    return Start(memberships, algorithm.temperatures, algorithm.merit(), focus)


def _temperature(algorithm: Algorithm, probe: NDArray, sharpness: float) -> float:
    """The T_u that gives this sharpness, but never one so low that rounding errors decide."""
    table = algorithm.softmax_costs(probe)
    costs = table[:, : algorithm.n_clusters]
    lowest, highest = costs.min(axis=1), costs.max(axis=1)
    floor = 1e-10 * _large_but_common(np.maximum(highest, -lowest))
    unit = max(_large_but_common(highest - lowest), floor) or 1.0
    found = unit * temperature_for(table / unit, algorithm.n_clusters, sharpness, 0.1, 0.02)
    return min(max(found, floor, 1e-6 * unit), algorithm.hottest)


def _large_but_common(values: NDArray) -> float:
    """The ninth decile, which a few outsized rows don't move."""
    place = len(values) * 9 // 10
    return float(np.partition(values, place)[place])
