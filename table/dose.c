#include "table/dose.h"

#include "table/observations.h"

enum { MOST_NUMBERED_ARMS = 10, FEWEST_DOSES = 3, FEWEST_ROWS = 20 };

/* Counts no further than one past MOST_NUMBERED_ARMS. */
static int count_amounts(const ew_column *column, const uint8_t *chosen) {
    double seen[MOST_NUMBERED_ARMS + 1];
    int count = 0;
    for (int64_t i = 0; i < column->table->row_count && count < EW_COUNT(seen); i++) {
        const double amount = ew_cell_number(column, i);
        int is_new = isfinite(amount) && (!chosen || chosen[i]);
        for (int k = 0; k < count && is_new; k++)
            is_new = seen[k] != amount;
        if (is_new)
            seen[count++] = amount;
    }
    return count;
}

ew_status ew_guess_dose(const ew_host *host, const ew_column *column, ew_study_plan *plan) {
    if (plan->guess != EW_GUESS_ON || plan->treatment.count != 1 || plan->control ||
        column->is_category || count_amounts(column, NULL) <= MOST_NUMBERED_ARMS)
        return EW_OK;
    plan->dose = plan->treatment.items[0];
    plan->treatment = (ew_texts){0};
    ew_log(host, EW_LOG_NOTE,
           "the treatment '%s' has many different numbers, so it is taken as a `dose`; if they "
           "name arms, name the `control`",
           column->name);
    return EW_OK;
}

ew_status ew_read_dose(const ew_host *host, const ew_study_plan *plan, ew_study *study) {
    const ew_column *column = study->treatment_columns[0];
    const ew_table *table = study->table;
    if (plan->control || plan->propensity.count > 0)
        return EW_REFUSE(host, "`%s` is for a treatment with arms, not a `dose`; remove it",
                         plan->control ? "control" : "propensity");
    double *doses = EW_NEW(host, double, table->row_count);
    study->treatments = EW_NEW(host, int32_t, table->row_count);
    if (!doses || !study->treatments)
        return EW_FAILED;
    for (int64_t i = 0; i < table->row_count; i++) {
        if (study->usable[i] || study->unobserved[i])
            EW_TRY(ew_read_amount(host, column, i, &doses[i]));
    }
    const int amounts = count_amounts(column, study->usable);
    if (amounts < FEWEST_DOSES)
        return EW_REFUSE(host, "%s: the dose '%s' %s", table->path, column->name,
                         amounts == 1 ? "is constant; name a column that varies"
                                      : "has only two values; name it as `treatment` instead");
    if (study->usable_count < FEWEST_ROWS)
        return EW_REFUSE(host, "%s has only %ld usable rows of the %d that a dose needs; add rows",
                         table->path, study->usable_count, FEWEST_ROWS);
    study->doses = doses;
    study->schema->treatment_kind = EW_TREATMENT_DOSE;
    study->schema->treatment_count = 1;
    study->schema->treatment_names = &column->name;
    study->schema->treatment_column = column->name;
    return EW_OK;
}
