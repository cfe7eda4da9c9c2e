/* The confounder as people type it, and the outcome in words. */
#include "study.h"

static const char *with_a(const person *who, const char *a) {
    return text("%s,%.3f,%d,%.3f", a, who->b, who->t, who->y);
}

static const char *iso_date(person *who) {
    return with_a(who, day_of(who->a, "%Y-%m-%d"));
}

static const char *day_first(person *who) {
    return with_a(who, day_of(who->a, "%d/%m/%Y"));
}

static const char *kilos(person *who) {
    return with_a(who, text("%.2f kg", 80 + 12 * who->a));
}

static const char *accounting(person *who) {
    const long cents = lround(fabs(200000 * who->a));
    const char *amount = cents < 100000
                             ? text("%.2f", cents / 100.0)
                             : text("%ld,%06.2f", cents / 100000, cents % 100000 / 100.0);
    return with_a(who, text(who->a < 0 ? "\" $ (%s)\"" : "\" $ %s \"", amount));
}

static const char *unknown(person *who) {
    return with_a(who, who->row % 25 == 3 ? "unknown" : text("%.3f", who->a));
}

static const char *below_limit(person *who) {
    return with_a(who, who->a < -1.7 ? "<0.5" : text("%.3f", who->a + 2.2));
}

Test(spellings, a_confounder_is_adjusted_for_with_a_note) {
    static const struct {
        row_writer *write;
        const char *note;
    } cases[] = {{iso_date, "'a' is read as dates"},
                 {day_first, "with the day first"},
                 {kilos, "in 'kg'"},
                 {accounting, ""},
                 {unknown, "read as missing, such as 'unknown' (60 in all)"},
                 {below_limit, "such as '<0.5'"}};
    for (int64_t k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried = try_file(write_study("a,b,t,y", PLAIN_ROWS, seed, cases[k].write));
            assert_effect(tried, 2);
            assert_no_warning(tried);
            assert_contains(tried.messages, cases[k].note);
        }
}

static const char *two_units(person *who) {
    return who->row == 5 ? with_a(who, "170 lb") : kilos(who);
}

static const char *two_currencies(person *who) {
    return with_a(who, text("%s%.2f", who->row == 5 ? "\u20AC" : "$", 80 + who->a));
}

static const char *impossible_date(person *who) {
    return who->row == 5 ? with_a(who, "31/02/2015") : day_first(who);
}

static const char *recurring_word(person *who) {
    return who->row % 10 == 5 ? with_a(who, "see notes") : below_limit(who);
}

Test(spellings, what_cannot_be_read_is_refused_by_its_cell) {
    assert_contains(init_refusal(write_study("a,b,t,y", 300, 0, two_units)),
                    ":7: column 1, 'a', holds '170 lb', but other rows hold numbers in kg");
    assert_contains(init_refusal(write_study("a,b,t,y", 300, 0, two_currencies)),
                    ":7: column 1, 'a', holds an amount in \u20AC, but others are in $");
    assert_contains(init_refusal(write_study("a,b,t,y", 300, 0, impossible_date)),
                    ":7: column 1, 'a', holds '31/02/2015', but other rows hold dates");
    const char *path = write_study("a,b,t,y", 300, 0, recurring_word);
    assert_contains(init_refusal(path), "'see notes', but other rows hold numbers");
    assert_contains(
        ELSEWISE("init", path, "--treatment", "t", "--outcome", "y", "--missing", "See Notes").out,
        "missing: [\"See Notes\"]");
    for (int seed = 0; seed < SEEDS; seed++)
        assert_contains(init_refusal(write_study("a,a,t,y", 300, seed, kilos)),
                        "more than one column named 'a'");
}

static const char *in_a_code(person *who) {
    return with_a(who, text("W%.0f", 5e7 + 1e7 * who->a));
}

static const char *monthly(person *who) {
    return with_a(who, day_of(who->a, "%m/01/%Y"));
}

Test(spellings, a_column_that_is_lost_or_in_doubt_is_warned_of_by_the_run) {
    assert_contains(try_file(write_study("a,b,t,y", 300, 0, in_a_code)).warnings,
                    "column 'a' cannot be read");
    assert_contains(try_file(write_study(",b,t,y", 300, 0, below_limit)).warnings,
                    "column 1 has values but no name");
    const char *path = write_study("a,b,t,y", PLAIN_ROWS, 0, monthly);
    assert_contains(try_file(path).warnings, "day and month are ambiguous");
    const trial settled = try_options(path, "dates: month_first");
    assert_no_warning(settled);
    assert_effect(settled, 2);
}

static const char *long_note(person *who) {
    return text("%.3f,%.3f,%s,%d,%.3f", who->a, who->b,
                who->row == 40 ? "\"tired, dizzy, pale\nslept, ate, left\"" : "fine", who->t,
                who->y);
}

Test(spellings, a_quoted_note_may_hold_commas_and_a_line_end) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study("a,b,note,t,y", PLAIN_ROWS, seed, long_note));
        assert_effect(tried, 2);
        assert_no_warning(tried);
    }
}

static const char *alive(person *who) {
    return text("%.3f,%.3f,%d,%s", who->a, who->b, who->t, who->y > 0.8 ? "Alive" : "Dead");
}

static const char *predicted(const trial *tried, const char *rows) {
    const outcome done = ELSEWISE("predict", tried->results, write_text("new.csv", rows));
    cr_assert_eq(done.status, 0, "%s", done.err);
    return done.out;
}

Test(spellings, living_is_recommended) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const char *path = write_study("a,b,t,y", PLAIN_ROWS, seed, alive);
        const trial tried[] = {try_file(path), try_options(path, "positive: Dead"),
                               try_options(path, "positive: Alive")};
        for (int64_t k = 0; k < EW_COUNT(tried); k++) {
            assert_contains(predicted(&tried[k], "a,b\n0,0\n"), ",1,\n");
            assert_no_warning(tried[k]);
        }
    }
    const trial reversed =
        try_options(write_study("a,b,t,y", 300, 0, alive), "positive: Dead, better: higher");
    assert_contains(predicted(&reversed, "a,b\n0,0\n"), ",0,\n");
    assert_contains(reversed.warnings, "recommendations seek 'Dead'");
}

Test(spellings, a_saved_model_reads_as_training_did_and_withholds_far_rows) {
    const trial dated = try_file(write_study("a,b,t,y", 300, 0, day_first));
    cr_assert_str_eq(predicted(&dated, "a,b\n03/04/2015,0\n"),
                     predicted(&dated, "a,b\n2015-04-03,0\n"));
    assert_contains(predicted(&dated, "a,b\n1950-01-01,0\n"),
                    "1950-01-01 in column 'a' is far outside the training range of 20");
    const trial weighed = try_options(write_study("a,b,t,y", 300, 0, kilos), "missing: -999");
    cr_assert_str_eq(predicted(&weighed, "a,b\n81 KG,-999\n"), predicted(&weighed, "a,b\n81,\n"));
    assert_contains(
        ELSEWISE("predict", weighed.results, write_text("new.csv", "a,b\n170 lb,0\n")).err,
        "but it held numbers in kg in training");
}
