#include "trial.h"

#define EFFECT "1,all,effect"

static double width_of(estimate found) {
    return found.high - found.low;
}

/* The treatment brings half as many clicks again, and only those who click buy. */
static const char *funnel(person *who) {
    const int t = coin(who, 0.5), clicked = coin(who, 0.2 + 0.1 * t);
    return text("%.2f,%d,%d,%.2f", who->a, t, clicked,
                clicked * coin(who, 0.3) * between(who, 20, 80));
}

Test(answers, a_column_that_the_treatment_moved_is_named_and_not_adjusted_for) {
    const outcome run = ANALYSE(write_study("a,t,clicked,y", 20000, 1, funnel), NO_FLAGS);
    assert_holds(estimate_of(EFFECT), 1.5, 1);
    assert_holds(estimate_of("1,all,lift"), 50, 40);
    assert_contains(run.err, "differ beyond chance in 'clicked'");
}

/* Each half of `views` and `y` is the same in both arms, but for a shift of 2.9 standard errors. */
static const char *slight_funnel(person *who) {
    const int t = who->row % 2;
    const double views = trait_of(who->row / 2, 0) + t * 2.9 * sqrt(4.0 / 4000);
    return text("%.4f,%d,%.4f", views, t, views + trait_of(who->row / 2, 1));
}

Test(answers, nor_is_one_that_moved_too_little_to_fail_its_own_test) {
    const outcome run = ANALYSE(write_study("views,t,y", 4000, 1, slight_funnel), NO_FLAGS);
    cr_assert_float_eq(estimate_of(EFFECT).value, 0.0917, 1e-3);
    assert_contains(run.err, "exclude 'views' if it came after");
}

static const char *broken_split(person *who) {
    int t, y;
    do
        t = coin(who, 0.5), y = coin(who, 0.15);
    while (t && !y && coin(who, 0.15));
    return text("%.2f,%d,%d", who->a, t, y);
}

Test(answers, a_split_that_is_off_blocks_the_answer) {
    const outcome run = ANALYSE(write_study("a,t,y", 20000, 1, broken_split), NO_FLAGS);
    cr_assert(isnan(estimate_of(EFFECT).value) && isnan(estimate_of("1,all,lift").value));
    cr_assert_gt(estimate_of("1,all,withheld_effect").low, 0);
    cr_assert_lt(estimate_of(",all,split_p").value, 0.001);
    assert_contains(run.out, "There is no reliable answer");
    cr_assert(!strstr(last_file("report.html"), "Scorecard"));
}

static const char *uneven(person *who) {
    const int t = coin(who, 0.1);
    return text("%s,%.3f", t ? "new" : "control", 5 + t + who->a);
}

Test(answers, an_uneven_split_passes_once_it_is_stated) {
    const char *path = write_study("t,y", 2000, 1, uneven);
    assert_contains(ANALYSE(path, NO_FLAGS).err, "The split is off: 't = new'");
    const char *const splits[] = {"0.9,0.1", "new=10%,control=90%"};
    for (int k = 0; k < EW_COUNT(splits); k++) {
        ANALYSE(path, "--split", splits[k]);
        assert_holds(estimate_of("new,all,effect"), 1, 0.4);
    }
}

/* A line for each visit. The treatment adds two visits without revenue to each user's three. */
static const char *empty_visits(person *who) {
    const int t = coin(who, 0.5);
    const char *lines = "";
    for (int visit = 0; visit < 3 + 2 * t; visit++)
        lines = text("%s%s%lld,%.2f,%d,1,%.2f", lines, visit ? "\n" : "",
                     4611686018427387904LL + who->row, who->a, t,
                     visit < 3 ? 10 + who->a + noise(who) : 0);
    return lines;
}

#define VISITS "user_id,spent_before,t,visits,y"

Test(answers, rows_are_summed_to_the_unit_however_long_its_id) {
    const outcome run = ANALYSE(write_study(VISITS, 1000, 1, empty_visits), "--unit", "user_id",
                                "--metrics", "visits,y/visits");
    assert_holds(estimate_of(EFFECT), 0, 0.6);
    cr_assert_float_eq(estimate_of("1,metric=visits,effect").value, 2, 1e-9);
    assert_holds(estimate_of("1,metric=y/visits,lift"), -40, 2);
    assert_contains(run.out, "The unit is 'user_id'");
    assert_contains(run.out, "summed to 1000 totals");
    assert_contains(run.out, "could have detected a lift of");
    cr_assert(!strstr(run.err, "warning") && !strstr(run.err, "cluster"), "%s", run.err);
}

Test(answers, without_their_unit_such_rows_have_no_answer) {
    const char *path = write_study(VISITS, 1000, 1, empty_visits);
    assert_contains(ANALYSE(path, "--cluster", "user_id").err, "Name the clusters' id as `unit`");
    cr_assert(isnan(estimate_of(EFFECT).value));
    assert_contains(ANALYSE(path, "--guess", "off", "--exclude", "user_id").err, "as `unit`");
    cr_assert(isnan(estimate_of(EFFECT).value));
}

static const char *earlier(person *who) {
    const int t = coin(who, 0.5);
    return text("%.3f,%.3f,%d,%.3f", who->a, who->b, t,
                10 + 0.2 * t + 0.7 * who->a + sqrt(0.51) * noise(who));
}

Test(answers, an_earlier_value_narrows_the_interval) {
    const outcome run = ANALYSE(write_study("before,b,t,y", 5000, 1, earlier), NO_FLAGS);
    assert_holds(estimate_of(EFFECT), 0.2,
                 0.75 * width_of(estimate_of("1,all,difference_in_means")));
    assert_contains(run.out, "Without the covariates");
    cr_assert(!strstr(run.err, "warning"), "%s", run.err);
}

Test(answers, a_sequence_follows_its_formula) {
    const char *path = write_study("before,b,t,y", 5000, 1, earlier);
    ANALYSE(path, "--sequential", "--planned", "5000");
    const estimate found = estimate_of(EFFECT);
    cr_assert_float_eq(width_of(found) / 2 / found.standard_error, 3.035, 0.001);
    ANALYSE(path, NO_FLAGS);
    cr_assert_eq(estimate_of(EFFECT).value, found.value);
    cr_assert_lt(estimate_of(EFFECT).p_value, found.p_value);
}

/* The small arm happens to have none of the 18 events, as it would one time in seven. */
static const char *rare(person *who) {
    return text("%d,%d", who->row % 10 == 0, who->row % 200 == 1);
}

Test(answers, an_arm_without_events_is_not_taken_as_certain) {
    ANALYSE(write_study("t,y", 3600, 1, rare), "--split", "0.9,0.1");
    cr_assert_gt(estimate_of(EFFECT).p_value, 0.1);
}

static const char *segments(person *who) {
    const int t = coin(who, 0.5), is_new = coin(who, 0.5);
    return text("%s,%d,%d,%.3f", is_new ? "new" : "old", coin(who, 0.3 + 0.3 * t), t,
                5 + t * is_new + who->a);
}

Test(answers, segments_are_compared_unless_the_treatment_moved_them) {
    const outcome run =
        ANALYSE(write_study("kind,opened,t,y", 4000, 1, segments), "--by", "kind,opened");
    assert_holds(estimate_of("1,kind=new,effect"), 1, 0.2);
    assert_holds(estimate_of("1,kind=old,lift"), 0, 4);
    cr_assert_lt(estimate_of("1,kind,heterogeneity_p_adjusted").value, 1e-6);
    assert_contains(run.err, "no effects by 'opened'");
    cr_assert(!strstr(last_file("estimates.csv"), "opened="));
}

/* Forty shops are randomised whole. */
static const char *shops(person *who) {
    const int shop = who->row % 40;
    return text("s%d,%d,%.3f", shop, shop % 2, 5 + trait_of(shop, 0) + who->a / 10);
}

Test(answers, clusters_are_what_is_counted) {
    const char *path = write_study("shop,t,y", 2000, 1, shops);
    ANALYSE(path, "--unit", "shop");
    const estimate totals = estimate_of(EFFECT);
    ANALYSE(path, "--cluster", "shop");
    cr_assert_float_eq(50 * estimate_of(EFFECT).low, totals.low, 1e-6);
    assert_contains(last_file("report.html"), "The split of the clusters");
}

/* The effect is 2 for the keen, who are treated more often and each stand for three people. */
static const char *strata(person *who) {
    const int keen = who->row % 2, t = coin(who, keen ? 0.8 : 0.3);
    return text("%g,%d,%d,%.3f", keen ? 0.8 : 0.3, 1 + 2 * keen, t, keen * (3 + 2 * t) + who->a);
}

Test(answers, weights_and_known_chances_are_honoured) {
    ANALYSE(write_study("p,w,t,y", 8000, 1, strata), "--propensity", "p", "--weights", "w");
    assert_holds(estimate_of(EFFECT), 1.5, 0.4);
}

static const char *baskets(person *who) {
    const int t = coin(who, 0.5), y = coin(who, 0.2 + 0.2 * t);
    return text("%d,%d,%s,%s,0", t, y, y ? text("%.2f", 30 + who->a) : "", y ? "yes" : "no");
}

Test(answers, metrics_may_be_words_or_constant_and_gaps_are_compared) {
    const outcome run = ANALYSE(write_study("t,y,eur/basket,bought,none", 2000, 1, baskets),
                                "--metrics", "eur\\/basket,bought,none,y/none");
    cr_assert_eq(estimate_of("1,metric=bought,effect").value, estimate_of(EFFECT).value);
    cr_assert_eq(estimate_of("1,metric=none,effect").p_value, 1);
    assert_contains(run.err, "basket' is missing more often in one arm");
    assert_contains(run.err, "the metric 'y/none' has no estimate");
    cr_assert(!strstr(last_file("report.html"), "nan"));
}

/* Each arm has six orders among its thousand users, and three of them are returned. */
static const char *few_orders(person *who) {
    const int orders = who->row < 12;
    return text("%d,%d,%d,%d", who->row % 2, orders, who->row < 6, orders * (20 + who->row));
}

Test(answers, a_ratio_rests_on_the_units_with_a_denominator) {
    const outcome run = ANALYSE(write_study("t,orders,returns,y", 2000, 1, few_orders), "--metrics",
                                "y/orders,y/returns");
    const estimate found = estimate_of("1,metric=y/orders,effect");
    cr_assert_float_eq(found.standard_error, sqrt(2 * 14.0 / 6), 1e-6);
    cr_assert_float_eq(width_of(found) / 2 / found.standard_error, 2.228, 1e-3); /* t with 10 */
    assert_contains(run.err, "the metric 'y/returns' has no estimate");
}
