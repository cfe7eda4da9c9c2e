#include "table/audit.h"

#include "basics/text.h"

/* What to do about a flaw, where the column is in use and where a guess has left it out. */
static const struct {
    const char *if_used, *if_left_out;
} remedies[] = {
    [EW_SOUND] = {"", "unless it came after the treatment, make it a covariate"},
    [EW_USELESS] = {"unless it belongs, %s", ""},
    [EW_UNREADABLE] = {"unless it belongs, %s",
                       "if it could bear on both treatment and outcome, rewrite it as numbers, "
                       "dates or a few groups, under a name"},
    [EW_TOO_FINE] =
        {"rewrite it as numbers or fewer groups, or %s",
         "if it could bear on both treatment and outcome, rewrite it as numbers or fewer groups"},
    [EW_GROUPING] = {"name it as `cluster`, or %s", "name it as `cluster`"},
    [EW_FOLLOWS] = {"if it came after the treatment, %s",
                    "if it came before the treatment, make it a covariate"},
    [EW_SUSPECT] = {"%s only if it came after the treatment",
                    "if it came before the treatment, make it a covariate"},
    [EW_DOUBTFUL] = {"if it came after the treatment, %s",
                     "if it came before the treatment, make it a covariate"},
    [EW_NAMED_LABEL] = {"if so, list it under `categorical`", ""},
    [EW_LIKELY_LABEL] = {"if so, list it under `categorical`", ""},
};

/* A user who lists a column has answered the weaker questions about it. */
static int32_t level_of(const ew_column *column, ew_verdict verdict, int listed) {
    if (column->unconfirmed)
        return EW_LOG_WARNING;
    const int quiet = verdict == EW_NAMED_LABEL || (verdict == EW_USELESS && !listed) ||
                      (verdict == EW_DOUBTFUL && listed);
    return quiet ? EW_LOG_NOTE : EW_LOG_WARNING;
}

static ew_status tell_of_flaw(const ew_host *host, ew_column *column, const ew_flaw *flaw,
                              int listed) {
    const int as_category = column->is_covariate && column->keeping == EW_LABELS &&
                            (flaw->verdict >= EW_NAMED_LABEL || !flaw->verdict);
    if (!column->unconfirmed && (!flaw->reason || as_category))
        return EW_OK;
    if (column->is_covariate && !flaw->reason && !as_category)
        return EW_OK; /* the user has overruled the guess */
    const char *remedy = column->is_covariate ? remedies[flaw->verdict].if_used
                                              : remedies[flaw->verdict].if_left_out;
    if (as_category)
        remedy =
            "it is read as a category; if its numbers are amounts, remove it from `categorical`";
    const char *gap = strstr(remedy, "%s"),
               *removal = listed ? "remove it from `covariates`" : "list it under `exclude`";
    const char *remark = ew_format(
        host, "%s%s%s%.*s%s%s%s", flaw->reason ? flaw->reason : "awaits your check",
        column->is_covariate ? "" : "; it is left out", *remedy ? "; " : "",
        (int)(gap ? (size_t)(gap - remedy) : strlen(remedy)), remedy, gap ? removal : "",
        gap ? gap + 2 : "",
        column->unconfirmed ? ". Once you have checked, remove it from `unconfirmed`" : "");
    return ew_remark(host, column, level_of(column, flaw->verdict, listed), remark);
}

static ew_status tell_of_design(const ew_host *host, const ew_intake *intake) {
    const ew_design *design = &intake->found.design;
    const ew_texts *given = &intake->request->plan.cluster;
    ew_column *first = NULL;
    if (given->count > 0)
        EW_TRY(ew_table_column(host, intake->table, given->items[0], "for `cluster`", &first));
    if (first && first->unconfirmed)
        ew_log(
            host, EW_LOG_WARNING,
            "%s: %s; `cluster` widens the intervals for that, but cannot correct the effect. Once "
            "you have checked, remove '%s' from `unconfirmed`",
            intake->table->name,
            design->reason ? design->reason
                           : "the clusters may differ in ways that bear on both treatment and "
                             "outcome, and that the covariates miss",
            ew_excerpt_of(first->name).text);
    if (given->items || !design->reason)
        return EW_OK;
    const char *columns = ew_join(host, design->columns, design->column_count, ", ");
    if (columns)
        ew_log(
            host, EW_LOG_WARNING,
            "%s: %s. The intervals are too narrow until you set `cluster: [%s]`; if the rows are "
            "independent, set `cluster: []`",
            intake->table->name, design->reason, columns);
    return columns ? EW_OK : EW_FAILED;
}

static ew_status tell_of_gaps(const ew_host *host, const ew_covariate *covariates, int64_t count) {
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

ew_status ew_settle_covariates(const ew_host *host, ew_intake *intake, ew_covariate **covariates,
                               int64_t *count) {
    const ew_findings *found = &intake->found;
    const int listed = intake->request->covariates.items != NULL;
    *covariates = EW_NEW(host, ew_covariate, found->count);
    EW_TRY(*covariates ? tell_of_design(host, intake) : EW_FAILED);
    *count = 0;
    for (int64_t k = 0; k < found->count; k++) {
        ew_column *column = found->columns[k];
        const ew_verdict verdict = found->flaws[k].verdict;
        column->is_covariate &= listed || (verdict != EW_USELESS && verdict != EW_UNREADABLE);
        EW_TRY(tell_of_flaw(host, column, &found->flaws[k], listed));
        if (column->is_covariate)
            (*covariates)[(*count)++] = found->covariates[k];
    }
    if (*count == 0)
        ew_log(host, EW_LOG_WARNING, "%s: there are no covariates, so nothing is adjusted for",
               intake->table->name);
    return tell_of_gaps(host, *covariates, *count);
}

static const char *describe_covariate(const ew_host *host, const ew_covariate *covariate) {
    if (covariate->content != EW_NUMBERS)
        return ew_format(host, "a category of %ld levels", covariate->levels.count);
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
    return intake->request->covariates.items ? "not listed under `covariates`"
                                             : "listed under `exclude`";
}

ew_status ew_account_for_table(const ew_host *host, const ew_intake *intake, ew_data *data) {
    const ew_table *table = intake->table;
    ew_column_use *uses = EW_NEW(host, ew_column_use, table->column_count);
    const ew_column_use **list = EW_NEW(host, const ew_column_use *, table->column_count);
    const char **sentences = EW_NEW(host, const char *, EW_COUNT(intake->study.left_out));
    if (!uses || !list || !sentences)
        return EW_FAILED;
    for (int64_t k = 0; k < intake->found.count; k++) {
        const ew_column *column = intake->found.columns[k];
        if (column->is_covariate && !(uses[column->position - 1].reason =
                                          describe_covariate(host, &intake->found.covariates[k])))
            return EW_FAILED;
    }
    for (int64_t j = 0; j < table->column_count; j++) {
        const ew_column *column = &table->columns[j];
        const char *reason =
            uses[j].reason ? uses[j].reason : describe_column(host, intake, column);
        if (reason && column->remarks)
            reason = ew_format(host, "%s%sit %s", reason, *reason ? "; " : "", column->remarks);
        const char *role = column->role && column->is_covariate
                               ? ew_format(host, "%s and covariate", column->role)
                           : column->role         ? column->role
                           : column->is_covariate ? "covariate"
                                                  : "left out";
        if (!reason || !role)
            return EW_FAILED;
        uses[j] =
            (ew_column_use){sizeof uses[j], .name = column->name, .label = column->description,
                            .role = role, .reason = *reason ? reason : NULL};
        list[j] = &uses[j];
    }
    data->column_count = table->column_count;
    data->columns = list;
    memcpy(sentences, intake->study.left_out, sizeof intake->study.left_out);
    data->rows_left_out = (ew_texts){intake->study.left_out_count, sentences};
    return EW_OK;
}
