/* Rows that are not independent, and numbers that are labels. */
#include "study.h"

enum { WEALTH, LUCK, DRAW };

static int treated(int group, double pull) {
    return pull + 1.7 * trait_of(group, DRAW) > 0;
}

static const char *districts(person *who) {
    const int district = who->row / 25;
    const double wealth = trait_of(district, WEALTH);
    return text("%.2f,%ld,%d,%.1f", 60 + 10 * wealth, 6 + ew_random_below(who->random, 10),
                treated(district, wealth), 30 + 5 * wealth + ew_random_normal(who->random));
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

Test(design, groups_that_were_treated_as_a_whole_become_clusters) {
    for (int seed = 0; seed < SEEDS; seed++) {
        trial tried = try_file(write_study("district_income,age,t,y", 1500, seed, districts));
        assert_contains(tried.pipeline, "cluster: [district_income");
        assert_contains(tried.pipeline, "covariates:\n      - district_income");
        assert_effect(tried, 0);

        tried = try_file(write_study("customer_id,month,income,t,y", 1500, seed, months));
        assert_contains(tried.pipeline, "cluster: [customer_id]  # CHECK: 250 clusters");
        assert_contains(tried.pipeline, "#   month, income\n");
        assert_effect(tried, 0);

        tried = try_file(write_study("village,age,t,y", 1200, seed, villages));
        assert_contains(tried.pipeline, "cluster: [village]  # CHECK: 40 clusters");
        assert_contains(tried.messages, "the rows form 40 clusters");
        const estimated by_village = estimate(&tried); /* its error is near 0.32; by rows, 0.08 */
        cr_assert_gt(by_village.standard_error, 0.2, "%g", by_village.standard_error);
        cr_assert_lt(fabs(by_village.effect), 3 * by_village.standard_error);

        tried = try_file(write_study("school,class,t,y", 1200, seed, classes));
        assert_contains(tried.pipeline, "cluster: [school, class]  # CHECK: 60 clusters");
    }
}

Test(design, a_run_without_the_clusters_warns_until_it_is_told_that_there_are_none) {
    const char *path = write_study("village,age,t,y", 1200, 0, villages);
    assert_contains(try_options(path, "exclude: village").warnings, "`cluster: [village]`");
    assert_no_warning(try_options(path, "exclude: village, cluster: []"));
}

static const char *stores(person *who) {
    const int store = (int)ew_random_below(who->random, 100);
    const double quality = trait_of(store, WEALTH);
    return text("%.3f,%d,%d,%.3f", who->a, 100 + store, chosen(who->random, quality),
                2 * quality + who->b);
}

Test(design, numbers_that_are_labels_are_named) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const char *path = write_study("a,q,t,y", 2000, seed, stores);
        const trial tried = try_file(path);
        assert_contains(tried.warnings, "column 'q' is likely a label");
        const trial as_amount = try_options(path, "");
        assert_contains(as_amount.warnings, "list it under `categorical`");
        cr_assert_lt(fabs(tried.effect), as_amount.effect / 3); /* `linear` shrinks each level */
    }
}

static const char *children(person *who) {
    return text("%.0f,%.3f,%d,%.3f", fmax(8 + 3 * who->a, 0), who->b, who->t, who->y);
}

Test(design, an_amount_with_the_name_of_a_person_is_still_an_amount) {
    const trial tried = try_file(write_study("family,b,t,y", PLAIN_ROWS, 0, children));
    assert_contains(tried.pipeline, "categorical: []");
    assert_effect(tried, 2);
}

static const char *twice(person *who) {
    const char *cells = text("%.3f,%.3f,%d,%.3f", who->a, who->b, who->t, who->y);
    return text("%d,%s\n%d,%s", 2 * who->row, cells, 2 * who->row + 1, cells);
}

Test(design, copies_are_named_and_count_once) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study("id,a,b,t,y", 300, seed, twice));
        assert_contains(tried.warnings,
                        "300 of the 600 rows are copies, as row 2 (line 3) is of row 1 (line 2)");
        assert_contains(tried.messages, "the rows form 300 clusters");
    }
}
