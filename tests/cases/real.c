/* Published studies, as they are found. */
#include "trial.h"

static trial try_real(const char *file, const char *settings) {
    return try_settings(data_path(text("real/%s", file)), settings);
}

Test(real, nsw_raises_no_question) {
    const trial tried = try_real("nsw_mixtape.csv", "treatment: treat, outcome: re78");
    assert_answers(&tried, 1794, 2900);
    cr_assert_str_empty(tried.warnings, "%s", tried.warnings);
}

Test(real, nor_does_hillstrom_without_its_other_outcomes) {
    const trial tried =
        try_real("Kevin_Hillstrom_MineThatData_E-MailAnalytics_DataMiningChallenge_2008.03.20.csv",
                 "treatment: segment, outcome: spend, exclude: [visit, conversion]");
    assert_near(estimate_of(&tried, "aipw,*,*,Mens E-Mail,all,effect"), 0.77, 0.6);
    cr_assert_str_empty(tried.warnings, "%s", tried.warnings);
}

static const char *questions_on(const char *file, const char *treatment, const char *result) {
    const outcome done = ELSEWISE("init", data_path(text("real/%s", file)), "--treatment",
                                  treatment, "--outcome", result);
    cr_assert(done.status == 0 && !strstr(done.err, "cluster"), "%s", done.err);
    return done.out;
}

Test(real, the_later_columns_of_rhc_and_nhefs_are_asked_about) {
    const char *rhc = questions_on("rhc.csv", "swang1", "dth30");
    for (const char *const *name =
             (const char *[]){"dschdte", "dthdte", "lstctdte", "death", "t3d30", NULL};
         *name; name++)
        assert_contains(rhc, text("exclude: [%s]", *name));
    assert_contains(rhc, "better: lower");
    cr_assert_null(strstr(rhc, "sampling weight"));
    const char *nhefs = questions_on("NHEFS.csv", "qsmk", "wt82_71");
    assert_contains(nhefs, "exclude: [wt82]");
    assert_contains(nhefs, "exclude: [smkintensity82_71]");
}
