/* The estimate averages every kept draw at its coefficients' mean. The draws asked for are spread
 * evenly over the kept ones, and moved together to that estimate. */
#include "model.h"

#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

enum { READ_ROWS = 4 * ROW_GROUP };

typedef struct {
    group_sums at_mean, at_draw;
    double totals[ARM_LIMIT][ROW_GROUP]; /* of the sums at the mean; only without a link */
    const spline_model *model;
    const ew_query *query;
    const ew_draws *out;
    input_table inputs;
    double *estimates; /* ROW_GROUP x asked */
} prediction;

static double outcome_of(const prediction *job, const group_sums *sums, int64_t row, int32_t arm) {
    return inverse_link(job->model, (double)sums->shared[row] + sums->own[arm][row]);
}

EW_VECTORISED static void add_to_totals(const group_sums *sums, int64_t arms,
                                        double totals[restrict][ROW_GROUP]) {
    for (int64_t arm = 0; arm < arms; arm++)
        for (int row = 0; row < ROW_GROUP; row++)
            totals[arm][row] += (double)sums->shared[row] + sums->own[arm][row];
}

/* Without a link, all arms and rows go in vectors. */
static void add_to_estimates(prediction *job, const int32_t *arms, int64_t count) {
    if (job->model->link == LINK_IDENTITY)
        add_to_totals(&job->at_mean, job->model->schema->treatment_count, job->totals);
    else
        for (int64_t row = 0, i = 0; row < count; row++)
            for (; i < (row + 1) * job->query->asked; i++)
                job->estimates[i] += outcome_of(job, &job->at_mean, row, arms[i]);
}

/* Under a link, draws are scaled towards the nearer bound, and so stay within it. */
static void move_to_estimate(const spline_model *model, double estimate, int64_t count,
                             double *draws) {
    const double mean = ew_average(draws, count);
    const double bound = model->link == LINK_LOGIT && estimate > mean;
    const int shifts = model->link == LINK_IDENTITY || mean == bound || count == 1;
    const double from = shifts ? mean : bound, to = shifts ? estimate : bound;
    const double stretch = shifts ? 1 : (estimate - bound) / (mean - bound);
    const double centre = model->centre, scale = model->scale;
    for (int64_t i = 0; i < count; i++)
        draws[i] = centre + scale * (to + (draws[i] - from) * stretch);
}

static void write_sums(const group_sums *sums, const int32_t *arms, int64_t count, int64_t asked,
                       double *values, int64_t stride) {
    for (int64_t which = 0; which < asked; which++)
        for (int64_t row = 0, i = which; row < count; row++, i += asked)
            values[i * stride] = (double)sums->shared[row] + sums->own[arms[i]][row];
}

static void answer_group(prediction *job, int64_t read, int64_t group) {
    const int64_t first = read + group, count = fmin(ROW_GROUP, job->inputs.count - group);
    const spline_model *model = job->model;
    const int64_t asked = job->query->asked, draws = job->query->draws;
    const int32_t *arms = job->query->treatments + first * asked;
    double *means = job->out->mean + ew_draw_index(job->query, first, 0);
    memset(job->estimates, 0, count * asked * sizeof(double));
    memset(job->totals, 0, model->schema->treatment_count * sizeof *job->totals);
    const term *terms = model->terms;
    for (int64_t kept = 0, next = 0; kept < model->draw_count;
         terms += model->term_counts[kept++]) {
        const int64_t until = (kept + 1) * draws / model->draw_count;
        sum_terms(terms, model->term_counts[kept], &job->inputs, group,
                  model->schema->treatment_count, &job->at_mean,
                  until > next ? &job->at_draw : NULL);
        add_to_estimates(job, arms, count);
        for (; next < until; next++)
            write_sums(&job->at_draw, arms, count, asked, means + next, draws);
    }
    double *noise = job->out->noise + ew_draw_index(job->query, first, 0);
    for (int64_t i = 0; i < count * asked; i++) {
        const double estimate =
            (job->estimates[i] + job->totals[arms[i]][i / asked]) / model->draw_count;
        const double deviation =
            model->noise *
            sqrt(model->link == LINK_LOG ? log_link_variance(&model->log, estimate) : 1);
        for (int64_t at = i * draws; model->link != LINK_IDENTITY && at < (i + 1) * draws; at++)
            means[at] = inverse_link(model, means[at]);
        move_to_estimate(model, estimate, draws, means + i * draws);
        for (int64_t draw = 0; draw < draws; draw++)
            noise[i * draws + draw] = deviation;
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
    for (int64_t first = 0; first < query->rows->count; first += READ_ROWS) {
        const ew_rows part =
            ew_rows_slice(query->rows, first, fmin(READ_ROWS, query->rows->count - first));
        EW_TRY(read_inputs(host, job->model, &part, &job->inputs));
        for (int64_t group = 0; group < part.count; group += ROW_GROUP)
            answer_group(job, first, group);
        host->release(host, job->inputs.values);
    }
    return EW_OK;
}
