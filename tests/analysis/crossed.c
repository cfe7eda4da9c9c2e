/* Rows that share a customer or a show, as plugins/crossed.c makes them. */
#include "study.h"

#include <math.h>
#include <string.h>

static const char *crossed_study(const char *rest) {
    return text("version: 1\ndataset: '%s'\n%s", build_path("tests/analysis/crossed.so"), rest);
}

Test(crossed, intervals_cover) {
    enum { STUDIES = 200 };
    const char *results =
        run_pipeline(crossed_study(text("replicates: %d\naipw: {" LINEAR_HELPERS "}\n", STUDIES)));
    int covered = 0;
    double squares = 0, variances = 0;
    for (int k = 1; k <= STUDIES; k++) {
        const ew_estimate effect = estimate_of_replicate(results, k, "1", "all", "effect");
        covered += effect.low <= 1 && 1 <= effect.high;
        squares += pow(effect.value - 1, 2);
        variances += pow(effect.standard_error, 2);
    }
    cr_assert_geq(covered, 0.92 * STUDIES, "%d cover", covered);
    cr_assert_float_eq(sqrt(variances / squares), 1, 0.15);
}

Test(crossed, the_page_says_so_and_what_ignores_them_draws_a_warning) {
    const char *pipeline =
        crossed_study(text("aipw: {by: [x1], " LINEAR_HELPERS "}\nmodels: {linear: linear}\n"
                           "estimators: {rule: rule, sensitivity: sensitivity, partial: '%s'}\n",
                           build_path("tests/v2/estimator.so")));
    const outcome run =
        ELSEWISE("run", write_text("study.yaml", pipeline), "--out", scratch("out"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(report_of(scratch("out")), "rests on 40 clusters crossed with 40 others");
    assert_contains(report_of(scratch("out")), "share neither of their clusters");
    cr_assert_gt(estimate_in(scratch("out"), "1", "x1", "heterogeneity_p").value, 0.01);
    assert_contains(run.err, "the intervals of linear ignore the crossed clusters");
    const char *warning = strstr(run.err, "'partial' takes no account of the clusters");
    cr_assert(warning && !strstr(run.err, "'aipw' takes") && !strstr(run.err, "'rule' takes"), "%s",
              run.err);
}
