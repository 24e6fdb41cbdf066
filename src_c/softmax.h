/* Turns costs into memberships: across clusters (soften), or down a table (spread). */

typedef struct {
    real lowest; /* the lowest cost */
    real top;    /* the largest membership */
} Winner;

INLINE bits are_clusters(int64_t first, int64_t n_clusters)
{
    vec lanes = __builtin_convertvector(lane_numbers(), vec);
    return (bits)(lanes < (real)(n_clusters - first));
}

/* Finite, so that the lowest cost, less itself, stays 0. */
INLINE real coldness_of(double temperature)
{
    return (real)clip(1 / temperature, 0, REAL_BITS == 32 ? 1e30 : 1e300);
}

INLINE real lowest_of(const real *costs, int64_t n_clusters, int64_t width)
{
    vec best = splat(-INFINITY);
    for (int64_t c = 0; c < width; c += LANES)
        best = larger(best, choose(are_clusters(c, n_clusters), -load(costs + c), best));
    return -lane_max(best);
}

/* out = exp((lowest - costs) * coldness), and 0 in the padding. Returns their sum. */
INLINE real find_odds(const real *costs, int64_t n_clusters, int64_t width, real lowest,
                      real coldness, real *out)
{
    vec sum = {0};
    for (int64_t c = 0; c < width; c += LANES) {
        vec odds = exponential((lowest - load(costs + c)) * coldness);
        odds = (vec)((bits)odds & are_clusters(c, n_clusters));
        store(out + c, odds);
        sum += odds;
    }
    return lane_sum(sum);
}

/* out = softmax(-costs * coldness), and 0 in the padding. The two may be the same array. */
INLINE Winner softmax(const real *costs, int64_t n_clusters, int64_t width, real coldness, real *out)
{
    real lowest = lowest_of(costs, n_clusters, width);
    real top = 1 / find_odds(costs, n_clusters, width, lowest, coldness, out);
    for (int64_t c = 0; c < width; c += LANES)
        store(out + c, load(out + c) * top);
    return (Winner){lowest, top};
}

/* Each step for a row waits for the one before, so a block of rows takes the steps together. */
INLINE void soften_block(const Soften *task, int64_t first, int64_t count, real *logs, real *odds)
{
    int64_t n_clusters = task->n_clusters, width = task->width;
    real coldness = coldness_of(task->temperature), temperature = (real)task->temperature;
    const real *costs = (const real *)task->costs + first * width;
    real *memberships = (real *)task->memberships + first * width;
    if (task->powers) {
        for (int64_t cell = 0; cell < count * width; cell += LANES)
            store(logs + cell, logarithm(larger(load(costs + cell), splat(0))));
        costs = logs;
    }
    real lowest[LANES] = {0}, tops[LANES] = {0}, energies[LANES];
    for (int64_t i = 0; i < count; i++)
        lowest[i] = lowest_of(costs + i * width, n_clusters, width);
    for (int64_t i = 0, at = 0; i < count; i++, at += width)
        tops[i] = 1 / find_odds(costs + at, n_clusters, width, lowest[i], coldness, odds + at);
    store(energies, load(lowest) + temperature * logarithm(load(tops)));
    for (int64_t i = 0; i < count; i++) {
        vec change = {0};
        for (int64_t cell = i * width; cell < (i + 1) * width; cell += LANES) {
            vec u = load(odds + cell) * tops[i];
            change = larger(change, magnitude(u - load(memberships + cell)));
            store(memberships + cell, u);
            /* u ^ temperature = exp(energy - cost), which is at most 1 but for the padding. */
            if (task->powers)
                store((real *)task->powers + first * width + cell,
                      u * exponential(-larger(load(costs + cell) - energies[i], splat(0))));
        }
        ((real *)task->top)[first + i] = tops[i];
        ((real *)task->change)[first + i] = lane_max(change);
        ((real *)task->energy)[first + i] = energies[i];
    }
}

static int64_t soften_rows(const void *arguments, int64_t first, int64_t last)
{
    const Soften *task = arguments;
    int64_t size = LANES * task->width;
    real *scratch = malloc(2 * size * sizeof(real));
    if (!scratch)
        return NO_MEMORY;
    for (int64_t i = first; i < last; i += LANES)
        soften_block(task, i, last - i < LANES ? last - i : LANES, scratch, scratch + size);
    free(scratch);
    return DONE;
}

INLINE void spread_batch(enum Step step, const Spread *task, int64_t batch)
{
    int64_t width = task->width, first = batch * SPREAD_BATCH;
    int64_t last = task->n_rows - first < SPREAD_BATCH ? task->n_rows : first + SPREAD_BATCH;
    real *one = (real *)task->found + 2 * batch * width, *other = one + width;
    real coldness = coldness_of(task->unit);
    for (int64_t c = 0; c < width; c++) {
        one[c] = step == EXTREMES ? INFINITY : 0;
        other[c] = -one[c];
    }
    for (int64_t i = first; i < last; i++)
        for (int64_t c = 0; c < width; c += LANES) {
            real *cell = (real *)task->costs + i * width + c;
            vec cost = load(cell), a = load(one + c), b = load(other + c);
            if (step == EXTREMES) {
                a = -larger(-a, -cost);
                b = larger(b, cost);
            } else if (step == SIZES) {
                cost = magnitude(cost) * coldness;
                a += cost;
                b += cost * cost;
            } else {
                vec lowest = load((const real *)task->lowest + c);
                vec z = larger((lowest - cost) * coldness, splat(EXP_FLOOR)), odds = exponential(z);
                store(cell, odds);
                odds *= ((const real *)task->counts)[i];
                a += odds;
                b += odds * z;
            }
            store(one + c, a);
            store(other + c, b);
        }
}

static int64_t spread_batches(const void *arguments, int64_t first, int64_t last)
{
    const Spread *task = arguments;
    for (int64_t batch = first; batch < last; batch++)
        spread_batch(task->step, task, batch);
    return DONE;
}
