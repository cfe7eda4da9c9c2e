/* An estimator to copy: partialling out (Robinson 1988). What the covariates predict is taken from
 * both the treatment and the outcome, and one remainder is regressed on the other:
 *
 *     effect = sum of (t - E[t | x]) (y - E[y | x]) / sum of (t - E[t | x])^2
 *
 * pipeline.yaml says how to build and run it. */
#include <elsewise/estimator.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

typedef struct {
    double treatment, outcome;
} remainders;

static remainders remainders_of(const ew_rows *rows, const ew_helpers *helpers, int64_t row) {
    const double *chance = helpers->propensity + 2 * row, *expected = helpers->outcome + 2 * row;
    return (remainders){rows->treatments[row] - chance[1],
                        rows->outcomes[row] - chance[0] * expected[0] - chance[1] * expected[1]};
}

static ew_status estimate(const ew_host *host, const void *settings, const ew_question *question,
                          const ew_output *output) {
    (void)settings;
    const ew_rows *rows = question->rows;
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, NULL, &helpers));
    if (helpers->fold_count == 0)
        return EW_OK; /* the host has said why */

    double products = 0, squares = 0, variance = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const remainders own = remainders_of(rows, helpers, i);
        products += own.treatment * own.outcome;
        squares += own.treatment * own.treatment;
    }
    if (squares == 0)
        return EW_REFUSE(host, "the covariates decide the treatment, so no rows can be compared");
    const double slope = products / squares;
    for (int64_t i = 0; i < rows->count; i++) {
        const remainders own = remainders_of(rows, helpers, i);
        variance += pow(own.treatment * (own.outcome - slope * own.treatment) / squares, 2);
    }
    const double margin = ew_student_half_width(question->level, rows->count - 1) * sqrt(variance);

    const ew_estimate effect = {.size = sizeof effect,
                                .quantity = "effect",
                                .treatment = rows->schema->treatment_names[1],
                                .method = "Partialling out",
                                .value = slope,
                                .standard_error = sqrt(variance),
                                .low = slope - margin,
                                .high = slope + margin};
    EW_TRY(output->estimate(output, &effect));
    const ew_finding caveat = {.size = sizeof caveat,
                               .topic = EW_TOPIC_ANSWER,
                               .text = "Where effects differ between people, this average gives "
                                       "most weight to those who could have been in either arm."};
    return output->finding(output, &caveat);
}

static ew_status validate(const ew_host *host, const void *settings, const ew_data *data) {
    (void)settings;
    const long arms = (long)data->train->rows->schema->treatment_count;
    return arms == 2 ? EW_OK : EW_REFUSE(host, "it serves two arms, and the data have %ld", arms);
}

/* One that judges models adds EW_ESTIMATOR_NEEDS_MODEL, and reads `question->model`. */
static const ew_estimator vtable = {
    .size = sizeof vtable,
    .traits = EW_ESTIMATOR_NEEDS_HELPERS,
    .estimate = estimate,
    .validate = validate,
};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "partialling",
          .summary = "The average effect, by regressing remainders", .vtable = &vtable)
