/* The likelihood of the outcomes, as normal observations of the process. */
#include "training.h"

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

/* An arm's noise is pulled towards that of all arms as if by this many rows. */
static const double pooled_rows = 30;

static double outcome_of(const gp_training *training, int64_t row) {
    const gp_model *model = training->model;
    const double outcome = training->rows->outcomes[row];
    return gp_has_log_link(model) ? (float)(outcome / model->log.unit)
                                  : ew_scale_outcome(model->scaling, outcome);
}

static double continuous_mean(const gp_model *model, double value) {
    return gp_has_log_link(model) ? log_link_mean(&model->log, value) : value;
}

static double relative_variance(const gp_model *model, double mean) {
    return gp_has_log_link(model) ? log_link_variance(&model->log, mean) : 1;
}

/* Laplace's approximation for a binary outcome, and Gauss and Newton's for a continuous one. */
static void linearise(const gp_training *training, int64_t row, double about) {
    const gp_model *model = training->model;
    double mean, slope, weight = ew_weight_of(training->rows, row);
    if (gp_is_binary(model)) {
        mean = ew_expit(about);
        slope = fmax(mean * (1 - mean), 1e-6);
        weight *= slope * training->row_worth;
    } else {
        mean = continuous_mean(model, about);
        slope = gp_has_log_link(model) ? mean : 1;
        weight *= slope * slope * training->arm_weights[training->rows->treatments[row]] /
                  relative_variance(model, mean);
    }
    training->observations[row] =
        (gp_observation){about + (outcome_of(training, row) - mean) / slope, weight, about};
}

void gp_start_observations(gp_training *training) {
    gp_model *model = training->model;
    double total = 0, squares = 0, positives = 0;
    for (int64_t row = 0; row < training->rows->count; row++) {
        const double weight = ew_weight_of(training->rows, row);
        total += weight;
        squares += weight * weight;
        positives += weight * training->rows->outcomes[row];
    }
    training->noise = gp_is_binary(model) || gp_has_log_link(model) ? 1 : 0.3;
    training->row_worth = gp_is_binary(model) ? total / squares : 1;
    if (gp_is_binary(model))
        model->baseline = log((positives + 0.5) / (total - positives + 0.5));
    for (int64_t arm = 0; arm < GP_ARM_LIMIT; arm++)
        training->arm_weights[arm] = 1;
    for (int64_t row = 0; row < training->rows->count; row++)
        linearise(training, row, model->baseline);
}

static double log_likelihood(const gp_training *training, int64_t row, double value) {
    const double outcome = outcome_of(training, row), weight = ew_weight_of(training->rows, row);
    if (gp_is_binary(training->model)) {
        const double against = outcome > 0 ? -value : value;
        return -training->row_worth * weight * (fmax(against, 0) + log1p(exp(-fabs(against))));
    }
    const double mean = continuous_mean(training->model, value), residual = outcome - mean;
    const double precision = training->arm_weights[training->rows->treatments[row]] /
                             (training->noise * relative_variance(training->model, mean));
    return (training->row_worth * log(precision) - weight * precision * residual * residual) / 2;
}

/* Weighs each arm by the inverse of its noise; the residuals keep their size relative to it. A
 * row's worth is that which gives a weighted mean its sandwich variance: 1 if the weights are
 * inverse variances, and Kish's share if they come from sampling. */
static void balance_noise(gp_training *training) {
    const ew_rows *rows = training->rows;
    double squares[GP_ARM_LIMIT] = {0}, total = 0, balanced = 0, weights = 0, sandwich = 0;
    for (int64_t i = 0; i < training->count; i++) {
        const int64_t row = training->order[i];
        const double fitted = continuous_mean(training->model, training->observations[row].fitted);
        const double residual = outcome_of(training, row) - fitted;
        const double weight = ew_weight_of(training->rows, row);
        const double square =
            weight * (residual * residual + 1e-12) / relative_variance(training->model, fitted);
        squares[rows->treatments[row]] += square;
        total += square;
        balanced += square * training->arm_weights[rows->treatments[row]];
        weights += weight;
        sandwich += weight * square;
    }
    const double worth = fmin(1, total / sandwich * weights / training->count);
    training->noise *= total / balanced * training->row_worth / worth;
    training->row_worth = worth;
    for (int64_t arm = 0; arm < rows->schema->treatment_count; arm++) {
        const double variance = (squares[arm] + pooled_rows * total / training->count) /
                                (gp_rows_of(training, arm) + pooled_rows);
        training->arm_weights[arm] = total / training->count / variance;
        training->model->noise[arm] = worth * training->noise / training->arm_weights[arm];
    }
}

/* Newton's method can overshoot under a link, so the point of linearisation moves only so far. */
static double next_point(const gp_model *model, double point, double value) {
    const double reach = gp_is_binary(model) ? 2 : 1;
    return gp_is_linearised(model) ? point + fmax(-reach, fmin(value - point, reach)) : value;
}

static void learn_variance_function(const gp_training *training) {
    log_link *link = &training->model->log;
    power_sums sums = {0};
    for (int64_t i = 0; i < training->count; i++) {
        const int64_t row = training->order[i];
        const double mean = log_link_mean(link, training->observations[row].fitted);
        add_to_power_sums(link, mean, outcome_of(training, row) - mean, &sums);
    }
    learn_power(&sums, link);
}

/* The posterior mean of the pass's block, before any link. */
static void find_means(gp_training *training, const double *coefficients, double *means) {
    gp_block *block = &training->block;
    double *own = training->root + training->model->width;
    gp_design(training->model, block);
    for (int64_t i = 0; i < block->width; i++)
        own[i] = coefficients[block->positions[i]];
    memcpy(means, block->offsets, sizeof block->offsets);
    gp_multiply((gp_product){block->count,
                             1,
                             block->width,
                             {block->basis, GP_BLOCK, 0},
                             {own, block->width, 0},
                             means,
                             GP_BLOCK,
                             .scale = 1,
                             .adds = 1});
}

/* Spoils the covariance's root. */
static void observe(gp_training *training, int afresh) {
    const gp_model *model = training->model;
    training->evidence = -training->complexity;
    for (int64_t i = 0; i < model->term_count; i++)
        training->evidence -= gp_price(&model->terms[i]) * gp_is_optional(&model->terms[i]);
    double *coefficients =
        memcpy(training->root, model->coefficients, model->width * sizeof(double));
    gp_unwhiten(model, 1, coefficients);
    for (gp_pass pass = {0}; gp_next_block(training, &pass);) {
        double values[GP_BLOCK];
        find_means(training, coefficients, values);
        for (int64_t i = 0; i < training->block.count; i++) {
            double *fitted = &training->observations[pass.rows[i]].fitted;
            training->evidence += log_likelihood(training, pass.rows[i], values[i]);
            *fitted = afresh ? values[i] : next_point(model, *fitted, values[i]);
        }
    }
    if (gp_has_log_link(model))
        learn_variance_function(training);
    if (!gp_is_binary(model))
        balance_noise(training);
    for (const int64_t *row = training->order; row < training->order + training->count; row++)
        linearise(training, *row, training->observations[*row].fitted);
}

void gp_observe(gp_training *training) {
    observe(training, 0);
}

void gp_widen(gp_training *training, double count) {
    const int64_t before = training->count;
    gp_use_rows(training, count);
    if (training->count > before)
        observe(training, 1);
}
