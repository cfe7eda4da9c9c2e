/* Each policy against a case worked out by hand. */
#include "support/support.h"
#include <elsewise/sdk/builder.h>

#include <elsewise/policy.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

typedef struct {
    ew_schema *schema;
    ew_split_builder rows;
    ew_query query;
    ew_draws draws;
    ew_evidence evidence;
} scene;

/* Row i has the one covariate i. */
static scene *new_scene(int64_t count, int64_t arms, int64_t draws) {
    const ew_host *host = test_host();
    scene *self = EW_NEW(host, scene, 1);
    ew_feature *features;
    cr_assert_eq(ew_schema_new(host, 1, EW_TREATMENT_ARMS, arms, &self->schema, &features), EW_OK);
    cr_assert_eq(ew_split_new(host, self->schema, count, 0, &self->rows), EW_OK);
    for (int64_t row = 0; row < count; row++)
        self->rows.covariates[row] = row;
    const ew_rows *rows = self->rows.split->rows;
    self->query = (ew_query){.size = sizeof(ew_query), .rows = rows, .asked = arms, .draws = draws};
    self->draws = (ew_draws){.size = sizeof(ew_draws),
                             .mean = EW_NEW(host, double, (count * arms * draws)),
                             .noise = EW_NEW(host, double, (count * arms * draws))};
    self->evidence = (ew_evidence){.size = sizeof(ew_evidence),
                                   .rows = rows,
                                   .query = &self->query,
                                   .draws = &self->draws,
                                   .seed = 7};
    return self;
}

static scene *scene_of_propensities(int64_t count, const double *treated, const int32_t *arms) {
    scene *self = new_scene(count, 2, 1);
    double *propensity = EW_NEW(test_host(), double, 2 * count);
    for (int64_t row = 0; row < count; row++) {
        propensity[2 * row] = 1 - treated[row];
        propensity[2 * row + 1] = treated[row];
        self->rows.treatments[row] = arms ? arms[row] : 0;
    }
    self->evidence.propensity = propensity;
    return self;
}

static const double *scores_of(const char *name, const char *options, const scene *training,
                               const scene *asked) {
    const ew_component *chosen = component(name, options);
    const ew_policy *policy = plugin_of(chosen)->vtable;
    const ew_host *host = test_host();
    void *state = NULL;
    if (policy->fit)
        cr_assert_eq(policy->fit(host, settings_of(chosen), &training->evidence, &state), EW_OK);
    double *scores = EW_NEW(host, double, asked->evidence.rows->count);
    cr_assert_eq(policy->score(host, settings_of(chosen), state, &asked->evidence, scores), EW_OK);
    return scores;
}

static const double *own_scores(const char *name, const scene *self) {
    return scores_of(name, "{}", self, self);
}

static void assert_scores(const double *scores, const double *expected, int64_t count,
                          double tolerance) {
    for (int64_t row = 0; row < count; row++)
        cr_assert_float_eq(scores[row], expected[row], tolerance, "row %d scores %.9g, not %.9g",
                           (int)row, scores[row], expected[row]);
}

Test(epistemic, is_the_variance_of_the_effect_within_draws) {
    const double means[][2][4] = {
        {{0, 0, 0, 0}, {1, 2, 3, 4}},                         /* effects 1, 2, 3, 4 */
        {{5, -5, 9, 0}, {7, -3, 11, 2}},                      /* unsure outcomes, a sure effect */
        {{4, 3, 2, 1}, {0, 0, 0, 0}},                         /* ties with the first row */
        {{0, 0, 0, 0}, {1e9 - 1, 1e9 + 1, 1e9 - 1, 1e9 + 1}}, /* squares would cancel */
    };
    scene *self = new_scene(4, 2, 4);
    memcpy(self->draws.mean, means, sizeof means);
    self->draws.noise[0] = 100;
    assert_scores(own_scores("epistemic", self), (double[]){1.25, 0, 1.25, 1}, 4, 0);
}

Test(epistemic, sets_the_recommended_arm_against_each_other) {
    const double means[3][2] = {{-1, 1}, {7, 3}, {9, 9}};
    scene *self = new_scene(1, 3, 2);
    memcpy(self->draws.mean, means, sizeof means);
    cr_assert_eq(own_scores("epistemic", self)[0], 4); /* arm 2 less arm 1: 2 and 6 */
    self->schema->lower_is_better = 1;
    cr_assert_eq(own_scores("epistemic", self)[0], 9); /* arm 0 less arm 1: -8 and -2 */
}

Test(predictive, adds_the_noise_of_both_arms) {
    enum { DRAWS = 20000 };
    scene *self = new_scene(2, 2, DRAWS);
    for (int64_t j = 0; j < DRAWS; j++) {
        self->draws.mean[ew_draw_index(&self->query, 0, 1) + j] = j % 2 ? 2 : -2;
        self->draws.mean[ew_draw_index(&self->query, 1, 1) + j] = j % 2 ? 2 : -2;
        self->draws.noise[ew_draw_index(&self->query, 1, 0) + j] = 1;
        self->draws.noise[ew_draw_index(&self->query, 1, 1) + j] = 3;
    }
    const double *scores = own_scores("predictive", self);
    cr_assert_eq(scores[0], 4);
    cr_assert_float_eq(scores[1], 4 + 1 + 9, 0.5);
}

Test(predictive, samples_a_binary_outcome) {
    enum { DRAWS = 20000 };
    const double chances[3][2] = {{0, 1}, {1, 0}, {0.5, 0.1}};
    scene *self = new_scene(3, 2, DRAWS);
    self->schema->outcome_kind = EW_OUTCOME_BINARY;
    for (int64_t row = 0; row < 3; row++)
        for (int64_t i = 0; i < 2L * DRAWS; i++)
            self->draws.mean[ew_draw_index(&self->query, row, 0) + i] = chances[row][i / DRAWS];
    const double *scores = own_scores("predictive", self);
    assert_scores(scores, (double[]){0, 0}, 2, 0);
    cr_assert_float_eq(scores[2], 0.25 + 0.09, 0.01);
}

Test(information, is_the_entropy_that_the_draws_explain) {
    const double chances[][2][2] = {
        {{0.5, 0.5}, {0.1, 0.1}}, /* noisy outcomes, on which the draws agree */
        {{0, 1}, {1, 1}},         /* one bit */
        {{0, 1}, {0.2, 0.8}},     /* and log 2 - H(0.2) more */
    };
    scene *self = new_scene(3, 2, 2);
    self->schema->outcome_kind = EW_OUTCOME_BINARY;
    memcpy(self->draws.mean, chances, sizeof chances);
    assert_scores(own_scores("information", self), (double[]){0, M_LN2, M_LN2 + 0.192745}, 3, 1e-6);
}

Test(information, sets_the_spread_of_a_continuous_mean_against_the_noise) {
    const double means[][2][2] = {{{7, 7}, {-3, 3}}, {{7, 7}, {-3, 3}}, {{7, 7}, {-3, 3}}};
    const double noise[][2][2] = {{{1, 1}, {1, 1}}, {{1, 1}, {3, 3}}, {{0, 0}, {0, 0}}};
    scene *self = new_scene(3, 2, 2);
    memcpy(self->draws.mean, means, sizeof means);
    memcpy(self->draws.noise, noise, sizeof noise);
    const double *scores = own_scores("information", self);
    assert_scores(scores, (double[]){log(10) / 2, log(2) / 2}, 2, 1e-12);
    cr_assert(isfinite(scores[2]) && scores[2] > scores[0]);
}

Test(propensity_quantiles, rises_alike_towards_both_tails) {
    const scene *training = scene_of_propensities(5, (double[]){0.3, 0.1, 0.99, 0.2, 0.15}, NULL);
    assert_scores(own_scores("propensity_quantiles", training), (double[]){0.4, 0.8, 0.8, 0, 0.4},
                  5, 0);
    const scene *fresh = scene_of_propensities(4, (double[]){0, 0.12, 0.5, 1}, NULL);
    assert_scores(scores_of("propensity_quantiles", "{}", training, fresh),
                  (double[]){1, 0.6, 0.6, 1}, 4, 0);
}

Test(propensity_quantiles, gives_tied_rows_their_middle_rank) {
    const scene *some = scene_of_propensities(5, (double[]){0.1, 0.1, 0.1, 0.4, 0.6}, NULL);
    assert_scores(own_scores("propensity_quantiles", some), (double[]){0.4, 0.4, 0.4, 0.4, 0.8}, 5,
                  0);
    const scene *all = scene_of_propensities(3, (double[]){0.5, 0.5, 0.5}, NULL);
    assert_scores(own_scores("propensity_quantiles", all), (double[]){0, 0, 0}, 3, 0);
}

Test(propensity_quantiles, takes_the_most_extreme_of_three_arms) {
    const double propensity[4][3] = {
        {0.1, 0.3, 0.6}, {0.2, 0.4, 0.4}, {0.3, 0.2, 0.5}, {0.7, 0.25, 0.05}};
    scene *self = new_scene(4, 3, 1);
    self->evidence.propensity = propensity[0];
    assert_scores(own_scores("propensity_quantiles", self), (double[]){0.75, 0.75, 0.75, 0.75}, 4,
                  0);
    scene *central = new_scene(1, 3, 1);
    central->evidence.propensity = (const double[]){0.25, 0.3, 0.45};
    cr_assert_eq(scores_of("propensity_quantiles", "{}", self, central)[0], 0.25);
}

/* The Gaussian kernel at its centre, for bandwidth 0.02. */
static const double peak = 19.947114;

Test(propensity_trimming, scores_the_support_that_the_arms_share) {
    const scene *self = scene_of_propensities(6, (double[]){0.2, 0.2, 0.2, 0.2, 0.6, 0.62},
                                              (int32_t[]){0, 0, 0, 1, 0, 1});
    const double crowded = log(6 / (3 * peak) + 6 / peak);
    const double a_bandwidth_apart = log(6 / peak + 6 / (peak * exp(-0.5)));
    const double *scores = own_scores("propensity_trimming", self);
    assert_scores(
        scores,
        (double[]){crowded, crowded, crowded, crowded, a_bandwidth_apart, a_bandwidth_apart}, 6,
        1e-6);
    cr_assert_eq(scores[0], scores[3], "rows of one propensity tie, whatever their arms");
}

Test(propensity_trimming, keeps_its_order_where_densities_underflow) {
    const scene *self =
        scene_of_propensities(4, (double[]){0, 0.05, 0.95, 1}, (int32_t[]){0, 0, 1, 1});
    const double *scores = own_scores("propensity_trimming", self);
    cr_assert_float_eq(scores[0], 0.5 * pow(0.95 / 0.02, 2) + log(4 / peak), 1e-3);
    cr_assert_float_eq(scores[1], 0.5 * pow(0.90 / 0.02, 2) + log(4 / peak), 1e-3);
}

Test(propensity_trimming, interpolates_at_any_bandwidth) {
    const scene *training = scene_of_propensities(2, (double[]){0.3333, 0.3333}, (int32_t[]){0, 1});
    const scene *fresh = scene_of_propensities(1, (double[]){0.4567}, NULL);
    const double density = peak / 5 * exp(-0.5 * pow(0.1234 / 0.1, 2));
    cr_assert_float_eq(scores_of("propensity_trimming", "{bandwidth: 0.1}", training, fresh)[0],
                       log(4 / density), 1e-4);
}

Test(random, is_uniform_and_follows_the_row) {
    enum { ROWS = 4000 };
    scene *self = new_scene(ROWS, 2, 1);
    self->rows.covariates[ROWS - 1] = self->rows.covariates[0];
    const double *scores = own_scores("random", self);
    int64_t above = 0;
    for (int64_t row = 0; row < ROWS; row++)
        above += scores[row] > 0.75;
    cr_assert_float_eq((double)above / ROWS, 0.25, 0.025);
    cr_assert_eq(scores[ROWS - 1], scores[0], "the same covariates tie");

    const ew_rows one = ew_rows_slice(self->evidence.rows, 17, 1);
    self->evidence.rows = &one;
    cr_assert_eq(own_scores("random", self)[0], scores[17]);
    self->evidence.seed++;
    cr_assert_neq(own_scores("random", self)[0], scores[17]);
}
