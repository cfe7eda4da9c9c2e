/* Groups, dates and missing confounders move every estimate, and not only the average effect. */
#include "traps.h"
#include "trial.h"

#include <stdlib.h>

static const trap *const hidden[] = {&siblings, &night_shift, &missing_lab};

Test(adjustments, reach_the_subgroups_and_the_sensitivity) {
    for (int k = 0; k < EW_COUNT(hidden); k++) {
        const trial tried =
            try_dataset(proposed(write_trap(hidden[k], 0), NULL, NULL),
                        "aipw: {by: [age]}\nestimators: {sensitivity: sensitivity}");
        const char *cells[10];
        int subgroups = 0;
        for (const char *line = read_file(text("%s/estimates.csv", tried.results), NULL); *line;) {
            line = split_line(line, cells, EW_COUNT(cells));
            if (strncmp(cells[4], "age=", 4) == 0 && strcmp(cells[5], "effect") == 0 && ++subgroups)
                cr_assert_float_eq(strtod(cells[6], NULL), 1, 3 * strtod(cells[7], NULL), "%s",
                                   cells[4]);
        }
        cr_assert_geq(subgroups, 3);
        const double lower = estimate_of(&tried, "sensitivity,*,*,1,all,lower_bound").value;
        const double upper = estimate_of(&tried, "sensitivity,*,*,1,all,upper_bound").value;
        cr_assert_float_eq((lower + upper) / 2, tried.effect.value, 0.02);
        assert_answers(&tried, 1, hidden[k]->widest);
    }
}

static enum { IN_FAMILY, IN_DATE, IN_LAB, HIDING_PLACES } place;

/* Sets `a` to the confounder, and gives the cell that hides it. */
static const char *hide(person *who) {
    if (place == IN_LAB)
        return coin(who, 0.4) ? "" : text("%.3f", who->a);
    if (place == IN_FAMILY) {
        who->a = trait_of(who->row / 4, 0);
        return text("f%d", who->row / 4);
    }
    const int day = one_of(who, 365), hour = one_of(who, 24);
    who->a = 1.5 * ((hour < 7) + (day % 7 == 2 || day % 7 == 3)) - 0.9;
    return day_of(day + hour / 24.0, "%F %T");
}

static const char *offered(person *who) {
    const char *cell = hide(who);
    const int z = chosen(who, who->a), t = chosen(who, 4 * z - 2 + who->b);
    return text("%s,%d,%d,%.3f", cell, z, t, t + 2 * who->a + who->b / 2 + noise(who) / 2);
}

Test(adjustments, reach_an_instruments_effect) {
    for (place = 0; place < HIDING_PLACES; place++) {
        const char *path = write_study("x,z,t,y", 2000, 0, offered);
        const trial tried = try_dataset(proposed(path, "--instrument", "z"), "");
        assert_near(estimate_of(&tried, "instrumental,*,*,*,all,effect"), 1, 0.5);
    }
}

static const char *dosed(person *who) {
    const char *cell = hide(who);
    const double dose = 5 + who->a + who->b;
    return text("%s,%.2f,%.3f", cell, dose, dose / 2 + 2 * who->a + noise(who));
}

Test(adjustments, reach_a_doses_slope) {
    for (place = 0; place < HIDING_PLACES; place++) {
        const trial tried =
            try_dataset(proposed(write_study("x,t,y", 2000, 0, dosed), "--dose", "t"), "");
        assert_near(estimate_of(&tried, "dose_response,*,*,*,all,slope"), 0.5, 0.2);
    }
}

/* Unadjusted, it seems to help. */
static const char *harmed(person *who) {
    const char *cell = hide(who);
    const int t = chosen(who, who->a);
    return text("%s,%.3f,%d,%.3f", cell, who->b, t, 3 * who->a - 0.6 * t + noise(who) / 2);
}

static const char *saved_predictions(const trial *tried) {
    const char *script = "cat \"$1\"/runs/*/1/predictions.csv";
    return run_program((const char *[]){"sh", "-c", script, "sh", tried->results, NULL}).out;
}

Test(adjustments, reach_the_advice_which_is_the_same_when_it_is_asked_for_again) {
    enum { ROWS = 1200, ROW = 0, EFFECT = 4, ADVICE = 7 };
    for (place = 0; place < HIDING_PLACES; place++) {
        const char *path = write_study("x,b,t,y", ROWS, 0, harmed), *cells[ADVICE + 1];
        const trial tried = try_dataset(proposed(path, NULL, NULL), "models: {auto: auto}");
        double effects[ROWS + 1] = {0}, mean = 0, treated = 0, furthest = 0;
        for (const char *line = split_line(predicted(&tried, path), cells, 0); *line;) {
            line = split_line(line, cells, EW_COUNT(cells));
            mean += (effects[strtol(cells[ROW], NULL, 10)] = strtod(cells[EFFECT], NULL)) / ROWS;
            treated += *cells[ADVICE] == '1';
        }
        cr_expect_float_eq(mean, -0.6, 0.2, "%d: %g", place, mean);
        cr_expect_lt(treated, 0.02 * ROWS, "%d: %g", place, treated);
        int saved = 0;
        for (const char *line = split_line(saved_predictions(&tried), cells, 0); *line; saved++) {
            line = split_line(line, cells, EW_COUNT(cells));
            furthest = fmax(furthest, fabs(effects[strtol(cells[ROW], NULL, 10)] -
                                           strtod(cells[EFFECT], NULL)));
        }
        /* A model keeps no record of a family, so a new row is given the average one. */
        cr_expect(saved > ROWS / 2 && furthest < (place == IN_FAMILY ? 0.05 : 1e-6),
                  "%d: %d rows, off by %g", place, saved, furthest);
    }
}

/* The confounder chooses between the two drugs, and has no bearing on who goes without. */
static const char *choice_of_drug(person *who) {
    const char *cell = hide(who);
    const int t = coin(who, 0.4) ? 0 : 1 + chosen(who, who->a);
    return text("%s,%.3f,%d,%.3f", cell, who->b, t, t + 2 * who->a + noise(who) / 2);
}

Test(adjustments, are_made_for_every_arm) {
    for (place = 0; place < HIDING_PLACES; place++) {
        const trial tried = try_file(write_study("x,b,t,y", 2000, 0, choice_of_drug));
        assert_answers(&tried, 1, 0.25);
    }
}

static double units_a_second;

static const char *stamped(person *who) {
    const int hour = one_of(who, 24 * 365), night = hour % 24 < 7, t = chosen(who, 2 * night - 1);
    return text("%.0f,%d,%.3f", (1420070400 + 3600.0 * hour) * units_a_second, t,
                t + 2 * night + who->a);
}

Test(adjustments, are_made_for_a_timestamp_in_any_unit) {
    for (int k = 0; k < 4; k++) {
        units_a_second = pow(1000, k);
        const trial tried = try_file(write_study("x,t,y", 1000, 0, stamped));
        assert_answers(&tried, 1, 0.35);
    }
}

static const char *staged(person *who) {
    const int stage = one_of(who, 15), t = chosen(who, stage / 4.0 - 1.75);
    return text("%s,%d,%.3f", coin(who, 0.3) ? "" : text("stage %c", 'a' + stage), t,
                t + 0.4 * stage + who->a);
}

Test(adjustments, and_for_a_category_with_gaps_which_is_no_cluster) {
    const trial tried = try_file(write_study("x,t,y", PLAIN_ROWS, 0, staged));
    assert_contains(tried.messages, "`complete: [x]`");
    cr_assert_null(strstr(tried.messages, "cluster"));
    assert_answers(&tried, 1, 0.35);
}

enum { OTHER_LABS = 35 };

static const char *after_many_gaps(person *who) {
    const char *cells = "";
    for (int k = 0; k < OTHER_LABS; k++)
        cells = text("%s%s,", cells, coin(who, 0.05) ? "" : text("%.1f", noise(who)));
    return text("%s%s,%d,%.3f", cells, coin(who, 0.4) ? "" : text("%.3f", who->a), who->t,
                who->y + who->a);
}

Test(adjustments, and_for_the_last_of_many_columns_with_gaps) {
    const char *header = "x,t,y";
    for (int k = 0; k < OTHER_LABS; k++)
        header = text("lab%d,%s", k, header);
    const trial tried = try_quickly(write_study(header, PLAIN_ROWS, 0, after_many_gaps));
    assert_answers(&tried, 2, 0.5);
}

static const char *admitted_in_digits(person *who) {
    const int minute = one_of(who, 1440), at_night = minute < 420 || minute >= 1320;
    const int t = chosen(who, 2 * at_night - 1);
    return text("%s,%d,%.3f", day_of(one_of(who, 365) + minute / 1440.0, "%Y%m%d%H%M"), t,
                2 * at_night + t + who->a);
}

Test(adjustments, a_date_written_as_digits_gives_its_hour) {
    const trial tried = try_settings(write_study("admitted,t,y", 2000, 0, admitted_in_digits), "");
    assert_contains(tried.messages, "timestamps: {admitted: [digits]}");
    assert_answers(&tried, 1, 0.3);
}
