/* Clusters, weights, known propensities, missing outcomes, rare events and long tails. */
#include "study.h"

#include <math.h>

static int chosen(ew_random *random, double odds) {
    return ew_random_uniform(random) < 1 / (1 + exp(-odds));
}

/* Whole districts are treated, the rich more often, and to no effect. */
static void write_district(FILE *file, ew_random *random, int64_t row) {
    ew_random shared = ew_random_from((uint64_t)row / 20);
    const double wealth = ew_random_normal(&shared), luck = ew_random_normal(&shared);
    const int treated = chosen(&shared, wealth);
    fprintf(file, "%d,%g,d%ld,%g\n", treated, 2 * wealth + luck + ew_random_normal(random),
            (long)row / 20, wealth);
}

Test(design, intervals_count_clusters_without_a_false_alarm) {
    const char *path = write_study("t,y,district,wealth", 1200, 1, write_district);
    const char *results = run_file(path, "cluster: district", "");
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    assert_holds(effect, 0, 1.5);
    cr_assert(effect.standard_error > 0.2 && effect.standard_error < 0.45, "60 lucks give 0.29");
    cr_assert_gt(estimate_in(results, "1", "all", "difference_in_means").standard_error, 0.45);
    cr_assert_not(strstr(report_of(results), "poor overlap"));
    assert_contains(report_of(results), "The interval rests on 60 clusters");
}

/* The keen gain 3 and the others nothing. They are half of the rows, and a quarter of the weight.
 */
static void write_respondent(FILE *file, ew_random *random, int64_t row) {
    const double x = ew_random_normal(random);
    const int keen = (int)(row % 2), treated = chosen(random, x);
    fprintf(file, "%d,%g,%g,%d,%d\n", treated, x + 3 * keen * treated + ew_random_normal(random), x,
            keen ? 1 : 3, keen ? 1000 : 3000);
}

Test(design, weights_set_the_population_on_any_scale) {
    const char *path = write_study("t,y,x,w,large", 2000, 1, write_respondent);
    const char *rest = TWO_MODELS "aipw: {" LINEAR_HELPERS "}";
    const char *results = run_file(path, "weights: w, covariates: [x]", rest);
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    assert_holds(effect, 0.75, 0.35);
    cr_assert_lt(effect.high, 1.1);
    const char *scaled = run_file(path, "weights: large, covariates: [x]", rest);
    cr_assert_float_eq(estimate_in(scaled, "1", "all", "effect").low, effect.low, 1e-8);
    for (int m = 0; m < 2; m++) {
        const char *line = text("%s,,1,1,model", m ? "linear" : "constant");
        cr_assert_float_eq(table_value(text("%s/effects.csv", results), line), 0.75, 0.2);
    }
    /* Unweighted, treating everyone would be worth 1.5. */
    cr_assert_float_eq(metric(results, "constant,,1,out,none,0,policy_value"), 0.75, 0.35);
}

/* The chance of treatment follows a cause that only the column of propensities records. */
static void write_assigned(FILE *file, ew_random *random, int64_t row) {
    const int frail = (int)(row % 2), treated = ew_random_uniform(random) < (frail ? 0.8 : 0.2);
    fprintf(file, "%d,%g,%g,%g\n", treated, treated - 3 * frail + ew_random_normal(random),
            ew_random_normal(random), frail ? 0.8 : 0.2);
}

Test(design, a_known_propensity_replaces_the_fitted_one) {
    const char *path = write_study("t,y,x,p", 1500, 1, write_assigned);
    const char *results = run_file(path, "propensity: p", "aipw: {outcome: linear}");
    assert_holds(estimate_in(results, "1", "all", "effect"), 1, 0.6);
    cr_assert_lt(estimate_in(results, "1", "all", "difference_in_means").high, 0);
    cr_assert_eq(table_value(text("%s/scores.csv", results), "aipw,,1,2,1,*,1"), 0.8);
}

/* Those who would gain most drop out most. */
static void write_dropout(FILE *file, ew_random *random, int64_t row) {
    const double x = ew_random_normal(random), noise = ew_random_normal(random);
    const int treated = (int)(row % 2), lost = chosen(random, 1.5 * x + treated - 1.2);
    fprintf(file, "%d,%s,%g\n", treated, lost ? "" : text("%g", x + treated * (1 + x) + noise), x);
}

Test(design, rows_without_an_outcome_are_weighted_for) {
    const char *results = run_file(write_study("t,y,x", 2000, 1, write_dropout), "", "");
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    assert_holds(effect, 1, 0.35);
    cr_assert_gt(effect.low, 0.65, "the rows with an outcome give 0.53");
    assert_contains(report_of(results), "Outcomes are missing at random.");
    cr_assert_not(isnan(table_value(text("%s/scores.csv", results), "aipw,,1,2000,1")));
}

static void write_four_events(FILE *file, ew_random *random, int64_t row) {
    fprintf(file, "%d,%d,%g\n", row < 200, row < 4, ew_random_normal(random));
}

Test(design, four_events_against_none_get_an_honest_interval) {
    const char *results = run_file(write_study("t,y,x", 400, 1, write_four_events), "", "");
    /* Newcombe's interval for the counts is -0.0020 to 0.0503. */
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    cr_assert(effect.low < 0 && effect.low > -0.005 && fabs(effect.high - 0.05) < 0.005, "%g to %g",
              effect.low, effect.high);
    const ew_estimate control = estimate_in(results, "0", "all", "mean");
    cr_assert(control.value == 0 && control.low == 0 && fabs(control.high - 0.019) < 0.001);
    cr_assert(isnan(estimate_in(results, "1", "all", "ratio").value));
}

/* By chance, none of the small arm spent anything. */
static void write_shopper(FILE *file, ew_random *random, int64_t row) {
    const double spent = row >= 60 && row % 30 == 0 ? exp(4 + ew_random_normal(random)) : 0;
    fprintf(file, "%d,%g,%g\n", row < 60, spent, ew_random_normal(random));
}

Test(design, a_small_arm_may_not_have_met_the_tail) {
    const char *path = write_study("t,y,x", 3000, 1, write_shopper);
    assert_holds(
        estimate_in(run_file(path, "", "aipw: {" LINEAR_HELPERS "}"), "1", "all", "effect"), 0, 14);
}

Test(design, scores_of_several_pages_are_whole) {
    const char *results =
        run_study((design){.rows = 70000}, "guess: off", "aipw: {folds: 2, " LINEAR_HELPERS "}");
    int64_t lines = 0;
    for (const char *at = read_file(text("%s/scores.csv", results), NULL); *at; at++)
        lines += *at == '\n';
    cr_assert_eq(lines, 1 + 2 * 70000);
}
