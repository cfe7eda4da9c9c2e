/* A user's own table. The reading itself is in sdk/table, which `elsewise predict` shares. */
#include "basics/text.h"
#include "table/holdout.h"
#include "table/roles.h"
#include "table/screen.h"

#include <elsewise/frame.h>

enum { HIGHER, LOWER };

typedef struct {
    const char *path, *outcome, *control, *positive, *weights, *instrument;
    ew_texts treatment, covariates, exclude, categorical, columns, truth, cluster, propensity;
    int32_t better, decimal;
    double test_fraction;
} settings;

static const ew_option options[] = {
    {"path", EW_PATH(settings, path), .required = EW_UNLESS_FRAME,
     .help = "The file, which may be gzipped"},
    {"treatment", EW_TEXTS(settings, treatment), .required = 1,
     .help = "One column with two or more arms, or a list of 0/1 columns for a bundle"},
    {"outcome", EW_TEXT(settings, outcome), .required = 1, .help = "The outcome's column"},
    {"covariates", EW_TEXTS(settings, covariates),
     .help = "Columns measured before treatment; by default all the others"},
    {"exclude", EW_TEXTS(settings, exclude), .help = "Columns that are not covariates"},
    {"categorical", EW_TEXTS(settings, categorical),
     .help = "Covariates whose numbers are labels, not amounts"},
    {"control", EW_TEXT(settings, control),
     .help = "The reference arm; by default the lowest number, false, or a name such as placebo"},
    {"positive", EW_TEXT(settings, positive),
     .help = "The value of a text outcome that counts as 1"},
    {"better", EW_CHOICE(settings, better), .fallback = "higher", .choices = "higher|lower",
     .help = "Which outcomes recommendations seek"},
    {"weights", EW_TEXT(settings, weights), .help = "A column of sampling weights, on any scale"},
    {"cluster", EW_TEXTS(settings, cluster),
     .help = "Rows that share this column's value, or all of a list's, are not independent"},
    {"propensity", EW_TEXTS(settings, propensity),
     .help = "The known chance of treatment: a column or a number, or one for each arm but the "
             "control"},
    {"instrument", EW_TEXT(settings, instrument),
     .help = "A two-valued column that moves the outcome only through the treatment"},
    {"columns", EW_TEXTS(settings, columns), .help = "Names, for a file without a header"},
    {"truth", EW_TEXTS(settings, truth),
     .help = "Columns with each arm's true mean, the control's first; for scoring only"},
    {"test_fraction", EW_REAL(settings, test_fraction), .fallback = "0.2", .low = 0, .high = 0.95,
     .help = "The share of each arm that is held out; 0 trains on all rows"},
    {"decimal", EW_CHOICE(settings, decimal), .fallback = "auto", .choices = "auto|point|comma",
     .help = "The decimal mark, if the file leaves it in doubt"},
};

typedef struct {
    const settings *set;
    ew_study_plan plan;
    ew_column **covariates, **truth;
    int64_t covariate_count;
} selection;

/* An empty list that the user wrote is not the same as none. */
static int lists_covariates(const settings *set) {
    return set->covariates.items != NULL;
}

static ew_status claim(const ew_host *host, ew_table *table, const char *name, const char *purpose,
                       ew_keeping keeping, ew_column **column) {
    EW_TRY(ew_table_column(host, table, name, purpose, column));
    if ((*column)->keeping != EW_SKIPPED)
        return EW_REFUSE(host,
                         "%s: column '%s' is listed %s, but already has a part as treatment, "
                         "outcome, truth or covariate; list it once",
                         table->path, (*column)->name, purpose);
    (*column)->keeping = keeping;
    (*column)->is_covariate = keeping == EW_COMPACT;
    return EW_OK;
}

static ew_status choose_listed(const ew_host *host, ew_table *table, selection *chosen) {
    const settings *set = chosen->set;
    if (set->exclude.count > 0)
        return EW_REFUSE(host, "csv takes `covariates` or `exclude`, not both; remove one");
    for (int64_t k = 0; k < set->covariates.count; k++) {
        ew_column *column;
        EW_TRY(ew_keep_listed_covariate(host, table, set->covariates.items[k], &column));
        chosen->covariates[chosen->covariate_count++] = column;
    }
    return EW_OK;
}

static ew_status choose_the_rest(const ew_host *host, ew_table *table, selection *chosen) {
    const ew_texts *exclude = &chosen->set->exclude;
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
        if (column->keeping != EW_SKIPPED || ew_words_find(&excluded, column->name) >= 0)
            continue;
        if (*column->name)
            EW_TRY(claim(host, table, column->name, "as a covariate", EW_COMPACT,
                         &chosen->covariates[chosen->covariate_count++]));
        else
            ew_log(host, EW_LOG_NOTE, "%s: column %ld has no name, like an index, and is left out",
                   table->path, column->position);
    }
    return EW_OK;
}

static ew_status choose_columns(const ew_host *host, ew_table *table, void *context) {
    selection *chosen = context;
    const settings *set = chosen->set;
    chosen->covariates = EW_NEW(host, ew_column *, table->column_count);
    chosen->truth = EW_NEW(host, ew_column *, set->truth.count);
    if (!chosen->covariates || !chosen->truth)
        return EW_FAILED;
    EW_TRY(ew_study_keep(host, table, &chosen->plan));
    EW_TRY(ew_roles_keep(host, table, &chosen->plan));
    for (int64_t k = 0; k < set->truth.count; k++) {
        EW_TRY(
            claim(host, table, set->truth.items[k], "under `truth`", EW_EXACT, &chosen->truth[k]));
        chosen->truth[k]->role = "truth";
    }
    EW_TRY(lists_covariates(set) ? choose_listed(host, table, chosen)
                                 : choose_the_rest(host, table, chosen));
    for (int64_t k = 0; k < set->categorical.count; k++) {
        ew_column *column;
        EW_TRY(
            ew_table_column(host, table, set->categorical.items[k], "for `categorical`", &column));
        if (column->is_covariate)
            column->keeping = EW_LABELS;
    }
    return EW_OK;
}

/* Warns of each flawed column. A useless one is left out, unless the user asked for it. */
static ew_status screen(const ew_host *host, const selection *chosen, const ew_study *study,
                        ew_covariate **covariates, int64_t *count) {
    ew_flaw *flaws;
    EW_TRY(ew_screen(host, study, chosen->covariates, chosen->covariate_count, covariates, &flaws));
    *count = 0;
    for (int64_t k = 0; k < chosen->covariate_count; k++) {
        const int listed = lists_covariates(chosen->set), left_out = flaws[k].useless && !listed;
        if (flaws[k].reason)
            ew_log(host, EW_LOG_WARNING, "%s: column '%s' %s; %s", study->table->path,
                   ew_excerpt_of(chosen->covariates[k]->name).text, flaws[k].reason,
                   left_out ? "it is left out"
                   : listed ? "unless it belongs, remove it from `covariates`"
                            : "unless it belongs, list it under `exclude`");
        if (!left_out)
            (*covariates)[(*count)++] = (*covariates)[k];
    }
    return EW_OK;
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

/* The one column whose name ends with the arm's, as mu1 does with 1, or -1. */
static int64_t named_for(const char *arm, ew_column *const *truth, int64_t count) {
    int64_t found = -1, matches = 0;
    for (int64_t k = 0; k < count; k++) {
        const int64_t start = (int64_t)strlen(truth[k]->name) - (int64_t)strlen(arm);
        if (start >= 0 && strcasecmp(truth[k]->name + start, arm) == 0)
            found = k, matches++;
    }
    return matches == 1 ? found : -1;
}

static ew_status read_truth(const ew_host *host, const selection *chosen, const ew_study *study,
                            const double **truth) {
    const ew_schema *schema = study->schema;
    const int64_t arms = schema->treatment_count, rows = study->table->row_count;
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE)
        return EW_REFUSE(host, "`truth` is for a treatment with arms, not a bundle; remove it");
    if (chosen->set->truth.count != arms)
        return EW_REFUSE(host, "`truth` needs a column for each of the %ld arms, %s, but lists %ld",
                         arms, ew_list_levels(&study->arms).text, chosen->set->truth.count);
    double *means = EW_NEW(host, double, rows *arms);
    uint8_t *taken = EW_NEW(host, uint8_t, arms);
    if (!means || !taken)
        return EW_FAILED;
    int by_name = 1;
    for (int64_t arm = 0; arm < arms && by_name; arm++) {
        const int64_t k = named_for(schema->treatment_names[arm], chosen->truth, arms);
        by_name = k >= 0 && !taken[k]++;
    }
    for (int64_t arm = 0; arm < arms; arm++) {
        const char *name = schema->treatment_names[arm];
        const ew_column *column =
            chosen->truth[by_name ? named_for(name, chosen->truth, arms) : arm];
        if (!by_name)
            ew_log(host, EW_LOG_NOTE, "column '%s' is the truth for arm '%s'", column->name, name);
        for (int64_t i = 0; i < rows; i++)
            if (study->usable[i])
                EW_TRY(ew_require_number(host, column, i, &means[i * arms + arm]));
    }
    *truth = means;
    return EW_OK;
}

static ew_status fit_features(const ew_host *host, const selection *chosen, const ew_study *study,
                              const uint8_t *training) {
    ew_covariate *covariates;
    int64_t count;
    EW_TRY(screen(host, chosen, study, &covariates, &count));
    EW_TRY(ew_fit_features(host, covariates, count, training, study->schema));
    if (count == 0)
        ew_log(host, EW_LOG_WARNING, "%s: there are no covariates, so nothing is adjusted for",
               study->table->path);
    return tell_of_gaps(host, covariates, count);
}

static ew_status load(const ew_host *host, const void *given, const ew_replicate *replicate,
                      const ew_data **data) {
    const settings *set = given;
    selection chosen = {set,
                        .plan = {set->treatment, set->outcome, set->control, set->positive,
                                 .smallest_arm = set->test_fraction > 0 ? EW_SMALLEST_ARM_TO_SPLIT
                                                                        : EW_SMALLEST_ARM,
                                 .weights = set->weights, .instrument = set->instrument,
                                 .cluster = set->cluster, .propensity = set->propensity}};
    ew_table_request request = {set->path, .names = set->columns, .decimal = set->decimal,
                                .choose = choose_columns, .context = &chosen};
    ew_table *table;
    ew_study study;
    EW_TRY(ew_study_names(host, &chosen.plan, &request.needed));
    EW_TRY(ew_table_read(host, &request, &table));
    EW_TRY(ew_study_read(host, table, &chosen.plan, &study));
    ew_roles roles;
    EW_TRY(ew_roles_read(host, &chosen.plan, &study, &roles));
    study.schema->lower_is_better = set->better == LOWER;

    ew_table_data from = {table,
                          {sizeof(ew_rows), .schema = study.schema, .count = table->row_count,
                           .treatments = study.treatments, .outcomes = study.outcomes,
                           .weights = roles.weights, .clusters = roles.clusters.of_row},
                          .usable = study.usable,
                          .unobserved = study.unobserved,
                          .propensity = roles.propensity,
                          .instrument = roles.instrument,
                          .instrument_column = roles.instrument_column};
    uint8_t *training;
    EW_TRY(ew_hold_out(host, &from.rows, study.usable, set->test_fraction, replicate->seed,
                       &training));
    from.training = training;
    if (set->truth.count > 0)
        EW_TRY(read_truth(host, &chosen, &study, &from.truth));
    EW_TRY(fit_features(host, &chosen, &study, training));
    EW_TRY(ew_data_from_table(host, &from, data));
    host->release(host, study.treatments);
    host->release(host, study.outcomes);
    return EW_OK;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "csv",
          .summary = "Your own table of covariates, treatments and outcomes", .vtable = &dataset,
          EW_OPTIONS(settings, options))
