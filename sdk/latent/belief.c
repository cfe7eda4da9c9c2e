#include "latent/belief.h"

#include "latent/operators.h"
#include "nn/tape.h"
#include "nn/vector.h"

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
    return x && points ? ew_repeat(x, points->rows / x->rows) : NULL;
}

const ew_tensor *ew_unwhiten(const ew_belief *belief, const ew_tensor *whitened) {
    const ew_tensor *steps =
        belief->factor ? ew_row_products(whitened, belief->factor)
                       : ew_multiply(whitened, for_points(ew_exp(belief->log_sd), whitened));
    return ew_add(for_points(belief->mean, whitened), steps);
}

const ew_tensor *ew_belief_sample(const ew_belief *belief, int64_t count) {
    const ew_tensor *mean = belief->mean;
    return mean
               ? ew_unwhiten(belief, ew_paired_normal(mean->tape, mean->rows, count, mean->columns))
               : NULL;
}

const ew_tensor *ew_nudged(const ew_tensor *points) {
    const int64_t latent = ew_column_count(points);
    const ew_tensor *nudged = ew_repeat(ew_stop_gradient(points), latent + 1);
    for (int64_t i = 0; nudged && i < points->rows; i++)
        for (int64_t j = 0; j < latent; j++)
            nudged->values[(i * (latent + 1) + j + 1) * latent + j] += (float)nudge;
    return nudged;
}

/* One row's Newton system: the negated Hessian of its log posterior, and the gradient. */
typedef struct {
    int64_t latent;
    float precision[EW_MOST_LATENT][EW_MOST_LATENT]; /* the lower triangle */
    float gradient[EW_MOST_LATENT];
} newton_system;

static void take_in_flags(newton_system *system, const float *logits, const float *flags,
                          int64_t count, float *slopes) {
    const int64_t latent = system->latent, stride = ew_padded(count);
    float *errors = slopes + latent * stride, *variances = errors + stride;
    for (int64_t k = 0; k < count; k += LANES) {
        const ints present = lane_numbers() < (int32_t)(count - k);
        const floats base = load(logits + k), chance = 1 / (1 + exponential(-base));
        store(errors + k, only_where(present, load(flags + k) - chance));
        store(variances + k, only_where(present, chance * (1 - chance)));
        for (int64_t i = 0; i < latent; i++) {
            const floats rise = load(logits + (i + 1) * count + k) - base;
            store(slopes + i * stride + k, only_where(present, rise * (float)(1 / nudge)));
        }
    }
    for (int64_t i = 0; i < latent; i++) {
        const float *own = slopes + i * stride;
        floats sum = {0};
        for (int64_t k = 0; k < count; k += LANES)
            sum += load(own + k) * load(errors + k);
        system->gradient[i] = sum_of_lanes(sum);
        for (int64_t j = 0; j <= i; j++) {
            sum = (floats){0};
            for (int64_t k = 0; k < count; k += LANES)
                sum += load(own + k) * load(variances + k) * load(slopes + j * stride + k);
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
    ew_tape *tape = point->tape;
    const int64_t rows = point->rows, latent = point->columns, count = flags->columns;
    if (latent > EW_MOST_LATENT || ew_size(precisions) != ew_size(point) || flags->rows != rows ||
        logits->rows != rows * (latent + 1) || logits->columns != count)
        return (ew_belief){.mean = ew_misfit(tape, __func__)};
    ew_tensor *factor = ew_leaf(tape, rows, latent * latent), *mean = ew_leaf(tape, rows, latent);
    ew_tensor *diagonal = ew_leaf(tape, rows, latent), *anchor = ew_leaf(tape, rows, latent);
    float *slopes = EW_SCRATCH(tape, float, (latent + 2) * ew_padded(count));
    newton_system *system = EW_SCRATCH(tape, newton_system, 1);
    if (!system)
        return (ew_belief){0};

    system->latent = latent;
    memcpy(mean->values, point->values, ew_size(point) * sizeof *mean->values);
    for (int64_t row = 0, first = 0; row < rows; row++, first += latent) {
        float *inverse = factor->values + first * latent;
        take_in_flags(system, logits->values + (first + row) * count, flags->values + row * count,
                      count, slopes);
        factorise(system, precisions->values + first, inverse, diagonal->values + first);
        for (int64_t i = 0; i < latent; i++, inverse += latent) {
            float step = 0;
            system->gradient[i] += pulls->values[first + i];
            for (int64_t j = 0; j <= i; j++)
                step += inverse[j] * system->gradient[j];
            for (int64_t j = 0; j <= i; j++)
                mean->values[first + j] += step * inverse[j];
            anchor->values[first + i] = -step;
        }
    }
    return (ew_belief){mean, ew_ln(diagonal), factor, anchor};
}

static const ew_tensor *anchor_of(const ew_belief *belief) {
    const ew_tensor *mean = belief->mean;
    return belief->anchor || !mean ? belief->anchor
                                   : ew_filled(mean->tape, mean->rows, mean->columns, 0);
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
    seen.surprise = ew_add(ew_subtract(outcomes, base),
                           ew_row_sums(ew_multiply(seen.slope, anchor_of(belief))));
    seen.variance = ew_add(ew_row_sums(ew_square(seen.slope)), ew_square(seen.noise));
    return seen;
}

const ew_tensor *ew_conditional_mean(const ew_observation *seen) {
    return ew_multiply(seen->slope, ew_divide(seen->surprise, seen->variance));
}

/* Potter's square root of the update: it squeezes the points along the slope, and no other way. */
const ew_tensor *ew_condition(const ew_observation *seen, const ew_tensor *normals) {
    const ew_tensor *slope = for_points(seen->slope, normals);
    const ew_tensor *squeeze =
        ew_add(seen->variance, ew_multiply(seen->noise, ew_sqrt(seen->variance)));
    const ew_tensor *move = ew_subtract(
        for_points(ew_divide(seen->surprise, seen->variance), normals),
        ew_divide(ew_row_sums(ew_multiply(slope, normals)), for_points(squeeze, normals)));
    return ew_add(normals, ew_multiply(slope, move));
}

const ew_tensor *ew_condition_log_jacobian(const ew_observation *seen) {
    return ew_ln(ew_divide(seen->noise, ew_sqrt(seen->variance)));
}
