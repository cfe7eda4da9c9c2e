/* Columns that give away the treatment or the outcome, alone or in pairs. */
#include "study.h"

static const char *with_more(const person *who, const char *cells) {
    return text("%.3f,%.3f,%s,%d,%.3f", who->a, who->b, cells, who->t, who->y);
}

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
    return with_more(who, text("%ld", who->t * (5 + ew_random_below(who->random, 40))));
}

Test(leaks, a_column_that_follows_is_left_out_and_named_until_that_is_confirmed) {
    row_writer *const cases[] = {banded, rounded_later, graded, transformed, dose};
    for (int64_t k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried = try_file(write_study("a,b,low,t,y", PLAIN_ROWS, seed, cases[k]));
            assert_contains(tried.warnings, "column 'low' gives away the");
            assert_effect(tried, 2);
        }
    const char *path = write_study("a,b,low,t,y", 300, 0, banded);
    assert_contains(try_options(path, "").warnings, "list it under `exclude`");
    assert_no_warning(try_options(path, "exclude: low"));
}

static const char *two_dates(person *who) {
    const double start = ew_random_normal(who->random), days = round(exp(3.6 - who->y / 4));
    return text("%.3f,%.3f,%s,%s,%d,%d", who->a, who->b, day_of(round(700 * start) / 700, "%F"),
                day_of((round(700 * start) + days) / 700, "%F"), who->t, days <= 30);
}

static const char *change(person *who) {
    const double before = 70 + 3 * ew_random_normal(who->random);
    return with_more(who, text("%.3f,%.3f", before, before + who->y));
}

static const char *quitting(person *who) {
    const long before = 5 + ew_random_below(who->random, 40);
    return with_more(
        who, text("%ld,%ld", before, (who->t ? 0 : 1 + ew_random_below(who->random, 40)) - before));
}

Test(leaks, pairs_are_named_with_the_later_column_first) {
    for (int seed = 0; seed < SEEDS; seed++) {
        assert_contains(try_file(write_study("a,b,p,q,t,y", 500, seed, two_dates)).warnings,
                        "column 'q' gives away the outcome, together with 'p'");
        assert_contains(try_file(write_study("a,b,p,q,t,y", 500, seed, quitting)).warnings,
                        "column 'q' gives away the treatment, together with 'p'");
        assert_contains(try_file(write_study("a,b,wt71,wt82,t,y", 500, seed, change)).pipeline,
                        "unconfirmed: [wt82]");
        const trial open = try_file(write_study("a,b,p,q,t,y", 500, seed, change));
        assert_contains(open.warnings, "the file cannot show which");
        assert_contains(open.pipeline, "exclude: []");
    }
}

static const char *cutoff(person *who) {
    const long age = 40 + ew_random_below(who->random, 50);
    return text("%ld,%.1f,%d,%.1f", age, 27 + 4 * who->a, age >= 65,
                100 - age / 2.0 + 3 * (age >= 65) + 4 * who->b);
}

Test(leaks, a_column_that_decides_the_treatment_stays) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study("age,bmi,t,y", PLAIN_ROWS, seed, cutoff));
        assert_contains(tried.warnings, "column 'age' decides the treatment");
        assert_contains(tried.pipeline, "exclude: []");
        cr_assert_null(strstr(tried.pipeline, "cluster:"));
        assert_contains(estimate(&tried).summary, "no reliable answer");
    }
}

static const char *strong_baseline(person *who) {
    who->y += 40 * who->a;
    return with_more(who, who->b > 0 ? "1" : "0");
}

static const char *strong_flag(person *who) {
    const int flag = chosen(who->random, 0);
    who->y += 20 * flag;
    return with_more(who, flag ? "1" : "0");
}

Test(leaks, a_strong_covariate_is_none) {
    for (int seed = 0; seed < SEEDS; seed++) {
        assert_no_warning(try_file(write_study("a,b,c,t,y", PLAIN_ROWS, seed, strong_baseline)));
        assert_no_warning(try_file(write_study("a,b,c,t,y", PLAIN_ROWS, seed, strong_flag)));
    }
}

static outcome init_real(const char *file, const char *treatment, const char *result) {
    return ELSEWISE("init", data_path(text("real/%s", file)), "--treatment", treatment, "--outcome",
                    result);
}

Test(leaks, in_real_studies) {
    const outcome rhc = init_real("rhc.csv", "swang1", "dth30");
    assert_contains(rhc.out, "unconfirmed: [dschdte, dthdte, lstctdte, death, t3d30]");
    assert_contains(rhc.out, "better: lower");
    assert_contains(rhc.err, "'dschdte' comes after 'sadmdte'");
    const outcome nhefs = init_real("NHEFS.csv", "qsmk", "wt82_71");
    assert_contains(nhefs.out, "unconfirmed: [wt82, smkintensity82_71]");
    cr_assert(!strstr(rhc.out, "cluster:") && !strstr(nhefs.out, "cluster:"));
    cr_assert_null(strstr(init_real("nsw_mixtape.csv", "treat", "re78").err, "warning"));
    cr_assert_null(strstr(
        init_real("Kevin_Hillstrom_MineThatData_E-MailAnalytics_DataMiningChallenge_2008.03.20.csv",
                  "segment", "visit")
            .err,
        "warning"));
}
