/* The synthetic study of Zou et al. (CLeaR 2023), section 6.2 and Appendices C and E. A bundle t
 * gives the confounders z the slopes s = D t, where D = A / 4 + N(0.1, 0.1^2) follows the
 * assignment's coefficients A. The paper's outcome is the first of three:
 *
 *     linear      y = s.z
 *     nonlinear   y = 6 tanh(s.z / 6) + sum_j s_j |z_(j+1)| / 2 + z_first z_last / 2
 *                     + sum_k e_k t_(k-1) t_k + N(0, 0.5^2),       e_k ~ N(0, 0.5^2)
 *     binary      y ~ Bernoulli(sigmoid(s.z)) */
#include "world.h"

#include <math.h>
#include <string.h>

typedef struct {
    ew_population_settings population;
    int32_t outcome, from_covariates;
    double sigma_y, sigma_z;
} synthetic_settings;

static const ew_option options[] = {
    EW_POPULATION_OPTIONS("10000", "5", "20", "10", "0.3"),
    {"outcome", EW_CHOICE(synthetic_settings, outcome), .fallback = "linear",
     .choices = "linear|nonlinear|binary",
     .help = "The paper's outcome, a noisy one with curves and interactions, or a 0/1 outcome"},
    {"sigma_y", EW_REAL(synthetic_settings, sigma_y), .fallback = "0", .low = 0, .high = 100,
     .help = "Standard deviation of further noise in a continuous outcome"},
    {"from_covariates", EW_SWITCH(synthetic_settings, from_covariates), .fallback = "off",
     .help = "Covariates cause the confounders (Appendix E): sigma_z then replaces sigma_x"},
    {"sigma_z", EW_REAL(synthetic_settings, sigma_z), .fallback = "0.3", .low = 0, .high = 100,
     .help = "With from_covariates, the standard deviation of a confounder about its covariate"},
};

static const double nonlinear_noise = 0.5;

static double response(const void *world, const double *confounders, const int32_t *flags) {
    const bundle_effect effect = effect_of(world, flags);
    return expected_outcome(world, &effect, confounders);
}

static ew_status load(const ew_host *host, const void *untyped, const ew_replicate *replicate,
                      const ew_data **data) {
    const synthetic_settings *settings = untyped;
    if (settings->outcome == OUTCOME_BINARY && settings->sigma_y > 0)
        return EW_REFUSE(host, "sigma_y does not apply to a binary outcome; leave it out");
    synthetic_world *world = EW_NEW(host, synthetic_world, 1);
    if (!world)
        return EW_FAILED;
    world->outcome = settings->outcome;
    ew_population *people = &world->people;
    *people = (ew_population){
        .settings = settings->population,
        .trait_correlation = 0.2,
        .noise_blocks = 1,
        .noise_correlation = 0.8,
        .response = response,
        .world = world,
        .outcome_kind =
            world->outcome == OUTCOME_BINARY ? EW_OUTCOME_BINARY : EW_OUTCOME_CONTINUOUS,
        .sigma_y =
            hypot(settings->sigma_y, world->outcome == OUTCOME_NONLINEAR ? nonlinear_noise : 0),
    };
    if (settings->from_covariates) {
        people->settings.sigma_x = 0;
        people->sigma_z = settings->sigma_z;
    }

    ew_random random;
    EW_TRY(ew_population_begin(host, people, replicate, &random));
    for (int64_t i = 0; i < people->settings.flags * people->settings.confounders; i++)
        world->effects[i] = people->assignment[i] / 4 + 0.1 + 0.1 * ew_random_normal(&random);
    for (int64_t k = 0; k < people->settings.flags; k++)
        world->synergy[k] = 0.5 * ew_random_normal(&random);
    return ew_population_draw(host, people, replicate, data);
}

static const void *extension(const char *name) {
    return strcmp(name, EW_DATASET_ORACLE) == 0 ? &synthetic_oracle : NULL;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "synthetic",
          .summary = "Simulated bundles with hidden confounders, and the Bayes floor",
          .vtable = &dataset, EW_OPTIONS(synthetic_settings, options), .extension = extension)
