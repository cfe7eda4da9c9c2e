/* Each trap gives the right answer, or a question of which that is one reading. */
#include "traps.h"
#include "trial.h"

static void expect_answer(const trap *kind) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_trap(kind, seed));
        assert_answers(&tried, kind->truth, kind->widest);
        cr_assert_str_empty(tried.warnings, "%s", tried.warnings);
    }
}

static void expect_question(const trap *kind, const char *setting) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_trap(kind, seed));
        assert_near(assert_asks(&tried, setting), kind->truth, kind->widest);
    }
}

Test(guesses, the_price_of_a_plan_is_no_code) {
    expect_answer(&annual_plan);
}

Test(guesses, large_values_that_differ_are_data) {
    const trap *const kinds[] = {&large_contracts, &total_losses};
    for (int k = 0; k < EW_COUNT(kinds); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried = try_file(write_trap(kinds[k], seed));
            assert_answers(&tried, kinds[k]->truth, kinds[k]->widest);
            cr_assert_gt(tried.effect.value / kinds[k]->truth, 0.3); /* without them, it is 0 */
        }
}

Test(guesses, a_common_price_gets_advice) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const char *path = write_trap(&plan_price, seed), *cells[8];
        const trial tried = try_dataset(proposed(path, NULL, NULL), "models: {linear: linear}");
        assert_answers(&tried, plan_price.truth, plan_price.widest);
        int advised = 0;
        for (const char *line = predicted(&tried, path); *line; advised += *cells[7] == '1')
            line = split_line(line, cells, EW_COUNT(cells));
        cr_assert_eq(advised, plan_price.rows);
    }
}

Test(guesses, a_baseline_that_nearly_fixes_the_outcome_is_asked_about) {
    expect_question(&salary_before, "confirmed: [salary_before]");
    expect_question(&owner_before, "confirmed: [owner_before]");
}

Test(guesses, a_group_that_is_nearly_all_treated_leaves_no_answer) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_trap(&age_group, seed));
        cr_assert(isnan(assert_asks(&tried, "confirmed: [age_group]").value));
        assert_contains(tried.summary, "poor overlap");
        cr_assert_null(strstr(tried.summary, "narrower"));
    }
    const trial confirmed = try_settings(write_trap(&age_group, 0), "confirmed: [age_group]");
    cr_assert(isnan(confirmed.effect.value));
    assert_contains(confirmed.warnings, "POOR OVERLAP");
}

Test(guesses, a_head_count_is_no_id) {
    expect_answer(&student_num);
}

Test(guesses, hospitals_are_adjusted_for) {
    expect_answer(&hospitals);
}

Test(guesses, siblings_are_compared_with_each_other) {
    expect_answer(&siblings);
}

Test(guesses, the_hour_and_the_weekday_are_adjusted_for) {
    expect_answer(&night_shift);
}

Test(guesses, a_confounder_with_missing_values_is_adjusted_for) {
    expect_answer(&missing_lab);
}

Test(guesses, a_sampling_weight_is_asked_about) {
    expect_question(&survey_weight, "weights: sampling_weight");
}

Test(guesses, counts_are_asked_about) {
    const trap *kind = &counted_rows;
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_dataset(proposed(write_trap(kind, seed), "--weights", "count"), "");
        assert_near(assert_asks(&tried, "counts: count"), kind->truth, kind->widest);
    }
    const trial counted = try_dataset(proposed(write_trap(kind, 0), "--counts", "count"), "");
    assert_answers(&counted, kind->truth, kind->widest);
}

Test(guesses, crossed_clusters_are_named_by_the_refusal) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const char *path = write_trap(&crossed_clusters, seed);
        const outcome refused = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y",
                                         "--cluster", "customer", "--cluster", "show");
        cr_assert_eq(refused.status, 2);
        assert_contains(refused.err, "`crossed_clusters: [customer, show]`");
        const trial tried = try_settings(path, "crossed_clusters: [customer, show]");
        assert_answers(&tried, crossed_clusters.truth, crossed_clusters.widest);
    }
}

Test(guesses, a_step_of_the_funnel_is_named_as_what_moved_the_effect) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_trap(&funnel, seed));
        assert_near(assert_asks(&tried, "exclude: [clicked]"), funnel.truth, funnel.widest);
        assert_contains(tried.summary, "'clicked'");
        cr_assert_float_eq(estimate_of(&tried, "aipw,*,*,1,clicked,adjustment").value, -1.5, 0.4);
    }
}
