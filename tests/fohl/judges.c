/* What is said of a bundle's model: its flags' effects, its check of itself, and the probes. */
#include "plugins/estimators/pattern.h"
#include "support/support.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdlib.h>

enum { FLAGS = 6 };

/* One hidden confounder. Flag k adds k / 2, and the last is hardly ever set. People with exactly
 * one flag gain `surprise` more. */
static const char *study(double surprise, const char *models) {
    FILE *file = fopen(scratch("study.csv"), "w");
    ew_random random = ew_random_from(1);
    fputs("x,a,b,c,d,e,rare,y\n", file);
    for (int row = 0; row < 1500; row++) {
        const double z = ew_random_normal(&random);
        double y = 2 * z + ew_random_normal(&random);
        int count = 0;
        fprintf(file, "%.3f", z + ew_random_normal(&random));
        for (int k = 0; k < FLAGS; k++) {
            const int flag = k + 1 < FLAGS ? z + ew_random_normal(&random) > 0 : row % 200 == 0;
            y += flag * k / 2.0;
            count += flag;
            fprintf(file, ",%d", flag);
        }
        fprintf(file, ",%.3f\n", y + (count == 1) * surprise);
    }
    fclose(file);
    return run_pipeline(
        text("version: 1\nmodels: {%s}\ndataset: {use: csv, with: {path: study.csv, "
             "treatment: [a, b, c, d, e, rare], outcome: y, test_fraction: 0.33}}\n",
             models));
}

static const char *page_of(const char *results) {
    return read_file(text("%s/report.html", results), NULL);
}

static const char *const fohl = "fohl: {use: fohl, with: {epochs: 10, latent: 1}}";

/* A member of the estimate for a flag, in run.json. */
static double flag_estimate(const char *results, const char *flag, const char *member) {
    const char *record =
        run_program((const char *const[]){"sh", "-c", "cat \"$0\"/runs/*/1/run.json | tr -d ' \\n'",
                                          results, NULL})
            .out;
    const char *at = strstr(record, text("\"treatment\":\"%s\"", flag));
    return at ? strtod(strstr(at, text("\"%s\":", member)) + strlen(member) + 3, NULL) : NAN;
}

Test(judges, give_each_flags_effect_and_pass_a_sound_model) {
    const char *results = study(0, fohl);
    for (int k = 0; k + 1 < FLAGS; k++) {
        const double low = flag_estimate(results, text("%c", 'a' + k), "low");
        const double high = flag_estimate(results, text("%c", 'a' + k), "high");
        cr_expect(low < k / 2.0 && k / 2.0 < high && high - low < 1.2, "flag %d: %g to %g", k, low,
                  high);
    }
    cr_expect(isnan(flag_estimate(results, "rare", "low")));
    assert_contains(page_of(results), "Average effect of each flag");
    assert_contains(page_of(results), "passed its check");
    cr_expect_float_eq(metric(results, "fohl,*,*,out,none,*,forecast_coverage"), 0.9, 0.04);

    /* From x alone the error is over 2.5; shown the outcome, it would be below the noise of 1. */
    cr_expect_float_eq(metric(results, "fohl,*,*,out,none,*,forecast_rmse"), 1.35, 0.15);
}

Test(self_check, names_the_people_whom_a_model_forecasts_badly) {
    const char *page = page_of(study(4, "fohl: {use: fohl, with: {decoder: linear, epochs: 20}}"));
    assert_contains(page, "Do not trust the effects");
    assert_contains(page, "too low for people with 1 of the flags.");
}

Test(self_check, says_when_forecasts_are_too_sure) {
    const char *results = run_pipeline(
        "version: 1\n"
        "dataset: {use: customers, with: {rows: 200, selection: 0, treatments: 3, confounders: 1,\n"
        "                                 measured: 1}}\n"
        "models: {fohl: {use: fohl, with: {decoder: linear, epochs: 10, outcome_variance: "
        "0.2}}}\n");
    assert_contains(page_of(results), "too sure");
}

/* Of 2,000 errors, whose mean is `bend` times the forecast's square and whose spread grows by `fan`
 * with each flag. They have long tails. */
static double pattern_in(uint64_t seed, double bend, double fan) {
    forecast_error errors[2000];
    ew_random random = ew_random_from(seed);
    for (forecast_error *error = errors; error < errors + EW_COUNT(errors); error++) {
        error->forecast = ew_random_normal(&random);
        error->flags_set = (double)ew_random_below(&random, 3); /* so its cube is nothing new */
        const double noise = ew_random_normal(&random) / sqrt(ew_random_gamma(&random, 4) / 3);
        error->z_score = bend * pow(error->forecast, 2) + (1 + fan * error->flags_set) * noise;
    }
    double evidence;
    cr_assert_eq(find_pattern(test_host(), errors, EW_COUNT(errors), 1, &evidence), EW_OK);
    return evidence;
}

Test(pattern, is_about_standard_normal_without_one_and_large_with_one) {
    double mean = 0, squares = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        const double evidence = pattern_in(seed, 0, 0);
        cr_expect_lt(evidence, 3.5);
        mean += evidence / 50;
        squares += evidence * evidence / 50;
    }
    cr_expect(fabs(mean) < 0.6 && squares > 0.5 && squares < 1.8, "%g, %g", mean, squares);
    cr_expect_gt(pattern_in(1, 0.2, 0), 3.5);
    cr_expect_gt(pattern_in(1, 0, 0.3), 3.5);
}

Test(self_check, is_wary_of_a_normal_prior_on_segments_though_it_forecasts_well) {
    const char *results =
        run_pipeline("version: 1\n"
                     "dataset: {use: customers, with: {world: 21, test_rows: 500}}\n"
                     "models: {fohl: {use: fohl, with: {decoder: linear, epochs: 15}, sampler: "
                     "{use: point}}}\n");
    cr_expect_gt(metric(results, "fohl,*,*,within,none,*,sqrt_pehe"),
                 3 * metric(results, "fohl,*,*,within,none,*,sqrt_pehe_floor"));
    assert_contains(page_of(results), "Be wary of the effects");
}

/* Some people's forecasts have two modes here, between which the model's account jumps. */
Test(self_check, finds_a_mixtures_forecasts_better_than_a_regressions) {
    const char *results = run_pipeline(
        "version: 1\n"
        "dataset: {use: customers, with: {world: 32, test_rows: 500}}\n"
        "models:\n"
        "  fohl: {use: fohl, with: {prior: mixture, latent: 3}, sampler: {use: point}}\n"
        "  linear: {use: linear}\n");
    cr_expect_lt(metric(results, "fohl,*,*,out,none,*,forecast_rmse"),
                 metric(results, "linear,*,*,out,none,*,forecast_rmse"));
    assert_contains(page_of(results), "passed its check");
}

Test(best, is_not_the_confounded_regression_that_factual_error_favours) {
    const char *results = study(0, text("linear: {use: linear}, %s", fohl));
    cr_expect_lt(metric(results, "linear,*,*,out,none,*,factual_rmse"),
                 metric(results, "fohl,*,*,out,none,*,factual_rmse"));
    cr_expect_float_eq(metric(results, "linear,*,*,out,none,*,forecast_rmse"),
                       metric(results, "linear,*,*,out,none,*,factual_rmse"), 1e-6);
    cr_expect_str_eq(ELSEWISE("best", results).out, "fohl\n");
}

/* Each of these columns has a variance of 1, and the errors are summed over columns. */
Test(probe, finds_in_a_representation_the_confounders_and_not_the_noise) {
    const char *results = run_pipeline(
        "version: 1\n"
        "probe: linear\n"
        "dataset: {use: synthetic, with: {rows: 1000, test_rows: 10, confounders: 2, measured: 0,\n"
        "                                 noise_columns: 3}}\n"
        "models: {fohl: {use: fohl, with: {decoder: linear, epochs: 15, latent: 3}}}\n");
    const double confounders = metric(results, "fohl,*,*,within,none,*,confounders_mse");
    cr_expect(confounders > 0.05 && confounders < 0.6, "%g", confounders);
    cr_expect_float_eq(metric(results, "fohl,*,*,within,none,*,noise_mse"), 3, 0.5);
}

/* One confounder is a covariate, and the other is nearly unknown. With 41 columns and 100 rows, a
 * regression's error on the latter is about 0.6 on its own rows, and 1.6 on others. */
Test(probe, scores_every_column_on_rows_that_it_did_not_train_on) {
    const char *results = run_pipeline(
        "version: 1\n"
        "probe: linear\n"
        "dataset: {use: synthetic, with: {rows: 200, test_rows: 10, confounders: 2, measured: 1,\n"
        "                                 sigma_x: 0, noise_columns: 40}}\n"
        "models: {constant: {use: constant}}\n");
    const double error = metric(results, "constant,*,*,within,none,*,confounders_mse");
    cr_expect(1 < error && error < 2.3, "%g", error);
}
