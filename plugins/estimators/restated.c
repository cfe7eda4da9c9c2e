#include "restated.h"

#include "instrument.h"

#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

typedef struct {
    ew_question question;
    const ew_question *original;
    restatement change;
    ew_schema schema;
    int64_t *sources; /* each feature's place in the original */
    ew_data data;
    ew_split splits[2]; /* with outcomes, and without */
    ew_rows rows[2];
} restated_question;

static ew_status cross_fit(const ew_host *host, const ew_question *question,
                           const ew_helper_request *given, const ew_helpers **helpers) {
    const ew_question *original = ((const restated_question *)question)->original;
    ew_helper_request request = given ? *given : (ew_helper_request){.size = sizeof request};
    request.rows = request.rows ? request.rows : question->rows;
    return original->cross_fit(host, original, &request, helpers);
}

static bool is_named(const char *column, const char *name) {
    return name && strcmp(column, name) == 0;
}

static ew_status choose_features(const ew_host *host, restated_question *made) {
    const ew_schema *from = made->original->rows->schema;
    const restatement *change = &made->change;
    ew_feature *features = EW_NEW(host, ew_feature, from->feature_count);
    made->sources = EW_NEW(host, int64_t, from->feature_count);
    if (!features || !made->sources)
        return EW_FAILED;
    int64_t count = 0;
    for (int64_t j = 0; j < from->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(from, j);
        if ((change->without && change->without[j]) ||
            (change->without_instruments &&
             is_instrument(made->original->data->train, feature->column)) ||
            is_named(feature->column, change->outcome))
            continue;
        made->sources[count] = j;
        features[count++] = *feature;
    }
    made->schema.features = features;
    made->schema.feature_count = count;
    made->schema.feature_stride = sizeof *features;
    if (count < from->feature_count)
        made->schema.image_height = made->schema.image_width = made->schema.image_channels = 0;
    return EW_OK;
}

static bool has_only_flags(const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (values[i] != 0 && values[i] != 1 && !isnan(values[i]))
            return false;
    return true;
}

static void recast_schema(restated_question *made) {
    const ew_split *split = made->original->data->train;
    const ew_role_column *other = ew_column_named(split, made->change.outcome);
    ew_schema *schema = &made->schema;
    if (!other)
        return;
    const bool binary = has_only_flags(other->values, split->rows->count);
    schema->outcome_kind = binary ? EW_OUTCOME_BINARY : EW_OUTCOME_CONTINUOUS;
    schema->outcome_column = other->name;
    schema->outcome_positive = schema->outcome_negative = NULL;
}

static double outcome_of(const restatement *change, const ew_split *split, int64_t row) {
    return (change->outcome ? ew_column_named(split, change->outcome)->values
                            : split->rows->outcomes)[row];
}

/* Gives the rows that it kept, and their count in `rows`. */
static ew_status recast_rows(const ew_host *host, const restated_question *made,
                             const ew_split *from, int64_t *kept, ew_rows *rows) {
    const restatement *change = &made->change;
    const int64_t width = made->schema.feature_count, old_width = from->rows->schema->feature_count;
    int64_t count = 0;
    for (int64_t i = 0; i < from->rows->count; i++)
        if (!change->outcome || !isnan(outcome_of(change, from, i)))
            kept[count++] = i;
    ew_rows roles = ew_rows_slice(from->rows, 0, from->rows->count);
    roles.covariates = NULL;
    roles.outcomes = NULL;
    EW_TRY(ew_rows_select(host, &roles, kept, count, rows));
    float *covariates = EW_NEW(host, float, (count * width));
    double *outcomes = EW_NEW(host, double, count);
    if (!covariates || !outcomes)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < width; j++)
            covariates[i * width + j] =
                from->rows->covariates[kept[i] * old_width + made->sources[j]];
        outcomes[i] = from->rows->outcomes ? outcome_of(change, from, kept[i]) : 0;
    }
    rows->schema = &made->schema;
    rows->covariates = covariates;
    rows->outcomes = from->rows->outcomes ? outcomes : NULL;
    return EW_OK;
}

/* NULL without memory. */
static const double *keep_values(const ew_host *host, const double *values, int64_t width,
                                 const int64_t *kept, int64_t count) {
    double *copy = EW_NEW(host, double, (count * width));
    for (int64_t i = 0; copy && i < count; i++)
        memcpy(copy + i * width, values + kept[i] * width, width * sizeof *copy);
    return copy;
}

static ew_status recast_split(const ew_host *host, restated_question *made, const ew_split *from,
                              int part) {
    ew_rows *rows = &made->rows[part];
    int64_t *kept = EW_NEW(host, int64_t, from->rows->count);
    ew_role_column *columns = EW_NEW(host, ew_role_column, from->column_count);
    const ew_role_column **list = EW_NEW(host, const ew_role_column *, from->column_count);
    EW_TRY(kept && columns && list ? recast_rows(host, made, from, kept, rows) : EW_FAILED);
    ew_split *split = &made->splits[part];
    *split = (ew_split){sizeof *split, .rows = rows, .column_count = from->column_count, list};
    for (int64_t k = 0; k < from->column_count; k++) {
        columns[k] = *from->columns[k];
        list[k] = &columns[k];
        if (!(columns[k].values = keep_values(host, columns[k].values, 1, kept, rows->count)))
            return EW_FAILED;
    }
    const double *source = from->dose ? from->dose : from->propensity;
    const double **copy = from->dose ? &split->dose : &split->propensity;
    if (source)
        *copy = keep_values(host, source, made->schema.treatment_count, kept, rows->count);
    return source && !*copy ? EW_FAILED : EW_OK;
}

static const ew_question *pose(restated_question *made) {
    made->data.size = sizeof made->data;
    made->data.train = made->splits;
    made->question = (ew_question){.size = sizeof(ew_question),
                                   .rows = made->rows,
                                   .training_count = made->rows->count,
                                   .data = &made->data,
                                   .level = made->original->level,
                                   .seed = made->original->seed,
                                   .cross_fit = cross_fit};
    return &made->question;
}

ew_status restate(const ew_host *host, const ew_question *question, restatement change,
                  const ew_question **restated) {
    restated_question *made = EW_NEW(host, restated_question, 1);
    if (!made)
        return EW_FAILED;
    *made = (restated_question){.original = question, change, *question->rows->schema};
    EW_TRY(choose_features(host, made));
    recast_schema(made);
    EW_TRY(recast_split(host, made, question->data->train, 0));
    if (question->data->unobserved && !change.outcome) {
        EW_TRY(recast_split(host, made, question->data->unobserved, 1));
        made->data.unobserved = made->splits + 1;
    }
    *restated = pose(made);
    return EW_OK;
}

ew_status question_about(const ew_host *host, const ew_question *question, ew_split split,
                         const ew_question **posed) {
    restated_question *made = EW_NEW(host, restated_question, 1);
    if (!made)
        return EW_FAILED;
    *made = (restated_question){.original = question,
                                .schema = *split.rows->schema,
                                .splits = {split},
                                .rows = {*split.rows}};
    made->rows->schema = &made->schema;
    made->splits->rows = made->rows;
    *posed = pose(made);
    return EW_OK;
}

ew_status add_features(const ew_host *host, int64_t added, ew_rows *rows, float **values) {
    const int64_t known = rows->schema->feature_count, width = known + added;
    ew_feature *features;
    EW_TRY(ew_schema_widen(host, rows->schema, added, &rows->schema, &features));
    if (!(*values = EW_NEW(host, float, (rows->count * width))))
        return EW_FAILED;
    for (int64_t k = 0; k < added; k++)
        if (!(features[k].column = ew_format(host, "(added %ld)", (long)(known + k))))
            return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++)
        memcpy(*values + i * width, rows->covariates + i * known, known * sizeof **values);
    rows->covariates = *values;
    return EW_OK;
}

const char *label_words(const ew_host *host, const ew_split *split, const ew_role_column *column,
                        int64_t level) {
    int64_t count = 0;
    for (int64_t i = 0; i < split->rows->count; i++)
        count += column->values[i] == (double)level;
    const char *label =
        count < EW_LEAST_GROUP ? NULL : ew_format(host, "'%s'", column->levels[level]);
    return label ? label : "its rare value";
}
