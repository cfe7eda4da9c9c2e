#include "event_study.h"

#include <elsewise/sdk/inference.h>
#include <math.h>

enum { OVERALL, OF_COHORT, OF_EVENT, MEAN_COUNT };

typedef struct {
    const did_plan *plan;
    const panel *data;
    event_study *found;
    int64_t clusters;
    int32_t *cluster_of_unit;
    int32_t *base_rows;        /* each unit's row in the cohort's base period, or -1 */
    comparison later, earlier; /* the second is for cross-sections */
    average *events;           /* and then the overall mean */
} workspace;

static bool is_control(const did_plan *plan, int32_t adoption, int64_t last_period) {
    const int64_t until = plan->uses_not_yet ? last_period : plan->data->periods.count - 1;
    return adoption > until + plan->anticipation;
}

/* A unit that is followed gives its change since the base period, and the covariates and weight
 * that it had then, which the treatment cannot have moved. */
static contrast compare_in(const workspace *work, int32_t cohort, int64_t period,
                           int64_t last_period, comparison *made) {
    const did_plan *plan = work->plan;
    const panel *data = work->data;
    const ew_rows *rows = data->split->rows;
    made->count = 0;
    made->tilts = plan->tilts;
    for (int64_t k = data->starts[period]; k < data->starts[period + 1]; k++) {
        const int32_t row = data->by_period[k], unit = data->units.of_row[row];
        const int32_t base = follows_units(data) ? work->base_rows[unit] : row;
        const bool treated = data->adoption[unit] == cohort;
        if (base < 0 || !(treated || is_control(plan, data->adoption[unit], last_period)) ||
            (plan->group_of_row && plan->group_of_row[data->first_row[unit]] != plan->group))
            continue;
        for (int j = 0; j < plan->covariate_count; j++)
            made->x[made->count * made->width + 1 + j] =
                rows->covariates[base * rows->schema->feature_count + plan->covariates[j]];
        made->members[made->count++] =
            (member){unit, treated, rows->outcomes[row] - (base == row ? 0 : rows->outcomes[base]),
                     .weight = ew_weight_of(rows, base)};
    }
    return compare(made);
}

static void add_cell(workspace *work, int32_t cohort, int64_t period, average *of_cohort) {
    event_study *found = work->found;
    const int64_t base = cohort - 1 - work->plan->anticipation;
    const int64_t last = period > base ? period : base;
    const bool is_treated = period >= cohort, in_group = work->plan->group_of_row;
    if (period == base || (in_group && !is_treated))
        return;
    contrast cell = compare_in(work, cohort, period, last, &work->later);
    if (!follows_units(work->data))
        cell.value -= compare_in(work, cohort, base, last, &work->earlier).value;
    if (isnan(cell.value))
        return;
    average *const means[MEAN_COUNT] = {
        [OVERALL] = is_treated ? &work->events[found->count] : NULL,
        [OF_COHORT] = is_treated && !in_group ? of_cohort : NULL,
        [OF_EVENT] = in_group ? NULL : &work->events[period - cohort - found->earliest]};
    for (int k = 0; k < MEAN_COUNT; k++) {
        if (!means[k])
            continue;
        add_contrast(means[k], &work->later, work->cluster_of_unit, cell, cohort);
        add_influence(means[k], &work->earlier, work->cluster_of_unit, -cell.weight);
    }
    if (!is_treated)
        return;
    for (int64_t k = 0; k < work->later.count; k++)
        found->treated_rows += work->later.members[k].treated;
    found->unadjusted += cell.weight * cell.unadjusted;
    found->stranded += cell.weight * cell.stranded;
}

static ew_status study_cohort(const ew_host *host, workspace *work, int32_t cohort) {
    const panel *data = work->data;
    const int64_t base = cohort - 1 - work->plan->anticipation;
    memset(work->base_rows, -1, data->units.count * sizeof *work->base_rows);
    for (int64_t k = data->starts[base]; k < data->starts[base + 1]; k++)
        work->base_rows[data->units.of_row[data->by_period[k]]] = data->by_period[k];
    average mean;
    double *shifts = EW_NEW(host, double, work->clusters);
    if (!shifts)
        return EW_FAILED;
    EW_TRY(start_average(host, work->clusters, shifts, &mean));
    for (int64_t period = 0; period < data->periods.count; period++)
        add_cell(work, cohort, period, &mean);
    work->found->cohorts[cohort] = finish_average(host, &mean);
    host->release(host, shifts);
    return host->progress(host, (cohort + 1.0) / data->periods.count);
}

static ew_status prepare(const ew_host *host, workspace *work) {
    const panel *data = work->data;
    const int32_t *clusters = data->split->rows->clusters;
    work->cluster_of_unit = EW_NEW(host, int32_t, 2 * data->units.count);
    if (!work->cluster_of_unit)
        return EW_FAILED;
    work->base_rows = work->cluster_of_unit + data->units.count;
    for (int32_t unit = 0; unit < data->units.count; unit++) {
        const int32_t cluster = clusters ? clusters[data->first_row[unit]] : unit;
        work->cluster_of_unit[unit] = cluster;
        work->clusters = cluster < work->clusters ? work->clusters : cluster + 1;
    }
    int64_t most = 0;
    for (const int64_t *start = data->starts; start < data->starts + data->periods.count; start++)
        most = start[1] - start[0] > most ? start[1] - start[0] : most;
    EW_TRY(make_comparison(host, most, work->plan->covariate_count, &work->later));
    return make_comparison(host, follows_units(data) ? 0 : most, work->plan->covariate_count,
                           &work->earlier);
}

/* Marks the cohorts that have a base period with a weight, and finds the range of events. */
static void find_cohorts(const did_plan *plan, event_study *found) {
    const panel *data = plan->data;
    int64_t first = data->periods.count, last = 0;
    for (int64_t t = 0; t < data->periods.count; t++)
        found->cohorts[t].value = NAN;
    for (int64_t unit = 0; unit < data->units.count; unit++) {
        const int32_t cohort = data->adoption[unit];
        if (!adopts(data, unit) || cohort <= plan->anticipation)
            continue;
        found->cohorts[cohort].weight = 1;
        first = cohort < first ? cohort : first, last = cohort > last ? cohort : last;
    }
    found->earliest = -last;
    found->base = last - 1 - plan->anticipation;
    found->count = plan->group_of_row ? 0 : data->periods.count - first + last;
}

ew_status study_events(const ew_host *host, const did_plan *plan, event_study *found) {
    const int64_t periods = plan->data->periods.count;
    workspace work = {plan, plan->data, .found = found};
    *found = (event_study){.cohorts = EW_NEW(host, summary, periods)};
    if (!found->cohorts)
        return EW_FAILED;
    find_cohorts(plan, found);
    EW_TRY(prepare(host, &work));
    const int64_t means = found->count + 1;
    double *shifts = EW_NEW(host, double, (means * work.clusters));
    work.events = EW_NEW(host, average, means);
    found->events = EW_NEW(host, summary, means);
    found->covariance = EW_NEW(host, double, (means * means));
    if (!shifts || !work.events || !found->events || !found->covariance)
        return EW_FAILED;
    for (int64_t k = 0; k < means; k++)
        EW_TRY(start_average(host, work.clusters, shifts + k * work.clusters, &work.events[k]));

    for (int32_t cohort = 0; cohort < periods; cohort++)
        if (found->cohorts[cohort].weight > 0)
            EW_TRY(study_cohort(host, &work, cohort));

    for (int64_t k = 0; k < means; k++)
        found->events[k] = finish_average(host, &work.events[k]);
    found->overall = found->events[found->count];
    found->unadjusted /= found->overall.weight, found->stranded /= found->overall.weight;
    const ew_sampling sample = {
        .ways = 1, .starts = {0, work.clusters}, .cluster_limit = work.clusters};
    ew_covariance_matrix(&sample, shifts, (int)means, found->covariance);
    const void *const large[] = {shifts, work.cluster_of_unit, work.later.members, work.later.x,
                                 work.later.scaled};
    for (int64_t k = 0; k < EW_COUNT(large); k++)
        host->release(host, large[k]);
    return EW_OK;
}
