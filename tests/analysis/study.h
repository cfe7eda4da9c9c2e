/* Simulated observational studies, as CSV files with the columns t, y, x0, x1, x2 and region. */
#ifndef TESTS_ANALYSIS_STUDY_H
#define TESTS_ANALYSIS_STUDY_H

#include "support/support.h"

#include <elsewise/estimator.h>
#include <elsewise/sdk/random.h>
#include <jansson.h>

/* x0 and x1 confound, through a bowl and a wave. Arm a's effect is a (1 + slope x2), so its average
 * is a. Zero gives each member its usual value. */
typedef struct {
    int64_t rows, arms;
    uint64_t seed;
    double confounding; /* 0 randomises */
    double slope, unit;
    double control_odds; /* the log odds of the control, beyond the other arms' */
    int binary;
} design;

/* The `dataset:` line of a pipeline. `options` go in its `with`. */
const char *study_dataset(design wanted, const char *options);

/* Runs `rest` of a pipeline on the study, and gives the results folder. */
const char *run_study(design wanted, const char *options, const char *rest);

/* A file of the test's own design. `write_line` writes one row, with its line end. */
typedef void line_writer(FILE *file, ew_random *random, int64_t row);
const char *write_study(const char *header, int64_t rows, uint64_t seed, line_writer *write_line);

/* Runs `rest` of a pipeline on a file with the columns t and y. */
const char *run_file(const char *path, const char *options, const char *rest);

/* The line of estimates.csv that the default estimator gave. Its value is NAN if there is none. */
ew_estimate estimate_in(const char *results, const char *treatment, const char *group,
                        const char *quantity);
ew_estimate estimate_of_replicate(const char *results, int replicate, const char *treatment,
                                  const char *group, const char *quantity);

#define LINEAR_HELPERS "outcome: linear, propensity: linear"
#define TWO_MODELS "models: {linear: {use: linear}, constant: {use: constant}}\n"
#define ONE_MODEL "models: {constant: {use: constant, sampler: point}}\n"

/* The run.json of a model's first variant and replicate. */
json_t *first_run(const char *results, const char *label);

/* The member at a path such as "effects/0/low", which must exist. */
json_t *member(json_t *json, const char *path);
double number(json_t *json, const char *path);

/* The text of a results folder's report.html. */
const char *report_of(const char *results);

void assert_in_order(const char *whole, const char *const *parts, int64_t count);

const ew_estimator *shipped_estimator(const char *name);

#endif
