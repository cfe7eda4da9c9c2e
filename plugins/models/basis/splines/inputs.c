/* The columns that factors read. A long-tailed feature is offered twice: as it is, and as its
 * logarithm. */
#include "model.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

/* An input is flat beyond this many times its central range, so an outlier has little pull. */
static const double reach = 4;

/* A tail is long if it reaches this many times as far above the median as the other does below. */
static const double long_tail = 2;

enum { SAMPLE_ROWS = 16384 };

static double transform(const input *of, double value) {
    const double clipped = value < of->low ? of->low : value > of->high ? of->high : value;
    return ((of->logged ? log(clipped - of->origin) : clipped) - of->centre) / of->scale;
}

static void standardise(const double *sorted, int64_t count, input *of) {
    double mean = 0, squares = 0;
    of->scale = 1;
    for (int64_t i = 0; i < count; i++) {
        const double value = transform(of, sorted[i]), step = value - mean;
        mean += step / (i + 1);
        squares += step * (value - mean);
    }
    of->centre = mean;
    of->scale = squares > 0 ? sqrt(squares / count) : of->high - of->low;
}

static void add_inputs(int64_t source, const double *sorted, int64_t count, spline_model *model) {
    const double least = sorted[0], most = sorted[count - 1], median = sorted[count / 2];
    const double low = sorted[count / 100], high = sorted[count - 1 - count / 100];
    if (least == most)
        return;
    input *plain = &model->inputs[model->input_count++];
    *plain = high > low ? (input){source, .low = low - reach * (high - low),
                                  .high = high + reach * (high - low)}
                        : (input){source, .low = least, .high = most};
    standardise(sorted, count, plain);
    if (source >= model->schema->feature_count || median == low ||
        high - median < long_tail * (median - low))
        return;
    input *logged = &model->inputs[model->input_count++];
    const double bottom = fmax(least, plain->low);
    const double origin = bottom > 0 && bottom < median - bottom ? 0 : bottom - (median - low) / 4;
    *logged = (input){source, 1, bottom, plain->high, .origin = origin};
    standardise(sorted, count, logged);
}

/* Gives rows x arms, or NULL if the model has none. */
static ew_status find_propensities(const ew_host *host, const spline_model *model,
                                   const ew_rows *rows, double **propensities) {
    *propensities = NULL;
    if (!model->propensity)
        return EW_OK;
    *propensities = EW_NEW(host, double, rows->count * model->schema->treatment_count);
    return *propensities ? ew_propensity_predict(host, model->propensity, rows, *propensities)
                         : EW_FAILED;
}

static double source_value(const ew_rows *rows, const double *propensities, int64_t source,
                           int64_t row) {
    const int64_t features = rows->schema->feature_count;
    return source < features || !propensities
               ? rows->covariates[row * features + source]
               : (float)propensities[row * rows->schema->treatment_count + source - features];
}

ew_status choose_inputs(const ew_host *host, const ew_rows *rows, spline_model *model) {
    const int64_t features = rows->schema->feature_count;
    const int64_t sources = features + (model->propensity ? rows->schema->treatment_count : 0);
    const int64_t count = rows->count < SAMPLE_ROWS ? rows->count : SAMPLE_ROWS;
    double *propensities;
    EW_TRY(find_propensities(host, model, rows, &propensities));
    model->inputs = EW_NEW(host, input, 2 * sources);
    double *sorted = model->inputs ? EW_NEW(host, double, count) : NULL;
    if (!sorted)
        return EW_FAILED;
    for (int64_t source = 0; source < sources; source++) {
        if (source == features) /* the control's propensity follows from the others */
            continue;
        for (int64_t i = 0; i < count; i++)
            sorted[i] = source_value(rows, propensities, source, i * rows->count / count);
        ew_sort_numbers(sorted, count);
        ew_microaggregate(sorted, count);
        add_inputs(source, sorted, count, model);
    }
    host->release(host, sorted);
    host->release(host, propensities);
    return EW_OK;
}

ew_status read_inputs(const ew_host *host, const spline_model *model, const ew_rows *rows,
                      input_table *table) {
    double *propensities;
    EW_TRY(find_propensities(host, model, rows, &propensities));
    table->count = rows->count;
    table->stride = (rows->count + ROW_GROUP - 1) / ROW_GROUP * ROW_GROUP;
    table->values = EW_NEW(host, float, table->stride * model->input_count + LINE_FLOATS);
    if (!table->values)
        return EW_FAILED;
    for (int64_t i = 0; i < model->input_count; i++) {
        const input *of = &model->inputs[i];
        for (int64_t row = 0; row < rows->count; row++)
            input_column(table, i)[row] =
                (float)transform(of, source_value(rows, propensities, of->source, row));
    }
    host->release(host, propensities);
    return EW_OK;
}
