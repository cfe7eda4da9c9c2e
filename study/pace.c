#include "study/pace.h"

#include <math.h>
#include <string.h>

void stage_advance(stage_clock *stage, const char *name, double done, double now) {
    /* A stage may pass over its work again, as for each split. Threads report a little out of
     * order, which is no new pass. */
    if (!stage->began || strncmp(name, stage->name, sizeof stage->name - 1) != 0 ||
        done < stage->done / 2) {
        strncpy(stage->name, name, sizeof stage->name - 1);
        stage->began = stage->advanced = now;
        stage->done = 0;
    }
    if (done > stage->done) {
        stage->advanced = now;
        stage->done = done;
    }
}

double stage_time_left(const stage_clock *stage, double now) {
    static const double least_share = 0.001, least_seconds = 0.5;
    const double done = stage->done, taken = stage->advanced - stage->began;
    if (done < least_share || taken < least_seconds)
        return NAN;
    const double left = stage->began + taken / done - now;
    return left > 0 ? left : NAN;
}

static double mean_seconds(run_kind kind) {
    return kind.timed > 0 ? kind.seconds / kind.timed : NAN;
}

forecast study_time_left(const run_kind *kinds, int64_t kind_count, const run_under_way *running,
                         int64_t running_count) {
    double total = 0, longest = 0;
    bool whole = true;
    for (int64_t first = 0, end = 0; first < kind_count; first = end) {
        run_kind model = {0};
        for (; end < kind_count && kinds[end].model == kinds[first].model; end++) {
            model.timed += kinds[end].timed;
            model.seconds += kinds[end].seconds;
        }
        for (int64_t k = first; k < end; k++) {
            const double each = mean_seconds(kinds[k].timed > 0 ? kinds[k] : model);
            int64_t waiting = kinds[k].unfinished;
            whole &= waiting == 0 || !isnan(each);
            for (int64_t i = 0; i < running_count; i++) {
                if (running[i].kind != k)
                    continue;
                /* fmax passes over a NAN. */
                const double left = fmax(0, fmax(each - running[i].seconds, running[i].stage_left));
                longest = fmax(longest, left);
                total += left;
                waiting--;
            }
            total += waiting * fmax(0, each);
        }
    }
    return (forecast){fmax(longest, total / fmax(1, running_count)), whole};
}
