/* Bundles as a customer file has them: few flags, few rows, a noisy outcome, and confounders z that
 * are not normal. Most flags are rare, and the first confounder makes them all more likely.
 *
 *     lift = sum over the flags that are set of effect_k + slopes_k.z
 *     y    = base_slopes.z + returns(lift) + N(0, sigma_y^2)
 *
 * Returns are `constant`, `capped` as 3 tanh(lift / 3), or `diluted` by 1 + 0.12 (flags set - 1).
 * `rival` flags come in channels of three, and each is divided by the root of the number set in its
 * channel. `tiring` turns a lift above 0 into 2 log(1 + lift / 2), and leaves a loss whole.
 */
#include "world.h"

#include <math.h>
#include <string.h>

typedef struct {
    ew_population_settings population;
    int32_t shape, returns;
    int64_t segments;
    double selection, sigma_y;
} customers_settings;

static const ew_option options[] = {
    EW_POPULATION_OPTIONS("3000", "3", "10", "4", "1"),
    {"shape", EW_CHOICE(customers_settings, shape), .fallback = "segments",
     .choices = "normal|skewed|segments|heavy|dormant|curved",
     .help = "Of the confounders: normal, log-normal, in segments, Student's t, half at "
             "their lowest value, or along a parabola"},
    {"segments", EW_INTEGER(customers_settings, segments), .fallback = "4", .low = 2,
     .high = MOST_SEGMENTS, .help = "How many there are, for that shape"},
    {"returns", EW_CHOICE(customers_settings, returns), .fallback = "constant",
     .choices = "constant|capped|diluted|rival|tiring",
     .help = "How flags add less as they pile up"},
    {"selection", EW_REAL(customers_settings, selection), .fallback = "1.3", .high = 10,
     .help = "How strongly the confounders assign the flags; the paper's worlds have 1"},
    {"sigma_y", EW_REAL(customers_settings, sigma_y), .fallback = "1", .low = 0.2, .high = 100,
     .help = "Standard deviation of the outcome's noise"},
};

static double response(const void *world, const double *confounders, const int32_t *flags) {
    const bundle_lift lift = lift_of(world, flags);
    return expected_outcome(world, &lift, confounders);
}

static void draw_coefficients(const customers_settings *settings, ew_random *random,
                              customer_world *world) {
    const int64_t width = settings->population.confounders;
    double total = 0;
    for (int64_t s = 0; s < world->segments; s++) {
        total += world->shares[s] = ew_random_gamma(random, 4);
        for (int64_t j = 0; j < width; j++)
            world->centres[s][j] = ew_random_normal(random);
    }
    for (int64_t s = 0; s < world->segments; s++)
        world->shares[s] /= total;
    for (int64_t j = 0; j < width; j++)
        world->base_slopes[j] = (j == 0) + 0.7 * ew_random_normal(random);
    for (int64_t k = 0; k < settings->population.flags; k++) {
        double *assignment = world->people.assignment + k * width;
        world->thresholds[k] = -1 + 0.8 * ew_random_normal(random);
        world->effects[k] = 0.5 + 0.4 * ew_random_normal(random);
        for (int64_t j = 0; j < width; j++) {
            assignment[j] = settings->selection * (assignment[j] + 0.5 * (j == 0));
            world->slopes[k][j] = 0.1 * assignment[j] + 0.25 * ew_random_normal(random);
        }
    }
}

static ew_status load(const ew_host *host, const void *untyped, const ew_replicate *replicate,
                      const ew_data **data) {
    const customers_settings *settings = untyped;
    if (settings->population.confounders > MOST_TRAITS || settings->population.sigma_x < 0.2)
        return EW_REFUSE(host,
                         "customers cannot compute its floor with more than %d confounders, or a "
                         "sigma_x below 0.2; the dataset synthetic can",
                         MOST_TRAITS);
    customer_world *world = EW_NEW(host, customer_world, 1);
    if (!world)
        return EW_FAILED;
    *world = (customer_world){.people = {.settings = settings->population,
                                         .noise_blocks = 1,
                                         .noise_correlation = 0.3,
                                         .draw_traits = draw_traits,
                                         .thresholds = world->thresholds,
                                         .response = response,
                                         .world = world,
                                         .sigma_y = settings->sigma_y},
                              .shape = settings->shape,
                              .returns = settings->returns,
                              .segments = settings->segments};
    ew_random random;
    EW_TRY(ew_population_begin(host, &world->people, replicate, &random));
    draw_coefficients(settings, &random, world);
    return ew_population_draw(host, &world->people, replicate, data);
}

static const void *extension(const char *name) {
    return strcmp(name, EW_DATASET_ORACLE) == 0 ? &customers_oracle : NULL;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "customers",
          .summary = "Simulated bundles like a customer file's, and the Bayes floor",
          .vtable = &dataset, EW_OPTIONS(customers_settings, options), .extension = extension)
