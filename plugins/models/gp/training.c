/* The training rows, and the likelihood of their outcomes. */
#include "training.h"

#include <elsewise/sdk/random.h>
#include <math.h>

/* An arm's noise is pulled towards that of all arms as if by this many rows. */
static const double pooled_rows = 30;

static void order_by_arm(gp_training *training) {
    const ew_rows *rows = training->rows;
    int64_t placed = 0;
    for (int64_t arm = 0; arm < rows->schema->treatment_count; arm++) {
        for (int64_t i = 0; i < rows->count; i++)
            if (rows->treatments[training->shuffled[i]] == arm)
                training->order[placed++] = training->shuffled[i];
        training->starts[arm + 1] = placed;
    }
}

/* Laplace's approximation to the logistic likelihood, about the given log odds. */
static gp_observation linearise(double outcome, double log_odds) {
    const double probability = 1 / (1 + exp(-log_odds));
    const double weight = fmax(probability * (1 - probability), 1e-6);
    return (gp_observation){log_odds + (outcome - probability) / weight, weight, log_odds};
}

ew_status gp_training_new(const ew_host *host, const ew_rows *rows, uint64_t seed, gp_model *model,
                          gp_training *training) {
    *training = (gp_training){.host = host, .rows = rows, .model = model, .share = 1};
    training->shuffled = EW_NEW(host, int64_t, 2 * rows->count);
    training->observations = training->shuffled ? EW_NEW(host, gp_observation, rows->count) : NULL;
    if (!training->observations)
        return EW_FAILED;
    training->order = training->shuffled + rows->count;
    ew_random random = ew_random_from(seed);
    ew_random_order(&random, training->shuffled, rows->count);
    order_by_arm(training);

    training->noise = gp_is_binary(model) ? 1 : 0.3;
    if (gp_is_binary(model)) {
        double positives = 0;
        for (int64_t row = 0; row < rows->count; row++)
            positives += rows->outcomes[row];
        model->baseline = log((positives + 0.5) / (rows->count - positives + 0.5));
    }
    for (int64_t row = 0; row < rows->count; row++) {
        const double outcome = ew_scale_outcome(model->scaling, rows->outcomes[row]);
        training->observations[row] = gp_is_binary(model) ? linearise(outcome, model->baseline)
                                                          : (gp_observation){outcome, 1, 0};
    }
    return EW_OK;
}

static void release_buffers(const gp_training *training) {
    training->host->release(training->host, training->gram);
    gp_block_release(training->host, &training->block);
}

void gp_training_release(const gp_training *training) {
    release_buffers(training);
    training->host->release(training->host, training->shuffled);
    training->host->release(training->host, training->observations);
}

ew_status gp_make_room(gp_training *training) {
    const ew_host *host = training->host;
    gp_model *model = training->model;
    gp_lay_out(model);
    if (model->width <= training->capacity)
        return EW_OK;
    release_buffers(training);
    host->release(host, model->coefficients);

    const int64_t width = training->capacity = model->width + 128;
    training->gram = EW_NEW(host, double, (2 * width + 1) * width);
    model->coefficients = training->gram ? EW_NEW(host, double, (width + 1) * width) : NULL;
    if (!model->coefficients)
        return EW_FAILED;
    training->covariance = training->gram + width * width;
    training->moments = training->covariance + width * width;
    model->factor = model->coefficients + width;
    return gp_block_new(host, model, width, &training->block);
}

void gp_add_arm_terms(gp_model *model, int64_t kind, double shared_variance, double own_variance) {
    const int64_t arms = model->schema->treatment_count;
    model->terms[model->term_count++] =
        (gp_term){.kind = kind, .arm = GP_SHARED, .variance = shared_variance};
    for (int64_t arm = 0; arms > 1 && arm < arms; arm++)
        model->terms[model->term_count++] =
            (gp_term){.kind = kind, .arm = arm, .variance = own_variance};
}

int64_t gp_rows_of(const gp_training *training, int64_t arm) {
    return arm == GP_SHARED ? training->rows->count
                            : training->starts[arm + 1] - training->starts[arm];
}

int gp_next_block(gp_training *training, gp_pass *pass) {
    for (; pass->arm < training->model->schema->treatment_count; pass->arm++, pass->next = 0) {
        const int64_t *start = training->starts + pass->arm;
        const int64_t left = (int64_t)ceil(training->share * (start[1] - start[0])) - pass->next;
        if (left <= 0)
            continue;
        pass->rows = training->order + start[0] + pass->next;
        pass->ends_arm = left <= GP_BLOCK;
        pass->next += GP_BLOCK;
        training->block.arm = pass->arm;
        gp_block_read(training->model, training->rows, pass->rows, pass->ends_arm ? left : GP_BLOCK,
                      &training->block);
        return 1;
    }
    return 0;
}

void gp_weighted_design(gp_training *training, const gp_pass *pass, double *response) {
    gp_block *block = &training->block;
    gp_design(training->model, block);
    double roots[GP_BLOCK];
    for (int64_t row = 0; row < block->count; row++) {
        const gp_observation *observation = &training->observations[pass->rows[row]];
        roots[row] = sqrt(observation->weight);
        response[row] = roots[row] * (observation->response - block->offsets[row]);
    }
    for (int64_t i = 0; i < block->width; i++)
        for (int64_t row = 0; row < block->count; row++)
            block->basis[i * GP_BLOCK + row] *= roots[row];
}

/* Gives the log likelihood. Newton's method can overshoot where outcomes are rare, so the point of
 * linearisation moves only so far at a time. */
static double observe_binary(gp_observation *observation, double outcome, double log_odds) {
    const double step = fmax(-2, fmin(log_odds - observation->fitted, 2));
    *observation = linearise(outcome, observation->fitted + step);
    const double against = outcome > 0 ? -log_odds : log_odds;
    return -fmax(against, 0) - log1p(exp(-fabs(against)));
}

static double observe_continuous(gp_observation *observation, double noise, double mean) {
    const double residual = observation->response - mean, precision = observation->weight / noise;
    observation->fitted = mean;
    return (log(precision) - precision * residual * residual) / 2;
}

/* Weighs each arm by the inverse of its noise. The residuals keep their size relative to it. */
static void balance_noise(gp_training *training) {
    const ew_rows *rows = training->rows;
    double squares[GP_ARM_LIMIT] = {0}, total = 0, weighted = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const gp_observation *observation = &training->observations[row];
        const double residual = observation->response - observation->fitted;
        const double square = residual * residual + 1e-12;
        squares[rows->treatments[row]] += square;
        total += square;
        weighted += square * observation->weight;
    }
    training->noise *= total / weighted;
    for (int64_t arm = 0; arm < rows->schema->treatment_count; arm++) {
        const int64_t *start = training->starts + arm;
        const double variance = (squares[arm] + pooled_rows * total / rows->count) /
                                (start[1] - start[0] + pooled_rows);
        const double weight = total / rows->count / variance;
        training->model->noise[arm] = training->noise / weight;
        for (int64_t i = start[0]; i < start[1]; i++)
            training->observations[training->order[i]].weight = weight;
    }
}

void gp_observe(gp_training *training) {
    const gp_model *model = training->model;
    training->evidence = -training->complexity;
    for (int64_t i = 0; i < model->term_count; i++)
        training->evidence -= GP_TERM_PENALTY * gp_is_optional(&model->terms[i]);
    for (gp_pass pass = {0}; gp_next_block(training, &pass);) {
        double means[GP_BLOCK];
        gp_design(model, &training->block);
        gp_block_means(model, &training->block, means);
        for (int64_t i = 0; i < training->block.count; i++) {
            gp_observation *observation = &training->observations[pass.rows[i]];
            training->evidence +=
                gp_is_binary(model)
                    ? observe_binary(observation, training->rows->outcomes[pass.rows[i]], means[i])
                    : observe_continuous(observation, training->noise, means[i]);
        }
    }
    if (!gp_is_binary(model))
        balance_noise(training);
}
