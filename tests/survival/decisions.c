/* Models, policies and rules, which learn from the restated outcome. */
#include "cohorts.h"

#include <stdlib.h>

#define LINEAR "models: {linear: {use: linear}}\n"

enum { ROW, TREATMENT, CONTROL, MEAN, EFFECT, LOW, HIGH, ADVICE, REASON, CELL_COUNT };

static interval effect_in(const char *const *cells) {
    return (interval){strtod(cells[EFFECT], NULL), strtod(cells[LOW], NULL),
                      strtod(cells[HIGH], NULL)};
}

/* It helps where `b` is 1 and harms elsewhere, and the treated leave so soon that their times are
 * the shorter in both. */
static const char *helps_and_harms(person *who) {
    who->b = who->row % 2;
    const int t = coin(who, 0.5);
    const double mean_life = !t ? 1000 : who->b > 0 ? 2500 : 500;
    return followed(who, t, mean_life, t ? -1000 * log(between(who, 0, 1)) : 3000);
}

Test(decisions, a_person_gets_an_effect_in_days_an_interval_and_advice) {
    const trial tried = try_cohort(write_study(COHORT, 4000, 0, helps_and_harms), "horizon: 1200",
                                   "models: {auto: {use: auto}}\npolicies: {decision: decision}");
    const char *cells[CELL_COUNT];
    const char *line = predicted(&tried, write_text("new.csv", "a,b\n0,1\n0,0\n"));
    const double control = restricted_mean(1000, 1200);
    line = split_line(split_line(line, cells, 0), cells, CELL_COUNT);
    assert_near(effect_in(cells), restricted_mean(2500, 1200) - control, 200);
    cr_assert_str_eq(cells[ADVICE], "1");
    split_line(line, cells, CELL_COUNT);
    assert_near(effect_in(cells), restricted_mean(500, 1200) - control, 200);
    cr_assert_str_eq(cells[ADVICE], "0");
}

Test(decisions, a_rule_gains_restricted_mean_time) {
    const trial tried = try_cohort(write_study(COHORT, 4000, 0, helps_and_harms), "horizon: 1200",
                                   "estimators: {rule: {use: rule, with: {depth: 1}}}");
    assert_near(estimate_of(&tried, "rule,*,*,*,all,gain"),
                (restricted_mean(2500, 1200) - restricted_mean(1000, 1200)) / 2, 80);
}

static void run_again(const char *path, const char *settings, const char *results) {
    const char *study = write_text("again.yaml", text("%s" LINEAR, cohort_dataset(path, settings)));
    const outcome done = ELSEWISE("run", study, "--out", results);
    cr_assert_eq(done.status, 0, "%s", done.err);
}

Test(decisions, another_horizon_fits_the_models_again) {
    const char *path = write_study(COHORT, 600, 0, censored_trial);
    const char *people = write_text("new.csv", "a,b\n0,0\n");
    const trial changed = try_cohort(path, "horizon: 500", LINEAR);
    const char *before = predicted(&changed, people);
    run_again(path, "horizon: 2000", changed.results);
    const trial fresh = try_cohort(path, "horizon: 2000", LINEAR);
    cr_assert_str_neq(predicted(&changed, people), before);
    cr_assert_str_eq(predicted(&changed, people), predicted(&fresh, people));
}

enum { ROWS = 600 };
static bool spoilt[ROWS];

static const char *partly_spoilt(person *who) {
    const int t = coin(who, 0.5);
    const double scale = spoilt[who->row] ? 0.05 : 1, end = between(who, 200, 3000);
    return followed(who, t, scale * scale * 1000 * exp(t - who->a), scale * end);
}

Test(decisions, held_out_rows_reach_no_model_nor_the_default_horizon) {
    const char *path = write_study(COHORT, ROWS, 0, partly_spoilt);
    const char *people = write_text("new.csv", "a,b\n0,0\n1,1\n");
    const trial sound = try_cohort(path, "", LINEAR);
    const ew_split *held_out =
        load_data("csv", text("{path: '%s', treatment: t, outcome: \"y\"}", path), 1)->test;
    for (int64_t i = 0; i < held_out->rows->count; i++)
        spoilt[held_out->row_numbers[i] - 1] = true;
    const trial other = try_cohort(write_study(COHORT, ROWS, 0, partly_spoilt), "", LINEAR);
    cr_assert_neq(other.effect.value, sound.effect.value);
    cr_assert_str_eq(predicted(&other, people), predicted(&sound, people));
}
