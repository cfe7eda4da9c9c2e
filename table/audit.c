#include "table/audit.h"

#include <elsewise/sdk/memory.h>

static int is_constant(const ew_covariate *covariate) {
    const ew_profile *profile = &covariate->profile;
    if (covariate->content != EW_NUMBERS)
        return covariate->levels.count + (covariate->levels.missing > 0) <= 1;
    return profile->numbers == 0 || (profile->low == profile->high && profile->missing == 0);
}

/* pandas and R write an index, or names of rows, before the first column. */
static ew_status tell_of_unnamed(const ew_host *host, const ew_intake *intake) {
    for (int64_t j = 0; j < intake->table->column_count; j++) {
        ew_column *column = &intake->table->columns[j];
        if (*column->name || column->storage == EW_SKIPPED)
            continue;
        const ew_study *study = &intake->study;
        ew_groups values = {.row_count = intake->table->row_count};
        EW_TRY(ew_divide_groups(host, column, &values));
        const int is_index =
            j == 0 && ew_profile_column(column, study->usable).whole &&
            (3 * values.count > study->usable_count || values.count > EW_MOST_LEVELS);
        if (is_index)
            EW_TRY(ew_remark(host, column, EW_LOG_NOTE,
                             "has no name, like an index, and is left out"));
        else if (values.count > 1)
            EW_TRY(ew_remark(host, column, EW_LOG_WARNING,
                             "has values but no name in the header, and is left out; if it could "
                             "bear on both treatment and outcome, give it a name"));
    }
    return EW_OK;
}

static ew_status tell_of_missing(const ew_host *host, const ew_covariate *covariates,
                                 int64_t count) {
    const char **names = EW_NEW(host, const char *, count);
    if (!names)
        return EW_FAILED;
    int64_t columns = 0;
    for (int64_t k = 0; k < count; k++) {
        const ew_covariate *covariate = &covariates[k];
        const int64_t missing = covariate->content == EW_NUMBERS ? covariate->profile.missing
                                                                 : covariate->levels.missing;
        if (missing == 0)
            continue;
        names[columns] =
            ew_format(host, "'%s' (%ld)", ew_excerpt_of(covariate->column->name).text, missing);
        if (!names[columns++])
            return EW_FAILED;
    }
    const char *list = ew_join(host, names, columns, ", ");
    if (list && columns > 0)
        ew_log(host, EW_LOG_NOTE,
               "missing values are imputed from the training rows, with an indicator, in %s", list);
    return list ? EW_OK : EW_FAILED;
}

ew_status ew_settle_covariates(const ew_host *host, ew_intake *intake) {
    EW_TRY(tell_of_unnamed(host, intake));
    int64_t count = 0;
    for (int64_t k = 0; k < intake->covariate_count; k++) {
        ew_column *column = intake->columns[k];
        ew_covariate covariate = intake->covariates[k];
        if (intake->study.caveat_count > 0) { /* there are fewer rows now */
            const ew_covariate before = covariate;
            EW_TRY(ew_inspect_covariate(host, column, intake->study.usable, &covariate));
            covariate.content = before.content;
            covariate.clock = before.clock;
        }
        if (is_constant(&covariate) && !(column->uses & EW_USE_LISTED)) {
            column->uses &= ~(uint32_t)EW_USE_COVARIATE;
            EW_TRY(ew_remark(host, column, EW_LOG_NOTE,
                             covariate.profile.missing == intake->study.usable_count
                                 ? "is empty, and is left out"
                                 : "is constant, and is left out"));
            continue;
        }
        intake->columns[count] = column;
        intake->covariates[count++] = covariate;
    }
    intake->covariate_count = count;
    if (count == 0 && intake->request->within.count + intake->request->plan.roles.texts.count == 0)
        ew_log(host, EW_LOG_WARNING, "%s: there are no covariates, so nothing is adjusted for",
               intake->table->name);
    return tell_of_missing(host, intake->covariates, count);
}

static const char *describe_covariate(const ew_host *host, const ew_covariate *covariate) {
    if (covariate->content != EW_NUMBERS)
        return ew_format(host, "a category of %ld levels", covariate->levels.count);
    if (covariate->clock)
        return "dates, with their hour, weekday and month where those vary";
    return ew_is_flag(&covariate->profile) ? "a flag of 0 and 1" : "numbers";
}

static const char *describe_column(const ew_host *host, const ew_intake *intake,
                                   const ew_column *column) {
    const ew_study *study = &intake->study;
    if (column == study->outcome_column)
        return study->direction;
    if (column == study->treatment_columns[0] && study->arms.count > 0)
        return ew_format(host, "the control is '%s'",
                         ew_excerpt_of(study->arms.items[0].name).text);
    if (column->role)
        return strcmp(column->role, "cluster")
                   ? ""
                   : ew_format(host, "%ld clusters", intake->roles.cluster_count);
    if (column->remarks)
        return "";
    return column->uses & EW_USE_EXCLUDED ? "listed under `exclude`"
           : *column->name                ? "not listed under `covariates`"
                                          : "";
}

ew_status ew_account_for_table(const ew_host *host, const ew_intake *intake, ew_data *data) {
    const ew_table *table = intake->table;
    ew_column_use *uses = EW_NEW(host, ew_column_use, table->column_count);
    const ew_column_use **list = EW_NEW(host, const ew_column_use *, table->column_count);
    const char **listed = EW_NEW(host, const char *, table->column_count + 1);
    ew_study *study = EW_NEW(host, ew_study, 1); /* its sentences must outlive the caller's */
    if (!uses || !list || !listed || !study)
        return EW_FAILED;
    data->listed_covariates = (ew_texts){0, listed};
    for (int64_t k = 0; k < intake->covariate_count; k++)
        if (!(uses[intake->columns[k]->position - 1].reason =
                  describe_covariate(host, &intake->covariates[k])))
            return EW_FAILED;
    for (int64_t j = 0; j < table->column_count; j++) {
        const ew_column *column = &table->columns[j];
        const char *reason =
            uses[j].reason ? uses[j].reason : describe_column(host, intake, column);
        if (reason && column->remarks)
            reason = ew_format(host, "%s%sit %s", reason, *reason ? "; " : "", column->remarks);
        const int is_covariate = (column->uses & EW_USE_COVARIATE) != 0;
        const char *role = column->role && is_covariate
                               ? ew_format(host, "%s and covariate", column->role)
                           : column->role ? column->role
                           : is_covariate ? "covariate"
                                          : "left out";
        if (!reason || !role)
            return EW_FAILED;
        uses[j] =
            (ew_column_use){sizeof uses[j], .name = column->name, .label = column->description,
                            .role = role, .reason = *reason ? reason : NULL};
        list[j] = &uses[j];
        if (is_covariate && column->uses & EW_USE_LISTED)
            listed[data->listed_covariates.count++] = column->name;
    }
    data->column_count = table->column_count;
    data->columns = list;
    *study = intake->study;
    data->rows_left_out = (ew_texts){study->left_out_count, study->left_out};
    data->caveats = (ew_texts){study->caveat_count, study->caveats};
    return EW_OK;
}
