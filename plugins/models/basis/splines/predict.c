/* The estimate averages every kept draw at its coefficients' mean. The draws asked for are spread
 * evenly over the kept ones, and moved together to that estimate. */
#include "model.h"

#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

typedef struct {
    float shared[ROW_GROUP];
    float own[ARM_LIMIT][ROW_GROUP];
} group_sums;

typedef struct {
    const spline_model *model;
    const ew_query *query;
    const ew_draws *out;
    group_sums at_mean, at_draw;
    double totals[ARM_LIMIT][ROW_GROUP]; /* of the sums at the mean; only without a link */
    double *estimates;                   /* ROW_GROUP x asked */
} prediction;

static void add_scaled(float *restrict sums, float coefficient, const float *restrict values) {
    for (int i = 0; i < ROW_GROUP; i++)
        sums[i] += coefficient * values[i];
}

static void add_term(group_sums *sums, int64_t arms, int32_t contrast, float coefficient,
                     const float *values) {
    if (contrast != AGAINST_CONTROL)
        add_scaled(contrast == EVERY_ARM ? sums->shared : sums->own[contrast], coefficient, values);
    else
        for (int64_t arm = 0; arm < arms; arm++)
            add_scaled(sums->own[arm], coefficient * (float)contrast_value(contrast, arm, arms),
                       values);
}

static void sum_terms(prediction *job, const input_table *inputs, const term *terms, int64_t count,
                      int drawn) {
    const int64_t arms = job->model->schema->treatment_count;
    memset(&job->at_mean, 0, (1 + arms) * sizeof job->at_mean.shared);
    memset(&job->at_draw, 0, (1 + arms) * sizeof job->at_draw.shared);
    for (const term *next = terms; next < terms + count; next++) {
        float values[ROW_GROUP];
        multiply_factors(next, inputs, (row_span){0, ROW_GROUP}, values);
        add_term(&job->at_mean, arms, next->contrast, next->mean, values);
        if (drawn)
            add_term(&job->at_draw, arms, next->contrast, next->drawn, values);
    }
}

static double outcome_of(const prediction *job, const group_sums *sums, int64_t row, int32_t arm) {
    return inverse_link(job->model, (double)sums->shared[row] + sums->own[arm][row]);
}

/* Without a link, all arms and rows go in vectors. */
static void add_to_estimates(prediction *job, const int32_t *arms, int64_t count) {
    const int64_t asked = job->query->asked;
    const group_sums *sums = &job->at_mean;
    if (job->model->link == LINK_IDENTITY)
        for (int64_t arm = 0; arm < job->model->schema->treatment_count; arm++)
            for (int row = 0; row < ROW_GROUP; row++)
                job->totals[arm][row] += (double)sums->shared[row] + sums->own[arm][row];
    else
        for (int64_t row = 0, i = 0; row < count; row++)
            for (; i < (row + 1) * asked; i++)
                job->estimates[i] += outcome_of(job, sums, row, arms[i]);
}

/* Under a link, draws are scaled towards the nearer bound, and so stay within it. */
static void move_to_estimate(const spline_model *model, double estimate, int64_t count,
                             double *draws) {
    double mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += draws[i] / count;
    const double bound = model->link == LINK_LOGIT && estimate > mean;
    for (int64_t i = 0; i < count; i++) {
        const double moved = model->link == LINK_IDENTITY || mean == bound
                                 ? draws[i] + (estimate - mean)
                                 : bound + (draws[i] - bound) * (estimate - bound) / (mean - bound);
        draws[i] = model->centre + model->scale * (count > 1 ? moved : estimate);
    }
}

static void answer_group(prediction *job, const input_table *inputs, int64_t first) {
    const spline_model *model = job->model;
    const int64_t asked = job->query->asked, draws = job->query->draws;
    const int32_t *arms = job->query->treatments + first * asked;
    double *means = job->out->mean + ew_draw_index(job->query, first, 0);
    memset(job->estimates, 0, inputs->count * asked * sizeof(double));
    memset(job->totals, 0, model->schema->treatment_count * sizeof *job->totals);
    const term *terms = model->terms;
    for (int64_t kept = 0, next = 0; kept < model->draw_count;
         terms += model->term_counts[kept++]) {
        const int64_t until = (kept + 1) * draws / model->draw_count;
        sum_terms(job, inputs, terms, model->term_counts[kept], until > next);
        add_to_estimates(job, arms, inputs->count);
        for (; next < until; next++)
            for (int64_t row = 0, i = 0; row < inputs->count; row++)
                for (; i < (row + 1) * asked; i++)
                    means[i * draws + next] = outcome_of(job, &job->at_draw, row, arms[i]);
    }
    double *noise = job->out->noise + ew_draw_index(job->query, first, 0);
    for (int64_t i = 0; i < inputs->count * asked; i++) {
        const double estimate =
            (job->estimates[i] + job->totals[arms[i]][i / asked]) / model->draw_count;
        const double variance =
            model->link == LINK_LOG ? log_link_variance(&model->log, estimate) : 1;
        move_to_estimate(model, estimate, draws, means + i * draws);
        for (int64_t draw = 0; draw < draws; draw++)
            noise[i * draws + draw] = model->noise * sqrt(variance);
    }
}

ew_status splines_predict(const ew_host *host, const void *state, const ew_query *query,
                          const ew_draws *draws) {
    prediction *job = EW_NEW(host, prediction, 1);
    if (!job || !(job->estimates = EW_NEW(host, double, ROW_GROUP * query->asked)))
        return EW_FAILED;
    job->model = state;
    job->query = query;
    job->out = draws;
    for (int64_t first = 0; first < query->rows->count; first += ROW_GROUP) {
        const ew_rows group =
            ew_rows_slice(query->rows, first, fmin(ROW_GROUP, query->rows->count - first));
        input_table inputs;
        EW_TRY(read_inputs(host, job->model, &group, &inputs));
        answer_group(job, &inputs, first);
        host->release(host, inputs.values);
    }
    return EW_OK;
}
