#include "pool.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

/* Gives each draw to the member that is furthest behind its share. */
static void assign_draws(const member_list *members, int64_t draws, int64_t *owners) {
    double shortfall[MEMBER_LIMIT] = {0};
    for (int64_t draw = 0; draw < draws; draw++) {
        int64_t next = 0;
        for (int64_t member = 0; member < members->count; member++)
            shortfall[member] += members->shares[member];
        for (int64_t member = 1; member < members->count; member++)
            if (shortfall[member] > shortfall[next])
                next = member;
        shortfall[next]--;
        owners[draw] = next;
    }
}

static ew_status mix(const ew_host *host, const ensemble *pool, const ew_query *query,
                     const ew_draws *draws) {
    const int64_t questions = query->rows->count * query->asked, count = query->draws;
    int64_t *owners = EW_NEW(host, int64_t, 2 * count);
    double *targets = owners ? EW_NEW(host, double, (1 + 2 * count) * questions) : NULL;
    if (!targets)
        return EW_FAILED;
    const ew_draws own = {.size = sizeof own,
                          .mean = targets + questions,
                          .noise = targets + (1 + count) * questions};
    assign_draws(&pool->members, count, owners);

    for (int64_t member = 0; member < pool->members.count; member++) {
        if (!pool->fits[member])
            continue;
        EW_TRY(ew_models(host)->predict(host, pool->fits[member], query, &own));
        int64_t *owned = owners + count, share = 0;
        for (int64_t draw = 0; draw < count; draw++)
            if (owners[draw] == member)
                owned[share++] = draw;
        const double spread = pool->own_spread;
        for (int64_t i = 0; i < questions; i++) {
            const double mean = ew_average(own.mean + i * count, count);
            targets[i] += pool->members.weights[member] * mean;
            for (const int64_t *draw = owned; draw < owned + share; draw++) {
                const int64_t at = i * count + *draw;
                draws->mean[at] = mean + spread * (own.mean[at] - mean);
                draws->noise[at] = own.noise[at];
            }
        }
    }
    /* A share of a member's draws has more Monte Carlo error than all of them. */
    for (int64_t i = 0; i < questions; i++)
        ew_move_mean(draws->mean + i * count, count, targets[i],
                     pool->schema->outcome_kind == EW_OUTCOME_BINARY);
    host->release(host, owners);
    host->release(host, targets);
    return EW_OK;
}

ew_status mix_every_arm(const ew_host *host, const ensemble *pool, ew_query query,
                        ew_draws *draws) {
    query.asked = query.rows->schema->treatment_count;
    int32_t *arms = EW_NEW(host, int32_t, query.rows->count * query.asked);
    const int64_t size = query.rows->count * query.asked * query.draws;
    *draws = (ew_draws){sizeof *draws, .mean = EW_NEW(host, double, 2 * size)};
    if (!arms || !draws->mean)
        return EW_FAILED;
    for (int64_t i = 0; i < query.rows->count * query.asked; i++)
        arms[i] = (int32_t)(i % query.asked);
    query.treatments = arms;
    draws->noise = draws->mean + size;
    EW_TRY(mix(host, pool, &query, draws));
    host->release(host, query.treatments);
    return EW_OK;
}

/* Moves one row's draws, arms x count, so that its effects are nearer the average. Their spread
 * stays, since the variation may yet be real, and so does the mean over the arms. */
static void shrink_variation(const ensemble *pool, int64_t count, double *means) {
    const int64_t arms = pool->schema->treatment_count;
    const int binary = pool->schema->outcome_kind == EW_OUTCOME_BINARY;
    const double level = ew_average(means, arms * count) - ew_average(pool->average_effects, arms);
    for (int64_t arm = 0; arm < arms; arm++) {
        const double flat = level + pool->average_effects[arm];
        const double target =
            flat + pool->members.variation * (ew_average(means + arm * count, count) - flat);
        ew_move_mean(means + arm * count, count, binary ? fmax(0, fmin(target, 1)) : target,
                     binary);
    }
}

static ew_status mix_and_shrink(const ew_host *host, const ensemble *pool, const ew_query *query,
                                const ew_draws *draws) {
    if (!pool->average_effects)
        return mix(host, pool, query, draws);
    const int64_t count = query->draws, row_size = pool->schema->treatment_count * count;
    ew_draws all;
    EW_TRY(mix_every_arm(host, pool, *query, &all));
    for (int64_t row = 0; row < query->rows->count; row++)
        shrink_variation(pool, count, all.mean + row * row_size);
    for (int64_t i = 0; i < query->rows->count * query->asked; i++) {
        const int64_t source = i / query->asked * row_size + query->treatments[i] * count;
        memcpy(draws->mean + i * count, all.mean + source, count * sizeof(double));
        memcpy(draws->noise + i * count, all.noise + source, count * sizeof(double));
    }
    host->release(host, all.mean);
    return EW_OK;
}

/* Fills arms x draws, in opposite pairs. */
static void draw_shift_errors(const ensemble *pool, const ew_query *query, double *errors) {
    ew_random random = ew_random_from(ew_seed_part(query->seed, MEMBER_LIMIT));
    for (int64_t arm = 0; pool->shift_errors && arm < pool->schema->treatment_count; arm++)
        for (int64_t i = arm * query->draws; i + 1 < (arm + 1) * query->draws; i += 2) {
            errors[i] = pool->shift_errors[arm] * ew_random_normal(&random);
            errors[i + 1] = -errors[i];
        }
}

static void shift_draws(const ensemble *pool, int32_t arm, const double *errors, int64_t count,
                        double *means) {
    const int binary = pool->schema->outcome_kind == EW_OUTCOME_BINARY;
    const double mean = ew_average(means, count), unit = shift_unit(pool, mean);
    const double least = pool->never_negative ? 0 : -INFINITY, most = binary ? 1 : INFINITY;
    for (int64_t i = 0; (binary || pool->shift_errors) && i < count; i++) {
        means[i] += unit * errors[i];
        means[i] = binary ? fmax(0, fmin(means[i], 1)) : means[i];
    }
    const double shifted = mean + (pool->shifts ? unit * pool->shifts[arm] : 0);
    const double target = fmax(least, fmin(shifted, most));
    if (target != mean || binary || pool->shift_errors)
        ew_move_mean(means, count, target, binary);
}

ew_status predict_pooled(const ew_host *host, const ensemble *pool, const ew_query *query,
                         const ew_draws *draws) {
    EW_TRY(mix_and_shrink(host, pool, query, draws));
    if (!pool->shifts && !pool->noise.fit)
        return EW_OK;
    const int64_t questions = query->rows->count * query->asked, count = query->draws;
    double *noise = EW_NEW(host, double, questions + pool->schema->treatment_count * count);
    if (!noise)
        return EW_FAILED;
    double *errors = noise + questions;
    draw_shift_errors(pool, query, errors);
    if (pool->noise.fit)
        EW_TRY(predict_noise(host, &pool->noise, query, noise));
    for (int64_t i = 0; i < questions; i++) {
        const int32_t arm = query->treatments[i];
        shift_draws(pool, arm, errors + arm * count, count, draws->mean + i * count);
        for (int64_t draw = 0; pool->noise.fit && draw < count; draw++)
            draws->noise[i * count + draw] = noise[i];
    }
    host->release(host, noise);
    return EW_OK;
}
