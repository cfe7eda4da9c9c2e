#include "draws.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED = 6, FREQUENCIES = GP_WAVES / 2 };

struct gp_memo {
    _Atomic(gp_draws *) sets[REMEMBERED];
};

ew_status gp_memo_new(const ew_host *host, gp_model *model) {
    model->memo = EW_NEW(host, struct gp_memo, 1);
    return model->memo ? EW_OK : EW_FAILED;
}

void gp_forget_draws(void *state) {
    const gp_model *model = state;
    for (int i = 0; model->memo && i < REMEMBERED; i++)
        free(model->memo->sets[i]);
}

/* Turns a block's phases into their sines, to within 1e-9, from the series of the half angle. */
EW_VECTORISED static void find_waves(double *restrict cosines, double *restrict sines) {
    static const double rounder = 0x1.8p52;
    for (int i = 0; i < GP_BLOCK * FREQUENCIES; i++) {
        const double turns = sines[i] * (0.5 / M_PI);
        const double half = M_PI * (turns - (turns + rounder - rounder)), square = half * half;
        double cosine = 1, sine = 1;
#pragma GCC unroll 7
        for (int power = 14; power > 0; power -= 2) {
            cosine = 1 - cosine * (square * (1.0 / (power * (power - 1))));
            sine = 1 - sine * (square * (1.0 / (power * (power + 1))));
        }
        sine *= half;
        cosines[i] = 1 - 2 * sine * sine;
        sines[i] = 2 * sine * cosine;
    }
}

void gp_add_waves(const gp_model *model, const gp_draws *draws, const gp_term *term,
                  gp_points points, double *scratch, double *values, int64_t stride) {
    if (!draws->pairs)
        return;
    const int64_t columns = model->column_count;
    const double *frequencies = draws->coefficients + draws->waves[term->arm + 1];
    double *sines = scratch + (int64_t)GP_BLOCK * FREQUENCIES;
    gp_multiply((gp_product){points.count,
                             FREQUENCIES,
                             columns,
                             {points.values, points.stride, 0},
                             {frequencies, columns, 0},
                             sines,
                             GP_BLOCK,
                             .scale = 1});
    find_waves(scratch, sines);
    gp_multiply((gp_product){points.count,
                             draws->pairs,
                             GP_WAVES,
                             {scratch, GP_BLOCK, 0},
                             {frequencies + columns * FREQUENCIES, GP_WAVES, 0},
                             values,
                             stride,
                             .scale = sqrt(2 * term->variance / GP_WAVES),
                             .adds = 1});
}

static void fill_normal(ew_random *random, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] = ew_random_normal(random);
}

/* Takes what a surface's basis holds of its prior draws off its coefficients. */
static ew_status take_off_held(const ew_host *host, const gp_model *model, const gp_term *term,
                               gp_draws *draws) {
    const gp_surface *surface = &model->surfaces[term->arm + 1];
    const int64_t count = surface->count, room = (int64_t)GP_BLOCK * GP_WAVES;
    double *scratch = EW_NEW(host, double, room + count * draws->pairs);
    if (!scratch)
        return EW_FAILED;
    double *held = scratch + room;
    for (int64_t first = 0; first < count; first += GP_BLOCK)
        gp_add_waves(model, draws, term,
                     (gp_points){surface->points + first, fmin(GP_BLOCK, count - first), count},
                     scratch, held + first, count);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, count,
                draws->pairs, 1, surface->factor, count, held, count);
    for (int64_t pair = 0; pair < draws->pairs; pair++)
        cblas_daxpy(count, -1, held + pair * count, 1,
                    draws->coefficients + (1 + pair) * model->width + term->start, 1);
    host->release(host, scratch);
    return EW_OK;
}

static int64_t wave_numbers(const gp_model *model, int64_t pairs) {
    return pairs ? model->column_count * FREQUENCIES + GP_WAVES * pairs : 0;
}

static ew_status draw(const ew_host *host, const gp_model *model, gp_draws *draws) {
    const int64_t width = model->width, pairs = draws->pairs;
    ew_random random = ew_random_from(draws->seed);
    memcpy(draws->coefficients, model->coefficients, width * sizeof(double));
    fill_normal(&random, width * pairs, draws->coefficients + width);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, width, pairs, 1,
                model->factor, width, draws->coefficients + width, width);
    int64_t used = width * (1 + pairs);
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        if (term->kind != GP_SURFACE || !pairs)
            continue;
        draws->waves[term->arm + 1] = used;
        fill_normal(&random, wave_numbers(model, pairs), draws->coefficients + used);
        used += wave_numbers(model, pairs);
        EW_TRY(take_off_held(host, model, term, draws));
    }
    gp_unwhiten(model, 1 + pairs, draws->coefficients);
    return EW_OK;
}

static const gp_draws *recall(struct gp_memo *memo, uint64_t seed, int64_t pairs) {
    for (int i = 0; i < REMEMBERED; i++) {
        const gp_draws *known = memo->sets[i];
        if (known && known->seed == seed && known->pairs == pairs)
            return known;
    }
    return NULL;
}

static void remember(struct gp_memo *memo, const gp_draws *draws, size_t size) {
    gp_draws *copy = recall(memo, draws->seed, draws->pairs) ? NULL : malloc(size);
    if (!copy)
        return;
    memcpy(copy, draws, size);
    for (int i = 0; i < REMEMBERED; i++)
        if (atomic_compare_exchange_strong(&memo->sets[i], &(gp_draws *){NULL}, copy))
            return;
    free(copy);
}

ew_status gp_draws_for(const ew_host *host, const gp_model *model, const ew_query *query,
                       const gp_draws **draws) {
    const int64_t pairs = query->draws / 2;
    const uint64_t seed = pairs ? query->seed : 0;
    if ((*draws = recall(model->memo, seed, pairs)))
        return EW_OK;
    int64_t numbers = model->width * (1 + pairs);
    for (int64_t i = 0; i < model->term_count; i++)
        numbers += model->terms[i].kind == GP_SURFACE ? wave_numbers(model, pairs) : 0;
    const size_t size = sizeof(gp_draws) + numbers * sizeof(double);
    gp_draws *made = host->allocate(host, 1, (int64_t)size);
    if (!made)
        return EW_FAILED;
    made->seed = seed;
    made->pairs = pairs;
    EW_TRY(draw(host, model, made));
    remember(model->memo, made, size);
    *draws = made;
    return EW_OK;
}
