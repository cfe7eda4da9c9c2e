#include "lineup.h"

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

/* The split that holds a place, which becomes the row's index there. */
static const ew_split *split_of(const ew_data *data, int64_t *place) {
    if (*place < data->train->rows->count)
        return data->train;
    *place -= data->train->rows->count;
    return data->unobserved;
}

static ew_status make_room(const ew_host *host, int64_t count, bool clustered, lineup *rows) {
    *rows = (lineup){.x = EW_NEW(host, double, count),
                     .weights = EW_NEW(host, double, count),
                     .places = EW_NEW(host, int64_t, count),
                     .clusters = clustered ? EW_NEW(host, int32_t, count) : NULL};
    return rows->x && rows->weights && rows->places && (rows->clusters || !clustered) ? EW_OK
                                                                                      : EW_FAILED;
}

static int64_t list_scores(const ew_data *data, const char *running, double cutoff,
                           ew_ranked *entries) {
    const ew_split *splits[] = {data->train, data->unobserved};
    int64_t count = 0, place = 0;
    for (int s = 0; s < EW_COUNT(splits) && splits[s]; s++) {
        const double *scores = ew_column_named(splits[s], running)->values;
        for (int64_t i = 0; i < splits[s]->rows->count; i++, place++)
            if (!isnan(scores[i]))
                entries[count++] = (ew_ranked){cutoff - scores[i], place};
    }
    return count;
}

ew_status line_up(const ew_host *host, const ew_data *data, const char *running, double cutoff,
                  lineup *all) {
    const ew_rows *observed = data->train->rows;
    ew_ranked *entries = EW_NEW(
        host, ew_ranked, observed->count + (data->unobserved ? data->unobserved->rows->count : 0));
    if (!entries)
        return EW_FAILED;
    const int64_t count = list_scores(data, running, cutoff, entries);
    ew_sort_ranked(entries, count);
    EW_TRY(make_room(host, count, observed->clusters, all));
    int64_t cluster_limit = 0;
    for (all->count = 0; all->count < count; all->count++) {
        const int64_t i = all->count;
        int64_t row = all->places[i] = entries[i].index;
        const ew_rows *rows = split_of(data, &row)->rows;
        all->x[i] = -entries[i].key;
        all->cut += all->x[i] < 0;
        all->weights[i] = ew_weight_of(rows, row);
        if (!all->clusters)
            continue;
        all->clusters[i] = rows->clusters[row];
        cluster_limit = all->clusters[i] < cluster_limit ? cluster_limit : all->clusters[i] + 1;
    }
    host->release(host, entries);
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

span side_of(const lineup *rows, int side) {
    return side == ABOVE ? (span){rows->cut, rows->count} : (span){0, rows->cut};
}

static int64_t count_below(const lineup *rows, double x) {
    return ew_count_below(rows->x, rows->count, x);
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
