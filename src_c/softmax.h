/* Turns costs into memberships. */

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
    return (real)fmin(1 / temperature, REAL_BITS == 32 ? 1e30 : 1e300);
}

/* out = softmax(-costs * coldness), and 0 in the padding. The two may be the same array. */
INLINE Winner softmax(const real *costs, int64_t n_clusters, int64_t width, real coldness, real *out)
{
    vec best = splat(-INFINITY), sum = {0};
    for (int64_t c = 0; c < width; c += LANES)
        best = larger(best, choose(are_clusters(c, n_clusters), -load(costs + c), best));
    real lowest = -lane_max(best);
    for (int64_t c = 0; c < width; c += LANES) {
        vec odds = exponential((lowest - load(costs + c)) * coldness);
        odds = (vec)((bits)odds & are_clusters(c, n_clusters));
        store(out + c, odds);
        sum += odds;
    }
    real top = 1 / lane_sum(sum);
    for (int64_t c = 0; c < width; c += LANES)
        store(out + c, load(out + c) * top);
    return (Winner){lowest, top};
}

static int64_t soften_rows(const void *arguments, int64_t first, int64_t last)
{
    const Soften *task = arguments;
    int64_t width = task->width;
    real coldness = coldness_of(task->temperature), temperature = (real)task->temperature;
    real *fresh = malloc(width * sizeof(real));
    if (!fresh)
        return NO_MEMORY;
    for (int64_t i = first; i < last; i++) {
        const real *costs = (const real *)task->costs + i * width;
        real *memberships = (real *)task->memberships + i * width;
        if (task->powers) {
            for (int64_t c = 0; c < width; c += LANES)
                store(fresh + c, logarithm(larger(load(costs + c), splat(0))));
            costs = fresh;
        }
        Winner winner = softmax(costs, task->n_clusters, width, coldness, fresh);
        vec change = {0};
        for (int64_t c = 0; c < width; c += LANES) {
            vec u = load(fresh + c);
            change = larger(change, magnitude(u - load(memberships + c)));
            store(memberships + c, u);
            if (task->powers)
                store((real *)task->powers + i * width + c,
                      u * exponential(logarithm(u) * temperature));
        }
        ((real *)task->top)[i] = winner.top;
        ((real *)task->change)[i] = lane_max(change);
        ((real *)task->energy)[i] = winner.lowest + temperature * logarithm(splat(winner.top))[0];
    }
    free(fresh);
    return DONE;
}
