/* What the process knows of each column: its scale, its quantiles and a random walk over them. */
#include "model.h"

#include <elsewise/sdk/statistics.h>
#include <lapacke.h>
#include <math.h>

/* The variance of the outcome that a line through the feature explains, summed over the arms, or
 * -1 if the feature is constant. */
static double strength_of(const ew_rows *rows, const ew_scaling *scaling, int64_t feature) {
    struct {
        double count, x, y, xx, xy;
    } arms[GP_ARM_LIMIT] = {{0}};
    int varies = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const double x = (double)rows->covariates[row * rows->schema->feature_count + feature] -
                         rows->covariates[feature];
        const double y = ew_scale_outcome(scaling, rows->outcomes[row]);
        const int32_t arm = rows->treatments[row];
        arms[arm].count++;
        arms[arm].x += x;
        arms[arm].y += y;
        arms[arm].xx += x * x;
        arms[arm].xy += x * y;
        varies |= x != 0;
    }
    double explained = 0;
    for (int64_t arm = 0; arm < rows->schema->treatment_count; arm++) {
        const double count = fmax(arms[arm].count, 1);
        const double variance = arms[arm].xx - arms[arm].x * arms[arm].x / count;
        const double covariance = arms[arm].xy - arms[arm].x * arms[arm].y / count;
        if (variance > 1e-9 * arms[arm].xx)
            explained += covariance * covariance / variance;
    }
    return varies ? explained : -1;
}

/* Two values are put 2 apart however rare one is: a rare level is no likelier to matter. */
static void standardise(double *sorted, int64_t count, gp_column *column) {
    const double low = sorted[0], high = sorted[count - 1];
    double sum = 0, squares = 0;
    int two_valued = 1;
    for (int64_t row = 0; row < count; row++) {
        sum += sorted[row];
        two_valued &= sorted[row] == low || sorted[row] == high;
    }
    column->centre = sum / count;
    for (int64_t row = 0; row < count; row++)
        squares += (sorted[row] - column->centre) * (sorted[row] - column->centre);
    column->scale = two_valued ? (high - low) / 2 : sqrt(squares / count);
    for (int64_t row = 0; row < count; row++)
        sorted[row] = (sorted[row] - column->centre) / column->scale;
}

/* Spoils the values. Too few for two groups get the knots of a line. */
static void place_knots(double *sorted, int64_t count, gp_column *column) {
    ew_microaggregate(sorted, count);
    if (sorted[0] == sorted[count - 1])
        sorted[0] = -1, sorted[count - 1] = 1;
    column->knots[column->knot_count++] = sorted[0];
    for (int64_t bin = 1; bin <= GP_BINS; bin++) {
        const double quantile = sorted[bin * (count - 1) / GP_BINS];
        if (quantile > column->knots[column->knot_count - 1])
            column->knots[column->knot_count++] = quantile;
    }
}

/* The bin that holds a value, and how far across it the value lies. */
static int64_t locate(const gp_column *column, double value, double *fraction) {
    int64_t bin = 0;
    for (int64_t step = GP_BINS / 2; step > 0; step /= 2)
        bin +=
            step * ((bin + step < column->knot_count - 1) & (value >= column->knots[bin + step]));
    const double across =
        (value - column->knots[bin]) / (column->knots[bin + 1] - column->knots[bin]);
    *fraction = across < 0 ? 0 : across > 1 ? 1 : across;
    return bin;
}

/* The walk takes one independent step across each bin. It is centred, and scaled to variance 1. */
static ew_status decompose_walk(const ew_host *host, const double *values, int64_t count,
                                gp_column *column) {
    const int64_t bins = column->knot_count - 1;
    double means[GP_BINS] = {0}, squares[GP_BINS] = {0};
    for (int64_t row = 0; row < count; row++) {
        double fraction;
        const int64_t reached = locate(column, values[row], &fraction);
        for (int64_t bin = 0; bin <= reached; bin++) {
            const double step = bin < reached ? 1 : fraction;
            means[bin] += step / count;
            squares[bin] += step * step / count;
        }
    }
    double axes[GP_BINS][GP_BINS], variances[GP_BINS], workspace[4 * GP_BINS], total = 0;
    for (int64_t bin = 0; bin < bins; bin++) {
        for (int64_t later = bin; later < bins; later++)
            axes[bin][later] =
                (later == bin ? squares[bin] : means[later]) - means[bin] * means[later];
        total += axes[bin][bin];
    }
    if (LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', bins, axes[0], GP_BINS, variances, workspace,
                           EW_COUNT(workspace)))
        return EW_FAIL(host, "gp could not decompose the kernel of a column");
    for (int64_t knot = 0; knot <= bins; knot++)
        for (int64_t component = 0; component < bins; component++)
            for (int64_t bin = 0; bin < bins; bin++)
                column->walk[knot][component] +=
                    ((bin < knot) - means[bin]) * axes[bins - 1 - component][bin] / sqrt(total);
    return EW_OK;
}

ew_status gp_describe_columns(const ew_host *host, const ew_rows *rows, int64_t limit,
                              gp_model *model) {
    const int64_t features = rows->schema->feature_count;
    ew_ranked *ranking = EW_NEW(host, ew_ranked, features);
    double *values = ranking ? EW_NEW(host, double, rows->count) : NULL;
    if (!values)
        return EW_FAILED;
    int64_t varying = 0;
    for (int64_t feature = 0; feature < features; feature++) {
        ranking[feature] = (ew_ranked){strength_of(rows, model->scaling, feature), feature};
        varying += ranking[feature].key >= 0;
    }
    ew_sort_ranked(ranking, features);
    if (varying > limit)
        ew_log(host, EW_LOG_NOTE,
               "gp uses the %lld of %lld features that go most with the outcome; raise its option "
               "'columns' to use more",
               (long long)limit, (long long)varying);

    model->column_count = varying < limit ? varying : limit;
    model->columns = EW_NEW(host, gp_column, model->column_count);
    if (!model->columns)
        return EW_FAILED;
    for (int64_t i = 0; i < model->column_count; i++) {
        gp_column *column = &model->columns[i];
        column->feature = ranking[i].index;
        for (int64_t row = 0; row < rows->count; row++)
            values[row] = rows->covariates[row * features + column->feature];
        ew_sort_numbers(values, rows->count);
        standardise(values, rows->count, column);
        place_knots(values, rows->count, column);
        EW_TRY(decompose_walk(host, values, rows->count, column));
    }
    host->release(host, values);
    host->release(host, ranking);
    return EW_OK;
}

void gp_walk_basis(const gp_column *column, const double *values, int64_t count, int64_t width,
                   double *basis) {
    for (int64_t row = 0; row < count; row++) {
        double fraction;
        const int64_t bin = locate(column, values[row], &fraction);
        const double *before = column->walk[bin], *after = column->walk[bin + 1];
        for (int64_t i = 0; i < width; i++)
            basis[i * GP_BLOCK + row] = before[i] + fraction * (after[i] - before[i]);
    }
}
