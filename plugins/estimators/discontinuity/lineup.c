#include "lineup.h"

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

static ew_status make_room(const ew_host *host, int64_t count, bool clustered, lineup *rows) {
    *rows = (lineup){.x = EW_NEW(host, double, count),
                     .weights = EW_NEW(host, double, count),
                     .places = EW_NEW(host, int64_t, count),
                     .clusters = clustered ? EW_NEW(host, int32_t, count) : NULL};
    return rows->x && rows->weights && rows->places && (rows->clusters || !clustered) ? EW_OK
                                                                                      : EW_FAILED;
}

static int64_t count_below(const lineup *rows, double x) {
    return ew_count_below(rows->x, rows->count, x);
}

/* Sorting the bare scores, and then looking each row up among them, is the quicker way. */
ew_status line_up(const ew_host *host, const ew_data *data, const char *running, double cutoff,
                  lineup *all) {
    const ew_rows *observed = data->train->rows;
    const int64_t total = observed->count + (data->unobserved ? data->unobserved->rows->count : 0);
    const ew_split *others = data->unobserved ? data->unobserved : data->train;
    const double *scores[] = {ew_column_named(data->train, running)->values,
                              ew_column_named(others, running)->values};
    double *x = EW_NEW(host, double, total);
    int64_t *tied = EW_NEW(host, int64_t, total), cluster_limit = 0;
    EW_TRY(x && tied ? make_room(host, total, observed->clusters, all) : EW_FAILED);
    for (int64_t place = 0; place < total; place++) {
        const bool lacks_outcome = place >= observed->count;
        x[place] = scores[lacks_outcome][place - lacks_outcome * observed->count] - cutoff;
        if (!isnan(x[place]))
            all->x[all->count++] = x[place];
    }
    ew_sort_numbers(all->x, all->count);
    all->cut = count_below(all, 0);
    for (int64_t place = 0; place < total; place++) {
        if (isnan(x[place]))
            continue;
        const ew_rows *rows = place < observed->count ? observed : others->rows;
        const int64_t row = place < observed->count ? place : place - observed->count;
        const int64_t first = count_below(all, x[place]), i = first + tied[first]++;
        all->places[i] = place;
        all->weights[i] = ew_weight_of(rows, row);
        if (!all->clusters)
            continue;
        all->clusters[i] = rows->clusters[row];
        cluster_limit = all->clusters[i] < cluster_limit ? cluster_limit : all->clusters[i] + 1;
    }
    host->release(host, x);
    host->release(host, tied);
    all->totals = EW_NEW(host, double, (CLUSTER_TOTALS * cluster_limit));
    return all->totals ? EW_OK : EW_FAILED;
}

ew_status keep_places(const ew_host *host, const lineup *all, int64_t end, lineup *kept) {
    EW_TRY(make_room(host, all->count, all->clusters, kept));
    kept->totals = all->totals;
    for (int64_t i = 0; i < all->count; i++) {
        if (all->places[i] >= end)
            continue;
        kept->x[kept->count] = all->x[i];
        kept->weights[kept->count] = all->weights[i];
        kept->places[kept->count] = all->places[i];
        if (kept->clusters)
            kept->clusters[kept->count] = all->clusters[i];
        kept->cut += i < all->cut;
        kept->count++;
    }
    return EW_OK;
}

ew_status cluster_by_score(const ew_host *host, lineup *all, lineup *kept) {
    lineup *const both[] = {all, kept};
    double *totals =
        EW_NEW(host, double, (CLUSTER_TOTALS * count_scores(all, (span){0, all->count})));
    for (int k = 0; k < EW_COUNT(both); k++) {
        lineup *rows = both[k];
        rows->totals = totals;
        rows->clusters = EW_NEW(host, int32_t, rows->count);
        if (!totals || !rows->clusters)
            return EW_FAILED;
        for (int64_t i = 1; i < rows->count; i++)
            rows->clusters[i] = rows->clusters[i - 1] + (rows->x[i] != rows->x[i - 1]);
    }
    return EW_OK;
}

span side_of(const lineup *rows, int side) {
    return side == ABOVE ? (span){rows->cut, rows->count} : (span){0, rows->cut};
}

span within(const lineup *rows, int side, double bandwidth) {
    return side == ABOVE ? (span){rows->cut, count_below(rows, bandwidth)}
                         : (span){count_below(rows, nextafter(-bandwidth, 0)), rows->cut};
}

span at_cutoff(const lineup *rows) {
    return (span){count_below(rows, 0), count_below(rows, nextafter(0, 1))};
}

int64_t nearest_row(const lineup *rows, int side, int64_t rank) {
    return side == ABOVE ? rows->cut + rank : rows->cut - 1 - rank;
}

span ties_from(const lineup *rows, int64_t first) {
    span tied = {first, first};
    while (tied.end < rows->count && rows->x[tied.end] == rows->x[first])
        tied.end++;
    return tied;
}

int64_t count_scores(const lineup *rows, span among) {
    int64_t count = 0;
    FOR_SPAN (i, among)
        count += i == among.first || rows->x[i] != rows->x[i - 1];
    return count;
}

double reach_of(const lineup *rows, int side, int64_t count) {
    double reach = NAN;
    for (int64_t rank = 0; rank < size_of(side_of(rows, side)) && count > 0; rank++) {
        const double distance = fabs(rows->x[nearest_row(rows, side, rank)]);
        count -= distance != reach;
        reach = distance;
    }
    return reach;
}

double reach_of_both(const lineup *rows, int64_t count) {
    return fmax(reach_of(rows, BELOW, count), reach_of(rows, ABOVE, count));
}

bool varies(const double *values, span among) {
    FOR_SPAN (i, among)
        if (values[i] != values[among.first])
            return true;
    return false;
}

summary summary_of(const double *values, span among) {
    const double count = (double)size_of(among);
    double sum = 0, squares = 0;
    FOR_SPAN (i, among)
        sum += values[i];
    const double mean = sum / count;
    FOR_SPAN (i, among)
        squares += (values[i] - mean) * (values[i] - mean);
    return (summary){mean, sqrt(squares / (count - 1))};
}
