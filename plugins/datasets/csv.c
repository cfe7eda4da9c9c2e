/* A user's own table. The reading itself is in sdk/table, which `init` and `predict` share. */
#include <elsewise/frame.h>

#include "table/audit.h"
#include "table/draft.h"
#include "table/holdout.h"

typedef struct {
    ew_intake_request table;
    double test_fraction;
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
    {"categorical", EW_TEXTS(settings, table.categorical),
     .help = "Covariates whose numbers are labels, not amounts"},
    {"control", EW_TEXT(settings, table.plan.control),
     .help = "The reference arm; by default the lowest number, false, or a name such as placebo"},
    {"positive", EW_TEXT(settings, table.plan.positive),
     .help = "The value of a text outcome that counts as 1"},
    {"better", EW_CHOICE(settings, table.plan.better), .fallback = "auto",
     .choices = "higher|lower|auto",
     .help = "Which outcomes recommendations seek; auto is higher, unless words such as Dead say "
             "otherwise"},
    {"weights", EW_TEXT(settings, table.plan.weights),
     .help = "A column of sampling weights, on any scale"},
    {"cluster", EW_TEXTS(settings, table.plan.cluster),
     .help = "Rows that share this column's value, or all of a list's, are not independent"},
    {"propensity", EW_TEXTS(settings, table.plan.propensity),
     .help = "The known chance of treatment: a column or a number, or one for each arm but the "
             "control"},
    {"instrument", EW_TEXT(settings, table.plan.instrument),
     .help = "A two-valued column that moves the outcome only through the treatment"},
    {"placebo", EW_TEXT(settings, table.plan.placebo),
     .help = "An outcome that the treatment cannot affect, as a check on the analysis"},
    {"columns", EW_TEXTS(settings, table.columns), .help = "Names, for a file without a header"},
    {"truth", EW_TEXTS(settings, table.truth),
     .help = "Columns with each arm's true mean, the control's first; for scoring only"},
    {"test_fraction", EW_REAL(settings, test_fraction), .fallback = "0.2", .low = 0, .high = 0.95,
     .help = "The share of each arm that is held out; 0 trains on all rows"},
    {"encoding", EW_TEXT(settings, table.encoding),
     .help = "The text's encoding, such as windows-1250, if it is not Unicode or windows-1252"},
    {"decimal", EW_CHOICE(settings, table.decimal), .fallback = "auto",
     .choices = "auto|point|comma", .help = "The decimal mark, if the file leaves it in doubt"},
    {"dates", EW_CHOICE(settings, table.dates), .fallback = "auto",
     .choices = "auto|day_first|month_first|year_first",
     .help = "The order in a date such as 03/04/05, if the file leaves it in doubt"},
    {"missing", EW_TEXTS(settings, table.missing),
     .help = "More spellings of a missing value, such as -999"},
    {"strays", EW_CHOICE(settings, table.plan.keep_strays), .fallback = "omit",
     .choices = "omit|keep",
     .help = "What becomes of a number that is far from all others in its column"},
    {"unconfirmed", EW_TEXTS(settings, table.unconfirmed),
     .help = "Columns about which `init` has guessed; each run warns of them"},
    {"guess", EW_SWITCH(settings, table.guess),
     .help = "Makes the choices that `init` would write for the table, and warns of them"},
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
        return EW_REFUSE(host,
                         "`truth` is for a treatment with arms, not a bundle or a dose; remove it");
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

static ew_status load(const ew_host *host, const void *given, const ew_replicate *replicate,
                      const ew_data **data) {
    const settings *set = given;
    ew_intake_request request = set->table;
    request.plan.smallest_arm = set->test_fraction > 0 ? EW_SMALLEST_ARM_TO_SPLIT : EW_SMALLEST_ARM;
    ew_intake intake;
    EW_TRY(request.guess ? ew_take_in_guessing(host, &request, &intake)
                         : ew_take_in(host, &request, &intake));
    const ew_study *study = &intake.study;
    const ew_roles *roles = &intake.roles;
    ew_table_data from = {intake.table,
                          {sizeof(ew_rows), .schema = study->schema,
                           .count = intake.table->row_count, .treatments = study->treatments,
                           .outcomes = study->outcomes, .weights = roles->weights,
                           .clusters = roles->clusters.of_row},
                          .usable = study->usable,
                          .unobserved = study->unobserved,
                          .propensity = roles->propensity,
                          .instrument = roles->instrument,
                          .dose = study->doses,
                          .placebo = roles->placebo,
                          .instrument_column = roles->instrument_column,
                          .placebo_column = roles->placebo_column};
    uint8_t *training;
    EW_TRY(ew_hold_out(host, &from.rows, study->usable, set->test_fraction, replicate->seed,
                       &training));
    from.training = training;
    if (request.truth.count > 0)
        EW_TRY(read_truth(host, &intake, &from.truth));

    ew_covariate *covariates;
    int64_t count;
    ew_data *made;
    EW_TRY(ew_settle_covariates(host, &intake, &covariates, &count));
    EW_TRY(ew_fit_features(host, covariates, count, training, study->schema));
    EW_TRY(ew_data_from_table(host, &from, &made));
    host->release(host, study->treatments);
    host->release(host, study->outcomes);
    *data = made;
    return ew_account_for_table(host, &intake, made);
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "csv",
          .summary = "Your own table of covariates, treatments and outcomes", .vtable = &dataset,
          EW_OPTIONS(settings, options))
