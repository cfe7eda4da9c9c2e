/* With an instrument, advice comes from it. */
#include "study.h"

#include <elsewise/sdk/statistics.h>

#define ROLES "treatment: t, instrument: z"

static void nudge(ew_random *random, person *row, double strength, double effect) {
    row->t = ew_random_uniform(random) < ew_expit(strength * (row->z - 0.5) + 1.5 * row->hidden);
    row->y = effect * row->t + row->x + 3 * row->hidden + row->noise;
}

/* Those who take it seem to gain 1.4. */
static void harmful_offer(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    nudge(random, row, 3, -1);
}

Test(instruments, a_harmful_offer_is_advised_for_nobody) {
    for (int seed = 1; seed <= 3; seed++) {
        const char *path = write_people(harmful_offer, "x|z|t|y", 4000, seed);
        const char *results = run_pipeline(
            succeed(ELSEWISE("init", path, "--treatment=t", "--outcome=y", "--instrument=z")));
        const advice all = ADVISE(results, path, "--policy=decision", "--reject-rate=0");
        double mean = 0;
        for (const line *one = all.lines; one < all.lines + all.count; one++) {
            cr_assert_str_eq(one->recommendation, "0", "seed %d, row %g", seed, one->row);
            mean += one->effect / (double)all.count;
        }
        cr_assert_float_eq(mean, -1, 0.6);
    }
}

static void harms_a_few(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    nudge(random, row, 3, 1.2 + row->x);
}

static void differs_much(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    nudge(random, row, 3, 3 * row->x);
}

/* `bart` overfits the scores, and so has much to shrink. */
static double spread_of_effects(world *draw) {
    const char *path = write_people(draw, "x|z|t|y", 4000, 2);
    const char *results =
        analyse(path, ROLES, "models: {m: {use: ivlearner, with: {final: bart}}}");
    const advice all = ADVISE(results, path);
    double mean = 0, squares = 0;
    for (const line *one = all.lines; one < all.lines + all.count; one++) {
        mean += one->effect / (double)all.count;
        squares += one->effect * one->effect / (double)all.count;
    }
    return sqrt(fabs(squares - mean * mean));
}

Test(instruments, variation_is_shrunk_only_where_it_is_noise) {
    const double noise = spread_of_effects(harmful_offer), real = spread_of_effects(differs_much);
    cr_assert_lt(noise, 0.1);
    cr_assert_float_eq(real, 3, 0.7);
}

Test(instruments, advice_goes_against_a_clear_average_only_where_that_is_clear) {
    const char *path = write_people(harms_a_few, "x|z|t|y", 4000, 1);
    const advice all = ADVISE(analyse(path, ROLES, "models: {auto: auto}"), path);
    int64_t withheld = 0;
    for (const line *one = all.lines; one < all.lines + all.count; one++) {
        const bool held = strcmp(one->recommendation, "withheld") == 0;
        cr_assert(one->effect < 0.05 || !held);
        cr_assert(one->effect > -0.05 || one->effect < -0.3 || held, "%g", one->effect);
        withheld += held;
    }
    cr_assert_gt(withheld, 0);
}

static void moves_the_old(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    nudge(random, row, 8 * row->old, row->x > 0 ? 3 : -3);
}

Test(instruments, effects_differ_and_those_whom_it_does_not_move_get_no_advice) {
    const char *results = analyse(write_people(moves_the_old, "x|old|z|t|y", 8000, 1), ROLES,
                                  "models: {linear: linear, auto: auto}");
    const outcome run = ELSEWISE("predict", results, four_people());
    assert_contains(run.err, "using auto, the best by held-out residual_loss");
    const line *lines = read_advice(run).lines;
    cr_assert(lines[1].low < -3 && -3 < lines[1].high && lines[1].high < 0);
    cr_assert(0 < lines[3].low && lines[3].low < 3 && 3 < lines[3].high);
    cr_assert_str_eq(lines[3].recommendation, "1");
    cr_assert_str_eq(lines[0].reason, "the instrument hardly moves people like this one");
    cr_assert_str_eq(lines[2].recommendation, "withheld");

    cr_assert_float_eq(metric(results, "auto,*,*,out,none,*,residual_gain"), 9, 5);
    cr_assert(isnan(metric(results, "auto,*,*,out,none,*,factual_rmse")));
    assert_contains(read_file(text("%s/report.html", results), NULL), "beats one effect");
    cr_assert_str_eq(ADVISE(results, four_people(), "--model=linear").lines[3].reason,
                     "the model takes no account of the instrument");
    assert_contains(ELSEWISE("predict", results, four_people(), "--gamma=2").err,
                    "which the instrument removes");
}

static void weak_offer(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    nudge(random, row, 0.3, 1);
}

Test(instruments, a_weak_one_withholds_every_models_advice) {
    const char *results =
        analyse(write_people(weak_offer, "x|z|t|y", 1000, 1), ROLES,
                text("models: {auto: auto, theirs: '%s'}", build_path("tests/personal/ratio.so")));
    for (int row = 0; row < 8; row++)
        cr_assert_str_eq(ADVISE(results, four_people(), "--model", row < 4 ? "auto" : "theirs")
                             .lines[row % 4]
                             .reason,
                         "the instrument is too weak");
}

/* Without the rows that lack an outcome, the effect would seem to be about 0. */
static void dropout(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    nudge(random, row, 5, 2);
    row->y = ew_random_uniform(random) < (row->t ? 0.05 : 0.7) ? NAN : row->y;
}

/* Unweighted, the effect is 0. */
static void weighted(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    row->w = row->old ? 5 : 1;
    nudge(random, row, 5, row->old ? 3 : -3);
}

static void by_distance(ew_random *random, person *row) {
    const double distance = ew_random_uniform(random);
    row->z = distance < 0.5;
    nudge(random, row, 5, 2);
    row->z = 100 * distance;
}

static void moves_a_dose(ew_random *random, person *row) {
    row->z = (double)ew_random_below(random, 2);
    row->t = 2 * row->z + row->hidden + ew_random_normal(random);
    row->y = 2 * row->t + row->x + 3 * row->hidden + row->noise;
}

Test(instruments, the_effect_holds_under_each_kind_of_data) {
    static const struct {
        world *draw;
        const char *columns, *roles;
    } kinds[] = {{dropout, "x|z|t|y", ROLES},
                 {weighted, "x|z|t|y|w", ROLES ", weights: w"},
                 {by_distance, "x|z|t|y", ROLES},
                 {moves_a_dose, "x|z|t|y", "dose: t, instrument: z"}};
    for (int k = 0; k < EW_COUNT(kinds); k++) {
        const char *results =
            analyse(write_people(kinds[k].draw, kinds[k].columns, 5000, 1), kinds[k].roles,
                    "models: {iv: {use: ivlearner, with: {final: linear, nuisance: boosting}}}");
        const line found = kinds[k].draw == moves_a_dose
                               ? ADVISE(results, four_people(), "--doses=0,1").lines[1]
                               : ADVISE(results, four_people()).lines[0];
        cr_assert(found.low < 2 && 2 < found.high && found.low > 0.8, "%d: %g to %g", k, found.low,
                  found.high);
    }
}

static void by_site(ew_random *random, person *row) {
    ew_random shared = ew_random_from((uint64_t)(row->number % 40));
    row->site = (double)(row->number % 40);
    row->z = row->old;
    nudge(random, row, 5, 1);
    row->y += 2 * ew_random_normal(&shared);
}

Test(instruments, intervals_allow_for_clusters) {
    const char *results =
        analyse(write_people(by_site, "x|z|t|y|site", 2000, 1),
                ROLES ", cluster: site, test_fraction: 0", "models: {auto: auto}");
    const line found = ADVISE(results, four_people()).lines[0];
    const double error =
        table_value(text("%s/estimates.csv", results), "instrumental,*,*,*,all,effect,*");
    cr_assert(error > 0.7 && found.high - found.low > 3.2 * error, "%g to %g, against %g",
              found.low, found.high, error);
}

Test(instruments, another_partys_model_gets_them) {
    const char *plugin = build_path("tests/personal/ratio.so");
    assert_contains(succeed(ELSEWISE("check", plugin)), "ok    dose-instruments");
    const char *results = analyse(write_people(harmful_offer, "x|z|t|y", 4000, 1), ROLES,
                                  text("models: {theirs: '%s'}", plugin));
    const line found = ADVISE(results, four_people()).lines[0];
    cr_assert_float_eq(found.effect, -1, 0.6);
    cr_assert_str_eq(found.recommendation, "0");
}
