#include "study.h"

/* `rich` confounds, and shows in the earlier outcome too, which a few rows lack. */
static void earlier(ew_random *random, person *row) {
    row->z = ew_random_uniform(random) < 0.5;
    row->t = ew_random_uniform(random) < 0.2 + 0.3 * row->rich + 0.3 * row->z;
    row->y = row->t + row->rich + ew_random_normal(random);
    row->before = row->number % 11 ? 2 * row->rich + ew_random_normal(random) : NAN;
}

#define LINE "placebo,,1,1,all,placebo_effect"

Test(placebo, it_finds_a_hidden_confounder_and_is_quiet_without_one) {
    const char *path = write_study(earlier, 2000);
    const outcome biased = analyse(path, "treatment: t, placebo: before, covariates: [x]", "");
    cr_assert_float_eq(estimate_of(LINE).value, 0.6, 0.2); /* three standard errors */
    assert_contains(biased.err, "the placebo check fails");

    const outcome sound = analyse(path, "treatment: t, placebo: before", "level: 0.99");
    assert_holds(estimate_of(LINE), 0, 0.3);
    cr_assert(!strstr(sound.err, "warning"), "%s", sound.err);
    assert_contains(last_report(), "The placebo check finds nothing.");
}

Test(placebo, it_is_not_adjusted_for_itself) {
    analyse(write_study(earlier, 2000), "treatment: t, placebo: before, covariates: [x, before]",
            "");
    cr_assert_float_eq(estimate_of(LINE).value, 0.6, 0.2); /* three standard errors */
}

Test(placebo, with_an_instrument_it_checks_the_instrument) {
    analyse(write_study(earlier, 2000),
            "treatment: t, instrument: z, placebo: before, covariates: [x]", "");
    assert_holds(estimate_of("placebo,,1,,all,placebo_effect"), 0, 0.3);
}

Test(placebo, it_may_be_two_words_but_not_constant) {
    const char *table = "t,y,ill,same\n";
    for (int i = 0; i < 200; i++)
        table = text("%s%d,%d,%s,7\n", table, i % 2, i * 7 % 13,
                     i % 10 < (i % 2 ? 8 : 2) ? "Yes" : "No");
    const char *path = write_text("words.csv", table);
    analyse(path, "treatment: t, placebo: ill, covariates: []", "");
    assert_holds(estimate_of(LINE), 0.6, 0.3);
    assert_refused(try_study(path, "treatment: t, placebo: same, covariates: []", ""),
                   "is constant");
    assert_refused(try_study(path, "treatment: t, placebo: y, covariates: []", ""),
                   "is the outcome");
}
