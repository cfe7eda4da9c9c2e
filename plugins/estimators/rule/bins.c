#include "bins.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_SORTED = 20000, MOST_DIGITS = 17 };

/* From `low` up to but not including `high`, as the rows' floats would compare with it. */
static double roundest_between(double low, double high, double origin) {
    const int coarsest = (int)ceil(log10(fmax(fabs(low + origin), fabs(high + origin))));
    for (int power = coarsest; power > coarsest - MOST_DIGITS; power--) {
        const double step = pow(10, power), below = floor((low + origin) / step);
        for (int k = 0; k < 2; k++) {
            const float cut = (float)((below + k) * step - origin);
            if (cut >= low && cut < high)
                return (below + k) * step;
        }
    }
    return low + origin;
}

static void choose_cuts(const ew_rows *rows, uint64_t seed, double *sorted, binned_feature *made) {
    const ew_feature *feature = ew_feature_at(rows->schema, made->feature);
    const int64_t count = rows->count < MOST_SORTED ? rows->count : MOST_SORTED;
    ew_random random = ew_random_from(seed);
    for (int64_t k = 0; k < count; k++) {
        const int64_t row = count < rows->count ? ew_random_below(&random, rows->count) : k;
        sorted[k] = rows->covariates[row * rows->schema->feature_count + made->feature];
    }
    ew_sort_numbers(sorted, count);
    made->cut_count = 0;
    for (int64_t window = 0; window < MOST_BINS - 1; window++) {
        const double low = sorted[(count - 1) * window / (MOST_BINS - 1)];
        const double high = sorted[(count - 1) * (window + 1) / (MOST_BINS - 1)];
        if (low < high)
            made->cuts[made->cut_count++] = roundest_between(low, high, feature->origin);
    }
}

static void fill_bins(const ew_rows *rows, const binned_feature *made) {
    const double origin = ew_feature_at(rows->schema, made->feature)->origin;
    for (int64_t i = 0; i < rows->count; i++) {
        const float value = rows->covariates[i * rows->schema->feature_count + made->feature];
        int first = 0;
        for (int end = made->cut_count; first < end;) {
            const int middle = (first + end) / 2;
            if (value > (float)(made->cuts[middle] - origin))
                first = middle + 1;
            else
                end = middle;
        }
        made->bins[i] = (uint8_t)first;
    }
}

static bool is_allowed(const char *column, ew_texts columns) {
    bool allowed = columns.count == 0;
    for (int64_t c = 0; c < columns.count; c++)
        allowed |= strcmp(column, columns.items[c]) == 0;
    return allowed;
}

ew_status bin_features(const ew_host *host, const ew_rows *rows, ew_texts columns, uint64_t seed,
                       binned_features *binned) {
    *binned = (binned_features){0, EW_NEW(host, binned_feature, rows->schema->feature_count)};
    double *sorted = EW_NEW(host, double, MOST_SORTED);
    if (!binned->items || !sorted)
        return EW_FAILED;
    for (int64_t j = 0; j < rows->schema->feature_count; j++) {
        binned_feature *made = &binned->items[binned->count];
        if (!is_allowed(ew_feature_at(rows->schema, j)->column, columns))
            continue;
        made->feature = j;
        choose_cuts(rows, seed, sorted, made);
        if (made->cut_count == 0)
            continue;
        if (!(made->bins = EW_NEW(host, uint8_t, rows->count)))
            return EW_FAILED;
        fill_bins(rows, made);
        binned->count++;
    }
    return EW_OK;
}
