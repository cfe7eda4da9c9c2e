/* What the report's sections share: the results on one variant of the data, best model first. */
#ifndef REPORT_SUBJECT_H
#define REPORT_SUBJECT_H

#include "report/page.h"
#include "study/results.h"

enum { MOST_FEATURED = 6 };

/* A model's best variant, with the whole record of its first run. */
typedef struct {
    const entry_results *entry;
    const char *title;
    json_t *run, *plots;
} featured_model;

typedef struct {
    const study_results *study;
    const json_t *data, *aipw; /* from run.json; `aipw` may be NULL */
    const char *treatment, *outcome;
    bool bundle, binary, truth;
    double unit; /* 100 for a binary outcome, whose effects are shown in percentage points */

    metric_column ranked_by; /* its metric is NULL if the models cannot be ranked */
    int64_t entry_count, featured_count;
    const entry_results **entries; /* those that finished a run */
    featured_model featured[MOST_FEATURED];
} subject;

/* Finds the first `most` variants of the data that have a finished run, and counts them all. */
ew_status find_subjects(const ew_host *host, const study_results *study, int64_t most,
                        subject *subjects, int64_t *count);

/* The same results, with the models ranked as if there were no ground truth. */
ew_status ignore_truth(const ew_host *host, const subject *topic, subject *blind);

/* The same for entries that met the same variant of the data. */
const char *data_hash(const entry_results *entry);

bool effects_differ(const featured_model *model);

/* Over all rows, with no policy. NULL if the entry lacks it. */
const metric_series *plain_series(const entry_results *entry, metric_column column);

/* A held-out metric's mean over the replicates, or NAN. */
double held_out(const entry_results *entry, const char *metric);

typedef struct {
    double value, low, high; /* NAN where there is none */
} estimate;

estimate estimate_around(const study_results *study, double value, double standard_error);

/* From a held-out metric and its `_se`. Replicates of real data share their rows, so the standard
 * error is that of one replicate. */
estimate held_out_estimate(const subject *topic, const entry_results *entry, const char *metric,
                           double unit);

/* From an object with "estimate", "low" and "high", in the subject's unit. */
estimate effect_estimate(const subject *topic, const json_t *effect);

/* The `index`th average effect of a run from this estimator, or NULL. */
const json_t *find_effect(const entry_results *entry, const char *estimator, int64_t index);

int64_t effect_count(const subject *topic);
const char *arm_name(const subject *topic, int64_t arm);

/* "qsmk = 1" for an arm whose name says little alone, and otherwise the name. */
const char *arm_title(const ew_host *host, const subject *topic, int64_t arm);

/* "effect on visit, in percentage points" */
const char *effect_label(const ew_host *host, const subject *topic);

/* "95% interval" */
const char *interval_heading(const ew_host *host, const study_results *study);

/* A JSON array of figures, each times `unit`. */
double *scaled_figures(const ew_host *host, const json_t *array, double unit);

#endif
