#include "study.h"

#define COUNTIES "--unit countyreal --period year --cohort first.treat --outcome lemp"

static void assert_reference(const char *group, double value, double standard_error, double step) {
    const estimate found = estimate_of(group, "effect");
    assert_near(found.value, value, step);
    assert_near(found.standard_error, standard_error, step);
}

Test(did, meets_the_published_minimum_wage_study) {
    static const double EVENTS[] = {0.0063, 0.0269, 0.0232, 0, -0.0211, -0.0530, -0.1404, -0.1069};
    const char *path = data_path("designs/mpdta.csv");
    analyse(path, COUNTIES " --exclude lpop");
    assert_reference("all", -0.039951, 0.012034, 1e-6);
    analyse(path, COUNTIES " --covariates lpop --controls not_yet");
    assert_reference("all", -0.041352, 0.011428, 1e-6);
    analyse(path, COUNTIES); /* `treat` marks the adopters, and is set aside */
    assert_reference("all", -0.041752, 0.011503, 1e-6);
    assert_reference("since=2", -0.1404483, 0.0353782, 1e-7);
    for (int k = 0; k < EW_COUNT(EVENTS); k++)
        assert_near(estimate_of(text("since=%d", k - 4), "effect").value, EVENTS[k], 5e-5);
}

Test(did, meets_the_published_medicaid_and_training_studies) {
    analyse(data_path("designs/ehec_data.dta"),
            "--unit stfips --period year --cohort yexp2 --outcome dins --exclude W");
    assert_reference("all", 0.066802, 0.008060, 1e-6);
    analyse(data_path("designs/nsw_long_cps.csv.gz"),
            "--unit id --period year --cohort experimental --outcome re "
            "--covariates age,educ,black,married,nodegree,hisp,re74");
    assert_reference("all", -901.27, 393.61, 0.01);
}

/* Over 8 periods, the cohorts 3 and 6 have effects of 1 to 5 and 1 to 2: a mean of 18 / 7. */
static const double GROWING = 18.0 / 7;

static void staggered(cell *row) {
    row->first = row->unit % 3 * 3;
    row->y += 3 * !!row->first + 0.8 * row->period + is_on(row) * (row->period - row->first + 1);
}

Test(did, follows_an_effect_that_grows) {
    const outcome run = analyse(write_panel(staggered, 60, 8, 0.2), PANEL);
    cr_assert(!strstr(run.err, "warning"), "%s", run.err);
    assert_holds(estimate_of("all", "effect"), GROWING, 0.6);
    assert_holds(estimate_of("since=4", "effect"), 5, 0.5);
    assert_holds(estimate_of("since=-2", "effect"), 0, 0.5);
    assert_holds(estimate_of("cohort=2006", "effect"), 1.5, 0.5);
    cr_assert_gt(estimate_of("since=0", "effect_simultaneous").high,
                 estimate_of("since=0", "effect").high + 0.02);
    cr_assert_gt(estimate_of("all", "breakdown").value, 2);
    assert_contains(last_file("report.html"), "Parallel trends.");
}

Test(did, has_one_answer_however_adoption_is_written) {
    const char *path = write_panel(staggered, 60, 8, 0.2);
    analyse(path, PANEL);
    const estimate wanted = estimate_of("all", "effect");
    const char *const spellings[] = {"--unit unit --period year --cohort first --outcome y",
                                     PANEL " --cohort first", PANEL " --cluster unit",
                                     "--unit unit --period day --treatment t --outcome y"};
    for (int k = 0; k < EW_COUNT(spellings); k++) {
        analyse(path, spellings[k]);
        assert_near(estimate_of("all", "effect").low, wanted.low, 1e-8);
    }
    assert_holds(estimate_of("cohort=2020-07-01", "effect"), 1.5, 0.5);
}

Test(did, takes_repeated_cross_sections) {
    const char *path = write_panel(staggered, 60, 8, 0.2);
    analyse(path, PANEL);
    const estimate followed = estimate_of("all", "effect");
    analyse(path, "--period year --cluster unit --treatment t --outcome y");
    assert_near(estimate_of("all", "effect").low, followed.low, 1e-8);
    analyse(path, "--period year --cohort first --outcome y");
    assert_near(estimate_of("all", "effect").value, followed.value, 1e-8);
    cr_assert_gt(estimate_of("all", "effect").standard_error, 1.5 * followed.standard_error);
}

static void with_gaps(cell *row) {
    staggered(row);
    row->y += 20 * (row->unit % 5 == 0);
    row->is_absent = row->unit % 5 == 0 && row->period % 2 == 1;
}

Test(did, is_not_misled_by_who_is_missing) {
    const outcome run = analyse(write_panel(with_gaps, 60, 8, 0.2),
                                "--unit unit --period year --cohort first --outcome y");
    assert_holds(estimate_of("since=0", "effect"), 1, 0.5);
    assert_contains(run.err, "Of the 124 treated rows, 4 have no base period");
}

static void all_adopt(cell *row) {
    row->first = 2 + row->unit % 3 * 2;
    row->y += row->period + 2 * is_on(row);
}

Test(did, compares_with_later_adopters_if_it_must) {
    const char *path = write_panel(all_adopt, 60, 8, 0.2);
    analyse(path, PANEL);
    assert_holds(estimate_of("all", "effect"), 2, 0.4);
    assert_refused(path, PANEL " --controls never", "Set `controls` to not_yet");
}

static void foreseen(cell *row) {
    row->first = row->unit % 2 * 5;
    row->y += row->first && row->period >= 4;
}

Test(did, allows_for_anticipation) {
    const char *path = write_panel(foreseen, 60, 8, 0.2);
    assert_contains(analyse(path, PANEL).err, "already moved apart");
    assert_near(estimate_of("all", "withheld_effect").value, 0, 0.2);
    analyse(path, PANEL " --anticipation 1");
    assert_holds(estimate_of("all", "effect"), 1, 0.4);
}

static void drifting(cell *row) {
    row->first = row->unit % 2 * 5;
    row->y += 0.5 * !!row->first * row->period + 4 * is_on(row);
}

Test(did, bounds_an_effect_under_a_drift) {
    assert_contains(analyse(write_panel(drifting, 100, 8, 0.2), PANEL).err, "already moved apart");
    cr_assert_lt(estimate_of("all", "pretrend_p").value, 1e-6);
    assert_holds(estimate_of("all", "effect"), 5, 0.4);
    assert_holds(estimate_of("all", "lower_bound"), 4, 3);
    assert_holds(estimate_of("smoothness=0", "lower_bound"), 4, 0.5);
}

static void confounded(cell *row) {
    row->first = row->x + (row->unit % 7 - 3) * 0.6 > 0 ? 3 : 0;
    row->y += row->x * row->period + is_on(row) * (1 + (row->unit % 2));
    row->w = 1 + 2 * (row->unit % 2);
}

Test(did, honours_covariates_weights_and_groups) {
    const char *path = write_panel(confounded, 400, 6, 0.05);
    for (int tilts = 0; tilts < 2; tilts++) {
        analyse(path, text(PANEL " --covariates x,w --by w --tilting %s", tilts ? "on" : "off"));
        assert_holds(estimate_of("all", "effect"), 1.5, 0.3);
        assert_near(estimate_of("w=3", "effect").value, 2, 0.05);
    }
    analyse(path, PANEL " --covariates x --weights w");
    assert_holds(estimate_of("all", "effect"), 1.75, 0.3);
}

static void paired(cell *row) {
    row->first = row->unit / 2 % 2 * 3;
    row->y += sin(row->unit - row->unit % 2) * row->period;
}

Test(did, honours_clusters) {
    const char *path = write_panel(paired, 200, 6, 0.05);
    assert_contains(analyse(path, PANEL " --covariates pair").err, "name it as the `cluster`");
    const double alone = estimate_of("all", "effect").standard_error;
    analyse(path, PANEL " --cluster pair");
    assert_near(estimate_of("all", "effect").standard_error / alone, sqrt(2), 0.02);
}

static void lone(cell *row) {
    row->first = row->unit == 0 ? 4 : 0;
    row->w = row->unit % 2;
    row->y += is_on(row);
}

Test(did, borrows_the_noise_of_a_lone_treated_unit) {
    analyse(write_panel(lone, 200, 8, 1), PANEL " --covariates x,w --design did");
    assert_near(estimate_of("all", "effect").standard_error, sqrt(1 + 1.0 / 4), 0.15);
    assert_contains(last_file("report.html"), "Equal noise.");
    assert_contains(analyse(write_panel(lone, 2, 8, 1), PANEL).err, "nothing shows how far");
    cr_assert(isinf(estimate_of("all", "effect").high));
}
