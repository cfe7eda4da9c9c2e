/* What an open question withholds, and the options that settle it or keep it open. */
#include "traps.h"
#include "trial.h"

static void expect_settings_to_settle(const char *path) {
    const trial open = try_file(path);
    cr_assert(open.reading_count > 0 && isnan(open.effect.value), "%s", open.summary);
    for (const reading *one = open.readings; one < open.readings + open.reading_count; one++) {
        if (*one->setting == '-')
            continue;
        const trial settled = try_dataset(with_settings(open.dataset, one->setting), "");
        for (int k = 0; k < settled.reading_count; k++)
            cr_assert(strcmp(settled.readings[k].question, one->question) != 0,
                      "`%s` leaves it open", one->setting);
        const interval found = isnan(settled.withheld.value) ? settled.effect : settled.withheld;
        cr_assert(isnan(one->effect.value)
                      ? isnan(settled.effect.value)
                      : found.value == one->effect.value && found.low == one->effect.low,
                  "`%s` gives %g, not %g", one->setting, found.value, one->effect.value);
    }
}

static const char *coded_outcome(person *who) {
    who->y = who->row % 40 == 3 ? -999 : who->y;
    return plain(who);
}

static const char *slip(person *who) {
    who->y = who->row == 17 ? 8765.4 : who->y;
    return plain(who);
}

static const char *two_leaks(person *who) {
    return with_more(who, text("%.3f,%d", 10 * who->y, who->y > 1));
}

static const char *few_villages(person *who) {
    const int village = who->row % 8;
    return text("v%d,%.3f,%d,%.3f", village, who->a, village % 2, trait_of(village, 0) + who->b);
}

static const char *many_diagnoses(person *who) {
    const int kind = who->row % 14;
    return text("d%d,%.3f,%d,%.3f", kind, who->a, kind % 2, 3 * (kind % 2) + who->b);
}

static const char *untested_when_well(person *who) {
    const int untested = coin(who, 0.35), t = untested ? coin(who, 0.2) : who->t;
    return text("%s,%.3f,%d,%.3f", untested ? "" : text("%.3f", who->a), who->b, t,
                untested ? -2 * t + noise(who) : who->y);
}

Test(settling, each_printed_setting_closes_its_question_and_gives_its_estimate) {
    expect_settings_to_settle(write_trap(&salary_before, 0));
    expect_settings_to_settle(write_trap(&survey_weight, 0));
    expect_settings_to_settle(write_trap(&counted_rows, 0));
    expect_settings_to_settle(write_study("a,b,t,y", 600, 0, coded_outcome));
    expect_settings_to_settle(write_study("a,b,t,y", 600, 0, slip));
    expect_settings_to_settle(write_study("a,b,\"cost, $\",no: 2,t,y", 600, 0, two_leaks));
    expect_settings_to_settle(write_study("village,a,t,y", 600, 0, few_villages));
    expect_settings_to_settle(write_study("diagnosis,a,t,y", 600, 0, many_diagnoses));
    expect_settings_to_settle(write_study("lab,b,t,y", PLAIN_ROWS, 0, untested_when_well));
}

Test(settling, until_then_no_table_has_an_effect_and_nobody_is_advised) {
    const char *path = write_study("a,b,t,y", 600, 0, coded_outcome), *cells[9];
    const trial open = try_dataset(proposed(path, NULL, NULL), "models: {linear: linear}");
    cr_assert(isnan(open.effect.value));
    cr_assert_eq(open.withheld.value, reading_with(&open, "strays: keep")->effect.value);
    for (const char *line =
             split_line(read_file(text("%s/effects.csv", open.results), NULL), cells, 0);
         *line;) {
        line = split_line(line, cells, 6);
        cr_assert_str_empty(cells[5], "%s has an estimate", cells[4]);
    }
    int rows = 0;
    for (const char *line = split_line(predicted(&open, path), cells, 0); *line; rows++) {
        line = split_line(line, cells, EW_COUNT(cells));
        cr_assert(*cells[4] && strcmp(cells[7], "withheld") == 0, "the advice is '%s'", cells[7]);
        assert_contains(cells[8], open.readings->question);
    }
    cr_assert_eq(rows, 600);
}

Test(settling, an_excluded_column_that_is_unconfirmed_is_tried_both_ways) {
    const trial open = try_settings(write_trap(&salary_before, 0),
                                    "exclude: [salary_before], unconfirmed: [salary_before]");
    const char *before = "include: [salary_before], confirmed: [salary_before]";
    assert_near(assert_asks(&open, before), 0, salary_before.widest);
    const trial settled = try_dataset(with_settings(open.dataset, before), "");
    assert_answers(&settled, 0, salary_before.widest);
}

Test(settling, so_is_a_covariate_that_looks_harmless) {
    const trial open = try_settings(write_study("a,b,t,y", 600, 0, plain), "unconfirmed: [a]");
    assert_near(assert_asks(&open, "confirmed: [a]"), 2, 0.55);
}

Test(settling, listing_the_covariates_vouches_for_them) {
    const trial tried = try_settings(write_trap(&salary_before, 0), "covariates: [salary_before]");
    assert_silent(&tried);
    assert_answers(&tried, 0, salary_before.widest);
}

Test(settling, with_guesses_off_nothing_is_asked_and_the_file_is_taken_as_it_stands) {
    const char *path = write_trap(&survey_weight, 0);
    const trial asked = try_settings(path, ""), unasked = try_settings(path, "guess: off");
    assert_silent(&unasked);
    cr_assert_eq(unasked.effect.value, asked.withheld.value);
}
