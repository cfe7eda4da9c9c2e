#include "pseudo.h"

#include <elsewise/sdk/inference.h>
#include <elsewise/sdk/random.h>

static const double LEAST_FOLLOWED = 0.05;

ew_status begin_walk(const ew_host *host, const timeline *line, bool adjusted, uint64_t seed,
                     walk *begun) {
    const ew_rows *rows = line->seen->rows;
    const int64_t count = rows->count, arms = rows->schema->treatment_count;
    risk_inputs inputs;
    if (adjusted)
        EW_TRY(prepare_inputs(host, rows, &inputs));
    *begun = (walk){line, .survival = EW_NEW(host, double, (2 * arms + 3) * count + 2 * arms)};
    if (!begun->survival)
        return EW_FAILED;
    begun->pseudo = begun->survival + arms * count;
    begun->followed = begun->pseudo + count;
    begun->survival_area = begun->followed + count;
    begun->pseudo_area = begun->survival_area + arms * count;
    begun->masses = begun->pseudo_area + count;
    begun->totals = begun->masses + arms;
    for (double *value = begun->survival; value < begun->masses; value++)
        *value = value < begun->survival_area ? 1 : line->moments[0];
    for (int64_t i = 0; i < count; i++)
        begun->masses[rows->treatments[i]] += ew_weight_of(rows, i);
    EW_TRY(fit_hazard(host, line, line->events, adjusted ? &inputs : NULL, ew_seed_part(seed, 0),
                      &begun->event));
    return fit_hazard(host, line, line->censoring, adjusted ? &inputs : NULL, ew_seed_part(seed, 0),
                      &begun->censoring);
}

static double inverse_of(double followed) {
    return 1 / (followed > LEAST_FOLLOWED ? followed : LEAST_FOLLOWED);
}

/* The weights 1 / G are scaled so that an arm's rows at risk carry all its mass that has had no
 * event (Efron 1967). That changes nothing in the limit. But where some kinds of row are never
 * followed this far, the interval then shows that the others speak for them. */
static void cross_cell(walk *along, int cell) {
    const timeline *line = along->line;
    const ew_rows *rows = line->seen->rows;
    const int64_t arms = rows->schema->treatment_count;
    const double span = line->moments[cell + 1] - line->moments[cell];
    double *scales = along->totals;
    for (int64_t arm = 0; arm < arms; arm++)
        along->totals[arm] = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const int32_t own = rows->treatments[i];
        along->followed[i] *= 1 - hazard_at(&along->censoring, i, own, cell);
        if (line->events.last[i] >= cell)
            along->totals[own] += ew_weight_of(rows, i) * inverse_of(along->followed[i]);
    }
    for (int64_t arm = 0; arm < arms; arm++)
        scales[arm] = along->totals[arm] > 0 ? along->masses[arm] / along->totals[arm] : 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const int32_t own = rows->treatments[i];
        const double chance = hazard_at(&along->event, i, own, cell);
        along->pseudo[i] *= 1 - chance;
        if (line->events.last[i] >= cell) {
            const bool ends = line->events.last[i] == cell && line->events.hit[i];
            const double weight = scales[own] * inverse_of(along->followed[i]);
            along->pseudo[i] -= weight * (ends - chance);
            along->masses[own] -= ends * weight * ew_weight_of(rows, i);
        }
        along->pseudo_area[i] += span * along->pseudo[i];
        for (int64_t arm = 0; arm < arms; arm++) {
            along->survival[i * arms + arm] *= 1 - hazard_at(&along->event, i, arm, cell);
            along->survival_area[i * arms + arm] += span * along->survival[i * arms + arm];
        }
    }
}

void walk_to(walk *along, double time) {
    for (; along->cell < along->line->cell_count && along->line->ends[along->cell] <= time;
         along->cell++)
        cross_cell(along, along->cell);
}

double share_unfollowed(const walk *along) {
    const ew_rows *rows = along->line->seen->rows;
    double unfollowed = 0, total = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        unfollowed += ew_weight_of(rows, i) * (along->followed[i] < LEAST_FOLLOWED);
        total += ew_weight_of(rows, i);
    }
    return unfollowed / total;
}
