# The declarations of src_c/kernels.h, which documents them.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t


cdef extern from "kernels.h" nogil:
    enum: LOOKAHEAD, SLICE_BATCH, SPREAD_BATCH

    enum Type:
        FLOAT32, FLOAT64, INT32, INT64

    enum Term:
        COUNT, LINEAR, SQUARE, MERGE

    enum Status:
        DONE, NO_MEMORY

    ctypedef struct Source:
        const void *starts
        const void *stops
        const void *indices
        const void *data
        Type offset_type, index_type, value_type
        int64_t n_columns, n_entries
        int allow_negative
        const int64_t *selection
        const int32_t *column_map
        const double *column_weights

    ctypedef struct Packed:
        int64_t *starts
        int64_t *stops
        int32_t *columns
        void *values

    ctypedef struct Scan:
        Source source
        double *totals
        double *fingerprints
        uint8_t *used
        uint32_t salt

    ctypedef struct Pack:
        Source source
        const double *mass
        Packed rows

    ctypedef struct Slice:
        Packed rows
        int64_t n_rows, n_slices
        const int32_t *limits
        const int64_t *bounds
        Packed slices

    ctypedef struct Gather:
        Packed rows
        Term term
        int64_t width
        const void *factors
        const void *base
        const void *row_base
        const void *centers
        const void *center_entropies
        const void *slopes
        void *costs

    ctypedef struct Scatter:
        Packed slices
        int64_t n_rows
        Term term
        int64_t width, share_width
        const void *shares
        const void *row_weights
        const void *centers
        const void *center_entropies
        const void *slopes
        const int32_t *offsets
        const uint8_t *moved
        const void *mass
        void *sums
        void *cluster_mass

    ctypedef struct Soften:
        int64_t n_clusters, width
        const void *costs
        double temperature
        void *memberships
        void *powers
        void *top
        void *energy
        void *change

    enum Step:
        EXTREMES, SIZES, ODDS

    ctypedef struct Spread:
        Step step
        int64_t n_rows, width
        void *costs
        double unit
        const void *lowest
        const void *counts
        void *found

    ctypedef struct Clusters:
        int64_t n_clusters, width
        const void *sums
        const void *cluster_mass
        double blend, price, temperature

    ctypedef struct Revisit:
        Packed rows
        Clusters clusters
        int64_t share_width
        const void *mass
        const void *row_weights
        const void *penalties
        const int32_t *offsets
        double smallest_step, settled
        int64_t period, phase
        void *memberships
        void *top
        void *costs
        void *expected
        void *steps
        uint8_t *moved

    ctypedef struct Assign:
        Source source
        Clusters clusters
        double typical_total, largest_mass
        Type out_type
        int64_t out_width
        void *memberships
        void *costs
        int64_t *labels
        double *lowest
        double *mass

    ctypedef struct Inform:
        Clusters clusters
        const double *evidence
        double prior
        double *information
        double *totals

    ctypedef int64_t (*RowKernel)(const void *task, int64_t first, int64_t last) noexcept nogil

    ctypedef struct Kernels:
        RowKernel scan, pack, slice, gather, soften, spread, revisit, assign, inform
        void (*scatter)(const Scatter *, int64_t, int64_t, int64_t) noexcept nogil

    ctypedef struct Variant:
        const char *name
        int vector_bytes
        const Kernels *by_type[2]

    int ibfcc_variants(const Variant **found)
