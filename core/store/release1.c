/* The words here are frozen with the format that they describe. */
#include "store/release1.h"

#include "base/scope.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

#define OVERLAP "Overlap"
#define INDIVIDUALS "Effects for individuals"
#define WITHHOLDING "Withholding"
#define DRIVERS "What drives the effect"

typedef struct {
    const ew_host *host;
    const run_record *record;
    const ew_schema *schema;
    double unit;     /* 100 for a binary outcome */
    double quantile; /* of the normal distribution, for the run's level */
    answer *made;    /* the latest */

    /* Once memory has run out, what cannot be added is written here, and the end reports it. */
    bool failed;
    struct {
        answer made;
        ew_finding finding;
        saved_plot plot;
        saved_series series;
    } spare;
} translation;

static void *or_spare(translation *work, void *made, void *spare) {
    work->failed |= !made;
    return made ? made : spare;
}

#define TEXT(work, ...) ((const char *)or_spare(work, ew_format((work)->host, __VA_ARGS__), ""))
#define APPEND(work, spare, list, ...) or_spare(work, ADD((work)->host, list, __VA_ARGS__), spare)

static const json_t *at(const json_t *object, const char *key) {
    return json_object_get(object, key);
}

static double number_of(const json_t *json) {
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static const char *text_of(translation *work, const json_t *json) {
    return TEXT(work, "%s", json_is_string(json) ? json_string_value(json) : "");
}

static const char *arm_words(translation *work, int64_t arm) {
    const ew_schema *schema = work->schema;
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE)
        return arm ? "Each row's bundle" : "the empty bundle";
    const char *name =
        arm >= 0 && arm < schema->treatment_count ? schema->treatment_names[arm] : "";
    return TEXT(work, "%s = %s", schema->treatment_column ? schema->treatment_column : "", name);
}

static void begin(translation *work, run_record *record, const char *label, bool of_model) {
    work->made =
        APPEND(work, &work->spare.made, record->answers, (answer){label, "", .of_model = of_model});
}

static ew_finding *find(translation *work, uint32_t topic, const char *headline, const char *text) {
    return APPEND(work, &work->spare.finding, work->made->findings,
                  (ew_finding){sizeof(ew_finding), topic, "", headline, .text = text});
}

static saved_plot *add_plot(translation *work, uint32_t kind, const char *section,
                            const char *title, const char *x_label, const char *y_label) {
    return APPEND(
        work, &work->spare.plot, work->made->plots,
        (saved_plot){kind, EW_PLOT_SHOWS_ZERO, section, title, x_label, y_label, .caption = ""});
}

static saved_series *add_series(translation *work, saved_plot *plot, const char *label,
                                uint32_t mark) {
    return APPEND(work, &work->spare.series, plot->series, (saved_series){label, .mark = mark});
}

static void push(translation *work, number_list *numbers, double value) {
    APPEND(work, NULL, *numbers, value);
}

static void name_point(translation *work, saved_series *series, const char *name,
                       const char *detail) {
    APPEND(work, NULL, series->names, name);
    APPEND(work, NULL, series->details, detail);
}

static void add_estimate(translation *work, const char *quantity, const char *method,
                         const char *arm, interval given) {
    APPEND(work, NULL, work->made->estimates,
           (ew_estimate){sizeof(ew_estimate), 0, quantity, arm, "all", method, given.estimate,
                         given.standard_error, given.low, given.high, .p_value = 0});
}

static void translate_effects(translation *work, const json_t *arms) {
    static const char *const columns[][2] = {{"rows", "rows"},
                                             {"effective_rows", "effective rows"},
                                             {"clipped", "clipped"},
                                             {"observed_mean", "mean outcome"}};
    FOR_EACH (const average_effect, effect, work->record->effects) {
        if (strcmp(effect->estimator, "aipw") != 0)
            continue;
        add_estimate(work, "effect", "Doubly robust (AIPW)", effect->treatment, effect->value);
        add_estimate(work, "difference_in_means", "Difference in means (not adjusted)",
                     effect->treatment, effect->difference_in_means);
    }
    find(work, EW_TOPIC_ANSWER, "",
         "This is the doubly robust (AIPW) estimate over all rows. It adjusts for the covariates.");
    saved_plot *table = add_plot(work, EW_PLOT_TABLE, OVERLAP, "The arms", "arm", "");
    table->caption = "Uneven weights leave an arm worth fewer effective rows. Very small "
                     "propensities are clipped.";
    for (int64_t c = 0; c < EW_COUNT(columns); c++) {
        saved_series *column = add_series(work, table, columns[c][1], EW_MARK_LINE);
        for (size_t arm = 0; arm < json_array_size(arms); arm++) {
            const double value = number_of(at(json_array_get(arms, arm), columns[c][0]));
            push(work, &column->y, c + 1 < EW_COUNT(columns) ? round(value) : value);
            name_point(work, column, arm_words(work, (int64_t)arm), arm ? "" : "control");
        }
    }
}

static void add_histogram(translation *work, saved_plot *plot, const char *label,
                          const json_t *counts) {
    saved_series *series = add_series(work, plot, label, EW_MARK_COLUMNS);
    const size_t bins = json_array_size(counts);
    double total = 0;
    for (size_t bin = 0; bin < bins; bin++)
        total += number_of(json_array_get(counts, bin));
    for (size_t bin = 0; bin < bins; bin++) {
        push(work, &series->x, (bin + 0.5) / bins);
        push(work, &series->y, 100 * number_of(json_array_get(counts, bin)) / total);
    }
}

static void describe_unmatched(translation *work, const json_t *overlap) {
    const double unmatched = number_of(at(overlap, "unmatched"));
    const double rows = work->record->data.training_rows + work->record->data.test_rows;
    const json_t *traits = unmatched < 0.01 * rows ? NULL : at(overlap, "traits");
    const char *text = "some arm has almost no one like them.";
    for (size_t k = 0; k < json_array_size(traits); k++) {
        const json_t *trait = json_array_get(traits, k);
        text =
            TEXT(work, "%s%s '%s' (%.4g against %.4g)%s", text, k ? "," : " They stand out in mean",
                 text_of(work, at(trait, "feature")), number_of(at(trait, "mean")),
                 number_of(at(trait, "others")), k + 1 == json_array_size(traits) ? "." : "");
    }
    if (unmatched > 0)
        find(work, EW_TOPIC_LIMITS, TEXT(work, "For %.0f of %.0f rows,", unmatched, rows), text);
    else
        find(work, EW_TOPIC_LIMITS, "", "Every row has counterparts in every arm.");
}

static void translate_overlap(translation *work, const json_t *overlap) {
    static const char warning[] = "POOR OVERLAP: ";
    FOR_EACH (const note, said, work->record->said.notes)
        if (strncmp(said->text, warning, strlen(warning)) == 0)
            find(work, EW_TOPIC_ANSWER, "Poor overlap.",
                 TEXT(work, "%s.", said->text + strlen(warning)))
                ->gravity = EW_FINDING_GRAVE;
    describe_unmatched(work, overlap);
    find(work, EW_TOPIC_ASSUMPTION, "Overlap.",
         "Every kind of person had some chance of each treatment. The plots below check this.");
    find(work, EW_TOPIC_SECTION, "",
         "A row's propensity is its chance of an arm, given its covariates. Effects can be learned "
         "where both colours are found.")
        ->section = OVERLAP;
    const bool two_arms = work->schema->treatment_count == 2;
    for (size_t k = 0; k < json_array_size(at(overlap, "histograms")); k++) {
        const json_t *counts = json_array_get(at(overlap, "histograms"), k);
        const char *arm = arm_words(work, (int64_t)k + two_arms);
        saved_plot *plot =
            add_plot(work, EW_PLOT_CHART, OVERLAP, TEXT(work, "Propensity for %s", arm),
                     "propensity", "% of each group's rows");
        add_histogram(work, plot, arm, at(counts, "own"));
        add_histogram(work, plot, two_arms ? arm_words(work, 0) : "other arms",
                      at(counts, "others"));
    }
}

static void push_all(translation *work, number_list *numbers, const json_t *array, double unit) {
    for (size_t i = 0; i < json_array_size(array); i++)
        push(work, numbers, unit * number_of(json_array_get(array, i)));
}

static void plot_spread(translation *work, const json_t *spread, int64_t arm) {
    saved_plot *plot =
        add_plot(work, EW_PLOT_CHART, INDIVIDUALS,
                 TEXT(work, "%s against %s", arm_words(work, arm), arm_words(work, 0)),
                 "rows, from the lowest estimate to the highest (%)",
                 work->unit == 1 ? "effect" : "effect, in percentage points");
    saved_series *rows = add_series(
        work, plot, at(spread, "low") ? "one row, with its interval" : "one row", EW_MARK_DOTS);
    push_all(work, &rows->y, at(spread, "effect"), work->unit);
    push_all(work, &rows->low, at(spread, "low"), work->unit);
    push_all(work, &rows->high, at(spread, "high"), work->unit);
    for (int64_t i = 0; i < rows->y.count; i++)
        push(work, &rows->x, 100 * (i + 0.5) / rows->y.count);
    FOR_EACH (const average_effect, effect, work->record->effects)
        if (strcmp(effect->estimator, "aipw") == 0 && --arm == 0) {
            saved_series *line = add_series(work, plot, "AIPW average", EW_MARK_REFERENCE);
            for (int end = 0; end <= 100; end += 100) {
                push(work, &line->x, end);
                push(work, &line->y, work->unit * effect->value.estimate);
            }
        }
}

static void translate_spreads(translation *work, const json_t *plots) {
    const json_t *spreads = at(plots, "effects");
    const bool ranged = at(json_array_get(spreads, 0), "low");
    const char *sure = ranged ? "By its own intervals, '%s' is sure which way the effect goes for"
                              : "'%s' gives no intervals, so it cannot say when it is unsure";
    sure = TEXT(work, sure, work->record->model);
    for (size_t k = 0; k < json_array_size(spreads); k++) {
        const json_t *spread = json_array_get(spreads, k);
        if (ranged)
            sure = TEXT(
                work, "%s%s %.3g%% of the rows%s%s", sure, k ? "," : "",
                100 * (number_of(at(spread, "above_zero")) + number_of(at(spread, "below_zero"))),
                json_array_size(spreads) > 1 ? " under " : "",
                json_array_size(spreads) > 1 ? arm_words(work, (int64_t)k + 1) : "");
        if (work->record->effects_vary)
            plot_spread(work, spread, (int64_t)k + 1);
    }
    find(work, EW_TOPIC_LIMITS, "", TEXT(work, "%s.", sure));
    if (work->record->effects_vary)
        find(work, EW_TOPIC_SECTION, "",
             TEXT(work, "Its estimates for a spread of the %s rows.",
                  strcmp(text_of(work, at(plots, "split")), "out") ? "training" : "held-out"))
            ->section = INDIVIDUALS;
}

static const char *title_of(translation *work, const char *metric) {
    static const char *const titles[][2] = {
        {"sqrt_pehe", "error in individual effects"},
        {"recommendation_error", "share of rows given a wrong recommendation"},
        {"dr_loss", "doubly robust loss"},
        {"factual_rmse", "error in observed outcomes"}};
    for (int64_t k = 0; k < EW_COUNT(titles); k++)
        if (strcmp(titles[k][0], metric) == 0)
            return titles[k][1];
    return TEXT(work, "%s", metric);
}

static void translate_withholding(translation *work, json_t *policies) {
    const char *metric, *policy;
    json_t *unused, *curves;
    json_object_foreach (json_object_iter_value(json_object_iter(policies)), metric, unused) {
        if (strcmp(metric, "rejected") == 0)
            continue;
        saved_plot *plot = add_plot(work, EW_PLOT_CHART, WITHHOLDING, "", "rows withheld (%)",
                                    title_of(work, metric));
        plot->style = EW_PLOT_AVERAGED | EW_PLOT_EACH_MODEL;
        json_object_foreach (policies, policy, curves) {
            saved_series *line =
                add_series(work, plot, TEXT(work, "%s", policy), EW_MARK_LINKED_DOTS);
            push_all(work, &line->x, at(curves, "rejected"), 100);
            push_all(work, &line->y, at(curves, metric), 1);
        }
    }
    if (json_object_size(policies) > 0)
        find(work, EW_TOPIC_SECTION, "",
             "Each policy withholds the recommendations that it trusts least. With a good one, the "
             "error falls as more are withheld.")
            ->section = WITHHOLDING;
}

static void translate_qini(translation *work, const json_t *curves) {
    for (size_t k = 0; work->record->effects_vary && k < json_array_size(curves); k++) {
        const json_t *curve = json_array_get(curves, k);
        const size_t count = json_array_size(curve);
        saved_plot *plot =
            add_plot(work, EW_PLOT_CHART, INDIVIDUALS,
                     TEXT(work, "Qini curve for %s", arm_words(work, (int64_t)k + 1)),
                     "rows treated, the most promising first (%)",
                     work->unit == 1 ? "gain a person" : "gain a person, in percentage points");
        plot->style |= EW_PLOT_COMPARES;
        plot->caption = "A model well above the dashed line finds the people who gain most.";
        for (int chord = 0; chord < 2 && count > 1; chord++) {
            saved_series *line = add_series(work, plot, chord ? "in random order" : "the model",
                                            chord ? EW_MARK_REFERENCE : EW_MARK_LINE);
            for (size_t i = 0; i < count; i += chord ? count - 1 : 1) {
                push(work, &line->x, 100.0 * i / (count - 1));
                push(work, &line->y, work->unit * number_of(json_array_get(curve, i)));
            }
        }
    }
}

static double held_out_metric(translation *work, const char *name) {
    FOR_EACH (const metric_group, group, work->record->metrics)
        if (strcmp(group->split, "out") == 0 && strcmp(group->policy, "none") == 0)
            return number_named(group->values, name);
    return NAN;
}

static void translate_advice(translation *work, const json_t *advice) {
    const double gain = work->unit * held_out_metric(work, "policy_gain");
    const double margin = work->quantile * work->unit * held_out_metric(work, "policy_gain_se");
    const char *arm = arm_words(work, json_integer_value(at(advice, "best_for_all")));
    const char *way = work->schema->lower_is_better ? "lower" : "higher";
    if (gain == 0 && !(margin > 0))
        find(work, EW_TOPIC_WHOM, "",
             TEXT(work,
                  "It recommends '%s' for every held-out row. This takes a %s outcome as "
                  "better.",
                  arm, way));
    else if (isfinite(gain + margin))
        find(work, EW_TOPIC_WHOM,
             TEXT(work, "Following its recommendations is %s",
                  gain > margin    ? "better"
                  : gain < -margin ? "worse"
                                   : "not clearly better"),
             TEXT(work,
                  "than giving everyone '%s': the %s is %.4g%s a person, give or take "
                  "%.4g. This takes a %s outcome as better.",
                  arm, gain < 0 ? "loss" : "gain", fabs(gain),
                  work->unit == 1 ? "" : " percentage points", margin, way));
}

static void add_subgroups(translation *work, const json_t *driver, size_t effect,
                          saved_plot *plot) {
    const char *column = text_of(work, at(driver, "column"));
    saved_series *series = add_series(work, plot, column, EW_MARK_DOTS);
    for (size_t g = 0; g < json_array_size(at(driver, "subgroups")); g++) {
        const json_t *group = json_array_get(at(driver, "subgroups"), g);
        const json_t *own = json_array_get(at(group, "effects"), effect);
        const double value = work->unit * number_of(at(own, "aipw"));
        const double margin = work->quantile * work->unit * number_of(at(own, "standard_error"));
        push(work, &series->y, value);
        push(work, &series->low, value - margin);
        push(work, &series->high, value + margin);
        name_point(work, series, TEXT(work, "%s: %s", column, text_of(work, at(group, "label"))),
                   TEXT(work, "(%.0f rows; the model says %.4g)", number_of(at(group, "rows")),
                        work->unit * number_of(at(own, "predicted"))));
    }
}

static void translate_drivers(translation *work, const json_t *drivers) {
    enum { MOST_NAMED = 3, NAMED_PERCENT = 10 };
    saved_plot *plot =
        add_plot(work, EW_PLOT_LIST, DRIVERS, "Each column's part in the variation", "", "%");
    saved_series *bars = add_series(work, plot, "", EW_MARK_COLUMNS);
    const char *leaders = "";
    for (size_t c = 0; c < json_array_size(drivers); c++) {
        const json_t *driver = json_array_get(drivers, c);
        const double percent = 100 * number_of(at(driver, "share"));
        const char *column = text_of(work, at(driver, "column"));
        push(work, &bars->y, percent);
        name_point(work, bars, column, "");
        if (c < MOST_NAMED && percent >= NAMED_PERCENT)
            leaders = TEXT(work, "%s%s'%s'", leaders, c ? ", " : "", column);
    }
    if (*leaders)
        find(work, EW_TOPIC_WHOM, "", TEXT(work, "Its effects depend most on %s.", leaders));
    find(work, EW_TOPIC_SECTION, "",
         "How much the model's effects change when one column is swapped for another row's. This "
         "describes the model, which may be following noise.")
        ->section = DRIVERS;

    const json_t *first_group = json_array_get(at(json_array_get(drivers, 0), "subgroups"), 0);
    for (size_t k = 0; k < json_array_size(at(first_group, "effects")); k++) {
        plot = add_plot(work, EW_PLOT_LIST, DRIVERS,
                        TEXT(work, "A check on held-out rows, by subgroup: %s against %s",
                             arm_words(work, (int64_t)k + 1), arm_words(work, 0)),
                        "", work->unit == 1 ? "AIPW" : "AIPW, in points");
        for (size_t c = 0; c < json_array_size(drivers); c++)
            add_subgroups(work, json_array_get(drivers, c), k, plot);
    }
}

ew_status answers_from_release1(const ew_host *host, const json_t *json, run_record *record) {
    enum { AS_GOOD_AS_NORMAL = 2000 };
    if (at(json, "estimators"))
        return EW_OK;
    const json_t *aipw = at(json, "aipw"), *plots = at(json, "plots");
    const ew_schema *schema = &record->data.schema;
    const double level = number_of(at(at(json, "options"), "level"));
    translation work = {host, record, schema, schema->outcome_kind == EW_OUTCOME_BINARY ? 100 : 1,
                        .quantile = ew_student_half_width(level, AS_GOOD_AS_NORMAL)};
    record->answers = (answer_list){0};
    record->effects_vary = json_is_true(at(plots, "effects_vary"));
    if (aipw) {
        begin(&work, record, "aipw", false);
        translate_effects(&work, at(aipw, "arms"));
        translate_overlap(&work, at(aipw, "overlap"));
    }
    begin(&work, record, "accuracy", true);
    translate_spreads(&work, plots);
    translate_withholding(&work, json_object_get(plots, "rejection"));
    if (at(plots, "recommendations")) {
        begin(&work, record, "ranking", true);
        translate_qini(&work, at(plots, "qini"));
        translate_advice(&work, at(plots, "recommendations"));
    }
    if (json_array_size(at(plots, "drivers")) > 0) {
        begin(&work, record, "drivers", true);
        translate_drivers(&work, at(plots, "drivers"));
    }
    return work.failed ? EW_FAILED : EW_OK;
}
