/* A user's own table. The reading itself is in table/, which `predict` shares. */
#include <elsewise/frame.h>

#include "table/audit.h"
#include "table/complete.h"
#include "table/encoding.h"
#include "table/holdout.h"
#include "table/sheet.h"
#include "table/within.h"

typedef struct {
    ew_intake_request table;
    const char *truth_file;
    double test_fraction;
    int32_t strays; /* the check of outliers reads it */
} settings;

static const ew_option options[] = {
    {"path", EW_PATH(settings, table.path), .required = EW_UNLESS_FRAME,
     .help = "The file, which may be gzipped"},
    {"treatment", EW_TEXTS(settings, table.plan.treatment),
     .help = "One column with two or more arms, or a list of 0/1 columns for a bundle"},
    {"dose", EW_TEXT(settings, table.plan.dose),
     .help = "A column with the amount of treatment, in place of `treatment`"},
    {"outcome", EW_TEXT(settings, table.plan.outcome), .required = 1,
     .help = "The outcome's column"},
    {"covariates", EW_TEXTS(settings, table.covariates),
     .help = "Columns measured before treatment; by default all the others"},
    {"exclude", EW_TEXTS(settings, table.exclude), .help = "Columns that are not covariates"},
    {"include", EW_TEXTS(settings, table.include),
     .help = "Columns that are covariates though they have another part, such as `cluster`"},
    {"categorical", EW_TEXTS(settings, table.categorical),
     .help = "Covariates whose numbers are labels, not amounts"},
    {"control", EW_TEXT(settings, table.plan.control),
     .help = "The reference arm; by default the lowest number, false, or a name such as placebo"},
    {"positive", EW_TEXT(settings, table.plan.positive),
     .help = "The value of a text outcome that counts as 1"},
    {"better", EW_CHOICE(settings, table.plan.better), .fallback = "auto",
     .choices = "higher|lower|auto",
     .help = "Which outcomes recommendations seek; auto is higher, and asks if words such as Dead "
             "suggest otherwise"},
    {"weights", EW_TEXT(settings, table.plan.weights),
     .help = "A column of sampling weights, on any scale"},
    {"counts", EW_TEXT(settings, table.plan.counts),
     .help = "A column with the number of people that each row stands for"},
    {"cluster", EW_TEXTS(settings, table.plan.cluster),
     .help = "Rows that share this column's value, or all of a list's, are not independent"},
    {"crossed_clusters", EW_TEXTS(settings, table.plan.crossed_clusters),
     .help = "Two columns; rows that share the value of either are not independent"},
    {"within", EW_TEXTS(settings, table.within),
     .help =
         "Rows are compared only within these columns' groups; by default where those confound"},
    {"complete", EW_TEXTS(settings, table.complete),
     .help = "Only rows that have these covariates are compared; by default where those confound"},
    {"timestamps", EW_KEYED(settings, table.timestamps),
     .help =
         "Numbers that are dates, as in {admitted: seconds}; or days, digits, or milliseconds to "
         "nanoseconds"},
    {"propensity", EW_TEXTS(settings, table.plan.propensity),
     .help = "The known chance of treatment: a column or a number, or one for each arm but the "
             "control"},
    {"roles", EW_KEYED(settings, table.plan.roles),
     .help = "The columns that estimators name in their options, which the pipeline lists here"},
    {"holds", EW_KEYED(settings, table.plan.holds),
     .help = "Which of those are `instruments` or further `outcomes`, as the pipeline lists them"},
    {"columns", EW_TEXTS(settings, table.columns), .help = "Names, for a file without a header"},
    {"truth", EW_TEXTS(settings, table.truth),
     .help = "Columns with each arm's true mean, the control's first; for scoring only"},
    {"truth_file", EW_PATH(settings, truth_file),
     .help = "For a bundle: a line for each row with flags, mu_control and mu; for scoring only"},
    {"test_fraction", EW_REAL(settings, test_fraction), .fallback = "0.2", .low = 0, .high = 0.95,
     .help = "The share of each arm that is held out; 0 trains on all rows"},
    {"encoding", EW_TEXT(settings, table.encoding),
     .help = "The text's encoding, such as windows-1250, if it is not Unicode or windows-1252"},
    {"decimal", EW_CHOICE(settings, table.decimal), .fallback = "auto",
     .choices = "auto|point|comma", .help = "The decimal mark, if the file leaves it in doubt"},
    {"dates", EW_CHOICE(settings, table.dates), .fallback = "auto",
     .choices = "auto|day_first|month_first|year_first",
     .help = "The order in a date such as 03/04/05, if the file leaves it in doubt"},
    {"missing", EW_KEYED(settings, table.missing),
     .help =
         "More spellings of a missing value: [-999] for all columns, or {age: [99, above 120]}"},
    {"strays", EW_CHOICE(settings, strays), .fallback = "ask", .choices = "ask|omit|keep",
     .help = "What becomes of a value that is far from all others in its column"},
    {"confirmed", EW_TEXTS(settings, table.confirmed),
     .help = "Columns whose part is right as it stands, so that it is not asked about"},
    {"unconfirmed", EW_TEXTS(settings, table.unconfirmed),
     .help = "Columns that may have come after the treatment; each is tried in and out"},
    {"guess", EW_CHOICE(settings, table.plan.guess), .fallback = "auto", .choices = "off|on|auto",
     .help = "off asks no question and guesses no cluster; on also chooses `positive` and `dose`"},
};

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

static ew_status read_truth(const ew_host *host, const ew_intake *intake, const double **truth) {
    const ew_study *study = &intake->study;
    const ew_schema *schema = study->schema;
    const int64_t arms = schema->treatment_count, rows = study->table->row_count;
    if (schema->treatment_kind != EW_TREATMENT_ARMS)
        return EW_REFUSE(host, "`truth` is for a treatment with arms, not a bundle or a dose; %s",
                         study->doses ? "remove it" : "name a `truth_file` instead");
    if (intake->request->truth.count != arms)
        return EW_REFUSE(host, "`truth` needs a column for each of the %ld arms, %s, but lists %ld",
                         arms, ew_list_levels(&study->arms).text, intake->request->truth.count);
    double *means = EW_NEW(host, double, rows *arms);
    uint8_t *taken = EW_NEW(host, uint8_t, arms);
    if (!means || !taken)
        return EW_FAILED;
    int by_name = 1;
    for (int64_t arm = 0; arm < arms && by_name; arm++) {
        const int64_t k = named_for(schema->treatment_names[arm], intake->truth, arms);
        by_name = k >= 0 && !taken[k]++;
    }
    for (int64_t arm = 0; arm < arms; arm++) {
        const char *name = schema->treatment_names[arm];
        const ew_column *column =
            intake->truth[by_name ? named_for(name, intake->truth, arms) : arm];
        if (!by_name)
            ew_log(host, EW_LOG_NOTE, "column '%s' is the truth for arm '%s'", column->name, name);
        for (int64_t i = 0; i < rows; i++)
            if (study->usable[i])
                EW_TRY(ew_require_number(host, column, i, &means[i * arms + arm]));
    }
    *truth = means;
    return EW_OK;
}

/* As `elsewise export` writes it: a bundle for each row, and its true mean beside the control's. */
static ew_status read_truth_file(const ew_host *host, const settings *set, ew_table_data *from) {
    const ew_schema *schema = from->rows.schema;
    const int64_t count = from->rows.count, flags = schema->treatment_count;
    if (schema->treatment_kind != EW_TREATMENT_BUNDLE)
        return EW_REFUSE(host, "`truth_file` is for a bundle; for arms, list columns in `truth`");
    const char *encoding = set->table.encoding;
    ew_encoded bundles;
    const double *control, *own;
    EW_TRY(ew_read_truth_column(host, set->truth_file, encoding, "mu_control", &control));
    EW_TRY(ew_read_truth_column(host, set->truth_file, encoding, "mu", &own));
    EW_TRY(ew_encode_file(host, set->truth_file, encoding, schema, EW_READ_TREATMENTS, &bundles));
    const int64_t lines = from->table->source_rows ? from->table->source_count : count;
    if (bundles.rows.count != lines)
        return EW_REFUSE(host,
                         "`truth_file` has %ld rows and the table has %ld; give it a row for each, "
                         "in the same order",
                         (long)bundles.rows.count, (long)lines);
    double *means = EW_NEW(host, double, 2 * count);
    int32_t *what_if = EW_NEW(host, int32_t, (count * flags));
    if (!means || !what_if)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++) {
        const int64_t line = ew_source_row(from->table, i);
        means[2 * i] = control[line];
        means[2 * i + 1] = own[line];
        memcpy(what_if + i * flags, bundles.rows.treatments + line * flags,
               flags * sizeof *what_if);
    }
    from->truth = means;
    from->what_if = what_if;
    return EW_OK;
}

static ew_status take_in(const ew_host *host, const settings *set, int reads_all,
                         ew_intake *intake) {
    ew_intake_request request = set->table;
    request.plan.smallest_arm = set->test_fraction > 0 ? EW_SMALLEST_ARM_TO_SPLIT : EW_SMALLEST_ARM;
    request.reads_all = reads_all;
    return ew_take_in(host, &request, intake);
}

static ew_status split_rows(const ew_host *host, const ew_intake *intake, double test_fraction,
                            uint64_t seed, ew_table_data *from) {
    const ew_study *study = &intake->study;
    const ew_roles *roles = &intake->roles;
    *from = (ew_table_data){intake->table,
                            ew_study_rows(study, roles),
                            .usable = study->usable,
                            .unobserved = study->unobserved,
                            .propensity = roles->propensity,
                            .dose = study->doses,
                            .column_count = intake->request->plan.roles.texts.count,
                            .columns = roles->columns};
    uint8_t *training;
    EW_TRY(ew_hold_out(host, &from->rows, study->usable, test_fraction, seed, &training));
    from->training = training;
    return intake->request->truth.count > 0 ? read_truth(host, intake, &from->truth) : EW_OK;
}

/* Results give the file's rows, which `counts` may have repeated. */
static void number_as_in_file(const ew_table *table, const ew_split *split) {
    for (int64_t i = 0; split && i < split->rows->count; i++)
        ((int64_t *)split->row_numbers)[i] = ew_source_row(table, split->row_numbers[i] - 1) + 1;
}

static ew_status load(const ew_host *host, const void *given, const ew_replicate *replicate,
                      const ew_data **data) {
    const settings *set = given;
    ew_intake intake;
    ew_groupings groupings;
    uint8_t *incomplete;
    EW_TRY(take_in(host, set, 0, &intake));
    EW_TRY(ew_set_incomplete_aside(host, &intake, &incomplete));
    EW_TRY(ew_keep_mixed_groups(host, &intake, &groupings));
    EW_TRY(ew_settle_covariates(host, &intake));

    ew_table_data from;
    ew_data *made;
    EW_TRY(split_rows(host, &intake, set->test_fraction, replicate->seed, &from));
    from.aside = incomplete;
    if (set->truth_file)
        EW_TRY(read_truth_file(host, set, &from));
    EW_TRY(ew_fit_features(host, intake.covariates, intake.covariate_count, from.training,
                           EW_SMALLEST_LEVEL, intake.study.schema));
    EW_TRY(ew_add_group_features(host, &intake, groupings));
    EW_TRY(ew_data_from_table(host, &from, &made));
    EW_TRY(ew_fill_group_features(host, &intake, groupings, made));
    if (incomplete)
        EW_TRY(ew_weigh_complete_rows(host, &intake, from.set_aside, made));
    number_as_in_file(intake.table, made->train);
    number_as_in_file(intake.table, made->test);
    number_as_in_file(intake.table, made->unobserved);
    host->release(host, intake.study.treatments);
    if (made->train->rows->outcomes != intake.study.outcomes)
        host->release(host, intake.study.outcomes);
    *data = made;
    return ew_account_for_table(host, &intake, made);
}

static ew_status read_sheet(const ew_host *host, const void *given, const ew_sheet **sheet) {
    ew_intake intake;
    EW_TRY(take_in(host, given, 1, &intake));
    for (int64_t k = 0; k < intake.request->plan.roles.texts.count; k++)
        host->release(host, intake.roles.columns[k].values); /* a sheet shows the table's cells */
    return ew_sheet_of(host, &intake, sheet);
}

static const void *extension(const char *name) {
    static const ew_dataset_sheet sheet = {sizeof sheet, .read = read_sheet};
    return strcmp(name, EW_DATASET_SHEET) == 0 ? &sheet : NULL;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "csv",
          .summary = "Your own table of covariates, treatments and outcomes", .vtable = &dataset,
          EW_OPTIONS(settings, options), .extension = extension)
