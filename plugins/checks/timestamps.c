/* Plain numbers that are dates. Their hour and weekday are only further features, so a wrong guess
 * costs only width. */
#include "variation.h"

static const double FOLLOWS_Z = 3.5;

/* Of about 1990 to 2045. */
static const struct {
    const char *unit;
    double low, high, units_a_day;
} clocks[] = {{"days", 33000, 53000, 1},
              {"seconds", 6e8, 2.4e9, 86400},
              {"milliseconds", 6e11, 2.4e12, 86400e3},
              {"microseconds", 6e14, 2.4e15, 86400e6},
              {"nanoseconds", 6e17, 2.4e18, 86400e9}};

static const struct { double days, phases; } cycles[] = {{1, 24}, {7, 7}, {365.2425, 12}};

static ew_status treatment_follows_cycle(const ew_host *host, const sample *rows,
                                         const double *dates, double span, double units_a_day,
                                         bool *follows) {
    double *phases = EW_NEW(host, double, rows->count);
    for (int64_t c = 0; phases && c < EW_COUNT(cycles) && !*follows; c++) {
        if (span < 2 * cycles[c].days * units_a_day)
            continue;
        for (int64_t i = 0; i < rows->count; i++)
            phases[i] = fmod(floor(dates[i] / units_a_day * cycles[c].phases / cycles[c].days),
                             cycles[c].phases);
        grouping groups;
        variation found;
        EW_TRY(group_by(host, phases, rows->count, &groups));
        EW_TRY(vary(host, &groups, NULL, rows->treatments, &found));
        *follows = found.between_z > FOLLOWS_Z;
    }
    return phases ? EW_OK : EW_FAILED;
}

static ew_status check_column(const ew_host *host, const ew_inspection *inspection,
                              const sample *rows, const ew_sheet_column *column, double *values) {
    double low = INFINITY, high = -INFINITY;
    read_column(rows, column, values);
    for (int64_t i = 0; i < rows->count; i++)
        low = fmin(low, values[i]), high = fmax(high, values[i]);
    for (int64_t k = 0; k < EW_COUNT(clocks); k++) {
        bool follows = false;
        if (low < clocks[k].low || high > clocks[k].high)
            continue;
        for (int64_t arm = 0; arm < contrast_count(rows->sheet); arm++) {
            use_contrast(rows, arm);
            EW_TRY(treatment_follows_cycle(host, rows, values, high - low, clocks[k].units_a_day,
                                           &follows));
        }
        if (follows)
            return adopt(inspection, column->name,
                         (ew_interpretation){
                             ew_format(host,
                                       "the treatment follows the hour, weekday or month that '%s' "
                                       "would have as a date, so those are adjusted for",
                                       column->name),
                             EW_SETTINGS({"timestamps", clocks[k].unit, column->name})});
    }
    return EW_OK;
}

static ew_status find_timestamps(const ew_host *host, const ew_inspection *inspection) {
    sample rows;
    if (inspection->option(inspection, "timestamps"))
        return EW_OK;
    EW_TRY(draw_stretches(host, inspection->sheet, &rows));

    double *values = EW_NEW(host, double, rows.count);
    FOR_COLUMNS (column, inspection->sheet)
        if (values && is_covariate(column) && column->kind == EW_VALUES_NUMBERS)
            EW_TRY(check_column(host, inspection, &rows, column, values));
    return values ? EW_OK : EW_FAILED;
}

CHECK_PLUGIN("timestamps", find_timestamps,
             "Adjusts for the hour and weekday of dates held as numbers")
