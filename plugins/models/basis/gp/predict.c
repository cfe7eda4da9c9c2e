/* Posterior draws. Each is one function over all rows and arms, fixed by the seed, and they come in
 * pairs on opposite sides of the posterior mean, so their average has no Monte Carlo error. */
#include "model.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { WAVES = 128 };

/* Away from its inducing points, a surface's basis holds less than its prior variance. The rest is
 * restored as by Wilson et al. (2020), "Efficiently sampling functions from Gaussian process
 * posteriors": a draw from the prior, made of random waves, less the part that the basis holds. */
typedef struct {
    double *frequencies; /* columns x WAVES / 2 */
    double *amplitudes;  /* WAVES x pairs */
} prior_draws;

typedef struct {
    const gp_model *model;
    const ew_query *query;
    int64_t pairs;
    gp_block block;
    double *deviations; /* width x pairs: of the coefficients from their mean */
    double *departures; /* GP_BLOCK x pairs: of the block's draws from their mean */
    double *waves;      /* GP_BLOCK x WAVES */
    prior_draws priors[GP_ARM_LIMIT + 1]; /* by surface */
} sampler;

/* Adds a surface's prior draws at up to GP_BLOCK points. Waves come in pairs, a cosine and a sine.
 */
static void add_prior_draws(const sampler *draws, const gp_term *term, gp_points points,
                            double *values, int64_t stride) {
    const prior_draws *prior = &draws->priors[term->arm + 1];
    const int64_t columns = draws->model->column_count;
    double *cosines = draws->waves, *sines = cosines + (int64_t)GP_BLOCK * WAVES / 2;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, points.count, WAVES / 2, columns, 1,
                points.values, points.stride, prior->frequencies, columns, 0, sines, GP_BLOCK);
    for (int64_t wave = 0; wave < WAVES / 2; wave++)
        for (int64_t i = wave * GP_BLOCK; i < wave * GP_BLOCK + points.count; i++) {
            const double phase = sines[i];
            cosines[i] = cos(phase);
            sines[i] = sin(phase);
        }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, points.count, draws->pairs, WAVES,
                sqrt(2 * term->variance / WAVES), draws->waves, GP_BLOCK, prior->amplitudes, WAVES,
                1, values, stride);
}

static void fill_normal(ew_random *random, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] = ew_random_normal(random);
}

/* Makes a surface's prior draws, and takes what its basis holds of them off its coefficients. */
static ew_status draw_prior(const ew_host *host, const gp_term *term, ew_random *random,
                            sampler *draws) {
    const gp_surface *surface = &draws->model->surfaces[term->arm + 1];
    const int64_t count = surface->count, frequencies = draws->model->column_count * WAVES / 2;
    const int64_t normals = frequencies + WAVES * draws->pairs;
    double *memory = EW_NEW(host, double, normals + count * draws->pairs);
    if (!memory)
        return EW_FAILED;
    fill_normal(random, normals, memory);
    draws->priors[term->arm + 1] = (prior_draws){memory, memory + frequencies};

    double *held = memory + normals;
    for (int64_t first = 0; first < count; first += GP_BLOCK)
        add_prior_draws(draws, term,
                        (gp_points){surface->points + first, fmin(GP_BLOCK, count - first), count},
                        held + first, count);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, count,
                draws->pairs, 1, surface->factor, count, held, count);
    for (int64_t pair = 0; pair < draws->pairs; pair++)
        cblas_daxpy(count, -1, held + pair * count, 1,
                    draws->deviations + pair * draws->model->width + term->start, 1);
    return EW_OK;
}

static ew_status sampler_new(const ew_host *host, sampler *draws) {
    const gp_model *model = draws->model;
    const int64_t pairs = draws->pairs = draws->query->draws / 2;
    EW_TRY(gp_block_new(host, model, model->width, &draws->block));
    if (!pairs)
        return EW_OK;
    draws->deviations = EW_NEW(host, double, model->width *pairs + GP_BLOCK * (pairs + WAVES));
    if (!draws->deviations)
        return EW_FAILED;
    draws->departures = draws->deviations + model->width * pairs;
    draws->waves = draws->departures + GP_BLOCK * pairs;

    ew_random random = ew_random_from(draws->query->seed);
    fill_normal(&random, model->width * pairs, draws->deviations);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, model->width, pairs,
                1, model->factor, model->width, draws->deviations, model->width);
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++)
        if (term->kind == GP_SURFACE)
            EW_TRY(draw_prior(host, term, &random, draws));
    return EW_OK;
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
        if (term->kind == GP_SURFACE) {
            gp_stretch(&model->surfaces[term->arm + 1], model->column_count, &draws->block);
            add_prior_draws(draws, term,
                            (gp_points){draws->block.stretched, draws->block.count, GP_BLOCK},
                            draws->departures, GP_BLOCK);
        }
        basis += term->width * GP_BLOCK;
    }
}

/* Turns log odds into probabilities. The true posterior is skewed away from even odds, so draws
 * that are symmetric about its mode would overstate a rare outcome. They are shifted until their
 * mean is the probability at the mode. */
static void apply_link(double mode, int64_t count, double *values) {
    double shift = 0;
    for (int64_t step = 0; step < 20; step++) {
        double excess = -count * ew_expit(mode), slope = 1e-300;
        for (int64_t i = 0; i < count; i++) {
            const double probability = ew_expit(values[i] + shift);
            excess += probability;
            slope += probability * (1 - probability);
        }
        shift -= fmax(-2, fmin(excess / slope, 2));
        if (fabs(excess) < 1e-6 * slope)
            break;
    }
    for (int64_t i = 0; i < count; i++)
        values[i] = ew_expit(values[i] + shift);
}

/* The same for the log link, where the shift is a factor. */
static void exponentiate(const log_link *link, double mode, int64_t count, double *values,
                         double *noise) {
    const double mean = log_link_mean(link, mode);
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i] = exp(fmax(-30, fmin(values[i] - mode, 30)));
    cblas_dscal(count, link->unit * mean * count / total, values, 1);
    cblas_dscal(count, link->unit * sqrt(log_link_variance(link, mean)), noise, 1);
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
    else if (gp_has_log_link(draws->model))
        exponentiate(&draws->model->log, mean, count, means, noise);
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
    if (!gp_has_log_link(posterior.model))
        ew_unscale_draws(posterior.model->scaling, query, draws);
    return EW_OK;
}
