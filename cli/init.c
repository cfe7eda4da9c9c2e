/* `elsewise init`: a commented pipeline that suits a user's file and runs as it is. */
#include "base/files.h"
#include "base/scope.h"
#include "cli/commands.h"
#include "host/loader.h"
#include "pipeline/pipeline.h"
#include "table/roles.h"
#include "table/screen.h"

/* A word that recurs among a few numbers, as "3+" does among 0, 1 and 2, is no slip. */
enum { FEWEST_DELIBERATE_WORDS = 5 };

typedef struct {
    ew_column *column;
    const char *excluded, *categorical; /* why, or NULL */
    bool may_be_labels;
} advice;

typedef struct {
    ew_study_plan plan;
    ew_study study;
    ew_roles roles;
    word_list exclude;
    advice *advice; /* for each column that could be a covariate */
    int64_t count;
} draft;

/* The length of the character at `text` if YAML forbids it or ends a line at it, and otherwise 0.
 */
static int unprintable(const unsigned char *text, unsigned *code) {
    *code = text[0];
    if (text[0] < ' ' || text[0] == 0x7F)
        return 1;
    if (text[0] == 0xC2 && text[1] >= 0x80 && text[1] < 0xA0) {
        *code = text[1];
        return 2;
    }
    if (text[0] < 0xE0 || text[0] > 0xEF || !text[1] || !text[2])
        return 0;
    *code = (text[0] & 0x0FU) << 12 | (text[1] & 0x3FU) << 6 | (text[2] & 0x3FU);
    return *code == 0x2028 || *code == 0x2029 || *code == 0xFEFF || *code >= 0xFFFE ? 3 : 0;
}

/* A user's text as a YAML scalar on one line, which makes it safe in a comment too. */
static const char *yaml_text(const ew_host *host, const char *text) {
    static const char *const plain = "0123456789abcdefghijklmnopqrstuvwxyz"
                                     "ABCDEFGHIJKLMNOPQRSTUVWXYZ_/.-";
    if (*text && !text[strspn(text, plain)] && !strchr("0123456789.-", *text) &&
        !ew_is_one_of(text, "y|n|yes|no|on|off|true|false|null"))
        return text;
    char *quoted = NEW(host, char, 6 * (int64_t)strlen(text) + 3), *out = quoted;
    *out++ = '"';
    while (*text) {
        unsigned code;
        const int length = unprintable((const unsigned char *)text, &code);
        if (length > 0)
            out += sprintf(out, "\\u%04X", code);
        else
            out += sprintf(out, strchr("\"\\", *text) ? "\\%c" : "%c", *text);
        text += length > 0 ? length : 1;
    }
    *out = '"';
    return quoted;
}

static const char *yaml_excerpt(const ew_host *host, const char *text) {
    return yaml_text(host, scope_format(host, "%s", ew_excerpt_of(text).text));
}

/* For a comment that may quote the user. */
static const char *on_one_line(const ew_host *host, const char *text) {
    char *line = scope_format(host, "%s", text);
    unsigned code;
    for (char *at = line; *at; at++)
        memset(at, ' ', unprintable((const unsigned char *)at, &code));
    return line;
}

static ew_status keep_every_column(const ew_host *host, ew_table *table, void *context) {
    draft *made = context;
    EW_TRY(ew_study_keep(host, table, &made->plan));
    EW_TRY(ew_roles_keep(host, table, &made->plan));
    bool *unwanted = NEW(host, bool, table->column_count);
    for (int64_t k = 0; k < made->exclude.count; k++) {
        ew_column *column;
        EW_TRY(ew_table_column(host, table, made->exclude.items[k], "to exclude", &column));
        unwanted[column->position - 1] = true;
    }
    made->advice = NEW(host, advice, table->column_count);
    for (int64_t j = 0, position; j < table->column_count; j++) {
        ew_column *column = &table->columns[j];
        if (column->keeping != EW_SKIPPED || !*column->name)
            continue;
        EW_TRY(ew_index_find(host, &table->index, column->name, &position));
        const char *excluded = unwanted[j]                ? "as asked"
                               : position == EW_AMBIGUOUS ? "is the name of more than one column"
                                                          : NULL;
        column->keeping = excluded ? EW_SKIPPED : EW_COMPACT;
        made->advice[made->count++] = (advice){column, .excluded = excluded};
    }
    return EW_OK;
}

static ew_status advise_on_mixture(const ew_host *host, const ew_covariate *covariate,
                                   advice *given) {
    const ew_column *column = covariate->column;
    const int64_t row = covariate->profile.first_word_row;
    if (covariate->profile.words < FEWEST_DELIBERATE_WORDS)
        return ew_refuse_cell(host, column, row,
                              ", but other rows hold numbers; correct or empty the cell, or name "
                              "the column with --exclude");
    const char *why = scope_format(host, "mixes numbers with text, such as %s on line %ld",
                                   yaml_excerpt(host, ew_cell_text(column, row).text),
                                   ew_table_line(column->table, row));
    *(covariate->levels.count <= EW_FEW_NUMBERS ? &given->categorical : &given->excluded) = why;
    return EW_OK;
}

static ew_status advise_on_column(const ew_host *host, const ew_covariate *covariate,
                                  int64_t *features, advice *given) {
    const ew_profile *profile = &covariate->profile;
    const bool numbers = covariate->content == EW_NUMBERS;
    const double range = profile->high - profile->low;
    const int64_t width = (profile->missing > 0) + (numbers ? 1 : covariate->levels.count);
    given->may_be_labels = numbers && profile->whole && range >= 2 && range < 10;
    if (covariate->content == EW_MIXED)
        EW_TRY(advise_on_mixture(host, covariate, given));
    if (!given->excluded && *features + width > EW_MOST_FEATURES)
        given->excluded = "would pass the limit of 10,000 encoded columns";
    if (given->excluded)
        ew_log(host, EW_LOG_WARNING, "column '%s' %s; it is excluded",
               ew_excerpt_of(given->column->name).text, given->excluded);
    else
        *features += width;
    return EW_OK;
}

static ew_status advise(const ew_host *host, const draft *made) {
    ew_column **columns = NEW(host, ew_column *, made->count);
    int64_t count = 0, features = 0;
    for (int64_t k = 0; k < made->count; k++)
        if (!made->advice[k].excluded)
            columns[count++] = made->advice[k].column;
    ew_covariate *covariate;
    ew_flaw *flaw;
    EW_TRY(ew_screen(host, &made->study, columns, count, &covariate, &flaw));
    for (advice *given = made->advice; given < made->advice + made->count; given++) {
        if (given->excluded)
            continue;
        given->excluded = flaw++->reason;
        EW_TRY(advise_on_column(host, covariate++, &features, given));
    }
    return EW_OK;
}

static void print_columns(const ew_host *host, const draft *made, bool excluded) {
    const char *key = excluded ? "exclude" : "categorical";
    bool any = false;
    for (const advice *given = made->advice; given < made->advice + made->count; given++) {
        const char *why = excluded ? given->excluded : given->categorical;
        if (!why)
            continue;
        if (!any)
            printf("    %s:\n", key);
        printf("      - %s  # %s\n", yaml_text(host, given->column->name), on_one_line(host, why));
        any = true;
    }
    if (!any)
        printf("    %s: []\n", key);
}

enum { COMMENT_WIDTH = 96 };

/* Lists covariates in comment lines: all of them, or those that may be labels. */
static void print_covariates(const ew_host *host, const draft *made, bool labels_only) {
    int width = 0;
    for (const advice *given = made->advice; given < made->advice + made->count; given++) {
        if (given->excluded || (labels_only && !given->may_be_labels))
            continue;
        const char *name = yaml_excerpt(host, given->column->name);
        if (width == 0 || width + strlen(name) > COMMENT_WIDTH)
            width = printf("%s    #   %s", width ? ",\n" : "", name);
        else
            width += printf(", %s", name);
    }
    puts(width ? "" : "    #   (none)");
}

static void print_treatment(const ew_host *host, const ew_study *study) {
    const ew_schema *schema = study->schema;
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE) {
        puts("    treatment:  # a bundle of 0/1 flags, whose control is the empty bundle");
        for (int64_t k = 0; k < schema->treatment_count; k++)
            printf("      - %s\n", yaml_text(host, schema->treatment_names[k]));
        return;
    }
    printf("    treatment: %s  # rows in each arm:", yaml_text(host, schema->treatment_column));
    for (int64_t k = 0; k < study->arms.count; k++)
        printf("%s %ld of %s", k ? "," : "", study->arms.items[k].count,
               yaml_excerpt(host, study->arms.items[k].name));
    printf("\n    control: %s  # the arm that the others are compared with\n",
           yaml_text(host, schema->treatment_names[0]));
}

static void print_roles(const ew_host *host, const draft *made) {
    const ew_study_plan *plan = &made->plan;
    if (plan->weights)
        printf("    weights: %s  # sampling weights\n", yaml_text(host, plan->weights));
    for (int64_t k = 0; k < plan->cluster.count; k++)
        printf("%s%s", k ? ", " : "    cluster: [", yaml_text(host, plan->cluster.items[k]));
    if (plan->cluster.count > 0)
        printf("]  # %ld clusters\n", made->roles.clusters.count);
    if (plan->instrument)
        printf("    instrument: %s  # it must move the outcome only through the treatment\n",
               yaml_text(host, plan->instrument));
}

static void print_dataset(const ew_host *host, const draft *made, const char *reader) {
    const ew_study *study = &made->study;
    const ew_schema *schema = study->schema;
    printf("dataset:\n  use: %s\n  with:\n    path: %s\n", reader,
           yaml_text(host, path_absolute(host, study->table->path)));
    print_treatment(host, study);
    printf("    outcome: %s  # %s\n", yaml_text(host, schema->outcome_column),
           schema->outcome_kind == EW_OUTCOME_BINARY
               ? "binary, so effects are changes in probability"
               : "continuous, so effects are in its own units");
    if (schema->outcome_positive)
        printf("    positive: %s  # CHECK: the value that counts as 1\n",
               yaml_text(host, schema->outcome_positive));
    print_roles(host, made);
    puts(
        "    better: higher  # CHECK: write lower if the outcome is something to avoid\n"
        "    test_fraction: 0.2  # held out, to rank the models\n\n"
        "    # CHECK: exclude every column that was measured after treatment, since adjusting for\n"
        "    # one distorts the effect. The file cannot show which they are. The covariates now:");
    print_covariates(host, made, false);
    print_columns(host, made, true);
    puts("\n    # Text is categorical already. List any numbers that are labels, not amounts. "
         "These\n"
         "    # columns hold a few whole numbers:");
    print_covariates(host, made, true);
    print_columns(host, made, false);
}

static void print_components(const ew_host *host, const node *suggested, const char *key) {
    const node *names = tree_get(suggested, key);
    printf("\n%s:\n", key);
    for (int64_t k = 0; names && k < names->count; k++) {
        const loaded_plugin *plugin;
        const char *name = names->items[k]->text ? names->items[k]->text : "";
        if (plugin_load(host, name, &plugin) == EW_OK)
            printf("  %s: {use: %s}  # %s\n", name, name, plugin->about.summary);
        else
            ew_log(host, EW_LOG_WARNING, "%s is left out: %s", name, journal_of(host)->error);
    }
}

static ew_status print_pipeline(const ew_host *host, const draft *made) {
    const node *defaults;
    EW_TRY(defaults_read(host, &defaults));
    const node *suggested = tree_get(defaults, "suggested"),
               *reader = tree_get(suggested, "dataset");
    if (!reader || !reader->text)
        return EW_FAIL(host, "%s: no dataset is suggested; restore the file", defaults->place);
    printf("# Settle the lines marked CHECK, save this as study.yaml, and run:\n"
           "#   elsewise run study.yaml --out results/study\n"
           "# Of the file's %ld rows, %ld have both a treatment and an outcome.\n"
           "version: %d\nseed: 1\n\n",
           made->study.table->row_count, made->study.usable_count, PIPELINE_VERSION);
    print_dataset(host, made, reader->text);
    print_components(host, suggested, "models");
    print_components(host, suggested, "policies");
    return EW_OK;
}

ew_status command_init(const ew_host *host, const command_line *line) {
    draft made = {.plan = {.guess_positive = 1, .smallest_arm = EW_SMALLEST_ARM_TO_SPLIT}};
    ew_table_request request = {.path = "", .choose = keep_every_column, .context = &made};
    word_list treatment = {0}, cluster = {0};
    const flag flags[] = {{"--treatment", .values = &treatment, .required = true},
                          {"--outcome", .value = &made.plan.outcome, .required = true},
                          {"--exclude", .values = &made.exclude},
                          {"--control", .value = &made.plan.control},
                          {"--positive", .value = &made.plan.positive},
                          {"--weights", .value = &made.plan.weights},
                          {"--cluster", .values = &cluster},
                          {"--instrument", .value = &made.plan.instrument}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &request.path, 1, 1));
    made.plan.treatment = (ew_texts){treatment.count, treatment.items};
    made.plan.cluster = (ew_texts){cluster.count, cluster.items};

    ew_table *table;
    EW_TRY(ew_study_names(host, &made.plan, &request.needed));
    EW_TRY(ew_table_read(host, &request, &table));
    EW_TRY(ew_study_read(host, table, &made.plan, &made.study));
    EW_TRY(ew_roles_read(host, &made.plan, &made.study, &made.roles));
    EW_TRY(advise(host, &made));
    return print_pipeline(host, &made);
}
