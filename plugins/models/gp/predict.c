/* Posterior draws. Each is one function over all rows and arms, fixed by the seed, and they come in
 * pairs on opposite sides of the posterior mean, so their average has no Monte Carlo error. */
#include "model.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <math.h>

typedef struct {
    const gp_model *model;
    const ew_query *query;
    int64_t pairs;
    gp_block block;
    double *deviations; /* width x pairs: of the coefficients from their mean */
    double *waves;      /* surfaces x pairs x (columns + 2): frequencies, then two amplitudes */
    double *phases;     /* GP_BLOCK x pairs */
    double *departures; /* GP_BLOCK x pairs: of the block's draws from their mean */
} sampler;

static ew_status sampler_new(const ew_host *host, sampler *draws) {
    const gp_model *model = draws->model;
    const int64_t pairs = draws->pairs = draws->query->draws / 2;
    const int64_t waves = (model->schema->treatment_count + 1) * (model->column_count + 2) * pairs;
    EW_TRY(gp_block_new(host, model, model->width, &draws->block));
    draws->deviations = EW_NEW(host, double, (model->width + GP_BLOCK * 2L) * pairs + waves);
    if (!draws->deviations)
        return EW_FAILED;
    draws->waves = draws->deviations + model->width * pairs;
    draws->phases = draws->waves + waves;
    draws->departures = draws->phases + GP_BLOCK * pairs;

    ew_random random = ew_random_from(draws->query->seed);
    for (int64_t i = 0; i < model->width * pairs + waves; i++)
        draws->deviations[i] = ew_random_normal(&random);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, model->width, pairs,
                1, model->factor, model->width, draws->deviations, model->width);
    return EW_OK;
}

/* Away from its inducing points, a surface's basis holds less than its prior variance. The rest is
 * restored by a wave of random frequency, which has the kernel's own correlation between rows. */
static void add_unexplained(sampler *draws, const gp_term *term, const double *basis) {
    const int64_t columns = draws->model->column_count, stride = columns + 2;
    const double *waves = draws->waves + (term->arm + 1) * draws->pairs * stride;
    gp_block *block = &draws->block;
    gp_stretch(&draws->model->surfaces[term->arm + 1], columns, block);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, block->count, draws->pairs, columns, 1,
                block->stretched, GP_BLOCK, waves, stride, 0, draws->phases, GP_BLOCK);
    for (int64_t row = 0; row < block->count; row++) {
        const double held = cblas_ddot(term->width, basis + row, GP_BLOCK, basis + row, GP_BLOCK);
        const double size = sqrt(term->variance * fmax(1 - held, 0));
        for (int64_t pair = 0; pair < draws->pairs; pair++) {
            const double phase = draws->phases[pair * GP_BLOCK + row];
            const double *amplitudes = waves + pair * stride + columns;
            draws->departures[pair * GP_BLOCK + row] +=
                size * (amplitudes[0] * cos(phase) + amplitudes[1] * sin(phase));
        }
    }
}

static void draw_departures(sampler *draws) {
    const gp_model *model = draws->model;
    const double *basis = draws->block.basis;
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        if (!gp_applies(term, draws->block.arm))
            continue;
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, draws->block.count, draws->pairs,
                    term->width, 1, basis, GP_BLOCK, draws->deviations + term->start, model->width,
                    basis != draws->block.basis, draws->departures, GP_BLOCK);
        if (term->kind == GP_SURFACE)
            add_unexplained(draws, term, basis);
        basis += term->width * GP_BLOCK;
    }
}

static double logistic(double log_odds) {
    return 1 / (1 + exp(-log_odds));
}

/* Turns log odds into probabilities. The true posterior is skewed away from even odds, so draws
 * that are symmetric about its mode would overstate a rare outcome. They are shifted until their
 * mean is the probability at the mode. */
static void apply_link(double mode, int64_t count, double *values) {
    double shift = 0;
    for (int64_t step = 0; step < 20; step++) {
        double excess = -count * logistic(mode), slope = 1e-300;
        for (int64_t i = 0; i < count; i++) {
            const double probability = logistic(values[i] + shift);
            excess += probability;
            slope += probability * (1 - probability);
        }
        shift -= fmax(-2, fmin(excess / slope, 2));
        if (fabs(excess) < 1e-6 * slope)
            break;
    }
    for (int64_t i = 0; i < count; i++)
        values[i] = logistic(values[i] + shift);
}

static void write_row(const sampler *draws, int64_t row, double mean, double *means,
                      double *noise) {
    const int64_t count = draws->query->draws;
    const double deviation = sqrt(draws->model->noise[draws->block.arm]);
    for (int64_t i = 0; i < count; i++) {
        const double departure =
            i / 2 < draws->pairs ? draws->departures[i / 2 * GP_BLOCK + row] : 0;
        means[i] = i % 2 ? mean - departure : mean + departure;
        noise[i] = deviation;
    }
    if (gp_is_binary(draws->model))
        apply_link(mean, count, means);
}

/* Answers the listed questions, which all ask about the block's arm. */
static void answer(sampler *draws, const int64_t *questions, int64_t count, const ew_draws *out) {
    const ew_query *query = draws->query;
    int64_t rows[GP_BLOCK];
    double means[GP_BLOCK];
    for (int64_t i = 0; i < count; i++)
        rows[i] = questions[i] / query->asked;
    gp_block_read(draws->model, query->rows, rows, count, &draws->block);
    gp_design(draws->model, &draws->block);
    gp_block_means(draws->model, &draws->block, means);
    if (draws->pairs)
        draw_departures(draws);
    for (int64_t i = 0; i < count; i++)
        write_row(draws, i, means[i], out->mean + questions[i] * query->draws,
                  out->noise + questions[i] * query->draws);
}

ew_status gp_predict(const ew_host *host, const void *state, const ew_query *query,
                     const ew_draws *draws) {
    sampler posterior = {.model = state, .query = query};
    EW_TRY(sampler_new(host, &posterior));
    const int64_t total = query->rows->count * query->asked;
    for (int64_t arm = 0; arm < posterior.model->schema->treatment_count; arm++) {
        int64_t questions[GP_BLOCK], count = 0;
        posterior.block.arm = arm;
        for (int64_t question = 0; question < total; question++) {
            if (query->treatments[question] == arm)
                questions[count++] = question;
            if (count == GP_BLOCK || (count && question == total - 1)) {
                answer(&posterior, questions, count, draws);
                count = 0;
            }
        }
    }
    ew_unscale_draws(posterior.model->scaling, query, draws);
    return EW_OK;
}
