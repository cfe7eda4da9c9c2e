/* Columns that give away the treatment or the outcome, alone or in pairs. */
#include "trial.h"

static const char *banded(person *who) {
    return with_more(who, who->y < 0 ? "1" : "0");
}

static const char *rounded_later(person *who) {
    const char *band = who->y < 0 ? "1" : "0";
    who->y = round(who->y);
    return with_more(who, band);
}

static const char *graded(person *who) {
    return with_more(who, who->y < 0 ? "poor" : who->y < 2 ? "fair" : "good");
}

static const char *transformed(person *who) {
    return with_more(who, text("%.4f", exp(who->y / 2)));
}

static const char *dose(person *who) {
    return with_more(who, text("%d", who->t * (5 + one_of(who, 40))));
}

Test(leaks, a_column_that_follows_is_asked_about) {
    row_writer *const cases[] = {banded, rounded_later, graded, transformed, dose};
    for (int k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried = try_quickly(write_study("a,b,low,t,y", 600, seed, cases[k]));
            assert_near(assert_asks(&tried, "exclude: [low]"), 2, 0.55);
            cr_assert_null(strstr(tried.summary, "narrower"));
        }
}

Test(leaks, the_report_shows_no_effect_as_settled_while_it_asks) {
    const trial tried =
        try_dataset(proposed(write_study("a,b,low,t,y", 600, 0, banded), NULL, NULL),
                    "aipw: {outcome: linear, propensity: linear, by: [a]}\nmodels: {m: linear}\n");
    assert_asks(&tried, "exclude: [low]");
    const char *html = read_file(text("%s/report.html", tried.results), NULL);
    const char *const claims[] = {"Adjusting ", "withheld_", "<td>mean", "For the model",
                                  "gain from recommendations"};
    for (int k = 0; k < EW_COUNT(claims); k++)
        cr_assert(!strstr(html, claims[k]) && !strstr(tried.summary, claims[k]), "%s", claims[k]);
    assert_contains(html, "<h2>Overlap</h2><p class=\"warning\"><b>The answer is withheld.");
    assert_contains(html, "<figcaption>Unreliable: ");
    assert_contains(html, "<figcaption>Balance");
}

static const char *two_dates(person *who) {
    const double start = round(700 * noise(who)), days = round(exp(3.6 - who->y / 4));
    return text("%.3f,%.3f,%s,%s,%d,%d", who->a, who->b, day_of(start, "%F"),
                day_of(start + days, "%F"), who->t, days <= 30);
}

static const char *change(person *who) {
    const double before = 70 + 3 * noise(who);
    return with_more(who, text("%.3f,%.3f", before, before + who->y));
}

static const char *quitting(person *who) {
    const int before = 5 + one_of(who, 40);
    return with_more(who, text("%d,%d", before, (who->t ? 0 : 1 + one_of(who, 40)) - before));
}

Test(leaks, of_a_pair_the_later_column_is_asked_about) {
    for (int seed = 0; seed < SEEDS; seed++) {
        trial tried = try_quickly(write_study("a,b,p,q,t,y", 500, seed, two_dates));
        assert_contains(reading_with(&tried, "exclude: [q]")->question,
                        "'q' gives away the outcome, together with 'p'");
        assert_near(reading_with(&tried, "exclude: [q]")->effect, 0.49, 0.22);

        tried = try_quickly(write_study("a,b,p,q,t,y", 500, seed, quitting));
        assert_near(assert_asks(&tried, "exclude: [q]"), 2, 0.6);
        assert_contains(tried.summary, "'q' gives away the treatment, together with 'p'");

        tried = try_quickly(write_study("a,b,wt71,wt82,t,y", 500, seed, change));
        assert_near(assert_asks(&tried, "exclude: [wt82]"), 2, 0.6);
        cr_assert_eq(tried.reading_count, 2);
    }
    const trial open = try_quickly(write_study("a,b,p,q,t,y", 500, 0, change));
    assert_asks(&open, "exclude: [p]");
    assert_near(assert_asks(&open, "exclude: [q]"), 2, 0.6);
}

static const char *copied_twice(person *who) {
    return with_more(who, text("%.3f,%.3f", 10 * who->y, 3 - who->y));
}

Test(leaks, two_that_hide_each_other_are_tried_together) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_quickly(write_study("a,b,p,q,t,y", 600, seed, copied_twice));
        cr_assert_not(fabs(reading_with(&tried, "exclude: [p]")->effect.value) > 0.05);
        assert_near(assert_asks(&tried, "exclude: [p, q]"), 2, 0.55);
    }
}

static const char *leak_and_codes(person *who) {
    const char *copy = text("%.3f", 10 * who->y);
    who->a = who->row % 10 == 3 ? -999 : who->a;
    return with_more(who, copy);
}

Test(leaks, so_are_the_suspects_of_different_checks) {
    const trial tried = try_quickly(write_study("a,b,p,t,y", PLAIN_ROWS, 0, leak_and_codes));
    assert_asks(&tried, "exclude: [p]");
    assert_near(reading_with(&tried, "missing: {a: [-999]}, exclude: [p]")->effect, 2, 0.35);
}

static const char *cutoff(person *who) {
    const int age = 40 + one_of(who, 50);
    return text("%d,%.1f,%d,%.1f", age, 27 + 4 * who->a, age >= 65,
                100 - age / 2.0 + 3 * (age >= 65) + 4 * who->b);
}

Test(leaks, a_column_that_decides_the_treatment_stays) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_quickly(write_study("age,bmi,t,y", PLAIN_ROWS, seed, cutoff));
        assert_asks(&tried, "--running age --cutoff 65");
        assert_contains(tried.summary, "no answer, for poor overlap");
        cr_assert_null(strstr(tried.messages, "cluster"));
    }
}
