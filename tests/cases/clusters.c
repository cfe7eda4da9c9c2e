/* Rows that are not independent, and numbers that are labels. */
#include "trial.h"

enum { WEALTH, LUCK, DRAW };

static int treated(int group, double pull) {
    return pull + 1.7 * trait_of(group, DRAW) > 0;
}

static const char *districts(person *who) {
    const int district = who->row / 25;
    const double wealth = trait_of(district, WEALTH);
    return text("%.2f,%d,%d,%.1f", 60 + 10 * wealth, 6 + one_of(who, 10), treated(district, wealth),
                30 + 5 * wealth + who->a);
}

static const char *months(person *who) {
    const int customer = who->row % 250;
    const double wealth = trait_of(customer, WEALTH);
    return text("%d,%d,%.0f,%d,%.3f", customer + 1, who->row / 250 + 1, 40000 + 9000 * wealth,
                treated(customer, wealth), wealth + trait_of(customer, LUCK) / 4 + who->b);
}

static const char *villages(person *who) {
    const int village = who->row / 30;
    return text("v%d,%.3f,%d,%.3f", village, who->a, treated(village, 0),
                trait_of(village, LUCK) + who->b);
}

static const char *classes(person *who) {
    const int class = who->row / 20;
    return text("%d,%d,%d,%.3f", class / 4, class % 4, treated(class, 0),
                trait_of(class, LUCK) + who->b);
}

Test(clusters, groups_that_were_treated_as_a_whole_become_clusters) {
    static const struct {
        const char *header;
        int rows;
        row_writer *write;
        const char *setting, *count;
        double narrowest, widest; /* by rows, the last two would be 0.3 wide */
    } cases[] = {
        {"district_income,age,t,y", 1500, districts, "`cluster: [district_income", "", 0, 1.5},
        {"customer_id,month,income,t,y", 1500, months, "`cluster: [customer_id]`", "250 ", 0, 0.5},
        {"village,age,t,y", 1200, villages, "`cluster: [village]`", "40 ", 0.8, 2.5},
        {"school,class,t,y", 1200, classes, "`cluster: [school, class]", "60 ", 0.7, 2}};
    for (int k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried =
                try_file(write_study(cases[k].header, cases[k].rows, seed, cases[k].write));
            assert_contains(tried.messages, cases[k].setting);
            assert_contains(tried.messages, text("the rows form %s", cases[k].count));
            assert_answers(&tried, 0, cases[k].widest);
            cr_assert_gt(tried.effect.high - tried.effect.low, cases[k].narrowest);
        }
}

Test(clusters, an_excluded_column_is_still_one_until_the_user_says_that_there_are_none) {
    const char *path = write_study("village,age,t,y", 1200, 0, villages);
    assert_contains(try_settings(path, "exclude: village").messages, "`cluster: [village]`");
    const trial by_rows = try_settings(path, "exclude: village, cluster: []");
    assert_silent(&by_rows);
    cr_assert_lt(by_rows.effect.high - by_rows.effect.low, 0.4);
}

static const char *pensions(person *who) {
    const int age = 45 + one_of(who, 40), retired = age >= 65;
    return text("%d,%.3f,%d,%.3f", age, who->a, retired, retired + age / 40.0 + who->b);
}

static const char *villages_by_arm(person *who) {
    const int village = who->row / 30, helped = village >= 20;
    return text("%d,%.3f,%d,%.3f", 45 + village, who->a, helped,
                helped + 0.35 * trait_of(village, LUCK) + who->b);
}

static int times_called_a_cluster(row_writer *write, int studies) {
    int times = 0;
    for (int seed = 0; seed < studies; seed++) {
        const trial tried = try_settings(write_study("k,x,t,y", 1200, seed, write), "exclude: k");
        times += strstr(tried.messages, "`cluster: [k]`") != NULL;
    }
    return times;
}

/* By chance, about one amount in forty looks like labels. */
Test(clusters, an_excluded_number_that_decides_the_treatment_is_one_only_if_it_labels_groups) {
    cr_assert_leq(times_called_a_cluster(pensions, 8), 1);
    cr_assert_eq(times_called_a_cluster(villages_by_arm, SEEDS), SEEDS);
}

Test(clusters, a_category_that_decides_the_treatment_may_not_be_one) {
    const trial tried = try_file(write_study("diagnosis,age,t,y", 1200, 0, villages));
    assert_near(assert_asks(&tried, "cluster: [diagnosis]"), 0, 2.5);
    assert_contains(tried.summary, "no answer, for poor overlap");
}

static const char *some_unplaced(person *who) {
    const char *line = villages(who);
    return who->row % 20 ? line : strchr(line, ',');
}

Test(clusters, a_row_without_one_stands_alone) {
    const trial tried =
        try_settings(write_study("village,age,t,y", 1200, 0, some_unplaced), "cluster: village");
    assert_contains(tried.messages, "the rows form 100 clusters");
    assert_answers(&tried, 0, 2);
}

static const char *stores(person *who) {
    const int store = one_of(who, 100);
    const double quality = trait_of(store, WEALTH);
    return text("%.3f,%d,%d,%.3f", who->a, 100 + store, chosen(who, quality), 2 * quality + who->b);
}

Test(clusters, numbers_that_are_labels_are_adjusted_for_as_such) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study("a,q,t,y", 2000, seed, stores));
        assert_contains(tried.messages, "`categorical: [q]`");
        assert_answers(&tried, 0, 0.3);
    }
}

static const char *twice(person *who) {
    return text("%d,%s\n%d,%s", 2 * who->row, plain(who), 2 * who->row + 1, plain(who));
}

Test(clusters, copies_are_named_and_count_once) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study("id,a,b,t,y", 300, seed, twice));
        assert_contains(tried.warnings,
                        "50% of the rows are copies, as row 2 (line 3) is of row 1 (line 2)");
        assert_contains(tried.messages, "the rows form 300 clusters");
        assert_answers(&tried, 2, 0.8);
    }
}
