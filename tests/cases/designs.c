/* Files that call for another design: the question names its flags. */
#include "trial.h"

enum { START, LEVEL };

static void expect_flags(const char *header, int rows, row_writer *write, const char *flags) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study(header, rows, seed, write));
        assert_asks(&tried, flags);
    }
}

/* One of three periods in turn from `first`, or 0 for a unit that never adopts. */
static int adoption_of(int unit, int first, int step) {
    return trait_of(unit, START) > 0 ? 0 : first + unit % 3 * step;
}

static const char *staggered(person *who) {
    const int state = who->row / 16, year = 2000 + who->row % 16,
              first = adoption_of(state, 2004, 3);
    const int t = first && year >= first;
    return text("S%02d,%d,%d,%.3f", state, year, t,
                2 * trait_of(state, LEVEL) + 3 * !!first + 0.8 * (year - 2000) +
                    t * (year - first + 1) / 2.0 + who->a / 2);
}

Test(designs, adoption_in_different_years_is_a_panel) {
    expect_flags("state,year,t,y", 800, staggered, "--unit state --period year");
}

Test(designs, flags_are_quoted_for_the_shell) {
    const trial tried = try_file(write_study("owner's state,tax year,t,y", 800, 0, staggered));
    assert_asks(&tried, "--unit 'owner'\\''s state' --period 'tax year'");
}

static const char *ever_treated(person *who) {
    const int county = who->row / 6, year = 2003 + who->row % 6,
              first = adoption_of(county, 2005, 1);
    return text("%d,%d,%d,%d,%.3f", 1001 + county, year, first, !!first,
                trait_of(county, LEVEL) - 3 * !!first + 0.3 * (year - 2003) +
                    (first && year >= first) + 0.3 * who->a);
}

Test(designs, so_is_a_mark_of_those_who_ever_adopt) {
    expect_flags("county,year,first_treat,t,y", 1800, ever_treated,
                 "--unit county --period year --cohort first_treat");
}

static const char *fuzzy_cutoff(person *who) {
    const double score = between(who, 0, 100), drive = who->a;
    const int t = 1.7 * (score < 50) - 0.9 + drive + who->b / 2 > 0, age = 20 + one_of(who, 40);
    return text("%.2f,%d,%d,%.3f", score, age, t, score / 10 + 2 * t + 1.5 * drive + noise(who));
}

Test(designs, a_jump_in_take_up_is_a_cutoff) {
    expect_flags("score,age,t,y", 4000, fuzzy_cutoff, "--running score --cutoff 50");
}

static const char *by_grade(person *who) {
    const int grade = 1 + one_of(who, 24), t = grade > 12;
    return text("%d,%.3f,%d,%.3f", grade, who->a, t, grade / 3.0 + t + who->a + noise(who));
}

Test(designs, so_is_a_sharp_rule_on_a_few_scores) {
    expect_flags("score,a,t,y", 1000, by_grade, "--running score --cutoff 13");
}

static const char *villages_by_lot(person *who) {
    const int village = (int)(20 * pow(between(who, 0, 1), 2)), t = village % 2;
    const double wealth = trait_of(village, START);
    return text("v%d,%.3f,%d,%.3f", village, wealth, t,
                wealth + trait_of(village, LEVEL) + noise(who));
}

Test(designs, but_not_a_few_clusters_whose_arms_fall_in_line_by_chance) {
    for (int seed = 0; seed < 12; seed++) {
        const char *path = write_study("village,wealth,t,y", 1000, seed, villages_by_lot);
        const char *proposal =
            succeed(ELSEWISE("init", path, "--treatment=t", "--outcome=y", "--cluster=village"));
        cr_assert_null(strstr(proposal, "--running"), "%s", proposal);
    }
}

static const char *followed(const person *who, int t, double mean_life, double last_day) {
    const double life = -mean_life * log(between(who, 0, 1)), end = between(who, 200, last_day);
    return text("%.0f,%d,%.0f,%d", 65 + 10 * who->a, t, ceil(fmin(life, end)), life <= end);
}

static const char *late_entry(person *who) {
    const int t = chosen(who, 0.3 * who->a - 0.3);
    return followed(who, t, 1500 * exp(-0.4 * who->a), t ? 1200 : 3000);
}

static const char *censored_trial(person *who) {
    const int t = coin(who, 0.5);
    return followed(who, t, 1000 * (1 + t), 3000);
}

Test(designs, a_time_beside_its_event_is_censored) {
    expect_flags("age,t,y,status", 2500, late_entry, "--outcome y --event status");
    expect_flags("age,t,y,status", 2500, censored_trial, "--outcome y --event status");
}

Test(designs, so_is_an_event_beside_its_time) {
    const char *path = write_study("age,t,time,status", 2500, 0, censored_trial);
    const trial tried = try_settings(path, "outcome: status");
    assert_asks(&tried, "--outcome time --event status");
}

static const char *matched(person *who) {
    const int pair = who->row / 2, t = who->row % 2;
    return text("%.3f,%.4f,%d,%d,%.3f", who->b, 0.5 + trait_of(pair, START) / 10 + who->a / 100,
                pair + 1, t, t + 3 * trait_of(pair, LEVEL) + noise(who));
}

Test(designs, the_output_of_a_matching_tool_is_known) {
    const trial tried = try_file(write_study("b,distance,subclass,t,y", 600, 0, matched));
    assert_near(reading_with(&tried, "cluster: [subclass], exclude: [distance]")->effect, 1, 0.5);
}
