/* Sums of a Term over stored entries: along rows (gather) and down columns (scatter). */

/* The stored entries of one row. */
typedef struct {
    const int32_t *columns;
    const real *values;
    int64_t length;
} Entries;

INLINE Entries entries_of(const Packed *rows, int64_t i)
{
    int64_t start = rows->starts[i];
    return (Entries){rows->columns + start, (const real *)rows->values + start,
                     rows->stops[i] - start};
}

/* The tables that a Term reads. */
typedef struct {
    const real *centers, *center_entropies, *slopes;
} Operands;

#define WITH_TERM(term, step, ...)                                                                 \
    switch (term) {                                                                                \
    case COUNT: step(COUNT, __VA_ARGS__); break;                                                   \
    case LINEAR: step(LINEAR, __VA_ARGS__); break;                                                 \
    case SQUARE: step(SQUARE, __VA_ARGS__); break;                                                 \
    case MERGE: step(MERGE, __VA_ARGS__); break;                                                   \
    }

/* The term for the clusters from `c` on, which lie at `cell` in the tables. */
INLINE vec term_of(enum Term term, Operands with, real x, vec log_x, int64_t cell, int64_t c)
{
    if (term == COUNT)
        return splat(1);
    if (term == LINEAR)
        return splat(x);
    vec p = load(with.centers + cell);
    if (term == SQUARE)
        return x * (x - 2 * p);
    return x * (log_x + load(with.slopes + c)) - load(with.center_entropies + cell) -
           (x + p) * logarithm(x + p);
}

INLINE void prefetch_operands(int count, enum Term term, Operands with, int64_t cell)
{
    if (term == SQUARE || term == MERGE)
        prefetch(count, with.centers + cell);
    if (term == MERGE)
        prefetch(count, with.center_entropies + cell);
}

/* ln x for the row's entry `k`, if the term needs it. Entries must be asked for in order: `logs`
 * keeps a vector of them, which costs no more than one. */
INLINE vec log_for(enum Term term, Entries row, int64_t k, real logs[LANES])
{
    if (term != MERGE)
        return splat(0);
    if (k % LANES == 0) {
        if (k + LANES <= row.length) {
            store(logs, logarithm(load(row.values + k)));
        } else {
            for (int lane = 0; lane < LANES; lane++)
                logs[lane] = k + lane < row.length ? row.values[k + lane] : 1;
            store(logs, logarithm(load(logs)));
        }
    }
    return splat(logs[k % LANES]);
}

INLINE void gather_group(int count, enum Term term, const Gather *task, int64_t i, int64_t c)
{
    Entries row = entries_of(&task->rows, i);
    Operands with = {task->centers, task->center_entropies, task->slopes};
    const real *factors = task->factors;
    int64_t width = task->width;
    vec sums[GROUP] = {0}, others[GROUP] = {0};
    real logs[LANES];
    for (int64_t k = 0; k < row.length; k++) {
        int64_t cell = row.columns[k] * width + c, ahead = row.columns[k + LOOKAHEAD] * width + c;
        real x = row.values[k];
        vec log_x = log_for(term, row, k, logs);
        prefetch(count, factors + ahead);
        prefetch_operands(count, term, with, ahead);
        for (int v = 0; v < count; v++) {
            /* Two sums take turns, so that one addition need not wait for the last. */
            vec sum = others[v] + load(factors + cell + v * LANES) *
                                      term_of(term, with, x, log_x, cell + v * LANES, c + v * LANES);
            others[v] = sums[v];
            sums[v] = sum;
        }
    }
    real row_base = task->row_base ? ((const real *)task->row_base)[i] : 0;
    for (int v = 0; v < count; v++, c += LANES)
        store((real *)task->costs + i * width + c,
              sums[v] + others[v] + load((const real *)task->base + c) + row_base);
}

INLINE void gather_term(enum Term term, const Gather *task, int64_t first, int64_t last)
{
    for (int64_t i = first; i < last; i++)
        for (int64_t c = 0; c < task->width; c += GROUP * LANES)
            WITH_COUNT((task->width - c) / LANES, gather_group, term, task, i, c)
}

static int64_t gather_rows(const void *arguments, int64_t first, int64_t last)
{
    const Gather *task = arguments;
    WITH_TERM(task->term, gather_term, task, first, last)
    return DONE;
}

static int64_t slice_batches(const void *arguments, int64_t first, int64_t last)
{
    const Slice *task = arguments;
    int32_t *restrict columns = task->slices.columns;
    real *restrict values = task->slices.values;
    for (int64_t start = first * SLICE_BATCH; start < last * SLICE_BATCH; start += SLICE_BATCH) {
        int64_t count = task->n_rows - start < SLICE_BATCH ? task->n_rows - start : SLICE_BATCH;
        int64_t copied[SLICE_BATCH] = {0}, at = task->bounds[start];
        for (int64_t slice = 0; slice < task->n_slices; slice++)
            for (int64_t i = 0, to = slice * task->n_rows + start; i < count; i++, to++) {
                Entries row = entries_of(&task->rows, start + i);
                int64_t k = copied[i], limit = task->limits[slice];
                task->slices.starts[to] = at;
                for (; k < row.length && row.columns[k] < limit; k++, at++) {
                    columns[at] = row.columns[k];
                    values[at] = row.values[k];
                }
                task->slices.stops[to] = at;
                copied[i] = k;
            }
    }
    return DONE;
}

INLINE void scatter_group(int count, enum Term term, const Scatter *task, Entries row,
                          const real *shares, real weight, int64_t c)
{
    Operands with = {task->centers, task->center_entropies, task->slopes};
    real *sums = task->sums;
    int64_t width = task->width;
    vec weighted[GROUP];
    real logs[LANES];
    for (int v = 0; v < count; v++)
        weighted[v] = load(shares + v * LANES) * weight;
    for (int64_t k = 0; k < row.length; k++) {
        int64_t cell = row.columns[k] * width + c, ahead = row.columns[k + LOOKAHEAD] * width + c;
        real x = row.values[k];
        vec log_x = log_for(term, row, k, logs);
        prefetch(count, sums + ahead);
        prefetch_operands(count, term, with, ahead);
        for (int v = 0; v < count; v++, cell += LANES)
            store(sums + cell, load(sums + cell) +
                                   weighted[v] * term_of(term, with, x, log_x, cell, c + v * LANES));
    }
}

INLINE int is_zero(const real *shares) { return lane_max(magnitude(load(shares))) == 0; }

INLINE void scatter_term(enum Term term, const Scatter *task, int64_t first, int64_t last,
                         int64_t slice)
{
    for (int64_t i = first; i < last; i++) {
        if (task->moved && !task->moved[i])
            continue;
        Entries row = entries_of(&task->slices, slice * task->n_rows + i);
        const real *shares = (const real *)task->shares + i * task->share_width;
        real weight = task->row_weights ? ((const real *)task->row_weights)[i] : 1;
        int64_t offset = task->offsets ? task->offsets[i] : 0;
        for (int64_t c = 0, count; c < task->share_width; c += (count ? count : 1) * LANES) {
            for (count = 0; count < GROUP && c + count * LANES < task->share_width; count++)
                if (is_zero(shares + c + count * LANES))
                    break;
            if (count)
                WITH_COUNT(count, scatter_group, term, task, row, shares + c, weight, offset + c)
        }
        if (task->cluster_mass && slice == 0) {
            real *mass = (real *)task->cluster_mass + offset;
            weight *= ((const real *)task->mass)[i];
            for (int64_t c = 0; c < task->share_width; c += LANES)
                store(mass + c, load(mass + c) + load(shares + c) * weight);
        }
    }
}

/* Each sum takes its rows in order, so its bits do not depend on how the columns are shared out. */
static void scatter_rows(const Scatter *task, int64_t first, int64_t last, int64_t slice)
{
    WITH_TERM(task->term, scatter_term, task, first, last, slice)
}
