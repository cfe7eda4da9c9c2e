/* The posterior of the coefficients, and the variances that maximise the marginal likelihood, by
 * the fixed-point updates of MacKay (1992), "Bayesian interpolation". */
#include "training.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

static const double least_noise = 1e-6, least_variance = 1e-9, most_variance = 1e6;

/* In coefficients: see next_variance. */
static const double prior_strength = 0.3;

/* Above this many products, an arm's rows are summed in halves, side by side. */
static const double many_products = 5e7;

/* Adds sums that cover only the terms of the block's arm to the model's. */
static void scatter(gp_training *training, const gp_block *block, const double *sums) {
    for (int64_t j = 0; j < block->width; j++, sums += block->width + 1) {
        double *column = training->gram + block->positions[j] * training->model->width;
        for (int64_t i = j; i < block->width; i++)
            column[block->positions[i]] += sums[i];
        training->moments[block->positions[j]] += sums[block->width];
    }
    training->squares += sums[block->width];
}

/* A part is the training with only some rows of one arm. Its sums go to its `covariance`. */
static ew_status gather_part(const ew_host *host, void *context, int64_t index) {
    (void)host;
    gp_training *part = (gp_training *)context + index;
    gp_block *block = &part->block;
    for (gp_pass pass = {0}; gp_next_block(part, &pass);) {
        gp_weighted_design(part, &pass);
        gp_whiten(part->model, block);
        const int64_t side = block->width + 1;
        if (pass.next == GP_BLOCK)
            memset(part->covariance, 0, side * side * sizeof(double));
        gp_best_algebra()->add_gram(block->count, side, block->basis, GP_BLOCK, part->covariance,
                                    side);
    }
    return EW_OK;
}

static ew_status gather_arm(gp_training *training, int64_t arm) {
    const int64_t rows = ceil(training->share * gp_rows_of(training, arm));
    const int64_t count =
        rows > GP_BLOCK && rows * pow(training->model->width, 2) > many_products ? 2 : rows > 0;
    gp_training parts[] = {*training, *training};
    parts[1].block = training->second_block;
    parts[1].covariance = training->root;
    for (int64_t i = 0; i < count; i++) {
        parts[i].share = 1;
        for (int64_t other = 0; other <= GP_ARM_LIMIT; other++)
            parts[i].starts[other] = training->starts[arm] + (i + (other > arm)) * rows / count;
    }
    EW_TRY(training->host->parallel(training->host, count, gather_part, parts));
    for (int64_t i = 0; i < count; i++)
        scatter(training, &parts[i].block, parts[i].covariance);
    training->counted += training->row_worth * rows;
    return EW_OK;
}

ew_status gp_gather(gp_training *training) {
    EW_TRY(training->host->progress(training->host, training->done));
    EW_TRY(gp_make_room(training));
    const int64_t width = training->model->width;
    memset(training->gram, 0, width * width * sizeof(double));
    memset(training->moments, 0, width * sizeof(double));
    training->squares = 0;
    training->counted = 0;
    for (int64_t arm = 0; arm < training->model->schema->treatment_count; arm++)
        EW_TRY(gather_arm(training, arm));
    return EW_OK;
}

static double size_of(const gp_model *model, const gp_term *term) {
    const double *coefficients = model->coefficients + term->start;
    return cblas_ddot(term->width, coefficients, 1, coefficients, 1) / term->variance;
}

void gp_fill_covariance(const gp_training *training, int64_t band) {
    enum { STRIP = 32 };
    const int64_t width = training->model->width;
    for (int64_t i = 0; i < width; i += STRIP) {
        const int64_t rows = fmin(STRIP, width - i), first = fmax(0, i - band);
        const double *later = training->root + i * width;
        gp_multiply((gp_product){rows,
                                 i + rows - first,
                                 width - i,
                                 {later + i, width, 0},
                                 {later + first, width, 1},
                                 training->covariance + first * width + i,
                                 width,
                                 .scale = 1});
    }
}

ew_status gp_solve(gp_training *training) {
    const gp_model *model = training->model;
    const gp_term *end = model->terms + model->term_count;
    const int64_t width = model->width;
    double *factor = model->factor;
    const double precision = 1 / training->noise;
    for (int64_t j = 0; j < width; j++) {
        model->coefficients[j] = training->moments[j] * precision;
        for (int64_t i = j; i < width; i++)
            factor[j * width + i] = training->gram[j * width + i] * precision;
    }
    /* Terms overlap, so without noise only the jitter outweighs the rounding in the sums. */
    for (const gp_term *term = model->terms; term < end; term++)
        for (int64_t i = term->start; i < term->start + term->width; i++)
            factor[i * width + i] += 1 / term->variance + 1e-11 * factor[i * width + i];
    if (!gp_best_algebra()->factorise(width, factor))
        return EW_FAIL(training->host, "gp's posterior precision is not positive definite");
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, width, factor, width,
                model->coefficients, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, width, factor, width,
                model->coefficients, 1);

    training->complexity = 0;
    for (int64_t i = 0; i < width; i++)
        training->complexity += log(factor[i * width + i]);
    for (const gp_term *term = model->terms; term < end; term++)
        training->complexity += (term->width * log(term->variance) + size_of(model, term)) / 2;
    gp_best_algebra()->invert(width, factor, training->root);
    gp_fill_covariance(training, GP_BINS);
    return EW_OK;
}

double gp_residual_squares(const gp_training *training) {
    const gp_model *model = training->model;
    double explained = cblas_ddot(model->width, model->coefficients, 1, training->moments, 1);
    for (int64_t i = 0; i < model->term_count; i++)
        explained += training->noise * size_of(model, &model->terms[i]);
    return fmax(training->squares - explained, least_noise * training->counted);
}

gp_usage gp_usage_of(const gp_training *training, const gp_term *term) {
    const int64_t width = training->model->width;
    double determined = term->width;
    for (int64_t i = term->start; i < term->start + term->width; i++)
        determined -= training->covariance[i * width + i] / term->variance;
    return (gp_usage){fmax(determined, 1e-9), size_of(training->model, term)};
}

/* The Savage-Dickey ratio: the prior's density at zero over the posterior's. */
static double gain_of(const gp_training *training, const gp_term *term) {
    const gp_model *model = training->model;
    double factor[GP_BINS * GP_BINS], whitened[GP_BINS];
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'L', term->width, term->width,
                        training->covariance + term->start * (model->width + 1), model->width,
                        factor, GP_BINS);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', term->width, factor, GP_BINS))
        return term->gain;
    memcpy(whitened, model->coefficients + term->start, term->width * sizeof(double));
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, term->width, factor, GP_BINS,
                whitened, 1);
    double gain = 0;
    for (int64_t i = 0; i < term->width; i++)
        gain += whitened[i] * whitened[i] / 2 + log(factor[i * GP_BINS + i] / sqrt(term->variance));
    return gain;
}

/* A term of all the columns has a prior on the logarithm of its standard deviation: a
 * half-Cauchy's, to the power `prior_strength`. So it never vanishes, and intervals allow for what
 * is too faint to find. */
static double next_variance(const gp_term *term, gp_usage usage) {
    if (term->kind == GP_CONSTANT || term->kind == GP_TILT)
        return term->variance;
    if (!gp_is_optional(term)) {
        usage.size += prior_strength;
        usage.determined += 2 * prior_strength * term->variance / (1 + term->variance);
    }
    return fmax(least_variance,
                fmin(term->variance * usage.size / usage.determined, most_variance));
}

static void update_variances(gp_training *training) {
    gp_model *model = training->model;
    const double squares = gp_residual_squares(training);
    double freedom = training->counted;
    for (gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        const gp_usage usage = gp_usage_of(training, term);
        freedom -= usage.determined;
        if (gp_is_optional(term))
            term->gain = gain_of(training, term);
        term->variance = next_variance(term, usage);
    }
    /* The small addition keeps a model of a handful of rows from claiming that it has no noise. */
    if (!gp_is_binary(model))
        training->noise = (squares + 1.0 / training->counted) / fmax(freedom, 1);
}

static int overlap(const gp_term *a, const gp_term *b) {
    return a->column == b->column || a->column == b->partner || a->partner == b->column ||
           a->partner == b->partner;
}

/* Marks the terms that do not pay, weakest first. Two terms on one column can each make the other
 * look idle, so only one of them goes at a time unless it has all but vanished. */
static void find_unneeded(const gp_model *model, int *idle) {
    int judged[GP_TERM_LIMIT] = {0};
    for (;;) {
        const gp_term *weakest = NULL;
        for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++)
            if (gp_is_optional(term) && !judged[term - model->terms] &&
                term->gain < gp_price(term) && (!weakest || term->gain < weakest->gain))
                weakest = term;
        if (!weakest)
            return;
        int crowded = 0;
        for (int64_t i = 0; i < model->term_count; i++)
            crowded |= idle[i] && overlap(weakest, &model->terms[i]);
        judged[weakest - model->terms] = 1;
        idle[weakest - model->terms] =
            !crowded || (weakest->gain < 0.1 && weakest->variance < 1e-5);
    }
}

/* Drops idle terms and their part of the sums, and gives how many there were. */
static int64_t prune(gp_training *training) {
    gp_model *model = training->model;
    int idle[GP_TERM_LIMIT] = {0};
    const int64_t term_count = model->term_count, old_width = model->width;
    find_unneeded(model, idle);

    int64_t *sources = training->block.positions, width = 0;
    model->term_count = 0;
    for (int64_t i = 0; i < term_count; i++) {
        if (idle[i])
            continue;
        for (int64_t k = 0; k < model->terms[i].width; k++)
            sources[width++] = model->terms[i].start + k;
        model->terms[model->term_count++] = model->terms[i];
    }
    gp_lay_out(model);
    for (int64_t j = 0; j < width; j++) {
        training->moments[j] = training->moments[sources[j]];
        for (int64_t i = j; i < width; i++)
            training->gram[j * width + i] = training->gram[sources[j] * old_width + sources[i]];
    }
    return term_count - model->term_count;
}

ew_status gp_tune(gp_training *training, int64_t steps) {
    EW_TRY(gp_gather(training));
    EW_TRY(gp_solve(training));
    for (int64_t step = 0, dropped = 0; step < steps || dropped; step++) {
        update_variances(training);
        dropped = step > 0 ? prune(training) : 0;
        EW_TRY(gp_solve(training));
    }
    gp_observe(training);
    return EW_OK;
}
