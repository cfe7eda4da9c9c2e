/* The metrics that stand in for ground truth: worked examples, then whole studies. */
#include "study.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { TRAINING = 2, ROWS = 4, MOST_ROWS = 300, ALL_ROWS = TRAINING + MOST_ROWS, QINI_POINTS = 21 };

typedef struct {
    ew_output output;
    double loss, gain, slope, area, area_error, value, policy_gain, curve[QINI_POINTS];
    const char *advice;
} verdict;

static ew_status keep_metric(const ew_output *output, const ew_metric *metric) {
    verdict *kept = (verdict *)output;
    const char *const names[] = {"dr_loss", "dr_gain",      "calibration_slope",
                                 "qini",    "policy_value", "policy_gain",
                                 "qini_se"};
    double *const places[] = {&kept->loss,  &kept->gain,        &kept->slope,     &kept->area,
                              &kept->value, &kept->policy_gain, &kept->area_error};
    for (int64_t n = 0; n < EW_COUNT(names) && metric->split == EW_OUT; n++)
        if (strcmp(metric->name, names[n]) == 0)
            *places[n] = metric->value;
    return EW_OK;
}

static ew_status keep_curve(const ew_output *output, const ew_plot *plot) {
    memcpy(((verdict *)output)->curve, plot->series->y, QINI_POINTS * sizeof(double));
    return EW_OK;
}

static ew_status keep_advice(const ew_output *output, const ew_finding *found) {
    ((verdict *)output)->advice = text("%s", found->text);
    return EW_OK;
}

typedef struct {
    ew_question question;
    ew_helpers helpers;
} example;

static ew_status give_nuisance(const ew_host *host, const ew_question *question,
                               const ew_helper_request *request, const ew_helpers **helpers) {
    (void)host, (void)request;
    *helpers = &((const example *)question)->helpers;
    return EW_OK;
}

/* Two arms whose control has mean and score 0, and an average effect of 1 in training. The outcome
 * model is exact, so its predictions are the scores. */
static verdict judge_rows(int64_t count, const double *predicted, const double *scores,
                          bool lower_is_better) {
    double means[2 * MOST_ROWS] = {0}, expected[2 * ALL_ROWS] = {0}, chances[2 * ALL_ROWS];
    double outcomes[ALL_ROWS];
    int32_t arms[ALL_ROWS];
    for (int64_t i = 0; i < TRAINING + count; i++) {
        expected[2 * i + 1] = i < TRAINING ? 1 : scores[i - TRAINING];
        chances[2 * i] = chances[2 * i + 1] = 0.5;
        arms[i] = i % 2 == 1;
        outcomes[i] = expected[2 * i + arms[i]];
    }
    for (int64_t i = 0; i < count; i++)
        means[2 * i + 1] = predicted[i];
    const ew_schema schema = {.treatment_count = 2,
                              .treatment_names = (const char *[]){"0", "1"},
                              .treatment_column = "t",
                              .outcome_column = "y",
                              .lower_is_better = lower_is_better};
    const ew_rows rows = {
        .schema = &schema, .count = TRAINING + count, .treatments = arms, .outcomes = outcomes};
    const ew_judged model = {
        .splits = {NULL, &(ew_predictions){.split = &(ew_split){.rows = &rows}, .means = means}},
        .resolution = 1e-9,
        .effects_vary = predicted[0] != predicted[1]};
    const example asked = {{.rows = &rows,
                            .training_count = TRAINING,
                            .level = 0.95,
                            .model = &model,
                            .cross_fit = give_nuisance},
                           {.fold_count = 2, .outcome = expected, .propensity = chances}};
    verdict result = {{.finding = keep_advice, .plot = keep_curve, .metric = keep_metric},
                      .slope = NAN,
                      .area = NAN};
    cr_assert_eq(
        shipped_estimator("ranking")->estimate(test_host(), NULL, &asked.question, &result.output),
        EW_OK);
    return result;
}

static verdict judge(const double predicted[ROWS], const double scores[ROWS],
                     bool lower_is_better) {
    return judge_rows(ROWS, predicted, scores, lower_is_better);
}

#define assert_number(value, expected)                                                             \
    cr_assert_float_eq(value, expected, 1e-9, #value " is %g", value)

Test(held_out, worked_example) {
    const verdict result = judge((double[]){3, 2, -1, 0}, (double[]){4, 2, -3, 1}, false);
    assert_number(result.loss, (1 + 0 + 4 + 1) / 4.0);
    assert_number(result.gain, (9 + 1 + 16 + 0) / 4.0 - 1.5);
    assert_number(result.slope, (6 + 1 + 8 + 0) / 10.0);
    /* The curve passes through 0, 1, 1.5, 1.75 and 1, and its chord has area 0.5. */
    assert_number(result.curve[10], 1.5);
    assert_number(result.curve[20], 1);
    assert_number(result.area, (1 + 1.5 + 1.75 + 0.5) / 4 - 0.5);
    assert_number(result.value, (4 + 2) / 4.0);
    assert_number(result.policy_gain, 1.5 - 1);
}

Test(held_out, lower_outcomes_can_be_better) {
    const verdict result = judge((double[]){3, 2, -1, 0}, (double[]){4, 2, -3, 1}, true);
    assert_number(result.curve[5], 0.75);
    assert_number(result.value, -0.75);
    assert_number(result.policy_gain, 0.75);
    assert_contains(result.advice, "giving everyone 't = 0'");
    assert_contains(result.advice, "This takes a lower 'y' as better.");
}

Test(held_out, qini_ignores_the_order_of_ties) {
    const double tied[] = {2, 1, 1 + 1e-12, 1};
    const verdict one = judge(tied, (double[]){4, 6, -3, 0}, false);
    const verdict other = judge(tied, (double[]){4, -3, 0, 6}, false);
    for (int point = 0; point < QINI_POINTS; point++)
        assert_number(one.curve[point], other.curve[point]);
    assert_number(one.curve[10], 1.25);
    assert_number(one.area, other.area);
}

/* Where the scores have little noise, the ranks' own sampling error is much of the whole. */
Test(held_out, the_qini_area_varies_as_its_standard_error_says) {
    enum { STUDIES = 400 };
    ew_random random = ew_random_from(1);
    for (int noise = 0; noise <= 3; noise += 3) {
        double areas[STUDIES], errors[STUDIES], predicted[MOST_ROWS], scores[MOST_ROWS];
        for (int s = 0; s < STUDIES; s++) {
            for (int i = 0; i < MOST_ROWS; i++) {
                predicted[i] = ew_random_normal(&random);
                scores[i] = predicted[i] + noise * ew_random_normal(&random);
            }
            const verdict result = judge_rows(MOST_ROWS, predicted, scores, false);
            areas[s] = result.area, errors[s] = result.area_error;
        }
        const double spread = ew_mean_of(areas, STUDIES).standard_error * sqrt(STUDIES);
        const double ratio = ew_mean_of(errors, STUDIES).mean / spread;
        cr_assert_float_eq(ratio, 1, 0.1, "with noise %d, it is %g of the spread", noise, ratio);
    }
}

Test(held_out, one_effect_for_everyone_has_no_slope_and_no_qini_area) {
    const verdict result = judge((double[]){1, 1, 1 + 1e-12, 1}, (double[]){4, 2, -3, 1}, false);
    cr_assert(isnan(result.slope));
    assert_number(result.area, 0);
}

static double held(const char *results, const char *model, const char *name) {
    return metric(results, text("%s,*,*,out,none,0,%s", model, name));
}

static json_t *answer_of(json_t *run, const char *label) {
    for (int i = 0;; i++) {
        json_t *given = member(run, text("estimators/%d", i));
        if (strcmp(json_string_value(member(given, "label")), label) == 0)
            return given;
    }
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

    json_t *run = first_run(results, "linear");
    json_t *driver = member(answer_of(run, "drivers"), "estimates/0");
    cr_assert_str_eq(json_string_value(member(driver, "group")), "x2");
    cr_assert_gt(number(driver, "estimate"), 0.9);
    cr_assert_float_eq(number(answer_of(run, "subgroups"), "estimates/2/estimate"), 1 + 1.09, 0.5);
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
