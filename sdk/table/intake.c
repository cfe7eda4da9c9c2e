#include "table/intake.h"

#include "table/names.h"
#include "table/screen.h"

static void add_to_screen(ew_intake *intake, ew_column *column, ew_keeping keeping) {
    column->keeping = keeping;
    intake->found.columns[intake->found.count++] = column;
}

static ew_status refuse_second_part(const ew_host *host, const ew_column *column,
                                    const char *option) {
    return EW_REFUSE(
        host, "%s: column '%s' is listed under `%s`, but already has a part as %s; list it once",
        column->table->path, column->name, option,
        column->is_covariate ? "covariate" : column->role);
}

static ew_status choose_truth(const ew_host *host, ew_table *table, ew_intake *intake) {
    const ew_texts *names = &intake->request->truth;
    for (int64_t k = 0; k < names->count; k++) {
        EW_TRY(ew_table_column(host, table, names->items[k], "under `truth`", &intake->truth[k]));
        if (intake->truth[k]->role)
            return refuse_second_part(host, intake->truth[k], "truth");
        intake->truth[k]->role = "truth";
        intake->truth[k]->keeping = EW_EXACT;
    }
    return EW_OK;
}

static ew_status choose_listed(const ew_host *host, ew_table *table, ew_intake *intake) {
    const ew_intake_request *request = intake->request;
    if (request->exclude.count > 0)
        return EW_REFUSE(host, "csv takes `covariates` or `exclude`, not both; remove one");
    for (int64_t k = 0; k < request->covariates.count; k++) {
        ew_column *column;
        EW_TRY(ew_table_column(host, table, request->covariates.items[k], "under `covariates`",
                               &column));
        if (column->is_covariate ||
            (column->role && ew_is_one_of(column->role, "treatment|dose|outcome|truth")))
            return refuse_second_part(host, column, "covariates");
        column->is_covariate = 1;
        add_to_screen(intake, column, column->role ? EW_EXACT : EW_COMPACT);
    }
    return EW_OK;
}

static ew_status choose_the_rest(const ew_host *host, ew_table *table, ew_intake *intake) {
    const ew_texts *exclude = &intake->request->exclude;
    ew_words excluded = {0};
    for (int64_t k = 0, position; k < exclude->count; k++) {
        const char *name = exclude->items[k];
        ew_column *column = NULL;
        if (*name && ew_words_find(&table->index.exact, name) < 0) /* an exact one may repeat */
            EW_TRY(ew_table_column(host, table, name, "to exclude", &column));
        EW_TRY(ew_words_add(host, &excluded, column ? column->name : name, &position));
    }
    for (ew_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->role || ew_words_find(&excluded, column->name) >= 0)
            continue;
        ew_column *only = column;
        if (*column->name)
            EW_TRY(ew_table_column(host, table, column->name, "as a covariate", &only));
        column->is_covariate = *column->name != 0;
        add_to_screen(intake, column, column->is_covariate ? EW_COMPACT : EW_LABELS);
    }
    return EW_OK;
}

/* Columns that are no covariates are still read if they await the user's word, or if they may name
 * clusters that the user has not. */
static ew_status choose_others(const ew_host *host, ew_table *table, ew_intake *intake) {
    const ew_intake_request *request = intake->request;
    for (int64_t k = 0; k < request->unconfirmed.count; k++) {
        ew_column *column;
        EW_TRY(ew_table_column(host, table, request->unconfirmed.items[k], "under `unconfirmed`",
                               &column));
        column->unconfirmed = 1;
        if (column->keeping == EW_SKIPPED)
            add_to_screen(intake, column, EW_COMPACT);
    }
    for (int64_t j = 0, position; j < table->column_count && !request->plan.cluster.items; j++) {
        ew_column *column = &table->columns[j];
        if (column->keeping != EW_SKIPPED || !*column->name || !ew_thing_named(column->name))
            continue;
        EW_TRY(ew_index_find(host, &table->index, column->name, &position));
        if (position == j)
            add_to_screen(intake, column, EW_LABELS);
    }
    return EW_OK;
}

/* SPSS's WEIGHT BY is the file's own word, and no guess. An empty `weights` declines it. */
static ew_status settle_weights(const ew_host *host, const ew_table *table, ew_intake *intake) {
    ew_intake_request *settled = EW_NEW(host, ew_intake_request, 1);
    if (!settled)
        return EW_FAILED;
    *settled = *intake->request;
    const char *asked = settled->plan.weights;
    settled->plan.weights = !asked ? table->weights : *asked ? asked : NULL;
    if (!asked && table->weights)
        ew_log(host, EW_LOG_NOTE,
               "%s was saved under WEIGHT BY, so column '%s' is the `weights`; for none, set "
               "`weights: \"\"`",
               table->name, ew_excerpt_of(table->weights).text);
    intake->request = settled;
    return EW_OK;
}

static ew_status choose_columns(const ew_host *host, ew_table *table, void *context) {
    ew_intake *intake = context;
    EW_TRY(settle_weights(host, table, intake));
    const ew_intake_request *request = intake->request;
    intake->found.columns = EW_NEW(host, ew_column *, table->column_count);
    intake->truth = EW_NEW(host, ew_column *, request->truth.count);
    if (!intake->found.columns || !intake->truth)
        return EW_FAILED;
    EW_TRY(ew_study_keep(host, table, &request->plan));
    EW_TRY(ew_roles_keep(host, table, &request->plan));
    EW_TRY(choose_truth(host, table, intake));
    EW_TRY(request->covariates.items ? choose_listed(host, table, intake)
                                     : choose_the_rest(host, table, intake));
    for (int64_t k = 0; k < request->categorical.count; k++) {
        ew_column *column;
        EW_TRY(ew_table_column(host, table, request->categorical.items[k], "for `categorical`",
                               &column));
        if (column->is_covariate)
            column->keeping = EW_LABELS;
    }
    return choose_others(host, table, intake);
}

ew_status ew_take_in(const ew_host *host, const ew_intake_request *request, ew_intake *intake) {
    *intake = (ew_intake){.request = request};
    ew_table_request reading = {request->path,
                                .names = request->columns,
                                .decimal = request->decimal,
                                .date_order = request->dates,
                                .missing = request->missing,
                                .encoding = request->encoding,
                                .choose = choose_columns,
                                .context = intake};
    EW_TRY(ew_study_names(host, &request->plan, &reading.needed));
    EW_TRY(ew_table_read(host, &reading, &intake->table));
    request = intake->request;
    EW_TRY(ew_study_read(host, intake->table, &request->plan, &intake->study));
    EW_TRY(ew_roles_read(host, &request->plan, &intake->study, &intake->roles));
    return ew_screen(host, &request->plan, &intake->study, &intake->roles.clusters, &intake->found);
}
