#include "spells.h"

#include <elsewise/sdk/inference.h>
#include <math.h>

periods find_periods(const timeline *line, process counted) {
    periods time = {line->cell_count, .last_cells = {-1, -1, -1}};
    int64_t hits[MOST_CELLS] = {0}, total = 0, passed = 0;
    for (int64_t i = 0; i < line->seen->rows->count; i++)
        if (counted.hit[i])
            hits[counted.last[i]]++, total++;
    for (int cell = 0; cell < line->cell_count; passed += hits[cell++]) {
        time.of_cell[cell] = (int)(PERIODS * passed / (total + 1));
        time.last_cells[time.of_cell[cell]] = cell;
    }
    return time;
}

static void add_spells(spells *made, process counted, int64_t row, int32_t arm, double weight) {
    const int32_t last = counted.last[row];
    for (int32_t period = 0; last >= 0 && period <= made->time->of_cell[last]; period++) {
        const int32_t end = made->time->last_cells[period];
        if (end >= 0)
            made->items[made->count++] = (spell){row,
                                                 arm,
                                                 period,
                                                 .last = last < end ? last : end,
                                                 .hit = counted.hit[row] && last <= end,
                                                 .weight = weight};
    }
}

ew_status list_spells(const ew_host *host, const ew_rows *rows, process counted,
                      const periods *time, const int64_t *chosen, int64_t count, spells *made) {
    const int64_t arms = rows->schema->treatment_count;
    *made = (spells){time, arms, .items = EW_NEW(host, spell, (PERIODS * count))};
    made->starts = made->items ? EW_NEW(host, int64_t, arms + 1) : NULL;
    made->baseline = made->starts ? EW_NEW(host, double, (arms * time->cell_count)) : NULL;
    if (!made->baseline)
        return EW_FAILED;
    double total = 0, squares = 0;
    for (int64_t k = 0; k < count; k++) {
        const double weight = ew_weight_of(rows, chosen ? chosen[k] : k);
        total += weight, squares += weight * weight;
    }
    for (int32_t arm = 0; arm < arms; made->starts[++arm] = made->count)
        for (int64_t k = 0; k < count; k++) {
            const int64_t row = chosen ? chosen[k] : k;
            if (rows->treatments[row] == arm)
                add_spells(made, counted, row, arm, ew_weight_of(rows, row) * total / squares);
        }
    return EW_OK;
}

void fit_baseline(const spells *all) {
    const int cells = all->time->cell_count, *period = all->time->of_cell;
    for (int64_t arm = 0; arm < all->arms; arm++) {
        spell *first = all->items + all->starts[arm], *end = all->items + all->starts[arm + 1];
        double *baseline = all->baseline + arm * cells;
        double hits[MOST_CELLS] = {0}, at_risk[MOST_CELLS] = {0}, cumulative[MOST_CELLS];
        for (spell *one = first; one < end; one++) {
            one->expected = one->weight * exp(one->log_risk);
            at_risk[one->last] += one->expected;
            hits[one->last] += one->hit * one->weight;
        }
        for (int cell = cells - 2; cell >= 0; cell--)
            at_risk[cell] += period[cell] == period[cell + 1] ? at_risk[cell + 1] : 0;
        for (int cell = 0; cell < cells; cell++) {
            baseline[cell] = hits[cell] > 0 ? hits[cell] / at_risk[cell] : 0;
            cumulative[cell] = baseline[cell];
            if (cell > 0 && period[cell] == period[cell - 1])
                cumulative[cell] += cumulative[cell - 1];
        }
        for (spell *one = first; one < end; one++)
            one->expected *= cumulative[one->last];
    }
}
