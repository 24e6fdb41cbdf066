/* The cost of the default method, for a row x of mass w and a cluster with sums s and mass n:
 *
 *     cost = (1 - price) ln(n + blend w) - sum_j (x_j / w) ln(s_j + blend x_j)
 *
 * A row that the cluster already holds, by the share `held`, is first taken out of s and n. */

INLINE void cost_group(int count, const real *held, real weight, const Clusters *clusters,
                       Entries row, real mass, int64_t offset, int64_t c, real *costs)
{
    const real *sums = (const real *)clusters->sums + offset + c;
    int64_t width = clusters->width;
    real blend = (real)clusters->blend * (weight > 1 ? weight : 1);
    vec slopes[GROUP], logs[GROUP] = {0};
    for (int v = 0; v < count; v++)
        slopes[v] = held ? blend - weight * load(held + c + v * LANES) : splat(blend);
    for (int64_t k = 0; k < row.length; k++) {
        const real *cell = sums + row.columns[k] * width;
        vec x = splat(row.values[k]);
        prefetch(count, sums + row.columns[k + LOOKAHEAD] * width);
        for (int v = 0; v < count; v++) {
            vec y = load(cell + v * LANES) + x * slopes[v];
            /* Rounding can leave less in a sum than the row put in. */
            logs[v] += x * (held ? rough_logarithm(larger(y, splat(1e-12))) : logarithm(y));
        }
    }
    real scale = (held ? ROUGH_SCALE : 1) / mass, shift = held ? ROUGH_SHIFT : 0;
    for (int v = 0; v < count; v++, c += LANES) {
        vec n = load((const real *)clusters->cluster_mass + offset + c);
        vec log_mass = logarithm(larger(n + mass * slopes[v], splat(mass * blend)));
        vec cost = log_mass * (real)(1 - clusters->price) - (logs[v] * scale + shift);
        /* Joining an empty cluster loses nothing, which refills it in a fit. Later it is shut. */
        store(costs + c, held ? cost : choose((bits)(n > 0), cost, splat(1e30)));
    }
}

INLINE void cost_row(const real *held, real weight, const Clusters *clusters, Entries row,
                     real mass, int64_t offset, int64_t width, real *costs)
{
    if (row.length == 0) {
        memset(costs, 0, width * sizeof(real));
        return;
    }
    for (int64_t c = 0; c < width; c += GROUP * LANES)
        WITH_COUNT((width - c) / LANES, cost_group, held, weight, clusters, row, mass, offset, c,
                   costs)
}

/* Moves the row's memberships to the softmax of its costs, and notes the step. */
INLINE void step_row(const Revisit *task, int64_t i)
{
    int64_t width = task->share_width;
    const real *costs = (const real *)task->costs + i * width;
    real *memberships = (real *)task->memberships + i * width;
    real *steps = (real *)task->steps + i * width;
    if (task->penalties)
        for (int64_t c = 0; c < width; c += LANES)
            store(steps + c, load(costs + c) + load((const real *)task->penalties + i * width + c));
    Winner winner = softmax(task->penalties ? steps : costs, task->clusters.n_clusters, width,
                            coldness_of(task->clusters.temperature), steps);
    ((real *)task->top)[i] = winner.top;
    vec largest = {0}, expected = {0};
    for (int64_t c = 0; c < width; c += LANES) {
        vec old = load(memberships + c), step = load(steps + c) - old;
        expected += load(steps + c) * load(costs + c);
        step = choose((bits)(magnitude(step) > (real)task->smallest_step), step, splat(0));
        store(steps + c, step);
        store(memberships + c, old + step);
        largest = larger(largest, magnitude(step));
    }
    ((real *)task->expected)[i] = lane_sum(expected);
    task->moved[i] = lane_max(largest) > 0;
}

static int64_t revisit_rows(const void *arguments, int64_t first, int64_t last)
{
    const Revisit *task = arguments;
    const real *top = task->top;
    int64_t width = task->share_width;
    for (int64_t i = first; i < last; i++) {
        task->moved[i] = (top[i] <= task->settled) | ((i + task->phase) % task->period == 0);
        if (!task->moved[i])
            continue;
        const real *held = (const real *)task->memberships + i * width;
        if (!held)
            __builtin_unreachable();
        cost_row(held, ((const real *)task->row_weights)[i], &task->clusters,
                 entries_of(&task->rows, i), ((const real *)task->mass)[i],
                 task->offsets ? task->offsets[i] : 0, width, (real *)task->costs + i * width);
    }
    /* In a loop of their own, the softmaxes of neighbouring rows overlap in the processor. */
    for (int64_t i = first; i < last; i++)
        if (task->moved[i])
            step_row(task, i);
    return DONE;
}

INLINE void write_row(const Assign *task, const real *row, void *table, int64_t i)
{
    if (task->out_type == FLOAT32)
        for (int64_t c = 0; c < task->clusters.n_clusters; c++)
            ((float *)table)[i * task->out_width + c] = (float)row[c];
    else
        for (int64_t c = 0; c < task->clusters.n_clusters; c++)
            ((double *)table)[i * task->out_width + c] = row[c];
}

/* Floats that sum to 1 are some 1e-7 off when read as doubles. */
INLINE void renormalise(double *memberships, const real *floats, int64_t n_clusters)
{
    double total = 0;
    for (int64_t c = 0; c < n_clusters; c++)
        total += floats[c];
    for (int64_t c = 0; c < n_clusters; c++)
        memberships[c] = floats[c] * (1 / total);
}

/* The first cluster that has this membership. */
INLINE int64_t label_of(const real *memberships, int64_t width, real top)
{
    vec lanes = __builtin_convertvector(lane_numbers(), vec), first = splat(-INFINITY);
    for (int64_t c = 0; c < width; c += LANES)
        first = larger(first, choose((bits)(load(memberships + c) < top), first, -lanes - (real)c));
    return (int64_t)-lane_max(first);
}

INLINE int64_t find_costs(const Assign *task, int64_t i, Row *row, real *costs)
{
    const Clusters *clusters = &task->clusters;
    int64_t status = load_row(&task->source, i, row);
    if (status != DONE)
        return status;
    /* The first entries' sums arrive while the row is scaled. A narrow table is in the cache. */
    if (clusters->width > LANES)
        for (int k = 0; k < LOOKAHEAD; k++)
            WITH_COUNT(clusters->width / LANES, prefetch,
                       (const real *)clusters->sums + row->columns[k] * clusters->width)
    double mass = clip(sqrt(total_of(row) / task->typical_total), 1e-6, task->largest_mass);
    real *values = scale_row(&task->source, row, mass);
    cost_row(NULL, 0, clusters, (Entries){row->columns, values, row->length}, (real)mass, 0,
             clusters->width, costs);
    task->mass[i] = row->length ? mass : 0;
    return DONE;
}

static int64_t assign_rows(const void *arguments, int64_t first, int64_t last)
{
    enum { BATCH = 16 }; /* so that the steps for neighbouring rows overlap in the processor */
    const Assign *task = arguments;
    int64_t n_clusters = task->clusters.n_clusters, width = task->clusters.width, status = DONE;
    real coldness = coldness_of(task->clusters.temperature), tops[BATCH];
    real *costs = malloc(BATCH * width * sizeof(real));
    if (!costs)
        return NO_MEMORY;
    Row row = {0};
    for (int64_t start = first; start < last && status == DONE; start += BATCH) {
        int64_t count = 0;
        while (count < BATCH && start + count < last &&
               (status = find_costs(task, start + count, &row, costs + count * width)) == DONE)
            count++;
        for (int64_t i = 0; i < count; i++) {
            real *own = costs + i * width;
            if (task->costs)
                write_row(task, own, task->costs, start + i);
            Winner winner = softmax(own, n_clusters, width, coldness, own);
            task->lowest[start + i] = winner.lowest;
            tops[i] = winner.top;
        }
        for (int64_t i = 0; i < count; i++) {
            const real *own = costs + i * width;
            task->labels[start + i] = label_of(own, width, tops[i]);
            if (task->memberships && task->out_type == FLOAT64 && REAL_BITS == 32)
                renormalise((double *)task->memberships + (start + i) * task->out_width, own,
                            n_clusters);
            else if (task->memberships)
                write_row(task, own, task->memberships, start + i);
        }
    }
    free(row.memory);
    free(costs);
    return status;
}

/* KL(p(c | column) || p(c)), with p(c | column) drawn towards p(c) where the evidence is thin. */
static int64_t inform_columns(const void *arguments, int64_t first, int64_t last)
{
    const Inform *task = arguments;
    const real *cluster_mass = task->clusters.cluster_mass;
    int64_t width = task->clusters.width;
    vec all = {0};
    for (int64_t c = 0; c < width; c += LANES)
        all += load(cluster_mass + c);
    real per_mass = 1 / lane_sum(all);
    for (int64_t j = first; j < last; j++) {
        const real *sums = (const real *)task->clusters.sums + j * width;
        vec sum = {0}, information = {0};
        for (int64_t c = 0; c < width; c += LANES)
            sum += larger(load(sums + c), splat(0));
        real total = lane_sum(sum);
        real trust = total > 1e-30 ? task->evidence[j] / (task->evidence[j] + task->prior) : 0;
        real per_total = trust ? trust / total : 0;
        for (int64_t c = 0; c < width; c += LANES) {
            vec share = larger(load(cluster_mass + c) * per_mass, splat(1e-12));
            vec posterior = larger(load(sums + c), splat(0)) * per_total + share * (1 - trust);
            information += posterior * logarithm(posterior / share);
        }
        task->information[j] = clip(lane_sum(information), 0, INFINITY);
        task->totals[j] = total;
    }
    return DONE;
}
