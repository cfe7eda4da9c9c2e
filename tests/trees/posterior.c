/* The sampler against posteriors that are worked out exactly, by summing over every tree. */
#include "world.h"
#include <elsewise/sdk/builder.h>

#include <lapacke.h>
#include <math.h>

/* Covariates of two levels and of four, so that splits differ in their prior chance. One cell is
 * empty, which rules some trees out. */
enum { ROWS = 10, DRAWS = 200000 };
static const float cells[ROWS][2] = {{0, 0}, {0, 0}, {0, 1}, {0, 2}, {0, 3},
                                     {1, 1}, {1, 2}, {1, 2}, {1, 3}, {1, 3}};
static const double continuous[ROWS] = {-0.5, -0.2, 0.1, -0.3, 0.3, 0, 0.2, -0.1, 0.5, 0.3};
static const double binary[ROWS] = {0, 0, 1, 0, 1, 0, 1, 0, 1, 1};

/* A low power makes deep trees likely, so that every move matters. */
static const double base = 0.9, power = 0.5;

/* Integrals of 1, of the mean at one row, and of its square. */
typedef struct {
    double mass, mean, square;
} moments;

typedef struct {
    int low[2], high[2];
} box;

typedef struct {
    const double *outcomes;
    double variance; /* of the noise; 0 for a probit */
    int row;
} question;

static int holds(box region, int row) {
    return cells[row][0] >= region.low[0] && cells[row][0] <= region.high[0] &&
           cells[row][1] >= region.low[1] && cells[row][1] <= region.high[1];
}

static double density(double value, double variance) {
    return exp(-value * value / (2 * variance)) / sqrt(2 * M_PI * variance);
}

static void add_scaled(moments *total, double weight, moments part) {
    total->mass += weight * part.mass;
    total->mean += weight * part.mean;
    total->square += weight * part.square;
}

/* Integrates a leaf's value out on a grid. An empty leaf has no mass. */
static moments over_values(question asked, box region) {
    const double deviation = asked.variance > 0 ? 0.25 : 1.5, step = deviation / 8;
    moments total = {0};
    for (int k = -40; k <= 40; k++) {
        const double value = k * step;
        const double mean = asked.variance > 0 ? value : erfc(-value / M_SQRT2) / 2;
        double weight = step * density(value, deviation * deviation);
        int count = 0;
        for (int i = 0; i < ROWS; i++)
            if (holds(region, i)) {
                count++;
                weight *= asked.variance > 0 ? density(asked.outcomes[i] - value, asked.variance)
                                             : fabs(1 - asked.outcomes[i] - mean);
            }
        const double seen = holds(region, asked.row) ? mean : 1;
        add_scaled(&total, count ? weight : 0, (moments){1, seen, seen * seen});
    }
    return total;
}

static moments over_trees(question asked, box region, int depth) {
    const int usable = (region.low[0] < region.high[0]) + (region.low[1] < region.high[1]);
    const double split = usable ? base * pow(1 + depth, -power) : 0;
    moments total = {0};
    add_scaled(&total, 1 - split, over_values(asked, region));
    for (int j = 0; j < 2; j++)
        for (int cut = region.low[j]; cut < region.high[j]; cut++) {
            box below = region, above = region;
            below.high[j] = cut;
            above.low[j] = cut + 1;
            const moments a = over_trees(asked, below, depth + 1);
            const moments b = over_trees(asked, above, depth + 1);
            add_scaled(&total, split / (usable * (region.high[j] - region.low[j])),
                       (moments){a.mass * b.mass, a.mean * b.mean, a.square * b.square});
        }
    return total;
}

static moments one_tree(question asked) {
    return over_trees(asked, (box){{0, 0}, {1, 3}}, 0);
}

/* Five trees that can only split on the first covariate, or not. Given how many do,
 * the sum's values on the two sides are jointly normal. */
static moments five_trees(question asked) {
    double counts[2] = {0}, means[2] = {0}, scatter = 1;
    for (int i = 0; i < ROWS; i++) {
        counts[cells[i][0] > 0]++;
        means[cells[i][0] > 0] += asked.outcomes[i];
    }
    for (int side = 0; side < 2; side++)
        means[side] /= counts[side];
    for (int i = 0; i < ROWS; i++)
        scatter *= density(asked.outcomes[i] - means[cells[i][0] > 0], asked.variance);

    const int own = cells[asked.row][0] > 0;
    const double ways[] = {1, 5, 10, 10, 5, 1}, prior = 0.25 * 0.25;
    const double y = means[own], z = means[!own];
    const double a = prior + asked.variance / counts[own],
                 b = prior + asked.variance / counts[!own];
    moments total = {0};
    for (int parted = 0; parted <= 5; parted++) {
        const double shared = prior * (5 - parted) / 5, determinant = a * b - shared * shared;
        const double from_y = (prior * b - shared * shared) / determinant;
        const double from_z = shared * (a - prior) / determinant, mean = from_y * y + from_z * z;
        const double likelihood =
            scatter * asked.variance * density(y, a) * density(z - shared / a * y, determinant / a);
        add_scaled(&total, ways[parted] * pow(0.3, parted) * pow(0.7, 5 - parted) * likelihood,
                   (moments){1, mean, mean * mean + prior - from_y * prior - from_z * shared});
    }
    return total;
}

static double least_squares_variance(int features) {
    double design[ROWS][3], outcomes[ROWS], squares = 0;
    for (int i = 0; i < ROWS; i++) {
        memcpy(design[i], (double[]){1, cells[i][0], cells[i][1]}, sizeof design[i]);
        outcomes[i] = continuous[i];
    }
    cr_assert_eq(
        LAPACKE_dgels(LAPACK_ROW_MAJOR, 'N', ROWS, 1 + features, 1, *design, 3, outcomes, 1), 0);
    for (int i = 1 + features; i < ROWS; i++)
        squares += outcomes[i] * outcomes[i];
    return squares / (ROWS - 1 - features);
}

/* Integrates the noise variance out, on a grid of its logarithm, and gives its mean too. */
static moments over_noise(moments (*given_noise)(question), int features, int row, double *noise) {
    const double chi_squared_3_at_a_tenth = 0.5843744;
    const double scale = least_squares_variance(features) * chi_squared_3_at_a_tenth;
    moments total = {0};
    *noise = 0;
    for (int k = 0; k < 24; k++) {
        const double variance = 0.002 * exp(0.3 * k);
        const double weight = pow(variance, -1.5) * exp(-scale / (2 * variance));
        const moments part = given_noise((question){continuous, variance, row});
        add_scaled(&total, weight, part);
        *noise += weight * part.mass * variance;
    }
    *noise /= total.mass;
    return total;
}

static ew_draws sample(const double *outcomes, int features, const char *options) {
    ew_schema *schema;
    ew_feature *columns;
    ew_split_builder built;
    cr_assert_eq(ew_schema_new(test_host(), features, EW_TREATMENT_ARMS, 1, &schema, &columns),
                 EW_OK);
    schema->outcome_kind = outcomes == binary ? EW_OUTCOME_BINARY : EW_OUTCOME_CONTINUOUS;
    cr_assert_eq(ew_split_new(test_host(), schema, ROWS, 0, &built), EW_OK);
    for (int64_t i = 0; i < ROWS; i++) {
        memcpy(built.covariates + i * features, cells[i], features * sizeof(float));
        built.outcomes[i] = outcomes[i];
    }
    const ew_fit *fit =
        fit_model("bart", text("{kept: %d, %s}", DRAWS, options), built.split->rows, 1);
    ew_draws draws;
    cr_assert_eq(try_predict(fit, built.split->rows, DRAWS, &draws), EW_OK);
    return draws;
}

static moments moments_of(const double *draws) {
    moments total = {0};
    for (int64_t j = 0; j < DRAWS; j++)
        add_scaled(&total, 1.0 / DRAWS, (moments){1, draws[j], draws[j] * draws[j]});
    return total;
}

static void compare(const ew_draws *draws, int64_t row, moments exact) {
    const moments drawn = moments_of(draws->mean + row * DRAWS);
    const double mean = exact.mean / exact.mass;
    const double deviation = sqrt(exact.square / exact.mass - mean * mean);
    cr_expect_float_eq(drawn.mean, mean, 0.025 * deviation, "row %d: %g, not %g", (int)row,
                       drawn.mean, mean);
    cr_expect_float_eq(sqrt(drawn.square - drawn.mean * drawn.mean), deviation, 0.015 * deviation);
}

static void compare_continuous(moments (*given_noise)(question), int features,
                               const char *options) {
    const ew_draws draws = sample(continuous, features, options);
    double noise;
    for (int row = 0; row < ROWS; row++)
        compare(&draws, row, over_noise(given_noise, features, row, &noise));
    cr_expect_float_eq(moments_of(draws.noise).square, noise, 0.015 * noise);
}

static const char *one_tree_options(void) {
    return text("trees: 1, spacing: quantile, thin: 8, base: %g, power: %g", base, power);
}

Test(posterior, of_one_tree) {
    compare_continuous(one_tree, 2, one_tree_options());
}

Test(posterior, of_a_sum_of_trees) {
    compare_continuous(five_trees, 1, "trees: 5, cuts: 1, base: 0.3");
}

Test(posterior, of_a_probit) {
    const ew_draws draws = sample(binary, 2, one_tree_options());
    for (int row = 0; row < ROWS; row++)
        compare(&draws, row, one_tree((question){binary, 0, row}));
}
