from numpy.typing import NDArray

from ibfcc.kernels.passes import Clusters, Fits, Pace, RowState, Softened, Term
from ibfcc.kernels.rows import Rows

SPARE_SLOTS: int
SPREAD_ROWS: int
OPENMP_VERSION: int
VARIANTS: tuple[str, ...]

def use_variant(name: str) -> None: ...
def variant() -> str: ...
def vector_bytes() -> int: ...
def max_threads() -> int: ...
def release_threads() -> None: ...
def regions_opened() -> int: ...
def location(array: NDArray) -> int: ...
def clear(array: NDArray, threads: int) -> int: ...
def scan(
    source: Rows,
    totals: NDArray,
    fingerprints: NDArray,
    used: NDArray | None,
    salt: int,
    threads: int,
) -> int: ...
def pack(source: Rows, mass: NDArray | None, rows: Rows, threads: int) -> int: ...
def useful_slices(rows: Rows, width: int, threads: int) -> int: ...
def slice(rows: Rows, limits: NDArray, bounds: NDArray, slices: Rows, threads: int) -> int: ...
def gather(
    rows: Rows,
    term: Term,
    factors: NDArray,
    base: NDArray,
    row_base: NDArray | None,
    costs: NDArray,
    threads: int,
) -> int: ...
def soften(
    costs: NDArray,
    n_clusters: int,
    temperature: float,
    memberships: NDArray,
    powers: NDArray | None,
    summary: Softened,
    threads: int,
) -> int: ...
def spread(
    step: int,
    costs: NDArray,
    unit: float,
    lowest: NDArray | None,
    counts: NDArray | None,
    found: NDArray,
    threads: int,
) -> int: ...
def assign(
    source: Rows,
    clusters: Clusters,
    pace: Pace,
    scale: tuple[float, float],
    memberships: NDArray | None,
    costs: NDArray | None,
    fits: Fits,
    threads: int,
) -> int: ...
def inform(
    clusters: Clusters,
    evidence: NDArray,
    prior: float,
    information: NDArray,
    totals: NDArray,
    threads: int,
) -> int: ...
def scatter(
    rows: Rows,
    slices: Rows,
    term: Term,
    shares: NDArray,
    row_weights: NDArray | None,
    offsets: NDArray | None,
    mass: NDArray | None,
    sums: NDArray,
    cluster_mass: NDArray | None,
) -> int: ...
def sweep(
    rows: Rows,
    slices: Rows,
    mass: NDArray,
    weights: NDArray,
    clusters: Clusters,
    state: RowState,
    pace: Pace,
    n_blocks: int,
    threads: int,
) -> int: ...
