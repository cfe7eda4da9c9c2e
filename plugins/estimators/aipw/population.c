#include "population.h"

#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

static const double LEAST_RESPONSE = 0.02;

typedef struct {
    const ew_host *host;
    int64_t counts[2];
    bool failed;
} joining;

/* `width` is the bytes of one row. Zeros stand in for a second part that is NULL. */
static void *join(joining *work, const void *first, const void *second, int64_t width) {
    char *both = first && !work->failed
                     ? work->host->allocate(work->host, work->counts[0] + work->counts[1], width)
                     : NULL;
    work->failed |= first && !both;
    if (both)
        memcpy(both, first, work->counts[0] * width);
    if (both && second)
        memcpy(both + work->counts[0] * width, second, work->counts[1] * width);
    return both;
}

/* The chance of having an outcome is itself an outcome, which the arm may change. */
static ew_status fit_response(const ew_host *host, const ew_question *question,
                              population *people) {
    ew_schema schema = *people->rows.schema;
    schema.size = sizeof schema;
    schema.outcome_kind = EW_OUTCOME_BINARY;
    double *responded = EW_NEW(host, double, people->rows.count);
    if (!responded)
        return EW_FAILED;
    for (int64_t i = 0; i < people->observed_count; i++)
        responded[i] = 1;
    ew_rows rows = people->rows;
    rows.schema = &schema;
    rows.outcomes = responded;
    const ew_helper_request request = {sizeof request, EW_HELPER_OUTCOME, .rows = &rows};
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, &request, &helpers));
    people->response = helpers->outcome;
    return EW_OK;
}

ew_status fit_missing(const ew_host *host, const ew_question *question, uint32_t helpers,
                      population *people) {
    const ew_helper_request request = {sizeof request, helpers, .rows = &people->rows};
    const ew_helpers *fitted;
    EW_TRY(question->cross_fit(host, question, &request, &fitted));
    people->helpers = *fitted;
    return fit_response(host, question, people);
}

double least_response(const population *people) {
    return fmin(LEAST_RESPONSE, 0.5 * people->observed_count / people->rows.count);
}

static const ew_role_column *const *join_columns(joining *work, const ew_split *seen,
                                                 const ew_split *unseen) {
    ew_role_column *columns = EW_NEW(work->host, ew_role_column, seen->column_count);
    const ew_role_column **list = EW_NEW(work->host, const ew_role_column *, seen->column_count);
    work->failed |= !columns || !list;
    for (int64_t k = 0; columns && list && k < seen->column_count; k++) {
        columns[k] = *seen->columns[k];
        columns[k].values =
            join(work, columns[k].values, unseen->columns[k]->values, sizeof(double));
        list[k] = &columns[k];
    }
    return list;
}

ew_status join_unobserved(const ew_host *host, const ew_question *question, ew_split *all) {
    const ew_split *seen = question->data->train, *unseen = question->data->unobserved;
    const ew_rows *a = question->rows, *b = unseen->rows;
    joining work = {host, {a->count, b->count}, false};
    ew_rows *rows = EW_NEW(host, ew_rows, 1);
    double *outcomes = join(&work, a->outcomes, NULL, sizeof(double));
    if (!rows || !outcomes)
        return EW_FAILED;
    *rows = (ew_rows){sizeof *rows, .schema = a->schema, a->count + b->count, .outcomes = outcomes};
    for (int64_t i = a->count; i < rows->count; i++)
        outcomes[i] = NAN;
    rows->covariates =
        join(&work, a->covariates, b->covariates, a->schema->feature_count * sizeof(float));
    rows->treatments = join(&work, a->treatments, b->treatments, sizeof(int32_t));
    rows->weights = join(&work, a->weights, b->weights, sizeof(double));
    rows->clusters = join(&work, a->clusters, b->clusters, sizeof(int32_t));
    rows->crossed_clusters =
        join(&work, a->crossed_clusters, b->crossed_clusters, 2 * sizeof(int32_t));
    *all = (ew_split){sizeof *all, .rows = rows, .column_count = seen->column_count};
    all->propensity = join(&work, seen->propensity, unseen->propensity,
                           a->schema->treatment_count * sizeof(double));
    all->dose = join(&work, seen->dose, unseen->dose, sizeof(double));
    all->columns = join_columns(&work, seen, unseen);
    return work.failed ? EW_FAILED : EW_OK;
}

static ew_status add_unobserved(const ew_host *host, const ew_question *question,
                                population *people) {
    ew_split all;
    EW_TRY(join_unobserved(host, question, &all));
    people->rows = *all.rows;
    EW_TRY(fit_missing(host, question, all.propensity ? EW_HELPER_OUTCOME : 0, people));
    if (all.propensity) {
        people->helpers.propensity = all.propensity;
        people->helpers.clip = 0;
    }
    return EW_OK;
}

static void copy_row_numbers(const ew_split *split, int64_t first, double *numbers) {
    for (int64_t i = 0; i < split->rows->count; i++)
        numbers[first + i] = (double)(split->row_numbers ? split->row_numbers[i] : first + i + 1);
}

ew_status gather_population(const ew_host *host, const ew_question *question, population *people) {
    const ew_data *data = question->data;
    *people = (population){ew_rows_slice(question->rows, 0, question->rows->count),
                           question->rows->count, .known = data->train->propensity};
    /* Rows without an outcome cannot make up for an arm that is too small to cross-fit. */
    int64_t arm, units = 0;
    if (data->unobserved)
        EW_TRY(ew_smallest_arm(host, question->rows, &arm, &units));
    if (units >= 2) {
        EW_TRY(add_unobserved(host, question, people));
    } else {
        const ew_helpers *usual;
        EW_TRY(question->cross_fit(host, question, NULL, &usual));
        people->helpers = *usual;
    }
    if (people->helpers.fold_count == 0)
        return EW_OK;
    people->row_numbers = EW_NEW(host, double, people->rows.count);
    if (!people->row_numbers)
        return EW_FAILED;
    copy_row_numbers(data->train, 0, people->row_numbers);
    if (data->unobserved)
        copy_row_numbers(data->unobserved, people->observed_count, people->row_numbers);
    return ew_sampling_of(host, &people->rows, &people->sample);
}
