#include "panel.h"

static ew_status read_units(const ew_host *host, const char *name, panel *data) {
    if (name)
        return rank_column(host, data->split, name, &data->units);
    const int64_t rows = data->split->rows->count;
    data->units = (ranking){.count = rows, .of_row = EW_NEW(host, int32_t, rows)};
    for (int32_t i = 0; data->units.of_row && i < rows; i++)
        data->units.of_row[i] = i;
    return data->units.of_row ? EW_OK : EW_FAILED;
}

static ew_status sort_by_period(const ew_host *host, panel *data) {
    const int64_t rows = data->split->rows->count;
    data->by_period = EW_NEW(host, int32_t, rows);
    data->starts = EW_NEW(host, int64_t, data->periods.count + 2);
    if (!data->by_period || !data->starts)
        return EW_FAILED;
    for (int64_t i = 0; i < rows; i++)
        data->starts[data->periods.of_row[i] + 2]++;
    for (int64_t t = 2; t <= data->periods.count; t++)
        data->starts[t] += data->starts[t - 1];
    for (int32_t i = 0; i < rows; i++)
        data->by_period[data->starts[data->periods.of_row[i] + 1]++] = i;
    return EW_OK;
}

static ew_status find_first_rows(const ew_host *host, panel *data) {
    const ew_split *split = data->split;
    const int32_t *clusters = split->rows->clusters;
    int32_t *latest = EW_NEW(host, int32_t, data->units.count); /* rows, from 1 */
    if (!latest || !(data->first_row = EW_NEW(host, int32_t, data->units.count)))
        return EW_FAILED;
    for (int64_t k = 0; k < split->rows->count; k++) {
        const int32_t row = data->by_period[k], unit = data->units.of_row[row];
        const int32_t before = latest[unit] - 1;
        latest[unit] = row + 1;
        if (before < 0)
            data->first_row[unit] = row;
        else if (data->periods.of_row[before] == data->periods.of_row[row])
            return EW_REFUSE(
                host,
                "rows %ld and %ld have the same '%s' and the same '%s', but a unit has one row a "
                "period; remove one or, if the rows are different people, name '%s' as the "
                "`cluster` and no `unit`",
                row_number(split, before), row_number(split, row), data->units.column->name,
                data->periods.column->name, data->units.column->name);
        else if (clusters && clusters[before] != clusters[row])
            return EW_REFUSE(host,
                             "rows %ld and %ld have the same '%s' but are in different clusters; "
                             "name a `cluster` that holds whole units, or none",
                             row_number(split, before), row_number(split, row),
                             data->units.column->name);
    }
    host->release(host, latest);
    return EW_OK;
}

/* A unit adopts with its first treated row. In repeated cross-sections, a cluster does. */
static ew_status follow_treatment(const ew_host *host, panel *data) {
    const ew_split *split = data->split;
    const ew_rows *rows = split->rows;
    const int32_t *owners = follows_units(data) ? data->units.of_row : rows->clusters;
    if (!owners)
        return EW_REFUSE(host, "`period` alone does not show who is treated later; also name the "
                               "`unit` or, if each period has other people, their `cohort` or the "
                               "`cluster` that adopts the treatment");
    int64_t limit = 0;
    for (int64_t i = 0; i < rows->count; i++)
        limit = owners[i] < limit ? limit : owners[i] + 1;
    int32_t *first_treated = EW_NEW(host, int32_t, limit); /* rows, from 1 */
    if (!first_treated)
        return EW_FAILED;
    for (int64_t k = rows->count - 1; k >= 0; k--)
        if (rows->treatments[data->by_period[k]])
            first_treated[owners[data->by_period[k]]] = data->by_period[k] + 1;
    for (int64_t k = 0; k < rows->count; k++) {
        const int32_t row = data->by_period[k], first = first_treated[owners[row]] - 1;
        const int32_t adoption = first < 0 ? NEVER : data->periods.of_row[first];
        data->adoption[data->units.of_row[row]] = adoption;
        if (!rows->treatments[row] && data->periods.of_row[row] >= adoption)
            return EW_REFUSE(
                host,
                "the treatment '%s' switches off: row %ld is treated, and row %ld of the same %s "
                "is not, though it is no earlier. This design is for a treatment that stays on; "
                "drop the rows from when it ends, or keep them as treated for the effect of "
                "having started",
                rows->schema->treatment_column, row_number(split, first), row_number(split, row),
                follows_units(data) ? "unit" : "cluster");
    }
    return EW_OK;
}

/* Beside a cohort, a treatment marks the treated rows, or all rows of those who ever adopt. */
static ew_status compare_treatment(const ew_host *host, const panel *data, const char *cohort) {
    const ew_rows *rows = data->split->rows;
    struct {
        int64_t count, row;
    } as_current = {0}, as_ever = {0};
    for (int64_t i = rows->count - 1; i >= 0; i--) {
        const int32_t unit = data->units.of_row[i], adoption = data->adoption[unit];
        if (rows->treatments[i] != (data->periods.of_row[i] >= adoption))
            as_current.count++, as_current.row = i;
        if (rows->treatments[i] ? adoption == NEVER : adopts(data, unit))
            as_ever.count++, as_ever.row = i;
    }
    if (as_current.count == 0 || as_ever.count == 0)
        return EW_OK;
    const int64_t row = as_current.count < as_ever.count ? as_current.row : as_ever.row;
    return EW_REFUSE(host,
                     "row %ld is %s by '%s', which does not agree with its '%s'; correct one of "
                     "them. A treatment may not switch off",
                     row_number(data->split, row), rows->treatments[row] ? "treated" : "untreated",
                     rows->schema->treatment_column, cohort);
}

static ew_status follow_cohorts(const ew_host *host, const char *name, panel *data) {
    const ew_split *split = data->split;
    int32_t *of_row = EW_NEW(host, int32_t, split->rows->count);
    if (!of_row)
        return EW_FAILED;
    EW_TRY(read_cohorts(host, split, name, &data->periods, of_row));
    for (int64_t i = 0; i < split->rows->count; i++) {
        const int32_t unit = data->units.of_row[i], first = data->first_row[unit];
        data->adoption[unit] = of_row[i];
        if (of_row[i] != of_row[first])
            return EW_REFUSE(host,
                             "rows %ld and %ld are of one unit but differ in '%s'; give its first "
                             "treated period in all its rows",
                             row_number(split, first), row_number(split, i), name);
    }
    host->release(host, of_row);
    const char *treatment = split->rows->schema->treatment_column;
    return treatment && *treatment ? compare_treatment(host, data, name) : EW_OK;
}

ew_status read_panel(const ew_host *host, const ew_split *split, panel_columns names, panel *made) {
    const ew_schema *schema = split->rows->schema;
    if (schema->treatment_kind != EW_TREATMENT_ARMS || schema->treatment_count != 2)
        return EW_REFUSE(host, "this design is for a treatment that is either on or off; name a "
                               "column with two values");
    if (!names.cohort && schema->treatment_column && !*schema->treatment_column)
        return EW_REFUSE(host, "nothing says who is treated; name the `treatment`, or the `cohort` "
                               "that holds each unit's first treated period");
    if (names.unit && strcmp(names.unit, names.period) == 0)
        return EW_REFUSE(host, "'%s' is named as both `unit` and `period`; name two columns",
                         names.unit);
    *made = (panel){.split = split};
    EW_TRY(read_periods(host, split, names.period, &made->periods));
    EW_TRY(read_units(host, names.unit, made));
    EW_TRY(sort_by_period(host, made));
    EW_TRY(find_first_rows(host, made));
    if (!(made->adoption = EW_NEW(host, int32_t, made->units.count)))
        return EW_FAILED;
    return names.cohort ? follow_cohorts(host, names.cohort, made) : follow_treatment(host, made);
}

ew_status use_all_rows(const ew_host *host, const void *settings, const ew_setting **list,
                       int64_t *count) {
    static const ew_setting NONE_HELD_OUT = {"test_fraction", .value = "0"};
    (void)host, (void)settings;
    *list = &NONE_HELD_OUT, *count = 1;
    return EW_OK;
}

ew_status require_earlier_periods(const ew_host *host, const panel *data, int64_t needed) {
    int64_t example = -1;
    for (int64_t unit = data->units.count - 1; unit >= 0; unit--) {
        if (!adopts(data, unit))
            continue;
        const int64_t first = data->periods.of_row[example = data->first_row[unit]];
        if (data->adoption[unit] - first >= needed)
            return EW_OK;
    }
    if (example < 0)
        return EW_REFUSE(host, "no unit is treated in any period of '%s'; add the later periods",
                         data->periods.column->name);
    if (needed > 1)
        return EW_REFUSE(host,
                         "no treated unit has the %ld periods before adoption that are needed, as "
                         "with that of row %ld; add earlier periods",
                         (long)needed, row_number(data->split, example));
    return EW_REFUSE(host,
                     "there is no period before adoption: every treated unit is so from its first "
                     "row, such as row %ld. Add earlier periods or, if the treatment marks those "
                     "who ever adopt, name as `cohort` %s",
                     row_number(data->split, example),
                     data->periods.count == 2 ? "that column, in place of `treatment`"
                                              : "a column with their first treated period");
}
