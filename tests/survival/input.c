/* Files that a survival analysis must refuse, or ask about. */
#include "cohorts.h"

enum { ROWS = 400, ODD_ROW = 6 };

/* How the plain trial is written. */
typedef const char *cells(const person *who, int t, double time, int ended);
static cells *writing;

static const char *rewritten(person *who) {
    const int t = coin(who, 0.5);
    const double life = -1000 * (1 + t) * log(between(who, 0, 1));
    const double end = between(who, 200, 3000);
    return text("%.3f,%d,%s", who->a, t, writing(who, t, ceil(fmin(life, end)), life <= end));
}

static const char *file_of(const char *columns, cells *write) {
    writing = write;
    return write_study(text("a,t,%s", columns), ROWS, 0, rewritten);
}

#define CELLS(name, ...)                                                                           \
    static const char *name(const person *who, int t, double time, int ended) {                    \
        (void)who, (void)t;                                                                        \
        return text(__VA_ARGS__);                                                                  \
    }

CELLS(as_usual, "%g,%d", time, ended)
CELLS(negative, "%g,%d", who->row == ODD_ROW ? -3 : time, ended)
CELLS(competing, "%g,%d", time, ended *(1 + who->row % 2))
CELLS(no_treated_events, "%g,%d", time, ended && !t)
CELLS(unknown_event, "%g,%s", time, who->row == ODD_ROW ? "" : ended ? "1" : "0")
CELLS(treated_leave_early, "%g,%d", t ? fmin(time, 600) : time, ended && (!t || time < 600))
CELLS(only_events_timed, "%s,%d", ended ? text("%g", time) : "", ended)
CELLS(one_and_two, "%g,%d", time, 1 + ended)
CELLS(reversed, "%g,%d", time, !ended)
CELLS(in_words, "%g,%s", time, ended ? "Deceased" : "Living")
CELLS(yes_and_no, "%g,%s", time, ended ? "yes" : "no")
CELLS(two_dates, "%s,%d,%s", day_of(who->row % 90 + time, "%Y-%m-%d"), ended,
      day_of(who->row % 90, "%Y-%m-%d"))
CELLS(with_relapse, "%g,%d,%g,%d", time, ended, who->b > 0 ? ceil(time / 2) : time, who->b > 0)

static void assert_refused(const char *path, const char *settings, const char *message) {
    const outcome done = ELSEWISE("run", write_text("study.yaml", cohort_dataset(path, settings)),
                                  "--out", scratch("refused"));
    cr_assert_eq(done.status, 2, "%s", done.err);
    assert_contains(done.err, message);
}

static double usual_effect(void) {
    return try_cohort(file_of("y,status", as_usual), "", "").effect.value;
}

Test(input, faulty_times_are_refused) {
    assert_refused(file_of("y,status", negative), "", "the time 'y' is negative in row 7;");
    assert_refused(file_of("y,status", only_events_timed), "", "none of which had the event");
    assert_refused(file_of("y,status", as_usual), "outcome: status, event: \"y\"",
                   "name the time as `outcome`");
}

Test(input, faulty_events_are_refused) {
    assert_refused(file_of("y,status", competing), "", "competing risks are not served");
    assert_refused(file_of("y,status", no_treated_events), "", "'t = 1' has no events");
    assert_refused(file_of("y,status", unknown_event), "", "'status' is missing in row 7;");
    assert_refused(file_of("y,status", in_words), "event_value: Dead", "which the event");
}

Test(input, a_horizon_must_be_reached) {
    assert_refused(file_of("y,status", as_usual), "horizon: 5000", "is past all follow-up; set");
    const char *path = file_of("y,status", treated_leave_early);
    assert_refused(path, "horizon: 1000", "past all follow-up in the arm 't = 1'");
    assert_contains(try_cohort(path, "", "").summary, "The horizon is 600.");
}

Test(input, an_event_of_1_and_2_is_a_question_with_both_answers) {
    const double usual = usual_effect();
    const char *path = file_of("y,status", one_and_two);
    const trial open = try_cohort(path, "", "");
    cr_assert_float_eq(assert_asks(&open, "event_value: 2").value, usual, 1e-6);
    cr_assert_lt(assert_asks(&open, "event_value: 1").value, 0);
    const trial settled = try_cohort(path, "event_value: 2", "");
    assert_silent(&settled);
    cr_assert_eq(settled.effect.value, usual);
}

Test(input, so_are_words_and_a_flag_of_censoring) {
    const double usual = usual_effect();
    const trial words = try_cohort(file_of("y,status", in_words), "", "");
    cr_assert_float_eq(assert_asks(&words, "event_value: Deceased").value, usual, 1e-6);
    const trial flag = try_cohort(file_of("y,censored", reversed), "event: censored", "");
    cr_assert_float_eq(assert_asks(&flag, "event_value: 0").value, usual, 1e-6);
    const trial plain = try_cohort(file_of("y,status", yes_and_no), "", "");
    assert_silent(&plain);
    cr_assert_eq(plain.effect.value, usual);
}

Test(input, a_recovery_may_be_one_to_hasten) {
    const trial tried = try_cohort(file_of("y,recovered", as_usual), "event: recovered", "");
    cr_assert(!reading_with(&tried, "better: lower")->decisive);
}

Test(input, the_time_may_be_two_dates) {
    const double usual = usual_effect();
    const char *path = file_of("y,status,joined", two_dates);
    const trial tried = try_cohort(path, "start: joined", "");
    cr_assert_eq(tried.effect.value, usual);
    assert_contains(tried.summary, "days from joined to y");
    assert_refused(path, "", "name as `start`");
    assert_refused(path, "start: \"y\", outcome: joined", "is before its `start`");
}

Test(input, a_second_time_from_the_same_follow_up_is_a_question) {
    const double usual = usual_effect();
    const trial tried = try_cohort(file_of("y,status,u,v", with_relapse), "", "");
    cr_assert_float_eq(reading_with(&tried, "exclude: [u, v]")->effect.value, usual, 1e-6);
}
