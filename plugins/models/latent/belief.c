#include "belief.h"

#include "operators.h"

#include <math.h>
#include <string.h>

/* Small beside a standard deviation, and large beside the rounding of a float. */
static const double nudge = 0.0625;

/* No fit comes near these, and a wild query stays finite within them. */
static const double least_log_sd = -10, most_log_sd = 6;

ew_belief ew_diagonal_belief(const ew_tensor *outputs) {
    const int64_t latent = ew_column_count(outputs) / 2;
    return (ew_belief){
        .mean = ew_columns(outputs, 0, latent),
        .log_sd = ew_clamp(ew_columns(outputs, latent, latent), least_log_sd, most_log_sd)};
}

/* Repeats each row of `x` for its own rows of `points`. */
static const ew_tensor *for_points(const ew_tensor *x, const ew_tensor *points) {
    return x && points ? ew_repeat(x, ew_row_count(points) / ew_row_count(x)) : NULL;
}

const ew_tensor *ew_unwhiten(const ew_belief *belief, const ew_tensor *whitened) {
    const ew_tensor *steps =
        belief->factor ? ew_row_products(whitened, belief->factor)
                       : ew_multiply(whitened, for_points(ew_exp(belief->log_sd), whitened));
    return ew_add(for_points(belief->mean, whitened), steps);
}

const ew_tensor *ew_belief_sample(const ew_belief *belief, int64_t count) {
    const ew_tensor *mean = belief->mean;
    return mean ? ew_unwhiten(belief, ew_paired_normal(ew_tape_of(mean), ew_row_count(mean), count,
                                                       ew_column_count(mean)))
                : NULL;
}

const ew_tensor *ew_nudged(const ew_tensor *points) {
    const int64_t latent = ew_column_count(points);
    const int64_t rows = ew_row_count(points);
    const float *point = ew_values(points);
    float *next;
    const ew_tensor *nudged = ew_blank(ew_tape_of(points), rows * (latent + 1), latent, &next);
    for (int64_t i = 0; nudged && i < rows; i++, point += latent)
        for (int64_t moved = -1; moved < latent; moved++)
            for (int64_t j = 0; j < latent; j++)
                *next++ = j == moved ? point[j] + (float)nudge : point[j];
    return nudged;
}

/* One row's Newton system: the negated Hessian of its log posterior, and the gradient. */
typedef struct {
    int64_t latent;
    float precision[EW_MOST_LATENT][EW_MOST_LATENT]; /* the lower triangle */
    float gradient[EW_MOST_LATENT];
} newton_system;

enum { LANES = 4 };
typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));

static int64_t whole_vectors(int64_t count) {
    return (count + LANES - 1) / LANES;
}

static float sum_of_lanes(floats x) {
    return (x[0] + x[1]) + (x[2] + x[3]);
}

/* `slopes` has room for latent + 2 rows of whole vectors. */
static void add_flags(newton_system *system, const float *logits, const float *flags, int64_t count,
                      floats *slopes) {
    const int64_t latent = system->latent, stride = whole_vectors(count);
    floats *errors = slopes + latent * stride, *variances = errors + stride;
    ew_logistic(logits, stride * LANES, (float *)variances);
    for (int64_t k = 0; k < stride; k++) {
        const ints present = (ints){0, 1, 2, 3} < (int32_t)(count - k * LANES);
        const floats base = ((const floats *)logits)[k], chance = variances[k];
        errors[k] = (floats)(present & (ints)(((const floats *)flags)[k] - chance));
        variances[k] = (floats)(present & (ints)(chance * (1 - chance)));
        for (int64_t i = 0; i < latent; i++) {
            const floats rise = ((const floats *)(logits + (i + 1) * count))[k] - base;
            slopes[i * stride + k] = (floats)(present & (ints)(rise * (float)(1 / nudge)));
        }
    }
    for (int64_t i = 0; i < latent; i++) {
        const floats *own = slopes + i * stride;
        floats sum = {0};
        for (int64_t k = 0; k < stride; k++)
            sum += own[k] * errors[k];
        system->gradient[i] = sum_of_lanes(sum);
        for (int64_t j = 0; j <= i; j++) {
            sum = (floats){0};
            for (int64_t k = 0; k < stride; k++)
                sum += own[k] * variances[k] * slopes[j * stride + k];
            system->precision[i][j] = sum_of_lanes(sum);
        }
    }
}

/* Adds the prior's precisions, and fills `factor` with the inverse of the sum's Cholesky factor. A
 * pivot is never less than the prior's share, whatever rounding has done. */
static void factorise(newton_system *system, const float *prior_precision, float *factor,
                      float *diagonal) {
    const int64_t latent = system->latent;
    memset(factor, 0, latent * latent * sizeof *factor);
    for (int64_t i = 0; i < latent; i++) {
        float *root = system->precision[i], *inverse = factor + i * latent, rest = root[i];
        for (int64_t j = 0; j < i; j++) {
            float sum = root[j];
            for (int64_t k = 0; k < j; k++)
                sum -= root[k] * system->precision[j][k];
            root[j] = sum * diagonal[j];
            rest -= root[j] * root[j];
        }
        inverse[i] = diagonal[i] = 1 / sqrtf(prior_precision[i] + (rest > 0 ? rest : 0));
        for (int64_t j = 0; j < i; j++) {
            float sum = 0;
            for (int64_t k = j; k < i; k++)
                sum -= root[k] * factor[k * latent + j];
            inverse[j] = sum * diagonal[i];
        }
    }
}

ew_belief ew_newton_step(const ew_belief *prior, const ew_tensor *point, const ew_tensor *logits,
                         const ew_tensor *flags) {
    const ew_tensor *precisions = ew_exp(ew_affine(prior->log_sd, -2, 0));
    const ew_tensor *pulls = ew_multiply(precisions, ew_subtract(prior->mean, point));
    if (!pulls || !logits || !flags)
        return (ew_belief){0};
    ew_tape *tape = ew_tape_of(point);
    const int64_t rows = ew_row_count(point), latent = ew_column_count(point);
    const int64_t count = ew_column_count(flags);
    if (latent > EW_MOST_LATENT || ew_row_count(precisions) != rows ||
        ew_column_count(precisions) != latent || ew_row_count(flags) != rows ||
        ew_row_count(logits) != rows * (latent + 1) || ew_column_count(logits) != count)
        return (ew_belief){.mean = ew_misfit(tape, __func__)};
    float *factors, *means, *diagonals, *anchors;
    const ew_tensor *factor = ew_blank(tape, rows, latent * latent, &factors);
    const ew_tensor *mean = ew_blank(tape, rows, latent, &means);
    const ew_tensor *diagonal = ew_blank(tape, rows, latent, &diagonals);
    const ew_tensor *anchor = ew_blank(tape, rows, latent, &anchors);
    floats *slopes = ew_scratch(tape, (latent + 2) * whole_vectors(count), sizeof *slopes);
    newton_system *system = ew_scratch(tape, 1, sizeof *system);
    if (!system)
        return (ew_belief){0};

    system->latent = latent;
    memcpy(means, ew_values(point), rows * latent * sizeof *means);
    for (int64_t row = 0, first = 0; row < rows; row++, first += latent) {
        float *inverse = factors + first * latent;
        add_flags(system, ew_values(logits) + (first + row) * count, ew_values(flags) + row * count,
                  count, slopes);
        factorise(system, ew_values(precisions) + first, inverse, diagonals + first);
        for (int64_t i = 0; i < latent; i++, inverse += latent) {
            float step = 0;
            system->gradient[i] += ew_values(pulls)[first + i];
            for (int64_t j = 0; j <= i; j++)
                step += inverse[j] * system->gradient[j];
            for (int64_t j = 0; j <= i; j++)
                means[first + j] += step * inverse[j];
            anchors[first + i] = -step;
        }
    }
    return (ew_belief){mean, ew_ln(diagonal), factor, anchor};
}

static const ew_tensor *anchor_of(const ew_belief *belief) {
    const ew_tensor *mean = belief->mean;
    return belief->anchor || !mean
               ? belief->anchor
               : ew_filled(ew_tape_of(mean), ew_row_count(mean), ew_column_count(mean), 0);
}

const ew_tensor *ew_linearisation_points(const ew_belief *belief) {
    return ew_unwhiten(belief, ew_nudged(anchor_of(belief)));
}

ew_observation ew_linearise(const ew_belief *belief, const ew_tensor *values,
                            const ew_tensor *outcomes, const ew_tensor *log_noise) {
    const int64_t latent = ew_column_count(belief->mean);
    const ew_tensor *table = ew_reshape(values, ew_row_count(belief->mean), latent + 1);
    const ew_tensor *base = ew_columns(table, 0, 1);
    ew_observation seen = {.noise = ew_exp(log_noise)};
    seen.slope = ew_affine(ew_subtract(ew_columns(table, 1, latent), base), 1 / nudge, 0);
    seen.innovation = ew_add(ew_subtract(outcomes, base),
                             ew_row_sums(ew_multiply(seen.slope, anchor_of(belief))));
    seen.variance = ew_add(ew_row_sums(ew_square(seen.slope)), ew_square(seen.noise));
    return seen;
}

const ew_tensor *ew_conditional_mean(const ew_observation *seen) {
    return ew_multiply(seen->slope, ew_divide(seen->innovation, seen->variance));
}

/* Potter's square root of the update: it squeezes the points along the slope, and no other way. */
const ew_tensor *ew_condition(const ew_observation *seen, const ew_tensor *normals) {
    const ew_tensor *slope = for_points(seen->slope, normals);
    const ew_tensor *squeeze =
        ew_add(seen->variance, ew_multiply(seen->noise, ew_sqrt(seen->variance)));
    const ew_tensor *move = ew_subtract(
        for_points(ew_divide(seen->innovation, seen->variance), normals),
        ew_divide(ew_row_sums(ew_multiply(slope, normals)), for_points(squeeze, normals)));
    return ew_add(normals, ew_multiply(slope, move));
}

const ew_tensor *ew_condition_log_jacobian(const ew_observation *seen) {
    return ew_ln(ew_divide(seen->noise, ew_sqrt(seen->variance)));
}
