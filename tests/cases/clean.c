/* Files with nothing wrong. */
#include "trial.h"

static int outcome_form;

static const char *clean(person *who) {
    const int age = 18 + one_of(who, 70), town = one_of(who, 9);
    const double income = exp(10 + who->b), y = who->y + sin(age / 10.0) + trait_of(town, 0);
    const double spent = chosen(who, -1.5) * exp(3 + noise(who));
    const double outcomes[] = {y, round(3 * y) / 10, y > 1, round(exp(2 + y / 2)),
                               chosen(who, -1) * exp(y / 2)};
    const char *lab = chosen(who, -3) ? "" : text("%.1f", 5 + noise(who));
    return text("%d,%.3f,%d,%.0f,town %c,%.2f,%s,%d,%d,%.2f", who->row + 1, who->a, age, income,
                (char)('A' + town), spent, lab, 1 + one_of(who, 5), who->t, outcomes[outcome_form]);
}

Test(clean, studies_raise_no_alarm) {
    for (int seed = 0; seed < 50; seed++) {
        outcome_form = seed % 5;
        const int rows = (int)lround(100 * pow(50, seed / 49.0));
        const char *path =
            write_study("id,a,age,income,town,spent,lab,rating,t,y", rows, seed, clean);
        const outcome done = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y");
        cr_assert(done.status == 0 && !strstr(done.err, "warning") &&
                      !strstr(done.err, "question") && !strstr(done.err, "cluster"),
                  "seed %d: %s", seed, done.err);
    }
}

/* For each check, the clean file that looks most like what it detects. The effect is 2 in all. */

enum { LUCK };

static const char *blood_pressure(person *who) {
    const int status = who->a > 0;
    who->y += 120 + 4 * status;
    return with_more(who, text("%d", status));
}

static const char *unrelated_families(person *who) {
    return with_more(who, text("%d", who->row / 3));
}

static const char *few_kinds_of_row(person *who) {
    const int t = chosen(who, who->a > 0);
    return text("%d,%d,%d,%.0f", who->a > 0, who->b > 0, t, 2 * t + (who->a > 0) + noise(who));
}

static const char *step_in_take_up(person *who) {
    const int t = coin(who, who->a > 0 ? 0.75 : 0.25);
    who->y += 2 * (t - who->t);
    who->t = t;
    return plain(who);
}

static const char *teams_by_lot(person *who) {
    const int team = one_of(who, 50);
    who->y += trait_of(team, LUCK) / 2;
    return with_more(who, text("team %c%c", 'a' + team / 26, 'a' + team % 26));
}

static const char *day_of_entry(person *who) {
    const double drift = who->row / 500.0 - 1;
    const int t = chosen(who, drift);
    return text("%d,%.3f,%d,%.3f", who->row + 1, who->b, t, 2 * t + 2 * drift + who->a);
}

static const char *number_of_children(person *who) {
    return text("%.0f,%.3f,%d,%.3f", fmax(8 + 3 * who->a, 0), who->b, who->t, who->y);
}

static const char *strong_baseline(person *who) {
    who->y += 40 * who->a;
    return plain(who);
}

static const char *strong_flag(person *who) {
    const int flag = coin(who, 0.5);
    who->y += 20 * flag;
    return with_more(who, text("%d", flag));
}

static const char *gaps_in_a_predictor(person *who) {
    return text("%.3f,%s,%d,%.3f", who->a, coin(who, 0.3) ? "" : text("%.3f", who->b), who->t,
                who->y);
}

static const char *long_tail(person *who) {
    return with_more(who, text("%.0f", 1000 / between(who, 0, 1)));
}

static const char *visits_that_come_and_go(person *who) {
    return with_more(who, text("%d,%d", who->row / 5, 2010 + who->row % 5));
}

static const char *salaries_like_dates(person *who) {
    return text("%.0f,%.3f,%d,%.3f", 43000 + 2000 * who->a, who->b, who->t, who->y);
}

static const char *body_weight(person *who) {
    return text("%.1f,%.1f,%d,%.3f", 76 + 13 * who->a, 3 * exp(who->b / 2), who->t, who->y);
}

Test(clean, what_only_resembles_a_fault_changes_nothing) {
    static const struct {
        const char *check, *header;
        row_writer *write;
    } cases[] = {{"censoring", "a,b,status,t,y", blood_pressure},
                 {"clusters", "a,b,family_id,t,y", unrelated_families},
                 {"clusters", "a,b,t,y", few_kinds_of_row},
                 {"cutoff", "score,b,t,y", step_in_take_up},
                 {"group_confounders", "a,b,team,t,y", teams_by_lot},
                 {"identifiers", "id,b,t,y", day_of_entry},
                 {"labels", "family,b,t,y", number_of_children},
                 {"leaks", "a,b,t,y", strong_baseline},
                 {"leaks", "a,b,c,t,y", strong_flag},
                 {"missing_confounders", "a,b,t,y", gaps_in_a_predictor},
                 {"outliers", "a,b,wealth,t,y", long_tail},
                 {"panel", "a,b,person,year,t,y", visits_that_come_and_go},
                 {"timestamps", "created,b,t,y", salaries_like_dates},
                 {"weighting", "weight,growth,t,y", body_weight}};
    for (int k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < 2; seed++) {
            const trial tried =
                try_settings(write_study(cases[k].header, 1000, seed, cases[k].write), "");
            cr_expect_null(strstr(tried.messages, "as by `"), "%s: %s", cases[k].check,
                           tried.messages);
            assert_silent(&tried);
            assert_answers(&tried, 2, 0.5);
        }
}

Test(clean, nor_does_a_good_outcome_with_a_bad_word) {
    const trial tried =
        try_settings(write_study("a,b,t,fraud_blocked", 300, 0, plain), "outcome: fraud_blocked");
    assert_silent(&tried);
}
