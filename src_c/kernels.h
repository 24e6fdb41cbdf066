/* What the kernels offer. Each runs on a range of rows and knows nothing of Python or threads.
 *
 * A "table" is a row-major array of reals (float or double) whose rows hold `width` values: one for
 * each cluster, then padding up to a whole number of vectors. Pointers marked ? may be NULL. */
#ifndef IBFCC_KERNELS_H
#define IBFCC_KERNELS_H

#include <stdint.h>

/* How many entries ahead the kernels prefetch. Packed `columns` need that many spare slots. */
#define LOOKAHEAD 24

enum Type { FLOAT32, FLOAT64, INT32, INT64 };

/* What a stored entry x adds to a sum, given the cluster's value p for that column. */
enum Term {
    COUNT,  /* 1 */
    LINEAR, /* x */
    SQUARE, /* (x - p)^2 - p^2 */
    MERGE   /* x ln x + p ln p - (x + p) ln(x + p) + x * slope */
};

/* A kernel's verdict on its range. A value of 0 or more is the number of a malformed row. */
enum Status { DONE = -1, NO_MEMORY = -2 };

/* A caller's CSR matrix, trusted in nothing, and how to read it. */
typedef struct {
    const void *starts, *stops, *indices, *data;
    enum Type offset_type, index_type, value_type;
    int64_t n_columns, n_entries;
    int allow_negative;
    const int64_t *selection;     /* ? the rows to read, in order */
    const int32_t *column_map;    /* ? increasing new column numbers; -1 drops a column */
    const double *column_weights; /* ? factors, by new column number */
} Source;

/* Rows that the kernels packed themselves: sorted, distinct and in range. */
typedef struct {
    int64_t *starts, *stops;
    int32_t *columns;
    void *values;
} Packed;

typedef struct {
    Source source;
    double *totals, *fingerprints; /* out, for each row */
    uint8_t *used;                 /* ? out, for each column */
    uint32_t salt;                 /* each gives other fingerprints */
} Scan;

typedef struct {
    Source source;
    const double *mass; /* ? what each row is scaled to sum to */
    Packed rows;        /* out, but for `starts` */
} Pack;

/* A copy of packed rows, cut into ranges of columns: one for each thread of a Scatter. Slice s of
 * row i becomes row s * n_rows + i. The kernel takes batches of rows, and within a batch it lays each
 * slice's entries together, so that a thread reads straight through them. */
#define SLICE_BATCH 1024
typedef struct {
    Packed rows;
    int64_t n_rows, n_slices;
    const int32_t *limits; /* the column before which each slice ends */
    const int64_t *bounds; /* how many entries come before each row */
    Packed slices;         /* out */
} Slice;

/* costs[i, c] = base[c] + row_base[i] + sum_j factors[j, c] * term(x_ij, centers[j, c]) */
typedef struct {
    Packed rows;
    enum Term term;
    int64_t width;
    const void *factors, *base;
    const void *row_base, *centers, *center_entropies, *slopes; /* ? */
    void *costs;                                                /* out */
} Gather;

/* sums[j, c] += sum_i row_weights[i] * shares[i, c] * term(x_ij, centers[j, c]) */
typedef struct {
    Packed slices;
    int64_t n_rows;
    enum Term term;
    int64_t width, share_width;
    const void *shares;
    const void *row_weights, *centers, *center_entropies, *slopes; /* ? */
    const int32_t *offsets; /* ? the cluster at which each row's shares begin */
    const uint8_t *moved;   /* ? rows marked 0 are passed over */
    const void *mass;       /* ? with cluster_mass */
    void *sums;             /* in and out */
    void *cluster_mass;     /* ? in and out: the same sum, of `mass` */
} Scatter;

/* memberships[i] = softmax(-costs[i] / temperature) */
typedef struct {
    int64_t n_clusters, width;
    const void *costs;
    double temperature;
    void *memberships;           /* in and out */
    void *powers;                /* ? out: memberships ^ (1 + temperature); costs count as logs */
    void *top, *energy, *change; /* out, for each row */
} Soften;

/* The steps of a softmax down a table. Each batch of rows gives two rows of `found`. */
#define SPREAD_BATCH 256
enum Step {
    EXTREMES, /* the lowest and the highest cost */
    SIZES,    /* the sums of |cost / unit| and of its square */
    ODDS      /* costs become e^z, z = (lowest - cost) / unit; the sums of e^z and of z e^z */
};
typedef struct {
    enum Step step;
    int64_t n_rows, width;
    void *costs;
    double unit;
    const void *lowest, *counts; /* for ODDS: how many times each row counts in the sums */
    void *found;                 /* out */
} Spread;

/* The clusters of the default method. */
typedef struct {
    int64_t n_clusters, width;
    const void *sums, *cluster_mass;
    double blend, price, temperature;
} Clusters;

/* Memberships of rows that the clusters already hold, each row being left out in turn. */
typedef struct {
    Packed rows;
    Clusters clusters;
    int64_t share_width;
    const void *mass, *row_weights;
    const void *penalties;  /* ? added to the costs before the softmax */
    const int32_t *offsets; /* ? as in Scatter */
    double smallest_step;   /* memberships that would move less stay as they are */
    double settled;         /* rows whose top membership is above this ... */
    int64_t period, phase;  /* ... are visited only when (row + phase) % period is 0 */
    void *memberships, *top;        /* in and out */
    void *costs, *expected, *steps; /* out; `expected` is the mean cost by the memberships */
    uint8_t *moved;                 /* out */
} Revisit;

/* Memberships of rows straight from a caller's matrix. */
typedef struct {
    Source source;
    Clusters clusters;
    double typical_total, largest_mass;
    enum Type out_type;
    int64_t out_width;
    void *memberships, *costs; /* ? out */
    int64_t *labels;           /* out */
    double *lowest, *mass;     /* out */
} Assign;

/* What seeing each column says about the cluster. */
typedef struct {
    Clusters clusters;
    const double *evidence; /* how many rows hold each column */
    double prior;           /* as many imagined rows, spread as the clusters are */
    double *information, *totals; /* out, for each column */
} Inform;

typedef int64_t (*RowKernel)(const void *task, int64_t first, int64_t last);

typedef struct {
    RowKernel scan, pack, slice, gather, soften, spread, revisit, assign, inform;
    /* Writes only to that slice's columns. Slice 0 also writes to cluster_mass. */
    void (*scatter)(const Scatter *task, int64_t first, int64_t last, int64_t slice);
} Kernels;

typedef struct {
    const char *name;
    int vector_bytes;
    const Kernels *by_type[2]; /* FLOAT32, FLOAT64 */
} Variant;

/* Fills in the variants that this processor can run, narrowest first, and returns how many. */
int ibfcc_variants(const Variant *found[3]);

#endif
