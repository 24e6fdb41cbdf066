"""Every pass against dense NumPy, on every variant that this processor runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernel_cases import PRECISIONS, Case, cases, huge, rows_of, variant  # noqa: F401
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import entr, logsumexp, rel_entr, softmax

from ibfcc.kernels import passes
from ibfcc.kernels.passes import Clusters, Pace, RowState, Term
from ibfcc.kernels.tables import as_table, new_table

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
TERMS = st.sampled_from(["count", "linear", "square", "merge"])
ROUGH_LOGARITHM_ERROR = {np.float32: 0.004, np.float64: 0}


def assert_close(actual, expected, dtype, slack=0):
    scale = np.max(np.abs(expected), initial=1)
    assert_allclose(actual, expected, rtol=0, atol=200 * np.finfo(dtype).eps * scale + slack)


def unpacked(packed):
    """Packed rows as a dense array, once they are seen to be sorted, distinct and not zero."""
    dense = np.zeros((len(packed), packed.n_columns))
    for row, start, stop in zip(dense, packed.starts, packed.stops, strict=True):
        assert np.all(np.diff(packed.indices[start:stop]) > 0)
        assert np.all(packed.data[start:stop] != 0)
        row[packed.indices[start:stop]] = packed.data[start:stop]
    return dense


def scaled(dense, mass):
    totals = dense.sum(axis=1)
    return dense * (mass / np.where(totals > 0, totals, 1))[:, None]


def term_and_values(name, case):
    """A Term, and what it adds for each row, column and cluster."""
    centers, slopes = case.table(case.n_columns, low=0), case.table(1)[0]
    centers[case.rng.random(centers.shape) < 0.2] = 0
    x, p = case.dense()[:, :, None], case.unpadded(centers)
    term, values = {
        "count": (passes.COUNT, 1 + 0 * p),
        "linear": (passes.LINEAR, x + 0 * p),
        "square": (Term.square(centers), (x - p) ** 2 - p**2),
        "merge": (
            Term.merge(centers, as_table(entr(p), case.dtype), slopes),
            entr(x + p) - entr(x) - entr(p) + x * case.unpadded(slopes),
        ),
    }[name]
    return term, values * (x != 0)


def costs_of(x, mass, sums, cluster_mass, blend, price):
    """The default method's cost, for sums that are rows x columns x clusters."""
    inside = np.where(x[:, :, None] > 0, sums + (blend[:, None] * x)[:, :, None], 1)
    costs = (1 - price) * np.log(cluster_mass + (blend * mass)[:, None])
    costs -= np.einsum("ij,ijc->ic", x / mass[:, None], np.log(inside))
    return costs * x.any(axis=1, keepdims=True)


@seeded
@given(cases())
def test_scan_finds_totals_used_columns_and_equal_rows(case):
    dense, used = case.dense(), np.zeros(case.n_columns, np.uint8)
    totals, fingerprints = passes.scan(case.rows, 2, used)
    assert_array_equal(totals, dense.sum(axis=1))
    assert_array_equal(used, dense.any(axis=0))
    tidy = case.packed(case.uniform(case.n_rows))
    assert_close(passes.scan(tidy, 2)[1], fingerprints, case.dtype)
    shapes = scaled(dense, 1)
    alike = np.isclose(shapes[:, None], shapes).all(axis=2)
    assert_array_equal(np.abs(fingerprints[:, None] - fingerprints) < 1e-13, alike)


@seeded
@given(cases())
def test_pack_tidies_and_scales(case):
    assert_array_equal(unpacked(case.packed()), case.dense())
    mass = case.uniform(case.n_rows) * (case.rng.random(case.n_rows) < 0.8)
    assert_close(unpacked(case.packed(mass)), scaled(case.dense(), mass), case.dtype)


@seeded
@given(cases())
def test_pack_selects_rows_and_renumbers_and_weights_columns(case):
    chosen, kept = case.rng.integers(case.n_rows, size=9), case.rng.random(case.n_columns) < 0.7
    column_map = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    rows, dense = case.rows.take(chosen).read_as(column_map), case.dense()[chosen][:, kept]
    assert_array_equal(passes.scan(rows, 2)[0], dense.sum(axis=1))
    mass, weights = case.uniform(9), case.rng.uniform(0.1, 2, kept.sum())
    packed = passes.pack(rows, kept.sum(), mass, case.dtype, 2)
    assert_close(unpacked(packed), scaled(dense, mass), case.dtype)
    passes.repack(rows.read_as(column_map, weights), mass, packed, 2)
    assert_close(unpacked(packed), scaled(dense * weights, mass), case.dtype)


@pytest.mark.parametrize("length", [63, 64, 65, 384, 385, 768, 769, 1536, 1537, 5000])
@pytest.mark.parametrize("n_columns", [300, 2**31 - 2])
def test_both_sorts_add_duplicates_and_drop_what_cancels(length, n_columns):
    rng = np.random.default_rng(length)
    indices = rng.choice(np.r_[0, n_columns - 1, rng.integers(n_columns, size=length)], length)
    data = rng.integers(-2, 3, size=length)
    rows = rows_of(np.array([0, length]), indices, data, n_columns, allow_negative=True)
    packed = passes.pack(rows, n_columns, None, np.float64, 1)
    columns, positions = np.unique(indices, return_inverse=True)
    sums = np.bincount(positions, data)
    assert_array_equal(packed.indices[: packed.stops[0]], columns[sums != 0])
    assert_array_equal(packed.data[: packed.stops[0]], sums[sums != 0])


@pytest.mark.parametrize(
    ("array", "dtype", "value", "message"),
    [
        ("indices", np.int32, -1, "row 700 has the column index -1"),
        ("indices", np.int32, 5, "row 700 has the column index 5"),
        ("indices", np.int64, 2**32 + 1, "row 700 has the column index 4294967297"),
        ("indptr", np.int32, -4, "indptr gives row 699"),
        ("indptr", np.int64, 2**40, "indptr gives row 699"),
        ("data", np.float32, np.nan, "NaN: row 700, column 3"),
        ("data", np.float32, np.inf, "infinity: row 700, column 3"),
        ("data", np.float64, -np.inf, "infinity: row 700, column 3"),
        ("data", np.float64, 1e308, "too large to add up: row 700, column 3"),
        ("data", np.int64, -1, "Negative values .* row 700, column 3"),
    ],
)
def test_the_first_malformed_row_is_named(array, dtype, value, message):
    n_rows = 5000
    arrays = {
        "indptr": np.arange(n_rows + 1),
        "indices": np.full(n_rows, 3),
        "data": np.ones(n_rows),
    }
    arrays[array] = arrays[array].astype(dtype)
    arrays[array][[700, 4000]] = value
    rows = rows_of(**arrays, n_columns=5)
    with pytest.raises(ValueError, match=message):
        passes.scan(rows, 4)
    with pytest.raises(ValueError, match=message):
        passes.assign(rows, Clusters.empty(5, 2, np.float32), Pace(1), (1, 1), 4)


@seeded
@given(cases(), TERMS, st.booleans())
def test_gather(case, name, with_row_base):
    term, values = term_and_values(name, case)
    factors, base, costs = case.table(case.n_columns), case.table(1)[0], case.table(case.n_rows)
    row_base = case.uniform(case.n_rows) if with_row_base else None
    passes.gather(case.packed(), term, factors, base, costs, 2, row_base)
    expected = case.unpadded(base) + np.einsum("ijc,jc->ic", values, case.unpadded(factors))
    expected += row_base[:, None] if with_row_base else 0
    assert_close(case.unpadded(costs), expected, case.dtype)


@seeded
@given(cases(), TERMS, st.booleans())
def test_scatter(case, name, weighted):
    term, values = term_and_values(name, case)
    shares, sums = case.memberships(), case.table(case.n_columns)
    weights = case.uniform(case.n_rows) if weighted else None
    factors = case.unpadded(shares) * (weights[:, None] if weighted else 1)
    expected = case.unpadded(sums) + np.einsum("ijc,ic->jc", values, factors)
    passes.scatter(case.packed(), term, shares, sums, 2, weights)
    assert_close(case.unpadded(sums), expected, case.dtype)
    assert not sums[:, case.n_clusters :].any()


@seeded
@given(cases(), st.sampled_from([1e-30, 0.01, 1, 1e12]))
def test_soften(case, temperature):
    costs, memberships = case.table(case.n_rows, low=-3, high=3), case.memberships()
    costs[:, case.n_clusters :] = -100  # Padding never wins.
    before, logits = case.unpadded(memberships), -case.unpadded(costs) / temperature
    summary = passes.soften(costs, case.n_clusters, temperature, memberships, 2)
    expected = softmax(logits, axis=1)
    assert_close(case.unpadded(memberships), expected, case.dtype)
    assert not memberships[:, case.n_clusters :].any()
    assert_close(summary.top, expected.max(axis=1), case.dtype)
    assert_close(summary.change, np.abs(expected - before).max(axis=1), case.dtype)
    assert_close(summary.energy, -temperature * logsumexp(logits, axis=1), case.dtype)


@seeded
@given(cases(), st.sampled_from([1.1, 2, 5]))
def test_soften_with_powers_is_fuzzy_c_means(case, m):
    costs, memberships, powers = (case.table(case.n_rows) for _ in range(3))
    distances = case.unpadded(costs)
    expected = 1 / ((distances[:, :, None] / distances[:, None]) ** (1 / (m - 1))).sum(axis=2)
    passes.soften(costs, case.n_clusters, m - 1, memberships, 2, powers)
    assert_close(case.unpadded(memberships), expected, case.dtype)
    assert_close(case.unpadded(powers), expected**m, case.dtype)
    assert not powers[:, case.n_clusters :].any()


class Fit:
    """Clusters that hold a case's rows. With `groups`, each row sees one of several sets."""

    def __init__(self, case, groups=1):
        self.case, self.memberships = case, case.memberships()
        self.mass, self.weights = case.uniform(case.n_rows), case.uniform(case.n_rows, high=3)
        self.x, self.rows = scaled(case.dense(), self.mass), case.packed(self.mass)
        width = self.memberships.shape[1]
        first = (width * case.rng.integers(groups, size=case.n_rows)).astype(np.int32)
        self.offsets = first if groups > 1 else None
        self.seen = first[:, None] + np.arange(case.n_clusters)
        sums, mass = (np.zeros((n, groups * width), case.dtype) for n in (case.n_columns, 1))
        self.clusters = Clusters(case.n_clusters, sums, mass[0])
        passes.absorb(
            self.rows, self.mass, self.weights, self.memberships, self.clusters, 2, self.offsets
        )

    def statistics(self, memberships):
        shares = np.zeros((self.case.n_rows, len(self.clusters.mass)))
        np.put_along_axis(shares, self.seen, memberships * self.weights[:, None], axis=1)
        return self.x.T @ shares, self.mass @ shares

    def assert_holds(self, memberships):
        sums, mass = self.statistics(memberships)
        assert_close(self.clusters.sums, sums, self.case.dtype)
        assert_close(self.clusters.mass, mass, self.case.dtype)

    def cost_without(self, row, memberships, price):
        """The row's costs, for clusters built afresh from all the other rows."""
        sums, mass = self.statistics(memberships * (np.arange(len(memberships)) != row)[:, None])
        seen, one = self.seen[row], slice(row, row + 1)
        blend = self.clusters.blend * np.maximum(self.weights[one], 1, dtype=float)
        return costs_of(self.x[one], self.mass[one], sums[:, seen], mass[seen], blend, price)[0]


@seeded
@given(cases(), st.sampled_from([1, 3]))
def test_absorb(case, groups):
    fit = Fit(case, groups)
    fit.assert_holds(case.unpadded(fit.memberships))


@seeded
@given(cases(), st.sampled_from([1, 3]), st.sampled_from([0, 1, 3, 50]), st.booleans())
def test_sweep_leaves_each_row_out_and_adds_block_by_block(case, groups, n_blocks, guided):
    fit, pace = Fit(case, groups), Pace(0.5, price=0.2)
    state, old = RowState(fit.memberships, fit.offsets), case.unpadded(fit.memberships)
    state.penalties = case.table(case.n_rows) if guided else None
    passes.sweep(fit.rows, fit.mass, fit.weights, fit.clusters, state, pace, n_blocks, 2)

    new, costs = case.unpadded(state.memberships), case.unpadded(state.costs)
    ideal = softmax(-(costs + (case.unpadded(state.penalties) if guided else 0)) / 0.5, axis=1)
    assert_close(new, ideal if n_blocks else old, case.dtype)
    assert_close(state.top, ideal.max(axis=1), case.dtype)
    assert_close(state.expected, (ideal * costs).sum(axis=1), case.dtype)
    fit.assert_holds(new)
    starts = case.n_rows * np.arange(n_blocks + 1) // max(n_blocks, 1)
    for row in range(case.n_rows):
        done = starts[starts <= row].max()
        expected = fit.cost_without(row, np.r_[new[:done], old[done:]], pace.price)
        assert_close(costs[row], expected, case.dtype, ROUGH_LOGARITHM_ERROR[case.dtype])


@seeded
@given(cases(), st.integers(0, 2))
def test_sweep_passes_over_settled_rows_and_small_steps(case, phase):
    fit, pace = Fit(case), Pace(0.5, smallest_step=0.05, settled=0.9, period=3, phase=phase)
    state, old = RowState(fit.memberships), case.unpadded(fit.memberships)
    state.top[:] = old.max(axis=1)
    visited = (state.top <= 0.9) | ((np.arange(case.n_rows) + phase) % 3 == 0)
    passes.sweep(fit.rows, fit.mass, fit.weights, fit.clusters, state, pace, 2, 2)

    new, ideal = (
        case.unpadded(state.memberships),
        softmax(case.unpadded(state.costs) / -0.5, axis=1),
    )
    moves = visited[:, None] & (np.abs(ideal - old) > 0.05)
    assert_close(new, np.where(moves, ideal, old), case.dtype)
    assert_array_equal(state.moved, moves.any(axis=1))
    fit.assert_holds(new)


@seeded
@given(cases(), st.sampled_from(PRECISIONS))
def test_assign(case, out_type):
    clusters = Clusters(case.n_clusters, case.table(case.n_columns, low=0), case.table(1)[0])
    shut = np.arange(case.n_clusters) % 3 == 1
    clusters.mass[: case.n_clusters][shut] = 0
    weights = case.rng.uniform(0.1, 2, case.n_columns)
    memberships, costs = np.full((2, case.n_rows, case.n_clusters), np.nan, out_type)
    rows, pace = case.rows.read_as(None, weights), Pace(0.5, price=0.2)
    fits = passes.assign(rows, clusters, pace, (5.0, 2.0), 2, memberships, costs)

    filled = case.dense().any(axis=1)
    mass = np.where(filled, np.minimum(np.sqrt(case.dense().sum(axis=1) / 5), 2), 1)
    x, blend = scaled(case.dense() * weights, mass), np.full(case.n_rows, clusters.blend)
    sums, cluster_mass = case.unpadded(clusters.sums), case.unpadded(clusters.mass)
    expected = costs_of(x, mass, sums, cluster_mass, blend, pace.price)
    coarser = np.float32 if np.float32 in (out_type, case.dtype) else np.float64
    assert_close(costs[:, ~shut], expected[:, ~shut], coarser)
    expected[np.ix_(filled, shut)] = np.inf
    assert_close(memberships, softmax(expected / -0.5, axis=1), coarser)
    assert_close(memberships.sum(axis=1), 1, out_type)
    assert_array_equal(memberships[np.arange(case.n_rows), fits.labels], memberships.max(axis=1))
    assert_close(fits.lowest, expected.min(axis=1), case.dtype)
    assert_allclose(fits.mass, mass * filled)


@seeded
@given(cases())
def test_inform(case):
    table = case.table(case.n_columns, low=-1)  # Rounding leaves some sums below zero.
    clusters = Clusters(case.n_clusters, table, case.table(1)[0])
    evidence = case.rng.integers(20, size=case.n_columns).astype(float)
    information, totals = passes.inform(clusters, evidence, 3.0, 2)
    sums, shares = case.unpadded(table).clip(0), case.unpadded(clusters.mass)
    shares /= shares.sum()
    seen = evidence * sums.any(axis=1)
    posterior = (scaled(sums, seen) + 3 * shares) / (seen + 3)[:, None]
    padding = 16 * 1e-12  # Each idle lane has the smallest share.
    assert_close(information, rel_entr(posterior, shares).sum(axis=1), case.dtype, padding)
    assert_close(totals, sums.sum(axis=1), case.dtype)


@seeded
@given(cases(), st.sampled_from([1, 255, 256, 257, 700]))
def test_spread_is_a_softmax_down_the_table(case, n_rows):
    table, counts = case.table(n_rows, low=-1), case.uniform(n_rows)
    costs = case.unpadded(table).astype(np.float64)
    size = passes.typical_size(table, case.n_clusters, 2)
    assert_close(size, (costs**2).sum() / np.abs(costs).sum(), case.dtype)
    entropies = passes.spread(table, counts, 0.3, 2)
    expected = np.exp(-costs / 0.3 - logsumexp(-costs / 0.3, axis=0, b=counts[:, None]))
    assert_close(case.unpadded(table), expected, case.dtype)
    assert_close(case.unpadded(entropies[None])[0], counts @ entr(expected), case.dtype)


def every_output(threads, **fields):
    """Run all the passes on a matrix that is large enough to be shared among 64 threads."""
    case = Case(3000, 2500, longest=150, messy=True, **fields)
    used = np.zeros(case.n_columns, np.uint8)
    yield from (*passes.scan(case.rows, threads, used), used)
    mass, weights = case.uniform(2, case.n_rows)
    rows = case.packed(mass, threads)
    yield from (rows.indices, rows.data, rows.stops)

    clusters = Clusters.empty(case.n_columns, case.n_clusters, case.dtype)
    state = RowState(case.memberships())
    passes.absorb(rows, mass, weights, state.memberships, clusters, threads)
    for n_blocks in 1, 4:
        passes.sweep(rows, mass, weights, clusters, state, Pace(0.1), n_blocks, threads)
    yield from (clusters.sums, clusters.mass, state.memberships, state.costs, state.expected)
    yield from passes.inform(clusters, np.ones(case.n_columns), 1.0, threads)
    memberships = np.empty((case.n_rows, case.n_clusters))
    yield from passes.assign(case.rows, clusters, Pace(0.1), (30, 3), threads, memberships)
    yield memberships

    centers, base = case.table(case.n_columns), case.table(1)[0]
    term = Term.merge(centers, entr(centers), base)
    costs, sums = (new_table(n, case.n_clusters, case.dtype) for n in (len(rows), len(centers)))
    passes.gather(rows, term, centers, base, costs, threads)
    shares = case.memberships()
    yield from passes.soften(costs, case.n_clusters, 1.0, shares, threads)
    passes.scatter(rows, term, shares, sums, threads, weights)
    yield from (costs, shares, sums)
    tall = np.tile(costs, (30, 1))
    yield np.array(passes.typical_size(tall, case.n_clusters, threads))
    yield from (passes.spread(tall, np.tile(weights, 30), 2.0, threads), tall)


@pytest.mark.parametrize(("dtype", "n_clusters"), [(np.float32, 70), (np.float64, 19)])
def test_bits_do_not_depend_on_threads(dtype, n_clusters):
    alone, *shared = (
        [array.tobytes() for array in every_output(threads, dtype=dtype, n_clusters=n_clusters)]
        for threads in (1, 2, 3, 8, 64)
    )
    for outputs in shared:
        assert [ours == theirs for ours, theirs in zip(outputs, alone, strict=True)] == [
            True
        ] * len(alone)


@huge
def test_tables_may_pass_two_billion_cells():
    """A row in the last columns of a vast table gets the answer that it does in a small one."""

    def outputs(n_columns):
        case = Case(20, 50, 1024, dtype=np.float32)
        wide = rows_of(case.indptr, case.indices + (n_columns - 50), case.data, n_columns)
        mass, weights = case.uniform(2, case.n_rows)
        rows = passes.pack(wide, n_columns, mass, case.dtype, 2)
        clusters, state = Clusters.empty(n_columns, 1024, case.dtype), RowState(case.memberships())
        passes.absorb(rows, mass, weights, state.memberships, clusters, 2)
        passes.sweep(rows, mass, weights, clusters, state, Pace(0.1), 3, 2)
        costs = case.table(case.n_rows)
        passes.gather(rows, passes.LINEAR, clusters.sums, clusters.mass, costs, 2)
        lowest = passes.assign(wide, clusters, Pace(0.1), (5, 2), 2).lowest
        return clusters.sums[-50:].copy(), state.costs, costs, lowest

    for vast, small in zip(outputs(2**21 + 100), outputs(50), strict=True):
        assert_array_equal(vast, small)
