#include "report/subject.h"

#include "analysis/figures.h"
#include "analysis/ranking.h"
#include "base/json.h"
#include "base/scope.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const metric_series *plain_series(const entry_results *entry, metric_column column) {
    return column.metric ? find_series(entry, column.split, "none", 0, column.metric) : NULL;
}

double held_out(const entry_results *entry, const char *metric) {
    const metric_series *series = plain_series(entry, (metric_column){metric, "out"});
    return series ? series->summary.mean : NAN;
}

estimate estimate_around(const study_results *study, double value, double standard_error) {
    enum { AS_GOOD_AS_NORMAL = 2000 };
    const double half_width =
        ew_student_half_width(study->level, AS_GOOD_AS_NORMAL) * standard_error;
    return (estimate){value, value - half_width, value + half_width};
}

estimate held_out_estimate(const subject *topic, const entry_results *entry, const char *metric,
                           double unit) {
    char error[64];
    snprintf(error, sizeof error, "%s_se", metric);
    return estimate_around(topic->study, unit * held_out(entry, metric),
                           unit * held_out(entry, error));
}

estimate effect_estimate(const subject *topic, const json_t *effect) {
    return (estimate){topic->unit * figure_value(json_object_get(effect, "estimate")),
                      topic->unit * figure_value(json_object_get(effect, "low")),
                      topic->unit * figure_value(json_object_get(effect, "high"))};
}

const json_t *find_effect(const entry_results *entry, const char *estimator, int64_t index) {
    size_t i;
    const json_t *effect;
    json_array_foreach (json_object_get(entry->first, "effects"), i, effect)
        if (strcmp(json_text_at(effect, "estimator"), estimator) == 0 && index-- == 0)
            return effect;
    return NULL;
}

static const json_t *arm_names(const subject *topic) {
    return json_object_get(json_object_get(topic->data, "treatment"), "names");
}

int64_t effect_count(const subject *topic) {
    return topic->bundle ? 1 : (int64_t)json_array_size(arm_names(topic)) - 1;
}

const char *arm_name(const subject *topic, int64_t arm) {
    if (topic->bundle)
        return arm ? "the bundle" : "the empty bundle";
    const char *name = json_string_value(json_array_get(arm_names(topic), arm));
    return name ? name : "";
}

const char *arm_title(const ew_host *host, const subject *topic, int64_t arm) {
    const char *name = arm_name(topic, arm);
    const bool telling = strlen(name) > strlen("false") && !isdigit((unsigned char)*name);
    return telling ? name : scope_format(host, "%s = %s", topic->treatment, name);
}

const char *effect_label(const ew_host *host, const subject *topic) {
    return scope_format(host, "effect on %s%s", topic->outcome,
                        topic->binary ? ", in percentage points" : "");
}

const char *interval_heading(const ew_host *host, const study_results *study) {
    return scope_format(host, "%g%% interval", 100 * study->level);
}

double *scaled_figures(const ew_host *host, const json_t *array, double unit) {
    double *values = NEW(host, double, (int64_t)json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++)
        values[i] = unit * figure_value(json_array_get(array, i));
    return values;
}

const char *data_hash(const entry_results *entry) {
    return json_text_at(json_object_get(entry->first, "hashes"), "data");
}

bool effects_differ(const featured_model *model) {
    return json_is_true(json_object_get(model->plots, "effects_vary"));
}

/* With ground truth, by the error that a benchmark is about. */
static metric_column choose_ranking(const subject *topic) {
    if (!topic->truth)
        return (metric_column){ranking_metric(topic->study), "out"};
    return (metric_column){topic->bundle ? "rmse" : "sqrt_pehe",
                           json_number_at(topic->data, "test_rows") > 0 ? "out" : "within"};
}

static void rank_entries(const ew_host *host, const char *hash, subject *topic) {
    const study_results *study = topic->study;
    ranked_row *order = NEW(host, ranked_row, study->entry_count);
    for (int64_t e = 0; e < study->entry_count; e++) {
        const entry_results *entry = &study->entries[e];
        const metric_series *series = plain_series(entry, topic->ranked_by);
        if (entry->first && strcmp(data_hash(entry), hash) == 0)
            order[topic->entry_count++] =
                (ranked_row){series ? -series->summary.mean : -INFINITY, e};
    }
    sort_ranked(order, topic->entry_count);
    topic->entries = NEW(host, const entry_results *, topic->entry_count);
    for (int64_t e = 0; e < topic->entry_count; e++)
        topic->entries[e] = &study->entries[order[e].row];
    if (!plain_series(topic->entries[0], topic->ranked_by))
        topic->ranked_by.metric = NULL;
}

static ew_status feature_models(const ew_host *host, subject *topic) {
    json_t *labels = scope_keep(host, json_object());
    for (int64_t e = 0; e < topic->entry_count && topic->featured_count < MOST_FEATURED; e++) {
        const entry_results *entry = topic->entries[e];
        if (json_object_get(labels, entry->label))
            continue;
        json_object_set_new(labels, entry->label, json_true());
        featured_model *model = &topic->featured[topic->featured_count++];
        *model = (featured_model){.entry = entry,
                                  .title = entry_title(host, entry->label, entry->variant)};
        int64_t first = 0;
        while (!entry->runs[first])
            first++;
        EW_TRY(results_read_run(host, topic->study, entry, first, &model->run));
        model->plots = json_object_get(model->run, "plots");
    }
    return EW_OK;
}

static ew_status describe_subject(const ew_host *host, const study_results *study,
                                  const entry_results *example, bool blind, subject *topic) {
    const json_t *data = json_object_get(example->first, "data");
    const json_t *treatment = json_object_get(data, "treatment");
    const json_t *outcome = json_object_get(data, "outcome");
    *topic = (subject){.study = study,
                       .data = data,
                       .treatment = json_text_at(treatment, "column"),
                       .outcome = json_text_at(outcome, "column"),
                       .bundle = strcmp(json_text_at(treatment, "kind"), "bundle") == 0,
                       .binary = strcmp(json_text_at(outcome, "kind"), "binary") == 0,
                       .truth = !blind && json_is_true(json_object_get(data, "truth"))};
    topic->unit = topic->binary ? 100 : 1;
    topic->ranked_by = choose_ranking(topic);
    rank_entries(host, data_hash(example), topic);
    EW_TRY(feature_models(host, topic));
    topic->aipw = json_object_get(topic->featured->run, "aipw");
    return EW_OK;
}

ew_status ignore_truth(const ew_host *host, const subject *topic, subject *blind) {
    return describe_subject(host, topic->study, topic->entries[0], true, blind);
}

ew_status find_subjects(const ew_host *host, const study_results *study, int64_t most,
                        subject *subjects, int64_t *count) {
    json_t *seen = scope_keep(host, json_object());
    *count = 0;
    for (const entry_results *entry = study->entries; entry < study->entries + study->entry_count;
         entry++) {
        if (!entry->first || json_object_get(seen, data_hash(entry)))
            continue;
        json_object_set_new(seen, data_hash(entry), json_true());
        if (*count < most)
            EW_TRY(describe_subject(host, study, entry, false, &subjects[*count]));
        ++*count;
    }
    return EW_OK;
}
