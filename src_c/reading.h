/* Reads rows of a caller's matrix: checks them, and puts them in order without touching it. */
#include <stdlib.h>

/* One row, in a buffer that grows to fit. */
typedef struct {
    int64_t length, capacity;
    int32_t *columns, *spare_columns;
    double *values, *spare_values;
    void *memory;
    int untidy; /* out of order, or holding duplicates or zeros */
} Row;

/* So many zeros follow a row, and loops over it need no tail. */
enum { PADDING = 8 };

/* A row whose sum is smaller than this cannot be scaled, and counts as empty. */
#define SMALLEST_TOTAL 1e-300

static int reserve(Row *row, int64_t length)
{
    if (row->memory && length <= row->capacity)
        return 1;
    free(row->memory);
    row->capacity = length + length / 2 + 256;
    int64_t slots = row->capacity + LOOKAHEAD;
    row->memory = calloc(slots, 2 * (sizeof(double) + sizeof(int32_t)));
    if (!row->memory)
        return 0;
    row->values = row->memory;
    row->spare_values = row->values + slots;
    row->columns = (int32_t *)(row->spare_values + slots);
    row->spare_columns = row->columns + slots;
    return 1;
}

INLINE int64_t offset_at(const void *offsets, enum Type type, int64_t at)
{
    return type == INT32 ? ((const int32_t *)offsets)[at] : ((const int64_t *)offsets)[at];
}

#define COPY_COLUMNS(type)                                                                         \
    for (int64_t k = 0; k < length; k++) {                                                         \
        type column = ((const type *)source->indices)[start + k];                                  \
        bad |= column >= (type)source->n_columns;                                                  \
        columns[k] = (int32_t)column;                                                              \
    }

#define COPY_VALUES(type, largest)                                                                 \
    for (int64_t k = 0; k < length; k++) {                                                         \
        type value = ((const type *)source->data)[start + k];                                      \
        bad |= !((value <= largest) & (value >= -largest));                                        \
        negative |= value < 0;                                                                     \
        untidy |= value == 0;                                                                      \
        values[k] = (double)value;                                                                 \
    }

INLINE void end_row(Row *row, int64_t length)
{
    row->length = length;
    memset(row->columns + length, 0, PADDING * sizeof(int32_t));
    memset(row->values + length, 0, PADDING * sizeof(double));
}

/* Copies the row that comes at `position` as it is stored. Returns a Status. */
static int64_t read_row(const Source *source, int64_t position, Row *row)
{
    int64_t number = source->selection ? source->selection[position] : position;
    int64_t start = offset_at(source->starts, source->offset_type, number);
    int64_t stop = offset_at(source->stops, source->offset_type, number);
    if (start < 0 || stop < start || stop > source->n_entries)
        return number;
    int64_t length = stop - start;
    if (!reserve(row, length))
        return NO_MEMORY;

    int32_t *restrict columns = row->columns;
    double *restrict values = row->values;
    int bad = 0, negative = 0, untidy = 0;
    if (source->index_type == INT32)
        COPY_COLUMNS(uint32_t)
    else
        COPY_COLUMNS(uint64_t)
    switch (source->value_type) {
    case FLOAT32: COPY_VALUES(float, FLT_MAX) break;
    case FLOAT64: COPY_VALUES(double, 1e290) break; /* so that sums stay finite */
    case INT32: COPY_VALUES(int32_t, INT32_MAX) break;
    case INT64: COPY_VALUES(int64_t, INT64_MAX) break;
    }
    for (int64_t k = 1; k < length; k++)
        untidy |= columns[k] <= columns[k - 1];
    end_row(row, length);
    row->untidy = untidy;
    return bad || (negative && !source->allow_negative) ? number : DONE;
}

/* Sorts into the spare arrays by counting the smaller columns: quadratic, but all in vectors and
 * free of branches. Duplicates share a rank, so they add up and leave zeros behind them. */
static void sort_by_rank(Row *row)
{
    typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES)));
    enum { STEP = VECTOR_BYTES / sizeof(int32_t) };
    memset(row->spare_values, 0, row->length * sizeof(double));
    for (int64_t first = 0; first < row->length; first += 4 * STEP) {
        int64_t count = row->length - first < 4 * STEP ? row->length - first : 4 * STEP;
        integers these[4] = {0}, ranks[4] = {0};
        memcpy(these, row->columns + first, count * sizeof(int32_t));
        for (int64_t k = 0; k < row->length; k++)
            for (int v = 0; v < 4; v++)
                ranks[v] -= these[v] > row->columns[k];
        int32_t places[4 * STEP];
        memcpy(places, ranks, sizeof places);
        for (int64_t k = 0; k < count; k++) {
            row->spare_columns[places[k]] = row->columns[first + k];
            row->spare_values[places[k]] += row->values[first + k];
        }
    }
}

/* The same for long rows, in linear time: a radix sort, a byte at a time. */
static void sort_by_digits(Row *row)
{
    int32_t *columns[2] = {row->columns, row->spare_columns};
    double *values[2] = {row->values, row->spare_values};
    for (int digit = 0; digit < 4; digit++) {
        int from = digit % 2, to = 1 - from;
        int64_t places[257] = {0};
        for (int64_t k = 0; k < row->length; k++)
            places[1 + (columns[from][k] >> 8 * digit & 255)]++;
        for (int bucket = 1; bucket < 256; bucket++)
            places[bucket] += places[bucket - 1];
        for (int64_t k = 0; k < row->length; k++) {
            int64_t place = places[columns[from][k] >> 8 * digit & 255]++;
            columns[to][place] = columns[from][k];
            values[to][place] = values[from][k];
        }
    }
    for (int64_t k = 0, first = 0; k < row->length; k++) {
        first = row->columns[k] == row->columns[first] ? first : k;
        row->spare_columns[k] = row->columns[k];
        row->spare_values[k] = 0;
        row->spare_values[first] += row->values[k];
    }
}

/* Sorts the row, adds up its duplicates and drops its zeros. */
static void tidy(Row *row)
{
    (row->length <= 24 * VECTOR_BYTES ? sort_by_rank : sort_by_digits)(row);
    int64_t kept = 0;
    for (int64_t k = 0; k < row->length; k++) {
        row->columns[kept] = row->spare_columns[k];
        row->values[kept] = row->spare_values[k];
        kept += row->spare_values[k] != 0;
    }
    end_row(row, kept);
}

static void renumber(Row *row, const int32_t *restrict column_map)
{
    int32_t *restrict columns = row->columns;
    double *restrict values = row->values;
    int64_t length = row->length, kept = 0;
    int32_t dropped = 0;
    for (int64_t k = 0; k < length; k++)
        dropped |= columns[k] = column_map[columns[k]];
    if (dropped >= 0)
        return;
    for (int64_t k = 0; k < length; k++) {
        int32_t column = columns[k];
        columns[kept] = column;
        values[kept] = values[k];
        kept += column >= 0;
    }
    end_row(row, kept);
}

/* Reads a row, tidy and with its new column numbers. Returns a Status. */
static int64_t load_row(const Source *source, int64_t position, Row *row)
{
    int64_t status = read_row(source, position, row);
    if (status != DONE)
        return status;
    if (row->untidy)
        tidy(row);
    if (source->column_map)
        renumber(row, source->column_map);
    return DONE;
}

typedef double doubles __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
enum { DOUBLES = VECTOR_BYTES / sizeof(double) };

INLINE double total_of(const Row *row)
{
    doubles sums[PADDING / DOUBLES] = {0};
    for (int64_t k = 0; k < row->length; k += PADDING)
        for (int v = 0; v < PADDING / DOUBLES; v++)
            sums[v] += *(const doubles *)(row->values + k + v * DOUBLES);
    double s[PADDING];
    memcpy(s, sums, sizeof s);
    double total = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    return total < SMALLEST_TOTAL ? 0 : total;
}

INLINE void weigh_row(Row *row, const double *column_weights)
{
    double *restrict values = row->values;
    const int32_t *restrict columns = row->columns;
    for (int64_t k = 0, length = row->length; k < length; k += PADDING)
        for (int64_t at = k; at < k + PADDING; at += DOUBLES) {
            doubles weights;
            for (int lane = 0; lane < DOUBLES; lane++)
                weights[lane] = column_weights[columns[at + lane]];
            *(doubles *)(values + at) *= weights;
        }
}

/* The row's values times a factor, as reals, in its spare array. */
INLINE real *as_reals(Row *row, double factor)
{
    typedef real reals __attribute__((vector_size(DOUBLES * sizeof(real))));
    real *out = (real *)row->spare_values;
    const double *values = row->values;
    for (int64_t k = 0, length = row->length; k < length; k += PADDING)
        for (int64_t at = k; at < k + PADDING; at += DOUBLES) {
            reals scaled = __builtin_convertvector(*(const doubles *)(values + at) * factor, reals);
            memcpy(out + at, &scaled, sizeof scaled);
        }
    return out;
}

/* The row's values, weighted by column and scaled to sum to `mass`. */
INLINE real *scale_row(const Source *source, Row *row, double mass)
{
    if (source->column_weights)
        weigh_row(row, source->column_weights);
    double total = total_of(row);
    if (total == 0 || mass == 0)
        row->length = 0;
    return as_reals(row, mass / total);
}

/* A row's fingerprint is its mean of a hash of the columns, between 0 and 1. It is the same for
 * the same row however that is stored or scaled, and seldom the same for two others. */
static int64_t scan_rows(const void *arguments, int64_t first, int64_t last)
{
    const Scan *task = arguments;
    const uint32_t salt = task->salt;
    Row row = {0};
    int64_t status = DONE;
    for (int64_t i = first; i < last && (status = read_row(&task->source, i, &row)) == DONE; i++) {
        if (task->source.column_map)
            renumber(&row, task->source.column_map);
        const int32_t *restrict columns = row.columns;
        double *restrict values = row.values;
        int64_t length = row.length;
        uint8_t *used = task->used;
        if (used)
            for (int64_t k = 0; k < length; k++)
                if (!__atomic_load_n(used + columns[k], __ATOMIC_RELAXED) && values[k] != 0)
                    __atomic_store_n(used + columns[k], 1, __ATOMIC_RELAXED);
        double total = total_of(&row);
        for (int64_t k = 0; k < length; k++) {
            uint32_t hash = ((uint32_t)columns[k] + 1 + salt) * 0x9E3779B1u;
            hash = (hash ^ hash >> 15) * 0x85EBCA77u;
            values[k] *= (int32_t)((hash ^ hash >> 13) >> 1) * 0x1p-31;
        }
        task->totals[i] = total;
        task->fingerprints[i] = total ? total_of(&row) / total : 0;
    }
    free(row.memory);
    return status;
}

static int64_t pack_rows(const void *arguments, int64_t first, int64_t last)
{
    const Pack *task = arguments;
    Row row = {0};
    int64_t status = DONE;
    for (int64_t i = first; i < last && (status = load_row(&task->source, i, &row)) == DONE; i++) {
        int64_t start = task->rows.starts[i];
        real *values = task->mass ? scale_row(&task->source, &row, task->mass[i]) : as_reals(&row, 1);
        memcpy((real *)task->rows.values + start, values, row.length * sizeof(real));
        memcpy(task->rows.columns + start, row.columns, row.length * sizeof(int32_t));
        task->rows.stops[i] = start + row.length;
    }
    free(row.memory);
    return status;
}
