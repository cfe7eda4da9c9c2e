#include "table/copies.h"

#include "basics/text.h"
#include "table/groups.h"

static ew_status count_pairs(const ew_host *host, const ew_groups *groups, double *pairs) {
    int32_t *sizes = EW_NEW(host, int32_t, groups->count + 1);
    if (!sizes)
        return EW_FAILED;
    *pairs = 0;
    for (int64_t i = 0; i < groups->row_count; i++)
        *pairs += sizes[groups->of_row ? groups->of_row[i] : 0]++;
    host->release(host, sizes);
    return EW_OK;
}

/* Notes in `design`, if it is given, each column that tells more rows apart. */
static ew_status divide(const ew_host *host, const ew_column *column, ew_groups *groups,
                        ew_design *design) {
    const int64_t before = groups->count;
    if (before < groups->row_count)
        EW_TRY(ew_divide_groups(host, column, groups));
    if (design && groups->count > before && design->column_count < EW_MOST_CLUSTER_COLUMNS)
        design->columns[design->column_count++] = column->name;
    return EW_OK;
}

/* A copy may have been given its own number, so ids do not count. */
static ew_status divide_by_covariates(const ew_host *host, const ew_findings *found,
                                      ew_groups *groups, ew_design *design) {
    for (int64_t k = 0; k < found->count; k++)
        if (found->flaws[k].verdict != EW_USELESS && found->flaws[k].verdict != EW_UNWANTED &&
            *found->columns[k]->name)
            EW_TRY(divide(host, found->columns[k], groups, design));
    return EW_OK;
}

static ew_status divide_by_observations(const ew_host *host, const ew_study *study,
                                        ew_groups *groups, ew_design *design) {
    EW_TRY(divide(host, study->outcome_column, groups, design));
    for (int64_t k = 0; k < ew_treatment_width(study->schema); k++)
        EW_TRY(divide(host, study->treatment_columns[k], groups, design));
    return EW_OK;
}

/* Rows with the same covariates are copies if they share their treatment and outcome far more often
 * than any two rows do. */
static ew_status has_copies(const ew_host *host, const ew_sample *sample, const ew_findings *found,
                            int *has) {
    ew_groups groups = {sample->rows, .row_count = sample->count}, observations = groups;
    double alike, same, agreeing;
    EW_TRY(divide_by_covariates(host, found, &groups, NULL));
    EW_TRY(count_pairs(host, &groups, &alike));
    if (alike == 0)
        return EW_OK;
    EW_TRY(divide_by_observations(host, sample->study, &groups, NULL));
    EW_TRY(count_pairs(host, &groups, &same));
    EW_TRY(divide_by_observations(host, sample->study, &observations, NULL));
    EW_TRY(count_pairs(host, &observations, &agreeing));
    const double chance = agreeing / (sample->count * (sample->count - 1) / 2.0);
    const double copies = (double)(sample->count - groups.count);
    *has = (same > 20 * chance * alike + 5 && copies > 5) ||
           (alike - same <= 0.1 * (1 - chance) * alike && -copies * log(chance) > 15);
    return EW_OK;
}

ew_status ew_find_copies(const ew_host *host, const ew_sample *sample, ew_findings *found) {
    const ew_study *study = sample->study;
    int has = 0;
    EW_TRY(has_copies(host, sample, found, &has));
    if (!has)
        return EW_OK;
    int64_t *rows = EW_NEW(host, int64_t, study->usable_count);
    ew_groups groups = {rows, .of_row = EW_NEW(host, int32_t, study->usable_count)};
    if (!rows || !groups.of_row)
        return EW_FAILED;
    for (int64_t i = 0; i < study->table->row_count; i++)
        if (study->usable[i])
            rows[groups.row_count++] = i;
    ew_design design = {.needs_warning = 1};
    EW_TRY(divide_by_observations(host, study, &groups, &design));
    EW_TRY(divide_by_covariates(host, found, &groups, &design));
    int64_t copy = 0; /* until the first, each row is its own group */
    while (copy < groups.row_count - 1 && groups.of_row[copy] == copy)
        copy++;
    design.reason = ew_format(
        host, "%ld of the %ld rows are copies, as %s is of %s, and a copy adds no evidence",
        groups.row_count - groups.count, groups.row_count,
        ew_row_text(study->table, rows[copy]).text,
        ew_row_text(study->table, rows[groups.of_row[copy]]).text);

    /* Larger groups that were found hold their copies. Smaller ones are only the copies again. */
    ew_groups before = {rows, .row_count = groups.row_count};
    for (int64_t k = 0; k < found->design.column_count; k++) {
        ew_column *column;
        EW_TRY(ew_table_column(host, study->table, found->design.columns[k], "for `cluster`",
                               &column));
        EW_TRY(ew_divide_groups(host, column, &before));
    }
    if (before.count == 0 || before.count > 0.6 * groups.count)
        found->design = design;
    else
        found->design.reason = design.reason, found->design.needs_warning = 1;
    return design.reason ? EW_OK : EW_FAILED;
}
