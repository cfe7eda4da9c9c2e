#include "cli/init/print.h"

#include "base/scope.h"
#include "basics/files.h"
#include "cli/init/yaml.h"
#include "host/loader.h"
#include "pipeline/pipeline.h"

enum { COMMENT_WIDTH = 96 };

typedef bool advice_test(const advice *given);

static bool is_covariate(const advice *given) {
    return given->use < EXCLUDED;
}

static bool is_excluded(const advice *given) {
    return given->use == EXCLUDED;
}

static bool is_category(const advice *given) {
    return given->use == AS_CATEGORY;
}

static bool is_in_doubt(const advice *given) {
    return given->use == AS_IT_IS && given->why;
}

static bool is_unconfirmed(const advice *given) {
    return given->unconfirmed;
}

static bool may_be_labels(const advice *given) {
    return given->may_be_labels;
}

static int64_t count_columns(const draft *made, advice_test *test) {
    int64_t count = 0;
    for (int64_t j = 0; j < made->intake.table->column_count; j++)
        count += test(&made->advice[j]);
    return count;
}

/* A line for each column, with its reason. Without a key, the lines are comments. */
static void print_columns(const ew_host *host, const draft *made, const char *key,
                          advice_test *test) {
    if (key)
        printf("    %s:%s\n", key, count_columns(made, test) ? "" : " []");
    for (int64_t j = 0; j < made->intake.table->column_count; j++) {
        const advice *given = &made->advice[j];
        const char *why = given->why && (test != is_covariate || is_in_doubt(given))
                              ? yaml_comment(host, given->why)
                              : NULL;
        if (test(given))
            printf(key ? "      - %s%s%s\n" : "    #   %s%s%s\n",
                   yaml_text(host, given->column->name),
                   !why  ? ""
                   : key ? "  # "
                         : " ",
                   why ? why : "");
    }
}

/* Only the names, in a few lines of comment. */
static void print_names(const ew_host *host, const draft *made, advice_test *test) {
    int width = 0;
    for (int64_t j = 0; j < made->intake.table->column_count; j++) {
        if (!test(&made->advice[j]))
            continue;
        const char *name = yaml_excerpt(host, made->advice[j].column->name);
        if (width == 0 || width + strlen(name) > COMMENT_WIDTH)
            width = printf("%s    #   %s", width ? ",\n" : "", name);
        else
            width += printf(", %s", name);
    }
    puts(width ? "" : "    #   (none)");
}

static void print_list(const ew_host *host, const char *key, ew_texts list, const char *comment) {
    for (int64_t k = 0; k < list.count; k++)
        printf("%s%s", k ? ", " : ew_format(host, "    %s: [", key),
               yaml_text(host, list.items[k]));
    if (list.count > 0)
        printf("]  # %s\n", yaml_comment(host, comment));
}

static void print_treatment(const ew_host *host, const ew_study *study) {
    const ew_schema *schema = study->schema;
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE) {
        puts("    treatment:  # a bundle of 0/1 flags, whose control is the empty bundle");
        for (int64_t k = 0; k < schema->treatment_count; k++)
            printf("      - %s\n", yaml_text(host, schema->treatment_names[k]));
        return;
    }
    if (study->doses) {
        printf("    dose: %s  # CHECK: an amount, from %g to %g; for arms, write `treatment`\n",
               yaml_text(host, schema->treatment_column), study->dose_profile.low,
               study->dose_profile.high);
        return;
    }
    printf("    treatment: %s  # rows in each arm:", yaml_text(host, schema->treatment_column));
    for (int64_t k = 0; k < study->arms.count; k++)
        printf("%s %ld of %s", k ? "," : "", study->arms.items[k].count,
               yaml_excerpt(host, study->arms.items[k].name));
    printf("\n    control: %s  # the arm that the others are compared with\n",
           yaml_text(host, schema->treatment_names[0]));
}

static void print_outcome(const ew_host *host, const ew_study *study) {
    const ew_schema *schema = study->schema;
    printf("    outcome: %s  # %s\n", yaml_text(host, schema->outcome_column),
           schema->outcome_kind == EW_OUTCOME_BINARY
               ? "binary, so effects are changes in probability"
               : "continuous, so effects are in its own units");
    if (schema->outcome_positive)
        printf("    positive: %s  # CHECK: the value that counts as 1\n",
               yaml_text(host, schema->outcome_positive));
    printf("    better: %s  # CHECK: %s; write %s to reverse that\n",
           schema->lower_is_better ? "lower" : "higher", yaml_comment(host, study->direction),
           schema->lower_is_better ? "higher" : "lower");
}

static void print_roles(const ew_host *host, const draft *made) {
    const ew_study_plan *plan = &made->intake.request->plan;
    if (plan->weights)
        printf("    weights: %s  # sampling weights\n", yaml_text(host, plan->weights));
    else if (made->intake.table->weights)
        puts("    weights: \"\"  # none, though the file names some");
    print_list(host, "cluster", made->cluster,
               plan->cluster.count > 0 || !made->cluster.count
                   ? ew_format(host, "%ld clusters", made->cluster_count)
                   : ew_format(host, "CHECK: %ld clusters, since %s", made->cluster_count,
                               made->intake.found.design.reason));
    if (plan->instrument)
        printf("    instrument: %s  # it must move the outcome only through the treatment\n",
               yaml_text(host, plan->instrument));
    if (plan->placebo)
        printf("    placebo: %s  # an outcome that the treatment cannot affect\n",
               yaml_text(host, plan->placebo));
    print_list(host, "missing", made->intake.request->missing,
               "besides an empty cell, NA and the like");
}

static void print_covariates(const ew_host *host, const draft *made) {
    printf("\n    # CHECK: %s every column that was measured after treatment, since adjusting for\n"
           "    # one distorts the effect. The file cannot show which they are.%s\n",
           made->lists_covariates ? "remove" : "exclude",
           made->lists_covariates ? "" : " The covariates now:");
    if (made->lists_covariates) {
        print_columns(host, made, "covariates", is_covariate);
        if (!made->intake.request->covariates.items && count_columns(made, is_excluded)) {
            puts("    # Left out:");
            print_columns(host, made, NULL, is_excluded);
        }
    } else {
        print_names(host, made, is_covariate);
        if (count_columns(made, is_in_doubt))
            puts("    # Look at these first:");
        print_columns(host, made, NULL, is_in_doubt);
        print_columns(host, made, "exclude", is_excluded);
    }
    puts("\n    # Text is categorical already. List any numbers that are labels, not amounts. "
         "These\n"
         "    # columns hold a few whole numbers:");
    print_names(host, made, may_be_labels);
    print_columns(host, made, "categorical", is_category);

    const char **names = NEW(host, const char *, made->intake.table->column_count);
    ew_texts guesses = {0, names};
    for (int64_t j = 0; j < made->intake.table->column_count; j++)
        if (is_unconfirmed(&made->advice[j]))
            names[guesses.count++] = made->advice[j].column->name;
    if (guesses.count > 0)
        puts("\n    # CHECK: what was done with these is a guess, so each run warns of them.");
    print_list(host, "unconfirmed", guesses, "delete this line once you agree");
}

static void print_dataset(const ew_host *host, const draft *made, const char *reader) {
    const ew_study *study = &made->intake.study;
    printf("dataset:\n  use: %s\n  with:\n    path: %s\n", reader,
           yaml_text(host, path_absolute(host, study->table->path)));
    if (made->intake.request->encoding)
        printf("    encoding: %s\n", yaml_text(host, made->intake.request->encoding));
    print_treatment(host, study);
    print_outcome(host, study);
    print_roles(host, made);
    if (!study->doses)
        puts("    test_fraction: 0.2  # held out, to rank the models");
    print_covariates(host, made);
}

/* Every estimator that is suggested needs helpers, and so no bundle. */
static bool suits(const loaded_plugin *plugin, const ew_intake *intake) {
    const uint32_t traits = plugin->estimator.traits, kind = intake->study.schema->treatment_kind;
    if (plugin->about.kind != EW_KIND_ESTIMATOR)
        return kind != EW_TREATMENT_DOSE;
    const uint32_t roles = (kind == EW_TREATMENT_DOSE ? EW_ESTIMATOR_NEEDS_DOSE : 0) |
                           (intake->roles.instrument ? EW_ESTIMATOR_NEEDS_INSTRUMENT : 0);
    return kind != EW_TREATMENT_BUNDLE &&
           !(traits & (EW_ESTIMATOR_NEEDS_DOSE | EW_ESTIMATOR_NEEDS_INSTRUMENT) & ~roles);
}

static void print_components(const ew_host *host, const draft *made, const node *suggested,
                             const char *key) {
    const node *names = tree_get(suggested, key);
    const char *heading = ew_format(host, "\n%s:\n", key);
    for (int64_t k = 0; names && k < names->count; k++) {
        const loaded_plugin *plugin;
        const char *name = names->items[k]->text ? names->items[k]->text : "";
        if (plugin_load(host, name, &plugin) != EW_OK) {
            ew_log(host, EW_LOG_WARNING, "%s is left out: %s", name, journal_of(host)->error);
        } else if (suits(plugin, &made->intake)) {
            printf("%s  %s: {use: %s}  # %s\n", heading, name, name, plugin->about.summary);
            heading = "";
        }
    }
}

ew_status draft_print(const ew_host *host, const draft *made) {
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
           made->intake.study.table->row_count, made->intake.study.usable_count, PIPELINE_VERSION);
    print_dataset(host, made, reader->text);
    print_components(host, made, suggested, "estimators");
    print_components(host, made, suggested, "models");
    print_components(host, made, suggested, "policies");
    return EW_OK;
}
