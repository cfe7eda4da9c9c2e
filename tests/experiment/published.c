/* Real experiments, against differences in means that were computed elsewhere. */
#include "trial.h"

/* To the reference's last digit. */
static void assert_matches(const char *line, double value, double standard_error, double digit) {
    cr_assert_float_eq(estimate_of(line).value, value, digit, "%s", line);
    cr_assert_float_eq(estimate_of(line).standard_error, standard_error, digit, "%s", line);
}

Test(published, hillstrom_has_three_outcomes_and_two_variants) {
    const outcome run = succeeded(try_words(
        data_path(
            "real/Kevin_Hillstrom_MineThatData_E-MailAnalytics_DataMiningChallenge_2008.03.20.csv"),
        (const char *const[]){"--treatment", "segment", "--outcome", "visit", "--metrics",
                              "conversion,spend", NULL}));
    assert_matches("Mens E-Mail,all,effect", 0.07659, 0.00339, 1e-5);
    assert_matches("Mens E-Mail,metric=conversion,effect", 0.00681, 0.00092, 1e-5);
    assert_matches("Mens E-Mail,metric=spend,effect", 0.7698, 0.1453, 1e-4);
    assert_matches("Womens E-Mail,all,effect", 0.04523, 0.00323, 1e-5);
    assert_matches("Womens E-Mail,metric=conversion,effect", 0.00311, 0.00082, 1e-5);
    assert_matches("Womens E-Mail,metric=spend,effect", 0.4244, 0.1303, 1e-4);
    cr_assert(!strstr(run.err, "warning"), "%s", run.err);

    const char *page = last_file("report.html"),
               *card = strstr(page, "Scorecard against No E-Mail");
    cr_assert(card && card < strstr(page, "</section>"), "it stands with the answer");
    assert_contains(run.out, "spend, Womens E-Mail");
}

Test(published, cookie_cats_has_a_ratio_and_a_split_that_passes) {
    const outcome run = succeeded(try_words(
        data_path("designs/cookie_cats.csv.gz"),
        (const char *const[]){"--treatment", "version", "--outcome", "retention_7", "--metrics",
                              "retention_1,sum_gamerounds,retention_7/retention_1", NULL}));
    const char *ratio = "gate_40,metric=retention_7/retention_1";
    assert_matches("gate_40,all,effect", -0.008201, 0.002592, 1e-6);
    assert_matches(text("%s,effect", ratio), -0.012877, 0.005630, 1e-6);
    cr_assert_float_eq(estimate_of(",all,split_p").value, 0.0086, 1e-4);

    /* The ratio's is the second least of four p-values, and is not clear beside the others. */
    cr_assert_float_eq(estimate_of(text("%s,adjusted_p", ratio)).value,
                       3 * estimate_of(text("%s,effect", ratio)).p_value, 1e-8);
    assert_contains(run.out, "unclear: 0.412 against 0.424");
}
