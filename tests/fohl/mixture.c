/* FOHL's mixture prior: its integrals and gradients, and its fit to worlds like a customer file. */
#include "latent/fohl/mixture/person.h"
#include "support/support.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

/* Every term is at work. */
static mixture *random_mixture(const ew_rows *rows, int32_t binary) {
    const ew_host *host = test_host();
    mixture *model = EW_NEW(host, mixture, 1);
    ew_scaling *scaling;
    cr_assert_eq(ew_scaling_fit(host, rows, &scaling), EW_OK);
    *model = (mixture){scaling,
                       rows->schema->feature_count,
                       rows->schema->treatment_count,
                       .latent = 2,
                       .segments = 3,
                       .binary = binary};
    model->centres = EW_NEW(host, double, model->features + 1);
    cr_assert_eq(mixture_allocate(host, model), EW_OK);
    ew_random random = ew_random_from(1);
    for (const mixture_term *term = model->terms; term < model->terms + MIX_TERMS; term++)
        for (int64_t i = 0; i < term->rows * term->columns; i++)
            model->weights[term->first + i] =
                fmin(term->prior_sd / 2, 0.4) * ew_random_normal(&random);
    return model;
}

static double log_likelihood(const mixture *model, const ew_rows *rows, double *gradient) {
    mixture_person *person = EW_NEW(test_host(), mixture_person, 1);
    mixture_person_begin(model, person);
    double sum = 0, weights[MIX_MOST_POINTS];
    for (int64_t row = 0; row < rows->count; row++) {
        mixture_infer(person, rows, row);
        sum += person->log_likelihood;
        for (int64_t p = 0; p < person->point_count; p++)
            weights[p] = person->points[p].weight;
        if (gradient)
            mixture_add_score(person, weights, gradient);
    }
    return sum;
}

Test(mixture, has_the_gradient_of_its_finite_differences) {
    const char *const outcomes[] = {"linear", "binary"};
    for (int32_t binary = 0; binary < 2; binary++) {
        const char *world =
            text("{rows: 10, treatments: 5, noise_columns: 0, outcome: %s}", outcomes[binary]);
        const ew_rows *rows = load_data("synthetic", world, 1)->train->rows;
        mixture *model = random_mixture(rows, binary);
        double *gradient = EW_NEW(test_host(), double, model->size);
        log_likelihood(model, rows, gradient);
        for (int64_t i = 0; i < model->size; i++) {
            const double step = 0.005;
            model->weights[i] += step;
            const double above = log_likelihood(model, rows, NULL);
            model->weights[i] -= 2 * step;
            const double slope = (above - log_likelihood(model, rows, NULL)) / (2 * step);
            model->weights[i] += step;
            cr_expect_float_eq(gradient[i], slope, 0.03 + 0.02 * fabs(slope),
                               "weight %d has the gradient %g, not %g", (int)i, gradient[i], slope);
        }
    }
}

/* Over all bundles and both outcomes, a likelihood must sum to 1. */
Test(mixture, has_a_likelihood_that_is_a_distribution) {
    enum { FLAGS = 4 };
    const ew_rows *rows =
        load_data("synthetic", "{rows: 10, treatments: 4, outcome: binary}", 1)->train->rows;
    const mixture *model = random_mixture(rows, 1);
    double total = 0;
    for (int bits = 0; bits < 2 << FLAGS; bits++) {
        int32_t flags[FLAGS];
        for (int k = 0; k < FLAGS; k++)
            flags[k] = bits >> k & 1;
        ew_rows one = ew_rows_slice(rows, 0, 1);
        one.treatments = flags;
        one.outcomes = &(double){bits >> FLAGS};
        total += exp(log_likelihood(model, &one, NULL));
    }
    cr_assert_float_eq(total, 1, 0.005);
}

static double score(const char *results, const char *label, const char *split, const char *name) {
    return metric(results, text("%s,*,*,%s,none,*,%s", label, split, name));
}

Test(mixture, is_chosen_for_segments_and_comes_nearer_the_floor_with_honest_intervals) {
    const char *results = run_pipeline(
        "version: 1\n"
        "level: 0.9\n"
        "dataset: {use: customers, with: {rows: 1200, test_rows: 10, confounders: 2, measured: 1,\n"
        "                                 noise_columns: 0, treatments: 8}}\n"
        "models:\n"
        "  default: {use: fohl, with: {epochs: 20}}\n"
        "  normal: {use: fohl, with: {epochs: 20, prior: normal}}\n");
    const double error = score(results, "default", "within", "sqrt_pehe");
    const double floor = score(results, "default", "within", "sqrt_pehe_floor");
    const double coverage = score(results, "default", "within", "coverage");
    cr_expect_lt(error, score(results, "normal", "within", "sqrt_pehe"));
    cr_expect(floor < error && error < 1.6 * floor, "%g against %g", error, floor);
    cr_expect_gt(coverage, 0.8, "%g", coverage);
}

Test(mixture, conforms_on_bundles) {
    const outcome run = ELSEWISE("check", "fohl", "--set=prior=mixture", "--set=latent=1",
                                 "--case=bundles", "--timeout=600");
    cr_assert(run.status == 0 && strstr(run.out, "ok    bundles"), "%s%s", run.out, run.err);
}
