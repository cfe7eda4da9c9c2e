/* The Bayes floor: the posterior mean of each outcome under the true generator.
 *
 * Covariates and a linear outcome are Gaussian evidence about the confounders, and are taken in
 * exactly. The probit flags are taken in by expectation propagation (Minka, 2001; Rasmussen and
 * Williams, 2006, section 3.6). Any other outcome weights draws from the resulting Gaussian. */
#include "world.h"

#include <math.h>

enum { SWEEPS = 3, POINTS = 512 };

/* A direction with less variance than this is already known. */
static const double known = 1e-10;

typedef struct {
    int64_t width;
    double mean[EW_MOST_CONFOUNDERS];
    double covariance[EW_MOST_CONFOUNDERS][EW_MOST_CONFOUNDERS];
} gaussian;

/* The distribution of direction.z, and its covariance with z. */
typedef struct {
    double mean, variance, covariance[EW_MOST_CONFOUNDERS];
} projection;

static void project(const gaussian *belief, const double *direction, projection *line) {
    line->mean = line->variance = 0;
    for (int64_t i = 0; i < belief->width; i++) {
        double covariance = 0;
        for (int64_t j = 0; j < belief->width; j++)
            covariance += belief->covariance[i][j] * direction[j];
        line->covariance[i] = covariance;
        line->mean += direction[i] * belief->mean[i];
        line->variance += direction[i] * covariance;
    }
}

/* Gives a projection a new mean and variance, and lets the rest of the belief follow. */
static void revise(gaussian *belief, const projection *line, double mean, double variance) {
    const double shift = (mean - line->mean) / line->variance;
    const double shrink = (line->variance - variance) / (line->variance * line->variance);
    for (int64_t i = 0; i < belief->width; i++) {
        belief->mean[i] += shift * line->covariance[i];
        for (int64_t j = 0; j < belief->width; j++)
            belief->covariance[i][j] -= shrink * line->covariance[i] * line->covariance[j];
    }
}

static void observe(gaussian *belief, const double *direction, double value, double noise) {
    projection line;
    project(belief, direction, &line);
    if (line.variance < known)
        return;
    const double gain = line.variance / (line.variance + noise * noise);
    revise(belief, &line, line.mean + gain * (value - line.mean), (1 - gain) * line.variance);
}

static void condition_on_covariates(const ew_population *people, const float *covariates,
                                    gaussian *belief) {
    belief->width = people->settings.confounders;
    for (int64_t i = 0; i < belief->width; i++) {
        belief->mean[i] = 0;
        for (int64_t j = 0; j < belief->width; j++)
            belief->covariance[i][j] = i == j ? 1 : people->trait_correlation;
    }
    for (int64_t j = 0; j < people->settings.measured; j++) {
        double axis[EW_MOST_CONFOUNDERS] = {0};
        axis[j] = 1;
        observe(belief, axis, covariates[j], people->settings.sigma_x);
    }
    for (int64_t j = 0; j < belief->width; j++)
        belief->covariance[j][j] += people->sigma_z * people->sigma_z;
}

/* The normal density over its distribution function. */
static double inverse_mills_ratio(double x) {
    return x < -30 ? -x - 1 / x : exp(-x * x / 2) * sqrt(2 / M_PI) / erfc(-x / M_SQRT2);
}

/* The Gaussian factor that stands in for one flag, in natural parameters. */
typedef struct {
    double precision, pull;
} site;

static void observe_flag(gaussian *belief, const double *direction, int32_t flag, site *factor) {
    projection line;
    project(belief, direction, &line);
    if (line.variance < known)
        return;
    const double cavity_variance = 1 / (1 / line.variance - factor->precision);
    const double cavity_mean = cavity_variance * (line.mean / line.variance - factor->pull);
    const double scale =
        (flag ? 1 : -1) / sqrt(EW_ASSIGNMENT_NOISE * EW_ASSIGNMENT_NOISE + cavity_variance);
    const double score = scale * cavity_mean, ratio = inverse_mills_ratio(score);
    const double step = cavity_variance * scale;
    const double mean = cavity_mean + step * ratio;
    const double variance = cavity_variance - step * step * ratio * (score + ratio);
    *factor = (site){.precision = 1 / variance - 1 / cavity_variance,
                     .pull = mean / variance - cavity_mean / cavity_variance};
    revise(belief, &line, mean, variance);
}

static void observe_flags(const ew_population *people, const int32_t *flags, gaussian *belief) {
    site factors[EW_MOST_FLAGS] = {0};
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int64_t k = 0; k < people->settings.flags; k++)
            observe_flag(belief, people->assignment + k * belief->width, flags[k], &factors[k]);
}

/* Replaces the lower triangle of the covariance with its Cholesky factor; it may be singular. */
static void factorise(gaussian *belief) {
    double(*factor)[EW_MOST_CONFOUNDERS] = belief->covariance;
    for (int64_t j = 0; j < belief->width; j++)
        for (int64_t i = j; i < belief->width; i++) {
            double rest = factor[i][j];
            for (int64_t k = 0; k < j; k++)
                rest -= factor[i][k] * factor[j][k];
            if (i == j)
                factor[j][j] = rest < known ? 0 : sqrt(rest);
            else
                factor[i][j] = factor[j][j] > 0 ? rest / factor[j][j] : 0;
        }
}

static double likelihood(const synthetic_world *world, double outcome, double mean) {
    if (world->outcome == OUTCOME_BINARY)
        return outcome > 0 ? mean : 1 - mean;
    const double error = (outcome - mean) / world->people.sigma_y;
    return exp(-fmin(error * error / 2, 600)); /* never 0, so that the weights have a sum */
}

typedef struct {
    const synthetic_world *world;
    const ew_split *split;
    int factual;
    const double *normals; /* POINTS x confounders, in opposite pairs */
} question;

static void answer(const question *asked, int64_t row, double means[2]) {
    const synthetic_world *world = asked->world;
    const ew_rows *rows = asked->split->rows;
    const int32_t *flags = rows->treatments + row * world->people.settings.flags;
    const bundle_effect factual = effect_of(world, flags);
    const bundle_effect doses[2] = {effect_of(world, ew_population_asked(asked->split, row, 0)),
                                    effect_of(world, ew_population_asked(asked->split, row, 1))};
    gaussian belief;
    condition_on_covariates(&world->people, rows->covariates + row * rows->schema->feature_count,
                            &belief);
    if (asked->factual && world->outcome == OUTCOME_LINEAR)
        observe(&belief, factual.slope, rows->outcomes[row], world->people.sigma_y);
    if (asked->factual)
        observe_flags(&world->people, flags, &belief);
    if (world->outcome == OUTCOME_LINEAR) {
        for (int column = 0; column < 2; column++)
            means[column] = expected_outcome(world, &doses[column], belief.mean);
        return;
    }

    factorise(&belief);
    double sums[2] = {0}, total = 0, point[EW_MOST_CONFOUNDERS];
    for (int64_t p = 0; p < POINTS; p++) {
        for (int64_t i = 0; i < belief.width; i++) {
            point[i] = belief.mean[i];
            for (int64_t j = 0; j <= i; j++)
                point[i] += belief.covariance[i][j] * asked->normals[p * belief.width + j];
        }
        const double weight = asked->factual ? likelihood(world, rows->outcomes[row],
                                                          expected_outcome(world, &factual, point))
                                             : 1;
        total += weight;
        for (int column = 0; column < 2; column++)
            sums[column] += weight * expected_outcome(world, &doses[column], point);
    }
    for (int column = 0; column < 2; column++)
        means[column] = sums[column] / total;
}

static ew_status predict(const ew_host *host, const ew_data *data, const ew_split *split,
                         double *means) {
    const synthetic_world *world = data->state;
    const int64_t half = POINTS / 2 * world->people.settings.confounders;
    double *normals = EW_NEW(host, double, 2 * half);
    if (!normals)
        return EW_FAILED;
    ew_random random = ew_random_from(0);
    for (int64_t i = 0; i < half; i++) {
        normals[i] = ew_random_normal(&random);
        normals[half + i] = -normals[i];
    }
    const question asked = {world, split, .factual = split == data->train, .normals = normals};
    for (int64_t row = 0; row < split->rows->count; row++)
        answer(&asked, row, means + 2 * row);
    return EW_OK;
}

const ew_dataset_oracle synthetic_oracle = {.size = sizeof synthetic_oracle, .predict = predict};
