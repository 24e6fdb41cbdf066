/* Runs every kernel without Python, to check builds for other processors and other compilers.
 *
 *     kernel_driver > FILE     prints what the narrowest variant computes
 *     kernel_driver FILE       checks every variant against that
 *
 * The file is made by a build that test_kernels.py has checked against NumPy. Each array has its
 * exact size, so that AddressSanitizer sees any step beyond it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { ROWS = 24, COLUMNS = 300, LONGEST = 2000, WIDEST_VECTOR = 64 };

static FILE *reference;
static enum Type type;
static uint64_t state;
static long checked, wrong;
static void *blocks[96];
static int n_blocks;

static double uniform(void)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 11) * 0x1p-53;
}

static size_t real_size(void) { return type == FLOAT32 ? sizeof(float) : sizeof(double); }

static void *zeros(size_t count, size_t size) { return blocks[n_blocks++] = calloc(count, size); }

static void *random_table(int n_rows, int n_clusters, int width, double largest)
{
    void *table = zeros(n_rows * width, real_size());
    for (int at = 0; at < n_rows * width; at++) {
        double value = at % width < n_clusters ? largest * (0.1 + 0.9 * uniform()) : 0;
        if (type == FLOAT32)
            ((float *)table)[at] = (float)value;
        else
            ((double *)table)[at] = value;
    }
    return table;
}

static void report(const char *name, const void *values, enum Type held, int count)
{
    for (int at = 0; at < count; at++) {
        double value = held == FLOAT32 ? ((const float *)values)[at] : ((const double *)values)[at];
        double expected, tolerance = type == FLOAT32 ? 1e-4 : 1e-11;
        if (!reference)
            printf("%.17g\n", value);
        else if (fscanf(reference, "%lf", &expected) != 1)
            expected = NAN;
        checked++;
        if (reference && !(fabs(value - expected) <= tolerance * (1 + fabs(expected))) && !wrong++)
            fprintf(stderr, "%s[%d] is %.17g, not %.17g\n", name, at, value, expected);
    }
}

static void run(RowKernel kernel, const void *task, int count)
{
    wrong += kernel(task, 0, count) != DONE;
}

/* Unsorted rows with duplicates. The first is empty, and the last long enough for the radix sort. */
static Source random_source(void)
{
    int64_t *bounds = zeros(ROWS + 1, sizeof *bounds);
    for (int i = 0; i < ROWS; i++)
        bounds[i + 1] = bounds[i] + (i < ROWS - 1 ? 3 * i : LONGEST);
    int32_t *indices = zeros(bounds[ROWS], sizeof *indices), *data = zeros(bounds[ROWS], sizeof *data);
    for (int k = 0; k < bounds[ROWS]; k++) {
        indices[k] = (int32_t)(COLUMNS * uniform());
        data[k] = (int32_t)(5 * uniform());
    }
    return (Source){.starts = bounds, .stops = bounds + 1, .indices = indices, .data = data,
                    .offset_type = INT64, .index_type = INT32, .value_type = INT32,
                    .n_columns = COLUMNS, .n_entries = bounds[ROWS]};
}

static Packed read_rows(const Kernels *kernels, Source source)
{
    Scan scan = {.source = source, .totals = zeros(ROWS, sizeof(double)),
                 .fingerprints = zeros(ROWS, sizeof(double)), .used = zeros(COLUMNS, 1)};
    run(kernels->scan, &scan, ROWS);
    report("totals", scan.totals, FLOAT64, ROWS);
    report("fingerprints", scan.fingerprints, FLOAT64, ROWS);

    double *mass = zeros(ROWS, sizeof *mass);
    for (int i = 0; i < ROWS; i++)
        mass[i] = 1;
    Packed rows = {.starts = (int64_t *)source.starts, .stops = zeros(ROWS, sizeof(int64_t)),
                   .columns = zeros(source.n_entries + LOOKAHEAD, sizeof(int32_t)),
                   .values = zeros(source.n_entries, real_size())};
    run(kernels->pack, &(Pack){.source = source, .mass = mass, .rows = rows}, ROWS);
    report("packed", rows.values, type, source.n_entries);
    return rows;
}

static void sums_and_softmax(const Kernels *kernels, Packed rows, int n_clusters, int width)
{
    void *centers = random_table(COLUMNS, n_clusters, width, 1);
    void *base = random_table(1, n_clusters, width, 1), *weights = random_table(ROWS, 1, 1, 2);
    void *costs = zeros(ROWS * width, real_size()), *shares = zeros(ROWS * width, real_size());
    void *powers = zeros(ROWS * width, real_size()), *sums = zeros(COLUMNS * width, real_size());
    Soften soften = {.n_clusters = n_clusters, .width = width, .costs = costs, .temperature = 2,
                     .memberships = shares, .top = zeros(ROWS, real_size()),
                     .energy = zeros(ROWS, real_size()), .change = zeros(ROWS, real_size())};
    Packed slices = {zeros(2 * ROWS, sizeof(int64_t)), zeros(2 * ROWS, sizeof(int64_t)),
                     zeros(rows.starts[ROWS] + LOOKAHEAD, sizeof(int32_t)),
                     zeros(rows.starts[ROWS], real_size())};
    const int32_t limits[] = {COLUMNS / 3, INT32_MAX};
    run(kernels->slice, &(Slice){rows, ROWS, 2, limits, rows.starts, slices}, 1);
    for (enum Term term = COUNT; term <= MERGE; term++) {
        Gather gather = {.rows = rows, .term = term, .width = width, .factors = centers,
                         .base = base, .row_base = weights, .centers = centers,
                         .center_entropies = centers, .slopes = base, .costs = costs};
        run(kernels->gather, &gather, ROWS);
        report("gathered", costs, type, ROWS * width);

        soften.powers = term == LINEAR ? powers : NULL;
        run(kernels->soften, &soften, ROWS);
        report("softened", shares, type, ROWS * width);
        report("powers", powers, type, ROWS * width);
        report("energy", soften.energy, type, ROWS);

        Scatter scatter = {.slices = slices, .n_rows = ROWS, .term = term, .width = width,
                           .share_width = width, .shares = shares, .row_weights = weights,
                           .centers = centers, .center_entropies = centers, .slopes = base,
                           .sums = sums};
        kernels->scatter(&scatter, 0, ROWS, 0);
        kernels->scatter(&scatter, 0, ROWS, 1);
        report("scattered", sums, type, COLUMNS * width);

        Spread spread = {.n_rows = ROWS, .width = width, .costs = costs, .unit = 1000,
                         .counts = weights, .found = zeros(2 * width, real_size())};
        void *lowest = zeros(width, real_size());
        spread.lowest = lowest;
        for (spread.step = EXTREMES; spread.step <= ODDS; spread.step++) {
            run(kernels->spread, &spread, 1);
            report("spread", spread.found, type, 2 * width);
            if (spread.step == EXTREMES)
                memcpy(lowest, spread.found, width * real_size());
        }
    }
}

static void bottleneck(const Kernels *kernels, Source source, Packed rows, int n_clusters, int width)
{
    Clusters clusters = {.n_clusters = n_clusters, .width = width, .blend = 0.3, .price = 0.1,
                         .temperature = 0.5, .sums = random_table(COLUMNS, n_clusters, width, 4),
                         .cluster_mass = random_table(1, n_clusters, width, 50)};
    Revisit revisit = {.rows = rows, .clusters = clusters, .share_width = width, .settled = 2,
                       .period = 1, .mass = random_table(ROWS, 1, 1, 2), .moved = zeros(ROWS, 1),
                       .steps = zeros(ROWS * width, real_size()), .top = zeros(ROWS, real_size()),
                       .costs = zeros(ROWS * width, real_size()),
                       .expected = zeros(ROWS, real_size())};
    revisit.row_weights = random_table(ROWS, 1, 1, 2);
    revisit.memberships = random_table(ROWS, n_clusters, width, 1.0 / n_clusters);
    run(kernels->revisit, &revisit, ROWS);
    report("revisited", revisit.memberships, type, ROWS * width);
    report("expected", revisit.expected, type, ROWS);

    Assign assign = {.source = source, .clusters = clusters, .typical_total = 50,
                     .largest_mass = 3, .out_type = FLOAT64, .out_width = n_clusters,
                     .memberships = zeros(ROWS * n_clusters, sizeof(double)),
                     .labels = zeros(ROWS, sizeof(int64_t)), .lowest = zeros(ROWS, sizeof(double)),
                     .mass = zeros(ROWS, sizeof(double))};
    run(kernels->assign, &assign, ROWS);
    report("assigned", assign.memberships, FLOAT64, ROWS * n_clusters);
    report("lowest", assign.lowest, FLOAT64, ROWS);

    double *evidence = zeros(COLUMNS, sizeof *evidence);
    for (int j = 0; j < COLUMNS; j++)
        evidence[j] = j % 20;
    Inform inform = {.clusters = clusters, .evidence = evidence, .prior = 3,
                     .information = zeros(COLUMNS, sizeof(double)),
                     .totals = zeros(COLUMNS, sizeof(double))};
    run(kernels->inform, &inform, COLUMNS);
    report("information", inform.information, FLOAT64, COLUMNS);
}

static void run_variant(const Variant *variant)
{
    state = checked = 0;
    for (type = FLOAT32; type <= FLOAT64; type++)
        for (int n_clusters = 3; n_clusters < 80; n_clusters += 17) {
            int lanes = WIDEST_VECTOR / real_size(), width = (n_clusters + lanes - 1) / lanes * lanes;
            Source source = random_source();
            Packed rows = read_rows(variant->by_type[type], source);
            sums_and_softmax(variant->by_type[type], rows, n_clusters, width);
            bottleneck(variant->by_type[type], source, rows, n_clusters, width);
            while (n_blocks)
                free(blocks[--n_blocks]);
        }
}

int main(int n_arguments, char **arguments)
{
    const Variant *variants[3];
    int n_variants = ibfcc_variants(variants);
    if (n_arguments == 1) {
        run_variant(variants[0]);
        return wrong != 0;
    }
    if (!(reference = fopen(arguments[1], "r"))) {
        perror(arguments[1]);
        return 2;
    }
    for (int index = 0; index < n_variants && !wrong; index++) {
        rewind(reference);
        run_variant(variants[index]);
        printf("%s: %ld of %ld values differ\n", variants[index]->name, wrong, checked);
    }
    fclose(reference);
    return wrong != 0;
}
