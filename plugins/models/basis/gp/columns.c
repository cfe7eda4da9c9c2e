/* What the process knows of each column: its scale, its quantiles and a random walk over them. */
#include "model.h"

#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/statistics.h>
#include <lapacke.h>
#include <math.h>

enum { SORTED_ROWS = 8192 };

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

static double fraction_across(const gp_column *column, int64_t bin, double value) {
    const double across =
        (value - column->knots[bin]) / (column->knots[bin + 1] - column->knots[bin]);
    const double capped = across > 1 ? 1 : across;
    return capped < 0 ? 0 : capped;
}

/* The walk takes one independent step across each bin. It is centred, and scaled to variance 1. */
static ew_status decompose_walk(const ew_host *host, const double *sorted, int64_t count,
                                gp_column *column) {
    const int64_t bins = column->knot_count - 1;
    double means[GP_BINS] = {0}, squares[GP_BINS] = {0};
    for (int64_t bin = 0, row = 0; bin < bins; bin++) {
        for (; row < count && (bin == bins - 1 || sorted[row] < column->knots[bin + 1]); row++) {
            const double step = fraction_across(column, bin, sorted[row]);
            means[bin] += step;
            squares[bin] += step * step;
        }
        means[bin] = (means[bin] + (double)(count - row)) / count;
        squares[bin] = (squares[bin] + (double)(count - row)) / count;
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

/* Gives the number of values. Of many rows an even sample is taken, unless it all but misses the
 * few that differ from the rest. */
static int64_t read_sorted(const ew_rows *rows, int64_t feature, double *values) {
    for (int64_t count = fmin(rows->count, SORTED_ROWS);; count = rows->count) {
        for (int64_t i = 0; i < count; i++)
            values[i] =
                rows->covariates[i * rows->count / count * rows->schema->feature_count + feature];
        ew_sort_numbers(values, count);
        if (count == rows->count || values[count / 100] < values[count - 1 - count / 100])
            return count;
    }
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
        const int64_t count = read_sorted(rows, column->feature, values);
        standardise(values, count, column);
        place_knots(values, count, column);
        EW_TRY(decompose_walk(host, values, count, column));
    }
    host->release(host, values);
    host->release(host, ranking);
    return EW_OK;
}

EW_VECTORISED static void count_knots_below(const gp_column *column, const double *restrict values,
                                            int64_t *restrict bins) {
    for (int row = 0; row < GP_BLOCK; row++)
        bins[row] = 0;
    for (int64_t knot = 1; knot < column->knot_count - 1; knot++) {
        const double place = column->knots[knot];
        for (int row = 0; row < GP_BLOCK; row++)
            bins[row] += values[row] >= place;
    }
}

void gp_walk_basis(const gp_column *column, const double *values, int64_t width, double *basis) {
    int64_t bins[GP_BLOCK];
    count_knots_below(column, values, bins);
    for (int row = 0; row < GP_BLOCK; row++) {
        const double fraction = fraction_across(column, bins[row], values[row]);
        const double *before = column->walk[bins[row]], *after = column->walk[bins[row] + 1];
        for (int64_t i = 0; i < width; i++)
            basis[i * GP_BLOCK + row] = before[i] + fraction * (after[i] - before[i]);
    }
}
