/* The metrics that stand in for ground truth: worked examples, then whole studies. */
#include "study.h"

#include "analysis/held_out.h"
#include "base/json.h"
#include "base/scope.h"

#include <math.h>

enum { ROWS = 4 };

typedef struct {
    json_t *metrics, *plots;
} verdict;

/* Two arms whose control has mean and score 0, and an average effect of 1 in training. */
static verdict judge(const double predicted[ROWS], const double scores[ROWS],
                     bool lower_is_better) {
    double means[2 * ROWS] = {0}, both_scores[2 * ROWS] = {0};
    for (int i = 0; i < ROWS; i++) {
        means[2 * i + 1] = predicted[i];
        both_scores[2 * i + 1] = scores[i];
    }
    const ew_schema schema = {.treatment_count = 2, .lower_is_better = lower_is_better};
    const ew_rows rows = {.schema = &schema, .count = ROWS, .outcomes = scores};
    const scored_split scored = {.split = &(ew_split){.rows = &rows},
                                 .estimated = {.count = ROWS, .asked = 2, .mean = means},
                                 .robust_scores = both_scores};
    const verdict result = {scope_keep(test_host(), measure(&scored, (selection){.group = -1})),
                            scope_keep(test_host(), json_object())};
    judge_held_out(test_host(), &scored, (const double[]){0, 1}, result.metrics, result.plots);
    return result;
}

static void assert_number(json_t *json, const char *path, double expected) {
    cr_assert_float_eq(number(json, path), expected, 1e-9, "%s is %g", path, number(json, path));
}

Test(held_out, worked_example) {
    const verdict result = judge((double[]){3, 2, -1, 0}, (double[]){4, 2, -3, 1}, false);
    assert_number(result.metrics, "dr_loss", (1 + 0 + 4 + 1) / 4.0);
    assert_number(result.metrics, "dr_gain", (9 + 1 + 16 + 0) / 4.0 - 1.5);
    assert_number(result.metrics, "calibration_slope", (6 + 1 + 8 + 0) / 10.0);
    /* The curve passes through 0, 1, 1.5, 1.75 and 1, and its chord has area 0.5. */
    assert_number(result.plots, "qini/0/10", 1.5);
    assert_number(result.plots, "qini/0/20", 1);
    assert_number(result.metrics, "qini", (1 + 1.5 + 1.75 + 0.5) / 4 - 0.5);
    assert_number(result.metrics, "policy_value", (4 + 2) / 4.0);
    assert_number(result.metrics, "policy_gain", 1.5 - 1);
}

Test(held_out, lower_outcomes_can_be_better) {
    const verdict result = judge((double[]){3, 2, -1, 0}, (double[]){4, 2, -3, 1}, true);
    assert_number(result.plots, "qini/0/5", 0.75);
    assert_number(result.metrics, "policy_value", -0.75);
    assert_number(result.metrics, "policy_gain", 0.75);
    assert_number(result.plots, "recommendations/best_for_all", 0);
}

Test(held_out, qini_ignores_the_order_of_ties) {
    const double tied[] = {2, 1, 1 + 1e-12, 1};
    const verdict one = judge(tied, (double[]){4, 6, -3, 0}, false);
    const verdict other = judge(tied, (double[]){4, -3, 0, 6}, false);
    cr_assert(json_equal(member(one.plots, "qini"), member(other.plots, "qini")));
    assert_number(one.plots, "qini/0/10", 1.25);
    assert_number(one.metrics, "qini", number(other.metrics, "qini"));
}

Test(held_out, one_effect_for_everyone_has_no_slope_and_no_qini_area) {
    const verdict result = judge((double[]){1, 1, 1 + 1e-12, 1}, (double[]){4, 2, -3, 1}, false);
    cr_assert_null(json_object_get(result.metrics, "calibration_slope"));
    assert_number(result.metrics, "qini", 0);
}

static double held(const char *results, const char *model, const char *name) {
    return metric(results, text("%s,*,*,out,none,0,%s", model, name));
}

Test(held_out, finds_real_differences_among_several_arms) {
    const char *results =
        run_study((design){3000, 3, .slope = 1}, "", TWO_MODELS "policies: {coin: {use: random}}");
    /* The effects' variances are 1 and 4. */
    cr_assert_float_eq(held(results, "constant", "dr_loss") - held(results, "linear", "dr_loss"),
                       2.5, 0.8);
    cr_assert_float_eq(held(results, "linear", "calibration_slope"), 1, 0.2);
    cr_assert_lt(held(results, "linear", "calibration_p"), 1e-6);
    const char *const gains[] = {"dr_gain", "qini", "policy_gain"};
    for (int g = 0; g < 3; g++)
        cr_assert_gt(held(results, "linear", gains[g]),
                     2 * held(results, "linear", text("%s_se", gains[g])), "%s", gains[g]);
    cr_assert(isfinite(metric(results, "linear,,1,out,coin,0.5,dr_loss")));
    cr_assert(isnan(metric(results, "*,*,*,within,*,*,dr_loss")));

    json_t *driver = member(first_run(results, "linear"), "plots/drivers/0");
    cr_assert_str_eq(json_text_at(driver, "column"), "x2");
    cr_assert_gt(number(driver, "share"), 0.9);
    cr_assert_float_eq(number(driver, "subgroups/2/effects/0/aipw"), 1 + 1.09, 0.5);
    assert_contains(read_file(text("%s/report.html", results), NULL),
                    "It <b>beats one effect for everyone</b>");
}

Test(held_out, seldom_finds_differences_that_are_not_there) {
    enum { STUDIES = 20 };
    int found = 0;
    for (int s = 0; s < STUDIES; s++) {
        const char *results = run_study((design){300, .seed = s}, "",
                                        "models: {linear: {use: linear, sampler: point}}");
        found += held(results, "linear", "calibration_p") < 0.05;
        cr_assert_null(strstr(read_file(text("%s/report.html", results), NULL), "It <b>beats"));
    }
    cr_assert_leq(found, 3);
}

Test(held_out, a_probability_stays_one) {
    const char *results = run_study((design){200, .slope = 0.2, .binary = 1}, "", TWO_MODELS);
    const double value = held(results, "linear", "policy_value");
    cr_assert(value > 0.9 && value <= 1, "%g", value);
}
