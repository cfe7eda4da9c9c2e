/* Shapley values, by sampling orders (Strumbelj and Kononenko 2014). A walk starts at a reference
 * row, and takes on the person's covariates one at a time. What each step adds to the effect goes
 * to that covariate, so one that the effect ignores gets nothing. Each reference has one order,
 * which is also walked backwards: that makes pairwise interactions exact. */
#include "run/explain.h"

#include "advice/covariates.h"
#include "base/journal.h"
#include "host/data.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <string.h>

enum { MOST_CELLS = 1 << 22 }; /* in the walks that are held at once */

typedef struct {
    predictor fitted;
    const ew_rows *rows;
    const ew_summary *answers;
    ew_parts *parts;
    int64_t width, effects;
    int64_t *orders; /* references x covariates */
    ew_covariate_list covariates;
} explanation;

/* Some walks of one row, as rows to predict. */
typedef struct {
    int64_t count;
    float *points;
    int64_t *changed; /* the covariate that the step to each point took on, or -1 at a start */
} walks;

static void add_walk(const explanation *work, int64_t row, int64_t walk, walks *made) {
    const int64_t width = work->width, covariates = work->parts->count;
    const float *own = work->rows->covariates + row * width;
    const int64_t *order = work->orders + walk / 2 * covariates;
    memcpy(made->points + made->count * width, work->fitted.reference.covariates + walk / 2 * width,
           width * sizeof(float));
    made->changed[made->count++] = -1;
    for (int64_t step = 0; step < covariates; step++) {
        const int64_t covariate = order[walk % 2 ? covariates - 1 - step : step];
        float *point = memcpy(made->points + made->count * width,
                              made->points + (made->count - 1) * width, width * sizeof(float));
        bool moved = false;
        FOR_EACH (const int64_t, j, work->covariates.items[covariate]) {
            moved |= point[*j] != own[*j];
            point[*j] = own[*j];
        }
        made->changed[made->count] = covariate;
        made->count += moved;
    }
}

/* Adds each step to the row's `parts` and its size to `sizes`, and each start to `starts`. */
static ew_status follow(const ew_host *parent, const explanation *work, int64_t row,
                        const walks *made, double *sizes, double *starts) {
    const ew_host *host = NEED(scope_open(parent));
    const ew_schema *schema = work->fitted.schema;
    const ew_rows points = {sizeof points, .schema = schema, made->count,
                            .covariates = made->points};
    const int64_t flags = work->answers->bundles ? schema->treatment_count : 0;
    int32_t *bundles = NEED(NEW(host, int32_t, (made->count * flags)));
    for (int64_t k = 0; k < made->count * flags; k++)
        bundles[k] = work->answers->bundles[row * flags + k % flags];
    ew_summary along;
    EW_TRY(predictor_estimate(host, &work->fitted, &points, flags ? bundles : NULL, false, &along));
    const int64_t asked = along.asked, covariates = work->parts->count;
    double *parts = work->parts->values + row * work->effects * covariates;
    for (int64_t k = 0; k < made->count; k++)
        for (int64_t e = 0; e < work->effects; e++) {
            const double *mean = along.mean + k * asked, effect = mean[e + 1] - mean[0];
            if (made->changed[k] < 0) {
                starts[e] += effect;
                continue;
            }
            const double step = effect - (mean[e + 1 - asked] - mean[-asked]);
            parts[e * covariates + made->changed[k]] += step;
            sizes[e * covariates + made->changed[k]] += fabs(step);
        }
    return scope_end(host, EW_OK);
}

/* The references' mean effect is not quite the study's, nor a best estimate the mean of the draws.
 * The covariates share what is left over by the size of their steps. */
static void settle(const explanation *work, int64_t row, int64_t e, const double *sizes,
                   double start) {
    const ew_reference *reference = &work->fitted.reference;
    const int64_t covariates = work->parts->count, line = row * work->effects + e;
    const double *mean = work->answers->mean + row * work->answers->asked;
    const double walk_count = 2.0 * (double)reference->count;
    double *parts = work->parts->values + line * covariates, size = 0;
    work->parts->averages[line] =
        reference->effect_count ? reference->averages[e] : start / walk_count;
    double left = mean[e + 1] - mean[0] - work->parts->averages[line];
    for (int64_t c = 0; c < covariates; c++) {
        left -= parts[c] /= walk_count;
        size += sizes[c];
    }
    for (int64_t c = 0; c < covariates; c++)
        parts[c] += size > 0 ? left * sizes[c] / size : left / (double)covariates;
}

static ew_status explain_row(const ew_host *parent, void *context, int64_t row) {
    const explanation *work = context;
    const ew_host *host = NEED(scope_open(parent));
    const int64_t covariates = work->parts->count, longest = covariates + 1;
    const int64_t walk_count = 2 * work->fitted.reference.count;
    const int64_t fitting = MOST_CELLS / work->width / longest + 1;
    const int64_t at_once = fitting < walk_count ? fitting : walk_count;
    walks made = {0, NEED(NEW(host, float, (at_once * longest * work->width))),
                  NEED(NEW(host, int64_t, (at_once * longest)))};
    double *sizes = NEED(NEW(host, double, (work->effects * covariates)));
    double *starts = NEED(NEW(host, double, work->effects));
    for (int64_t walk = 0; walk < walk_count; walk++) {
        add_walk(work, row, walk, &made);
        if ((walk + 1) % at_once && walk + 1 < walk_count)
            continue;
        EW_TRY(follow(host, work, row, &made, sizes, starts));
        made.count = 0;
    }
    for (int64_t e = 0; e < work->effects; e++)
        settle(work, row, e, sizes + e * covariates, starts[e]);
    EW_TRY(scope_end(host, EW_OK));
    return parent->progress(parent, (double)(row + 1) / (double)work->rows->count);
}

ew_status explain_check(const ew_host *host, const predictor *fitted, const ew_request *asked) {
    const ew_option_name explain = ew_request_name(asked, "explain");
    if (!asked->explain)
        return EW_OK;
    if (predictor_can(fitted, EW_MODEL_NEEDS_FACTUAL) ||
        (asked->factual && predictor_can(fitted, EW_MODEL_FACTUAL)))
        return EW_REFUSE(host,
                         "%s divides an effect among the covariates, and with %s it also rests on "
                         "the row's own outcome; leave out one of them",
                         explain.text, ew_request_name(asked, "factual").text);
    if (fitted->schema->feature_count == 0 || fitted->schema->image_height > 0)
        return EW_REFUSE(host, "%s needs a model of a table with covariates; %s", explain.text,
                         ew_either(host, "leave it out", "predict without it"));
    return fitted->reference.count > 0
               ? EW_OK
               : EW_REFUSE(host,
                           "%s needs a summary of the covariates, and this model was saved without "
                           "one; %s, on five rows or more",
                           explain.text, ew_refit(host));
}

ew_status explain_effects(const ew_host *host, const predictor *fitted, const ew_rows *rows,
                          ew_summary *answers) {
    ew_parts *parts = NEED(NEW(host, ew_parts, 1));
    explanation work = {
        predictor_for_estimates(fitted), rows, answers, parts, fitted->schema->feature_count,
        .effects = answers->asked - 1};
    EW_TRY(ew_list_covariates(host, fitted->schema, &work.covariates));
    parts->names = NEED(NEW(host, const char *, work.covariates.count));
    FOR_EACH (const ew_covariate, own, work.covariates)
        parts->names[parts->count++] = own->name;
    parts->averages = NEED(NEW(host, double, (rows->count * work.effects)));
    parts->values = NEED(NEW(host, double, (rows->count * work.effects * parts->count)));
    work.orders = NEED(NEW(host, int64_t, (fitted->reference.count * parts->count)));
    ew_random random = ew_random_from(fitted->seed);
    for (int64_t k = 0; k < fitted->reference.count; k++)
        ew_random_order(&random, work.orders + k * parts->count, parts->count);
    answers->parts = parts;
    EW_TRY(journal_stage(host, "explain"));
    return host->parallel(host, rows->count, explain_row, &work);
}
