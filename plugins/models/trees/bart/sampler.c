#include "sampler.h"
#include "log_product.h"
#include "small_tree.h"

#include <elsewise/sdk/memory.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* This many rows stay in the fastest cache through all of a tree's passes. */
enum { BLOCK = 2048 };

/* From this many rows, a second core takes half. Finer parts would wander between the caches. */
enum { ROWS_TO_SHARE = 64 * BLOCK };

/* On outcomes without noise the variance would sink below what floats resolve. */
static const double least_variance = 1e-14;

typedef struct {
    tree shape;
    int reshaped; /* since the last kept draw */
    float values[EW_MAX_LEAVES + EW_LEAF_SLACK];
    double weights[EW_MAX_LEAVES]; /* of each leaf's rows */
} member;

typedef struct {
    double sum, weight;
} leaf_sum;

/* What is left to explain in a tree's leaves, and in those that a move makes. */
typedef struct {
    leaf_sum before[EW_MAX_LEAVES], after[EW_MAX_LEAVES + 1];
} leaf_tallies;

typedef struct {
    const ew_host *host;
    const sampler_plan *plan;
    const ew_tree_kernels *kernels;
    small_tree_kernel *small_kernel; /* or NULL */
    ew_random random;
    member *members;
    double variance;  /* of a row of weight 1, as the leaves see it */
    double noise;     /* the outcome's own variance */
    float *residuals; /* of the whole sum, but for what is pending */
    float *latent;    /* if probit */

    /* A tree's new values leave the residuals during the next tree's pass, which saves a pass. */
    float pending[EW_MAX_LEAVES + EW_LEAF_SLACK];
    int32_t pending_count;
    uint8_t *pending_leaves, *leaves, *proposed_leaves;

    leaf_tallies parts[2];

    forest_record *record;
    int64_t split_capacity, value_capacity;
} chain;

static int64_t part_count(const ew_bins *bins) {
    return bins->count < ROWS_TO_SHARE ? 1 : 2;
}

/* The log likelihood of some leaves with their values integrated out, up to a constant. */
static double log_evidence(const chain *run, const leaf_sum *leaves, int32_t first, int32_t end) {
    const double ratio = run->plan->leaf_variance / run->variance;
    double squares = 0;
    log_product spreads = {.rest = 1};
    for (int32_t leaf = first; leaf < end; leaf++) {
        if (leaves[leaf].weight == 0)
            return -INFINITY;
        const double per_spread = 1 / (1 + leaves[leaf].weight * ratio);
        squares += leaves[leaf].sum * leaves[leaf].sum * per_spread;
        log_product_add(&spreads, per_spread);
    }
    return (squares * ratio / run->variance + log_product_total(spreads)) / 2;
}

typedef struct {
    chain *run;
    const member *current;
    const tree *proposed;
    const tree_move *move; /* or NULL */
    int is_small;
} tree_pass;

/* Adds a block's rows to the sums of leaves `low` to `end - 1`. */
static void tally(const chain *run, const uint8_t *leaves, int64_t first, int64_t count,
                  int32_t low, int32_t end, leaf_sum *sums) {
    const float *values = run->residuals + first, *weights = run->plan->weights;
    ew_tally of_values[EW_MAX_LEAVES + 1], of_weights[EW_MAX_LEAVES + 1];
    float weighted[BLOCK];
    for (int32_t leaf = low; leaf < end; leaf++)
        of_values[leaf] = of_weights[leaf] = (ew_tally){0};
    if (weights) {
        for (int64_t i = 0; i < ew_padded(count); i++)
            weighted[i] = weights[first + i] * values[i];
        run->kernels->tally(weights + first, leaves, count, low, end, of_weights);
    }
    run->kernels->tally(weights ? weighted : values, leaves, count, low, end, of_values);
    for (int32_t leaf = low; leaf < end; leaf++) {
        sums[leaf].sum += of_values[leaf].sum;
        sums[leaf].weight += weights ? of_weights[leaf].sum : (double)of_values[leaf].count;
    }
}

static void tally_any_tree(const tree_pass *pass, int64_t first, int64_t count, leaf_tallies *to) {
    const chain *run = pass->run;
    const int32_t leaf_count = pass->current->shape.split_count + 1;
    float *residuals = run->residuals + first;
    run->kernels->add(run->pending, run->pending_count, run->pending_leaves + first, count,
                      residuals);
    run->kernels->add(pass->current->values, leaf_count, run->leaves + first, count, residuals);
    tally(run, run->leaves + first, first, count, 0, leaf_count, to->before);
    if (pass->move)
        tally(run, run->proposed_leaves + first, first, count, pass->move->first,
              pass->move->new_end, to->after);
}

/* Leaves out what `complete_small_tree` can tell without the rows. */
static void tally_small_tree(const tree_pass *pass, int64_t first, int64_t count,
                             leaf_tallies *to) {
    const chain *run = pass->run;
    const tree_move *move = pass->move;
    const small_pass job = {.count = count,
                            .sums = run->residuals + first,
                            .earlier_values = run->pending,
                            .values = pass->current->values,
                            .earlier_leaves = run->pending_leaves + first,
                            .leaves = run->leaves + first,
                            .other_leaves = run->proposed_leaves + first,
                            .leaf_count = pass->current->shape.split_count + 1,
                            .other_first = move ? move->first + 1 : 0,
                            .other_count = move ? move->new_end - move->first - 1 : 0};
    small_tallies found;
    run->small_kernel(&job, &found);
    for (int32_t leaf = 0; leaf < job.leaf_count; leaf++)
        to->before[leaf].sum += found.sums[leaf];
    for (int32_t k = 0; k < job.other_count; k++) {
        to->after[job.other_first + k].sum += found.others[k].sum;
        to->after[job.other_first + k].weight += (double)found.others[k].count;
    }
}

/* Leaves weigh what they did, and a move's first leaf has the rows that its others lack. */
static void complete_small_tree(const tree_pass *pass, leaf_tallies *to) {
    for (int32_t leaf = 0; leaf < SMALL_TREE; leaf++)
        to->before[leaf].weight = pass->current->weights[leaf];
    if (!pass->move)
        return;
    leaf_sum rest = {0};
    for (int32_t leaf = pass->move->first; leaf < pass->move->old_end; leaf++)
        rest = (leaf_sum){rest.sum + to->before[leaf].sum, rest.weight + to->before[leaf].weight};
    for (int32_t leaf = pass->move->first + 1; leaf < pass->move->new_end; leaf++)
        rest = (leaf_sum){rest.sum - to->after[leaf].sum, rest.weight - to->after[leaf].weight};
    to->after[pass->move->first] = rest;
}

/* Takes a tree out of the sum, and tallies one part of the rows. */
static ew_status tally_part(const ew_host *host, void *context, int64_t part) {
    (void)host;
    const tree_pass *pass = context;
    chain *run = pass->run;
    const tree *own = &pass->current->shape;
    const ew_bins *bins = run->plan->bins;
    leaf_tallies *to = &run->parts[part];
    memset(to->before, 0, (own->split_count + 1) * sizeof *to->before);
    memset(to->after, 0, (own->split_count + 2) * sizeof *to->after);
    const int64_t middle = (bins->count + BLOCK - 1) / BLOCK / 2 * BLOCK;
    const int64_t end = part + 1 < part_count(bins) ? middle : bins->count;
    for (int64_t first = part * middle; first < end; first += BLOCK) {
        const int64_t count = end - first < BLOCK ? end - first : BLOCK;
        run->kernels->route(own->splits, own->split_count, bins, first, count, run->leaves + first);
        if (pass->move)
            run->kernels->route(pass->proposed->splits, pass->proposed->split_count, bins, first,
                                count, run->proposed_leaves + first);
        if (pass->is_small)
            tally_small_tree(pass, first, count, to);
        else
            tally_any_tree(pass, first, count, to);
    }
    return EW_OK;
}

static void add_tallies(const leaf_sum *from, int32_t count, leaf_sum *to) {
    for (int32_t leaf = 0; leaf < count; leaf++) {
        to[leaf].sum += from[leaf].sum;
        to[leaf].weight += from[leaf].weight;
    }
}

/* Leaves the totals in the first part. */
static void tally_leaves(tree_pass pass) {
    chain *run = pass.run;
    const int32_t leaf_count = pass.current->shape.split_count + 1;
    pass.is_small = run->small_kernel && run->pending_count <= SMALL_TREE &&
                    leaf_count <= SMALL_TREE && pass.proposed->split_count < SMALL_TREE;
    if (part_count(run->plan->bins) == 1) {
        tally_part(run->host, &pass, 0);
    } else {
        run->host->parallel(run->host, 2, tally_part, &pass);
        add_tallies(run->parts[1].before, leaf_count, run->parts[0].before);
        add_tallies(run->parts[1].after, leaf_count + 1, run->parts[0].after);
    }
    if (pass.is_small)
        complete_small_tree(&pass, &run->parts[0]);
}

static void draw_values(chain *run, member *current, const leaf_sum *tallies, uint8_t **leaves) {
    run->pending_count = current->shape.split_count + 1;
    for (int32_t leaf = 0; leaf < run->pending_count; leaf++) {
        const double weight = tallies[leaf].weight + run->variance / run->plan->leaf_variance;
        const double spread = sqrt(run->variance / weight);
        current->values[leaf] =
            (float)(tallies[leaf].sum / weight + spread * ew_random_normal(&run->random));
        current->weights[leaf] = tallies[leaf].weight;
        run->pending[leaf] = -current->values[leaf];
    }
    uint8_t *spare = run->pending_leaves;
    run->pending_leaves = *leaves;
    *leaves = spare;
}

/* A Metropolis-Hastings step on one tree's shape, then a Gibbs step on its leaves. */
static void update_tree(chain *run, member *current) {
    tree proposed;
    tree_move move;
    const int moved =
        tree_propose(&run->plan->prior, &current->shape, &run->random, &proposed, &move);
    tally_leaves((tree_pass){run, current, &proposed, .move = moved ? &move : NULL});
    leaf_sum *before = run->parts[0].before, *after = run->parts[0].after;
    if (!moved || log(ew_random_uniform(&run->random)) >=
                      move.log_odds + log_evidence(run, after, move.first, move.new_end) -
                          log_evidence(run, before, move.first, move.old_end)) {
        draw_values(run, current, before, &run->leaves);
        return;
    }
    memcpy(after, before, move.first * sizeof *after);
    memcpy(after + move.new_end, before + move.old_end,
           (current->shape.split_count + 1 - move.old_end) * sizeof *after);
    tree_copy(&proposed, &current->shape);
    current->reshaped = 1;
    draw_values(run, current, after, &run->proposed_leaves);
}

/* A standard normal above `low`; far out, by Robert's (1995) exponential envelope. */
static double normal_above(ew_random *random, double low) {
    for (;;) {
        if (low < 0) {
            const double draw = ew_random_normal(random);
            if (draw > low)
                return draw;
            continue;
        }
        const double rate = (low + sqrt(low * low + 4)) / 2;
        const double draw = low - log(ew_random_uniform(random)) / rate;
        if (-2 * log(ew_random_uniform(random)) > (draw - rate) * (draw - rate))
            return draw;
    }
}

/* Albert and Chib (1993): a binary outcome is the sign of a normal about the sum of trees. */
static void draw_latent(chain *run) {
    for (int64_t i = 0; i < run->plan->bins->count; i++) {
        const double sum = (double)run->latent[i] - run->residuals[i];
        const double sign = run->plan->outcomes[i] > 0 ? 1 : -1;
        run->residuals[i] = (float)(sign * normal_above(&run->random, -sign * sum));
        run->latent[i] = (float)(sum + run->residuals[i]);
    }
}

/* With weights, the leaves see the variance that gives a weighted mean its sandwich variance. */
static void draw_variance(chain *run) {
    const sampler_plan *plan = run->plan;
    double squares = plan->noise_df * plan->noise_scale, sandwich = squares;
    for (int64_t i = 0; i < plan->bins->count; i++) {
        const double weight = plan->weights ? plan->weights[i] : 1;
        const double square = weight * run->residuals[i] * run->residuals[i];
        squares += square;
        sandwich += weight * square;
    }
    const double chi_squared =
        2 * ew_random_gamma(&run->random, (plan->noise_df + plan->bins->count) / 2);
    run->noise = fmax(squares / chi_squared, least_variance);
    run->variance = fmax(sandwich / chi_squared, least_variance);
}

/* The same for a probit, whose noise is 1: Kish's design effect. */
static double probit_variance(const sampler_plan *plan) {
    double total = 0, squares = 0;
    for (int64_t i = 0; plan->weights && i < plan->bins->count; i++) {
        total += plan->weights[i];
        squares += (double)plan->weights[i] * plan->weights[i];
    }
    return plan->weights ? squares / total : 1;
}

static void sweep(chain *run) {
    const sampler_plan *plan = run->plan;
    if (plan->probit)
        draw_latent(run);
    for (int64_t t = 0; t < plan->layout.tree_count; t++)
        update_tree(run, &run->members[t]);
    run->kernels->add(run->pending, run->pending_count, run->pending_leaves, plan->bins->count,
                      run->residuals);
    memset(run->pending, 0, sizeof run->pending);
    if (!plan->probit)
        draw_variance(run);
}

static ew_status keep_draw(const ew_host *host, chain *run) {
    forest_record *record = run->record;
    const int64_t tree_count = run->plan->layout.tree_count, most = tree_count * EW_MAX_LEAVES;
    EW_TRY(ew_reserve(host, &record->splits, &run->split_capacity, record->split_count + most,
                      sizeof *record->splits));
    EW_TRY(ew_reserve(host, &record->values, &run->value_capacity, record->value_count + most,
                      sizeof *record->values));
    for (int64_t t = 0; t < tree_count; t++) {
        member *kept = &run->members[t];
        const int32_t split_count = kept->shape.split_count;
        if (kept->reshaped) {
            record->leaf_counts[record->draw_count * tree_count + t] = (uint8_t)(split_count + 1);
            for (int32_t k = 0; k < split_count; k++)
                record->splits[record->split_count++] = kept->shape.splits[k];
        }
        for (int32_t leaf = 0; leaf <= split_count; leaf++)
            record->values[record->value_count++] = kept->values[leaf];
        kept->reshaped = 0;
    }
    record->noise[record->draw_count++] = (float)sqrt(run->noise);
    return EW_OK;
}

static ew_status start_chain(const ew_host *host, chain *run) {
    const sampler_plan *plan = run->plan;
    const int64_t stride = plan->bins->stride;
    run->members = EW_NEW(host, member, plan->layout.tree_count);
    run->residuals = EW_NEW(host, float, stride);
    run->latent = EW_NEW(host, float, plan->probit ? stride : 0);
    run->leaves = EW_NEW(host, uint8_t, stride);
    run->pending_leaves = EW_NEW(host, uint8_t, stride);
    run->proposed_leaves = EW_NEW(host, uint8_t, stride);
    run->record->leaf_counts = EW_NEW(host, uint8_t, plan->kept * plan->layout.tree_count);
    run->record->noise = EW_NEW(host, float, plan->kept);
    if (!run->members || !run->residuals || !run->latent || !run->leaves || !run->pending_leaves ||
        !run->proposed_leaves || !run->record->leaf_counts || !run->record->noise)
        return EW_FAILED;
    for (int64_t t = 0; t < plan->layout.tree_count; t++) {
        run->members[t].reshaped = 1;
        run->members[t].weights[0] = (double)plan->bins->count;
    }
    if (!plan->probit)
        memcpy(run->residuals, plan->outcomes, plan->bins->count * sizeof(float));
    run->noise = 1;
    run->variance = plan->probit ? probit_variance(plan)
                                 : fmax(plan->noise_guess * plan->noise_guess, least_variance);
    return EW_OK;
}

static void release_all(const ew_host *host, const void *const *memory, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        host->release(host, memory[i]);
}

typedef struct {
    const sampler_plan *plan;
    forest_record *records;
    atomic_llong sweeps_done;
} chain_group;

static ew_status run_chain(const ew_host *host, void *context, int64_t index) {
    chain_group *group = context;
    const sampler_plan *plan = group->plan;
    chain run = {.host = host,
                 .plan = plan,
                 .kernels = ew_best_tree_kernels(),
                 .small_kernel = plan->weights ? NULL : best_small_tree_kernel(),
                 .random = ew_random_from(ew_seed_part(plan->seed, index)),
                 .pending_count = 1,
                 .record = &group->records[index]};
    EW_TRY(start_chain(host, &run));
    const int64_t sweeps = plan->burn_in + plan->kept * plan->thin;
    const double step = plan->progress_share / (sweeps * plan->chains);
    for (int64_t done = 1; done <= sweeps; done++) {
        sweep(&run);
        if (done > plan->burn_in && (done - plan->burn_in) % plan->thin == 0)
            EW_TRY(keep_draw(host, &run));
        EW_TRY(host->progress(host, step * group->sweeps_done++));
    }
    const void *const memory[] = {run.members, run.residuals,      run.latent,
                                  run.leaves,  run.pending_leaves, run.proposed_leaves};
    release_all(host, memory, EW_COUNT(memory));
    return EW_OK;
}

/* Moves a chain's record to the end of `pool`, which has room for it. */
static void append(const ew_host *host, const forest_record *record, int64_t tree_count,
                   forest_record *pool) {
    memcpy(pool->leaf_counts + pool->draw_count * tree_count, record->leaf_counts,
           record->draw_count * tree_count);
    memcpy(pool->splits + pool->split_count, record->splits,
           record->split_count * sizeof *pool->splits);
    memcpy(pool->values + pool->value_count, record->values, record->value_count * sizeof(float));
    memcpy(pool->noise + pool->draw_count, record->noise, record->draw_count * sizeof(float));
    const void *const memory[] = {record->leaf_counts, record->splits, record->values,
                                  record->noise};
    release_all(host, memory, EW_COUNT(memory));
}

static void count_in(const forest_record *record, forest_record *pool) {
    pool->draw_count += record->draw_count;
    pool->split_count += record->split_count;
    pool->value_count += record->value_count;
}

ew_status sample_forest(const ew_host *host, const sampler_plan *plan, forest *grown) {
    chain_group group = {plan, EW_NEW(host, forest_record, plan->chains), 0};
    if (!group.records)
        return EW_FAILED;
    EW_TRY(host->parallel(host, plan->chains, run_chain, &group));

    forest_record *pool = &grown->record;
    for (int64_t c = 0; c < plan->chains; c++)
        count_in(&group.records[c], pool);
    EW_TRY(forest_record_new(host, plan->layout.tree_count, pool));
    pool->draw_count = pool->split_count = pool->value_count = 0;
    for (int64_t c = 0; c < plan->chains; c++) {
        append(host, &group.records[c], plan->layout.tree_count, pool);
        count_in(&group.records[c], pool);
    }
    return forest_index(host, plan->layout, grown);
}
