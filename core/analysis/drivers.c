/* A column's weight is the mean squared change in a row's predicted effects when the column's value
 * is swapped for another row's: its total Sobol index, up to a factor. The cost is fixed, whatever
 * the size of the data. */
#include "analysis/drivers.h"

#include "analysis/figures.h"
#include "analysis/ranking.h"
#include "analysis/subgroups.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/blocks.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

enum { MOST_ROWS = 200, MOST_TRIED = 20, MOST_LISTED = 10, MOST_DIVIDED = 3 };

typedef struct {
    predictor model; /* without its policies */
    ew_rows sample;
    estimates unchanged;
    int64_t *columns; /* for each feature, the first feature made from the same source column */
    ranked_row *tried;
} probe;

static int64_t *source_columns(const ew_host *host, const ew_schema *schema) {
    int64_t *columns = NEW(host, int64_t, schema->feature_count);
    json_t *firsts = scope_keep(host, json_object());
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const char *name = ew_feature_at(schema, j)->column;
        if (!json_object_get(firsts, name))
            json_object_set_new_nocheck(firsts, name, json_integer(j));
        columns[j] = json_integer_value(json_object_get(firsts, name));
    }
    return columns;
}

/* The squared correlation of a feature with the predicted effects, up to a common factor. */
static double association(const probe *work, int64_t feature) {
    const estimates *from = &work->unchanged;
    const int64_t width = work->sample.schema->feature_count;
    const float *values = work->sample.covariates + feature;
    double mean = 0, squares = 0, total = 0;
    for (int64_t i = 0; i < from->count; i++)
        mean += values[i * width];
    mean /= from->count;
    for (int64_t i = 0; i < from->count; i++)
        squares += pow(values[i * width] - mean, 2);
    for (int64_t arm = 1; arm < from->asked; arm++) {
        double product = 0;
        for (int64_t i = 0; i < from->count; i++)
            product += (values[i * width] - mean) * effect_in(from->mean, from->asked, i, arm);
        total += product * product;
    }
    return squares > 0 ? total / squares : 0;
}

/* The source columns, those most associated with the effects first. */
static ranked_row *shortlist(const ew_host *host, const probe *work, int64_t *count) {
    const int64_t width = work->sample.schema->feature_count;
    ranked_row *columns = NEW(host, ranked_row, width);
    *count = 0;
    for (int64_t j = 0; j < width; j++) {
        columns[j] = (ranked_row){.key = -1, .row = j};
        *count += work->columns[j] == j;
        columns[work->columns[j]].key = fmax(columns[work->columns[j]].key, association(work, j));
    }
    sort_ranked(columns, width);
    *count = *count < MOST_TRIED ? *count : MOST_TRIED;
    return columns;
}

static ew_status weigh(const ew_host *host, void *context, int64_t index) {
    const probe *work = context;
    ranked_row *column = &work->tried[index];
    const int64_t count = work->sample.count, width = work->sample.schema->feature_count;
    const ew_host *scope = scope_open(host);
    ew_rows changed = work->sample;
    float *covariates = NEW(scope, float, (count * width));
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < width; j++) {
            const int64_t donor = work->columns[j] == column->row ? (i + 1) % count : i;
            covariates[i * width + j] = work->sample.covariates[donor * width + j];
        }
    changed.covariates = covariates;
    estimates after;
    EW_TRY(predictor_estimate(scope, &work->model, &changed, NULL, false, &after));
    column->key = 0;
    for (int64_t i = 0; i < count; i++)
        for (int64_t arm = 1; arm < after.asked; arm++)
            column->key += pow(effect_in(after.mean, after.asked, i, arm) -
                                   effect_in(work->unchanged.mean, after.asked, i, arm),
                               2);
    scope_close(scope);
    return EW_OK;
}

static ew_status begin_probe(const ew_host *host, const predictor *fitted, const ew_rows *rows,
                             probe *work) {
    *work = (probe){.model = *fitted, .columns = source_columns(host, rows->schema)};
    work->model.policy_count = 0;
    ew_random random = ew_random_from(fitted->seed);
    int64_t *order = NEW(host, int64_t, rows->count);
    ew_random_order(&random, order, rows->count);
    const ew_rows bare = covariates_only(rows);
    EW_TRY(ew_rows_select(host, &bare, order, rows->count < MOST_ROWS ? rows->count : MOST_ROWS,
                          &work->sample));
    host->release(host, order);
    return predictor_estimate(host, &work->model, &work->sample, NULL, false, &work->unchanged);
}

ew_status find_drivers(const ew_host *host, const predictor *fitted, const scored_split *scored,
                       json_t *plots) {
    probe work;
    int64_t count;
    EW_TRY(begin_probe(host, fitted, scored->split->rows, &work));
    ranked_row *columns = work.tried = shortlist(host, &work, &count);
    EW_TRY(host->parallel(host, count, weigh, &work));
    double total = 0;
    for (int64_t c = 0; c < count; c++)
        total += columns[c].key;
    sort_ranked(columns, count);

    json_t *drivers = json_array();
    for (int64_t c = 0; c < count && c < MOST_LISTED && columns[c].key > 0.001 * total; c++) {
        const char *name = ew_feature_at(fitted->schema, columns[c].row)->column;
        json_t *driver = json_pack("{so so}", "column", json_text(name), "share",
                                   figure(columns[c].key / total));
        if (c < MOST_DIVIDED && scored->robust_scores)
            json_object_set_new(driver, "subgroups", describe_subgroups(host, scored, name));
        json_array_append_new(drivers, driver);
    }
    json_object_set_new(plots, "drivers", drivers);
    return EW_OK;
}
