#include "timeline.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

static void place_points(timeline *made) {
    const double horizon = made->seen->horizon, per_unit = POINTS_A_TICK / tick_for(horizon);
    for (int k = 1; k < MOST_POINTS && k + 0.01 < horizon * per_unit; k++)
        made->points[made->point_count++] =
            per_unit < 1 ? k * tick_for(horizon) / POINTS_A_TICK : k / per_unit;
    made->points[made->point_count++] = horizon;
}

/* Cells end at the points, and at quantiles of the events, which may crowd between two points. */
static void place_ends(timeline *made) {
    const followup *seen = made->seen;
    double ends[MOST_CELLS];
    int64_t events = 0, passed = 0;
    int count = 0;
    for (int64_t i = 0; i < seen->rows->count; i++)
        events += seen->ended[i] && seen->times[i] <= seen->horizon;
    for (const ranked *row = seen->order; passed < events; row++)
        if (seen->ended[row->index] && row->key <= seen->horizon &&
            passed++ * MOST_POINTS >= count * events)
            ends[count++] = row->key;
    for (int k = 0; k < made->point_count; k++)
        ends[count++] = made->points[k];
    ew_sort_numbers(ends, count);
    for (int k = 0; k < count; k++)
        if (k == 0 || ends[k] > ends[k - 1])
            made->ends[made->cell_count++] = ends[k];
}

static void place_events(timeline *made) {
    const followup *seen = made->seen;
    double counts[MOST_CELLS] = {0};
    int cell = made->cell_count - 1;
    for (const ranked *row = seen->order; row < seen->order + seen->rows->count; row++) {
        while (cell > 0 && row->key <= made->ends[cell - 1])
            cell--;
        made->events.last[row->index] = cell;
        made->events.hit[row->index] = seen->ended[row->index] && row->key <= seen->horizon;
        if (made->events.hit[row->index])
            made->moments[cell] += (row->key - made->moments[cell]) / ++counts[cell];
    }
    for (cell = 0; cell < made->cell_count; cell++)
        made->moments[cell] = counts[cell] > 0 ? made->moments[cell] : made->ends[cell];
    made->moments[made->cell_count] = seen->horizon;
}

ew_status cut_time(const ew_host *host, const followup *seen, timeline *made) {
    const int64_t count = seen->rows->count;
    int32_t *lasts = EW_NEW(host, int32_t, 2 * count);
    bool *hits = lasts ? EW_NEW(host, bool, 2 * count) : NULL;
    if (!hits)
        return EW_FAILED;
    *made = (timeline){seen, .events = {lasts, hits}, .censoring = {lasts + count, hits + count}};
    place_points(made);
    place_ends(made);
    place_events(made);
    for (int64_t i = 0; i < count; i++) {
        int32_t *last = &made->events.last[i];
        *last -= !made->events.hit[i] && seen->times[i] < made->moments[*last];
        made->censoring.hit[i] = !made->events.hit[i] && *last + 1 < made->cell_count;
        made->censoring.last[i] = *last + made->censoring.hit[i];
    }
    return EW_OK;
}
