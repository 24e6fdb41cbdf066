# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""OpenMP loops around the C kernels. `passes` is their only caller, and answers for the shapes.

Every output has one writer, so results do not depend on the number of threads. Each function
returns a status of `kernels.h`, and lets Ctrl-C through between stints of its work.
"""

cimport openmp
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport parallel, prange
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from ibfcc.kernels.tasks cimport *


cdef extern from *:
    """
    #include <omp.h>
    static void pause_threads(void) {
    #ifdef HAVE_OMP_PAUSE
        omp_pause_resource_all(omp_pause_soft);
    #endif
    }
    """
    void pause_threads() nogil
    int _OPENMP

# Work is counted in table cells visited, about 0.2 ns each. A row or an entry costs some more.
cdef double ROW_WORK = 200, ENTRY_WORK = 8
cdef double CHUNK_WORK = 5e4  # what a thread takes at a time
cdef double THREAD_WORK = 1e5  # the least that is worth another thread
cdef double STINT_WORK = 3e8  # for each thread, between two looks for Ctrl-C

cdef const Variant *variants[3]
cdef int n_variants = ibfcc_variants(variants)
cdef int widest = n_variants - 1
cdef int64_t n_regions = 0

SPARE_SLOTS = LOOKAHEAD
SPREAD_ROWS = SPREAD_BATCH
OPENMP_VERSION = _OPENMP
VARIANTS = tuple([variants[index].name.decode() for index in range(n_variants)])


def use_variant(name):
    global widest
    widest = VARIANTS.index(name)


def variant():
    return VARIANTS[widest]


def vector_bytes():
    return variants[widest].vector_bytes


def max_threads():
    return openmp.omp_get_max_threads()


def release_threads():
    pause_threads()


def regions_opened():
    return n_regions


cdef void *address(array) except? NULL:
    """Where a contiguous array's data lies, for as long as the caller holds the array."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void *data = view.buf
    PyBuffer_Release(&view)
    return data


def location(array):
    return <size_t>address(array)


cdef Type type_of(array) except *:
    dtype = array.dtype
    if dtype.kind == "f":
        return FLOAT32 if dtype.itemsize == 4 else FLOAT64
    return INT32 if dtype.itemsize == 4 else INT64


cdef const Kernels *kernels_for(table) except NULL:
    """The widest kernels whose vectors divide the table's rows."""
    cdef int64_t row_bytes = table.shape[1] * table.itemsize
    cdef int index = widest
    while index > 0 and row_bytes % variants[index].vector_bytes:
        index -= 1
    return variants[index].by_type[<int>type_of(table)]


cdef Source source_of(source) except *:
    return Source(
        address(source.starts), address(source.stops), address(source.indices),
        address(source.data), type_of(source.starts), type_of(source.indices),
        type_of(source.data), source.n_columns, len(source.data), source.allow_negative,
        <int64_t *>address(source.selection), <int32_t *>address(source.column_map),
        <double *>address(source.column_weights),
    )


cdef Packed packed_of(rows) except *:
    return Packed(
        <int64_t *>address(rows.starts), <int64_t *>address(rows.stops),
        <int32_t *>address(rows.indices), address(rows.data),
    )


cdef Clusters clusters_of(clusters, double temperature, double price) except *:
    return Clusters(
        clusters.n_clusters, clusters.sums.shape[1], address(clusters.sums),
        address(clusters.mass), clusters.blend, price, temperature,
    )


cdef double work_of(rows, int64_t width) except -1:
    """The work of a pass over one row."""
    return ROW_WORK + (rows.mean_length + 4) * (width + ENTRY_WORK)


cdef inline int64_t at_least_one(double count) noexcept nogil:
    return <int64_t>count if count > 1 else 1


cdef int64_t over_rows(
    RowKernel kernel, const void *task, int64_t n_rows, double row_work, int threads
) except -3:
    """Run the kernel on chunks of rows, and return the status of the first that fails."""
    global n_regions
    threads = min(threads, at_least_one(n_rows * row_work / THREAD_WORK))
    cdef int64_t chunk = at_least_one(max(CHUNK_WORK / row_work, n_rows / (256.0 * threads)))
    cdef int64_t size = at_least_one(STINT_WORK / row_work) * threads
    cdef int64_t start = 0, stop, first, failures = 0, status = DONE
    chunk = min(chunk, at_least_one(size / (64.0 * threads)))
    while start < n_rows:
        stop = min(start + size, n_rows)
        for first in prange(start, stop, chunk, schedule="dynamic", num_threads=threads, nogil=True):
            failures += kernel(task, first, min(first + chunk, stop)) != DONE
        n_regions += 1
        if failures:
            with nogil:
                status = kernel(task, start, stop)
            return NO_MEMORY if status == DONE else status
        PyErr_CheckSignals()
        start = stop
    return DONE


cdef int64_t clear_bytes(const void *memory, int64_t first, int64_t last) noexcept nogil:
    memset(<char *>memory + first, 0, last - first)
    return DONE


def clear(array, int threads):
    return over_rows(clear_bytes, address(array), array.nbytes, 0.2, threads)


def scan(source, totals, fingerprints, used, salt, int threads):
    cdef Scan task = Scan(
        source_of(source), <double *>address(totals), <double *>address(fingerprints),
        <uint8_t *>address(used), salt,
    )
    cdef RowKernel kernel = variants[widest].by_type[<int>FLOAT64].scan
    return over_rows(kernel, &task, len(totals), work_of(source, 0), threads)


def pack(source, mass, rows, int threads):
    cdef Pack task = Pack(source_of(source), <double *>address(mass), packed_of(rows))
    cdef RowKernel kernel = variants[widest].by_type[<int>type_of(rows.data)].pack
    return over_rows(kernel, &task, len(rows.stops), work_of(source, 8), threads)


def useful_slices(rows, int64_t width, int threads):
    """How many threads could share the scatter of one block of a sweep."""
    return min(threads, at_least_one(len(rows) * work_of(rows, width) / (16 * THREAD_WORK)))


def slice(rows, limits, bounds, slices, int threads):
    cdef Slice task = Slice(
        packed_of(rows), len(rows), len(limits), <int32_t *>address(limits),
        <int64_t *>address(bounds), packed_of(slices),
    )
    cdef RowKernel kernel = variants[widest].by_type[<int>type_of(rows.data)].slice
    cdef int64_t n_batches = (task.n_rows + SLICE_BATCH - 1) // SLICE_BATCH
    return over_rows(kernel, &task, n_batches, SLICE_BATCH * work_of(rows, 0), threads)


def gather(rows, term, factors, base, row_base, costs, int threads):
    cdef Gather task = Gather(
        packed_of(rows), term.kind, costs.shape[1], address(factors), address(base),
        address(row_base), address(term.centers), address(term.center_entropies),
        address(term.slopes), address(costs),
    )
    cdef double work = work_of(rows, task.width * term.effort)
    return over_rows(kernels_for(costs).gather, &task, len(costs), work, threads)


def soften(costs, int n_clusters, double temperature, memberships, powers, summary, int threads):
    cdef Soften task = Soften(
        n_clusters, costs.shape[1], address(costs), temperature, address(memberships),
        address(powers), address(summary.top), address(summary.energy), address(summary.change),
    )
    cdef double work = ROW_WORK + 8 * task.width
    return over_rows(kernels_for(costs).soften, &task, len(costs), work, threads)


def spread(int step, costs, double unit, lowest, counts, found, int threads):
    cdef Spread task = Spread(
        <Step>step, len(costs), costs.shape[1], address(costs), unit, address(lowest),
        address(counts), address(found),
    )
    cdef double work = SPREAD_BATCH * 2 * task.width
    return over_rows(kernels_for(costs).spread, &task, len(found), work, threads)


def assign(source, clusters, pace, scale, memberships, costs, fits, int threads):
    out = costs if memberships is None else memberships
    cdef Assign task = Assign(
        source_of(source), clusters_of(clusters, pace.temperature, pace.price),
        scale[0], scale[1], FLOAT64 if out is None else type_of(out), 0 if out is None else out.shape[1],
        address(memberships), address(costs), <int64_t *>address(fits.labels),
        <double *>address(fits.lowest), <double *>address(fits.mass),
    )
    cdef double work = work_of(source, 2 * task.clusters.width)
    return over_rows(kernels_for(clusters.sums).assign, &task, len(fits.labels), work, threads)


def inform(clusters, evidence, double prior, information, totals, int threads):
    cdef Inform task = Inform(
        clusters_of(clusters, 1, 0), <double *>address(evidence), prior,
        <double *>address(information), <double *>address(totals),
    )
    cdef double work = 50 + 4 * task.clusters.width
    return over_rows(kernels_for(clusters.sums).inform, &task, len(totals), work, threads)


def scatter(rows, slices, term, shares, row_weights, offsets, mass, sums, cluster_mass):
    """Each thread adds its own slice of the columns."""
    global n_regions
    cdef Scatter task = Scatter(
        packed_of(slices), len(rows), term.kind, sums.shape[1], shares.shape[1], address(shares),
        address(row_weights), address(term.centers), address(term.center_entropies),
        address(term.slopes), <int32_t *>address(offsets), NULL, address(mass), address(sums),
        address(cluster_mass),
    )
    cdef const Kernels *kernels = kernels_for(shares)
    cdef double work = work_of(rows, task.share_width * term.effort)
    cdef int64_t n_rows = len(shares), start = 0, stop
    cdef int part, parts = len(slices) // at_least_one(task.n_rows)
    while start < n_rows:
        stop = min(start + at_least_one(STINT_WORK / work) * parts, n_rows)
        for part in prange(parts, schedule="static", num_threads=parts, nogil=True):
            kernels.scatter(&task, start, stop, part)
        n_regions += 1
        PyErr_CheckSignals()
        start = stop
    return DONE


def sweep(rows, slices, mass, weights, clusters, state, pace, int n_blocks, int threads):
    """Revisit each block of rows and add its steps to the clusters. With no blocks, add nothing."""
    global n_regions
    cdef Revisit visit = Revisit(
        packed_of(rows), clusters_of(clusters, pace.temperature, pace.price), state.costs.shape[1],
        address(mass), address(weights), address(state.penalties),
        <int32_t *>address(state.offsets), pace.smallest_step, pace.settled, pace.period,
        pace.phase, address(state.memberships), address(state.top), address(state.costs),
        address(state.expected), address(state.steps), <uint8_t *>address(state.moved),
    )
    cdef Scatter add = Scatter(
        packed_of(slices), len(rows), LINEAR, visit.clusters.width, visit.share_width, visit.steps,
        visit.row_weights, NULL, NULL, NULL, visit.offsets, visit.moved, visit.mass,
        address(clusters.sums), address(clusters.mass),
    )
    cdef const Kernels *kernels = kernels_for(state.costs)
    cdef int64_t n_rows = len(state.costs)
    cdef double work = work_of(rows, visit.share_width)
    if n_blocks == 0:
        return over_rows(kernels.revisit, &visit, n_rows, work, threads)

    cdef double block_work = n_rows * work / n_blocks
    threads = min(threads, at_least_one(block_work / THREAD_WORK))
    cdef int64_t chunk = at_least_one(CHUNK_WORK / work), start, stop, first
    cdef int part, parts = len(slices) // add.n_rows, block, begin = 0, end
    while begin < n_blocks:
        end = min(begin + at_least_one(STINT_WORK * threads / block_work), n_blocks)
        with nogil, parallel(num_threads=threads):
            for block in range(begin, end):
                start = n_rows * block // n_blocks
                stop = n_rows * (block + 1) // n_blocks
                for first in prange(start, stop, chunk, schedule="dynamic"):
                    kernels.revisit(&visit, first, min(first + chunk, stop))
                for part in prange(parts, schedule="static"):
                    kernels.scatter(&add, start, stop, part)
        n_regions += 1
        PyErr_CheckSignals()
        begin = end
    return DONE
