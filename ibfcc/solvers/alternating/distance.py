"""The form that every algorithm's cost takes: a closed form, corrected over stored entries."""

from typing import NamedTuple

from numpy.typing import NDArray

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Term
from ibfcc.kernels.rows import Rows


class Distance(NamedTuple):
    """costs[i, c] = base[c] + the sum of factors[j, c] * term over row i's stored entries."""

    term: Term
    factors: NDArray
    base: NDArray

    def measure(
        self, rows: Rows, costs: NDArray, threads: int, row_base: NDArray | None = None
    ) -> None:
        passes.gather(rows, self.term, self.factors, self.base, costs, threads, row_base)
