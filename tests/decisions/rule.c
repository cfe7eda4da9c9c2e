/* The estimator `rule`. bench/sections/decisions.py measures its intervals over many studies. */
#include "world.h"

#include <math.h>

enum { ROWS = 3000 };

typedef struct {
    const char *leaves, *report;
    double gain, standard_error, share, for_all;
} found;

static found find_rule(world truth, const char *options, const char *with) {
    const char *results = run_on(make_study(truth), options,
                                 text("aipw: {outcome: linear, propensity: linear}\n"
                                      "estimators: {r: {use: rule, with: {%s}}}",
                                      with));
    const char *table = text("%s/estimates.csv", results);
    return (found){read_file(text("%s/rules.csv", results), NULL),
                   read_file(text("%s/report.html", results), NULL),
                   table_value(table, "r,*,*,*,all,gain"),
                   table_value(table, "r,*,*,*,all,gain,*"),
                   table_value(table, "r,*,*,*,all,share"),
                   table_value(table, "r,*,*,1,all,gain_treating_all")};
}

static int leaf_count(found rule) {
    int count = 0;
    for (const char **leaves = cells_of(rule.leaves, "condition"); *leaves; leaves++)
        count++;
    return count;
}

static void assert_gains(found rule, double truth) {
    cr_assert_float_eq(rule.gain, truth, 3 * rule.standard_error, "%g", rule.gain);
    cr_assert_lt(rule.standard_error, 0.08);
    assert_contains(rule.report, "A simple rule beats");
}

static double planted(person who, int arm) {
    return who.age > 39 && who.region != WEST ? 2 * arm : -2 * arm;
}

Test(rule, finds_a_planted_one_and_draws_it) {
    const found rule = find_rule((world){ROWS, .effect = planted}, "", "depth: 3");
    cr_assert_eq(leaf_count(rule), 3, "%s", rule.leaves);
    assert_contains(rule.leaves, "age > 39");
    assert_contains(rule.leaves, "region is not west");
    assert_gains(rule, 0.8);
    cr_assert_float_eq(rule.share, 0.4, 0.03);
    cr_assert_float_eq(rule.for_all, -0.4, 0.2);
    assert_contains(rule.report, "<figure class=\"tree\">");
    assert_contains(rule.report, "age &gt; 39");
    assert_contains(rule.report, "treating all (t = 1)");
    assert_contains(rule.report, "treating none");
}

/* Neither column shows anything alone, so a greedy search would miss it. */
static double chequered(person who, int arm) {
    return (who.age > 44) == (who.x > 0) ? arm : -arm;
}

Test(rule, finds_one_that_no_single_split_shows) {
    const found rule = find_rule((world){ROWS, .effect = chequered}, "", "");
    cr_assert_eq(leaf_count(rule), 4, "%s", rule.leaves);
    assert_gains(rule, 0.5);
}

static double nested(person who, int arm) {
    return who.x > -1 ? planted(who, arm) : -2 * arm;
}

Test(rule, goes_deeper_where_that_pays) {
    const found rule = find_rule((world){ROWS, .effect = nested}, "", "depth: 3");
    cr_assert_eq(leaf_count(rule), 4, "%s", rule.leaves);
    assert_gains(rule, 0.6);
}

static double nothing(person who, int arm) {
    return 0 * who.x * arm;
}

static double uniform(person who, int arm) {
    (void)who;
    return arm;
}

Test(rule, claims_nothing_where_all_are_alike) {
    const found none = find_rule((world){ROWS, .effect = nothing}, "", "");
    assert_contains(none.report, "No rule beats treating all or none");
    cr_assert_leq(none.gain, 2 * none.standard_error);
    const found all = find_rule((world){ROWS, .effect = uniform}, "", "");
    assert_contains(all.report, "The best choice without one is treating all (t = 1)");
    assert_contains(all.leaves, ",all,1,1,no\n");
    const found costly = find_rule((world){ROWS, .effect = uniform}, "", "cost: 1.5");
    assert_contains(costly.report, "The best choice without one is treating none");
    cr_assert_eq(costly.share, 0);
    const found scarce = find_rule((world){ROWS, .effect = uniform}, "", "budget: 0.25");
    assert_contains(scarce.report, "No rule beats treating a random 25% or none");
}

static double crossing(person who, int arm) {
    return arm == 1 ? -2 * who.x : 2 * who.x;
}

/* Arm 1 pays above x = 0.5, and arm 2 below x = -1. */
Test(rule, weighs_each_arms_cost_where_lower_is_better) {
    const found rule =
        find_rule((world){ROWS, crossing, .arms = 3}, "better: lower", "cost: [1, 2=2]");
    const char **arms = cells_of(rule.leaves, "treatment");
    cr_assert(leaf_count(rule) == 3 && *arms[0] == '2' && *arms[1] == '0' && *arms[2] == '1', "%s",
              rule.leaves);
    assert_gains(rule, (1.5 * 1.5 + 1) / 4);
}

static double rising(person who, int arm) {
    return arm * (2 + who.x);
}

Test(rule, spends_a_budget_on_the_best) {
    const found rule = find_rule((world){ROWS, .effect = rising}, "", "budget: 0.25");
    cr_assert(rule.share > 0.24 && rule.share <= 0.25, "%g", rule.share);
    assert_gains(rule, 0.25 * 3.5);
    cr_assert_eq(find_rule((world){ROWS, .effect = rising}, "", "budget: 0").share, 0);
}

Test(rule, keeps_to_its_columns_and_says_where_gaps_go) {
    const found rule =
        find_rule((world){ROWS, planted, .ages_missing = true}, "", "columns: age, depth: 1");
    cr_assert(!strstr(rule.leaves, "region"));
    assert_contains(rule.leaves, ",(age <= 39 or missing),0,");
    assert_contains(rule.leaves, ",age > 39,1,");
}

static const char *the_old_count_thrice(person who, int64_t row) {
    return text(",%d,%ld", who.age > 39 ? 3 : 1, (long)row);
}

static const char *clusters_by_age(person who, int64_t row) {
    (void)row;
    return text(",1,%d", who.age);
}

Test(rule, honours_weights_and_clusters) {
    const found weighted = find_rule((world){ROWS, planted, .more = the_old_count_thrice},
                                     "weights: w, exclude: c", "");
    cr_assert_float_eq(weighted.share, 1.8 / 2.2 * 2 / 3, 0.03);
    assert_gains(weighted, 2 * 1.8 / 2.2 * 2 / 3);
    const world clustered = {ROWS, planted, .more = clusters_by_age};
    cr_assert_gt(find_rule(clustered, "cluster: c, exclude: w", "").standard_error,
                 2 * find_rule(clustered, "exclude: [w, c]", "").standard_error);
}

Test(rule, names_its_variants_and_refuses_bad_options) {
    const study made = make_study((world){200, .effect = planted});
    const char *results = run_on(made, "", "estimators: {r: {use: rule, sweep: {cost: [0, 0.5]}}}");
    assert_contains(read_file(text("%s/estimates.csv", results), NULL),
                    "\nr,cost=0.5,1,,all,gain,");
    static const char *const cases[][2] = {{"cost: drug=1", "'drug', which is no arm"},
                                           {"columns: height", "not among the covariates"},
                                           {"budget: 30", "from 0 to 1"}};
    for (int64_t k = 0; k < EW_COUNT(cases); k++) {
        const char *pipeline =
            text("version: 1\nestimators: {r: {use: rule, with: {%s}}}\n"
                 "dataset: {use: csv, with: {path: '%s', treatment: t, outcome: y}}",
                 cases[k][0], made.path);
        assert_refused(ELSEWISE("run", write_text("bad.yaml", pipeline), "--dry-run"), cases[k][1]);
    }
}
