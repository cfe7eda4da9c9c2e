#include "multiplicity.h"

#include "ranked.h"

#include <math.h>

ew_status adjust_for_many(const ew_host *host, double *p_values, int64_t count) {
    ranked *order = EW_NEW(host, ranked, count);
    if (!order)
        return EW_FAILED;
    int64_t tests = 0;
    for (int64_t k = 0; k < count; k++)
        if (!isnan(p_values[k]))
            order[tests++] = (ranked){-p_values[k], k};
    sort_ranked(order, tests);
    double highest = 0;
    for (int64_t k = 0; k < tests; k++)
        p_values[order[k].index] = highest = fmax(highest, fmin(-order[k].key * (tests - k), 1));
    return EW_OK;
}
