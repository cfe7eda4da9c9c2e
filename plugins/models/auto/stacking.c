/* Breiman (1996), "Stacked regressions", with a prior. Where outcomes are mostly noise, least
 * squares would hand all the weight to one member or another by the luck of the folds. So the
 * weights minimise
 *
 *     squared error / (2 noise) - sum over members of prior count x log weight */
#include "stacking.h"

#include <math.h>
#include <string.h>

enum { SWEEPS = 60, BISECTIONS = 40 };

static const double prior_counts[] = {0.7, 2}; /* of a plain member, and of a favoured one */

/* A member of less weight is not worth its fit. */
static const double least_weight = 0.1;

static const double outclassed_deviations = 2;

typedef double error_products[MEMBER_LIMIT][MEMBER_LIMIT];

double weighted_sum(const member_list *members, const double *values) {
    double sum = 0;
    for (int64_t i = 0; i < members->count; i++)
        sum += members->weights[i] * values[i];
    return sum;
}

/* The noise's variance, on the rows where the active members differ, at those rows' importance. */
static double measure_noise(const held_out_errors *held, const int *active, int64_t count) {
    double scatter = 0, information = 0;
    for (int64_t row = 0; row < held->count; row++) {
        double seen = 0, mean = 0, disagreement = 0;
        for (int64_t i = 0; i < count; i++) {
            if (!active[i])
                continue;
            const double error = held->errors[row * count + i], step = error - mean;
            mean += step / ++seen;
            disagreement += step * (error - mean);
        }
        information += held->importance[row] * disagreement;
        scatter += pow(held->importance[row] * mean, 2) * disagreement;
    }
    return information > 0 ? scatter / information : 0;
}

/* How much weight to move from one member to another, given the squared error's slope and
 * curvature in that direction. */
static double best_move(double slope, double curvature, const double *priors, double from,
                        double to) {
    double low = -to, high = from;
    for (int step = 0; step < BISECTIONS; step++) {
        const double moved = (low + high) / 2;
        const double rise =
            curvature * moved - slope + priors[0] / (from - moved) - priors[1] / (to + moved);
        *(rise > 0 ? &high : &low) = moved;
    }
    return (low + high) / 2;
}

/* Moves weight between each pair of members in turn, as far as lowers the objective. */
static void descend(error_products products, double noise, const int *active,
                    member_list *members) {
    double *weights = members->weights;
    int64_t active_count = 0;
    for (int64_t i = 0; i < members->count; i++)
        active_count += active[i];
    for (int64_t i = 0; i < members->count; i++)
        weights[i] = (double)active[i] / active_count;

    for (int64_t sweep = 0; sweep < SWEEPS; sweep++)
        for (int64_t from = 0; from < members->count; from++)
            for (int64_t to = 0; to < from; to++) {
                const double both = products[from][from] + products[to][to];
                const double curvature = both - 2 * products[from][to];
                if (!active[from] || !active[to] || curvature <= 1e-12 * both)
                    continue;
                const double slope =
                    weighted_sum(members, products[from]) - weighted_sum(members, products[to]);
                const double priors[] = {noise * prior_counts[members->favoured[from]],
                                         noise * prior_counts[members->favoured[to]]};
                const double moved =
                    best_move(slope, curvature, priors, weights[from], weights[to]);
                weights[from] -= moved;
                weights[to] += moved;
            }
}

void stack(const held_out_errors *held, const int *in_use, member_list *members) {
    error_products products = {{0}};
    for (int64_t row = 0; row < held->count; row++) {
        const double *errors = held->errors + row * members->count;
        for (int64_t i = 0; i < members->count; i++)
            for (int64_t j = 0; j < members->count; j++)
                products[i][j] += held->importance[row] * errors[i] * errors[j];
    }
    int active[MEMBER_LIMIT] = {0};
    for (int64_t i = 0; i < members->count; i++)
        active[i] = in_use[i];
    for (;;) {
        descend(products, measure_noise(held, active, members->count), active, members);
        int64_t least = -1;
        for (int64_t i = 0; i < members->count; i++)
            if (active[i] && (least < 0 || members->weights[i] <= members->weights[least]))
                least = i;
        if (least < 0 || members->weights[least] >= least_weight)
            break;
        active[least] = 0;
    }
    memcpy(members->shares, members->weights, sizeof members->shares);
}

/* Absolute errors are compared, since a few huge squares would hide any difference in their own
 * variance. */
int is_clearly_worse(const held_out_errors *held, const member_list *members, int64_t member) {
    double sum = 0, squares = 0;
    for (int64_t row = 0; row < held->count; row++) {
        const double *errors = held->errors + row * members->count;
        const double average = weighted_sum(members, errors);
        const double excess = held->importance[row] * (fabs(errors[member]) - fabs(average));
        sum += excess;
        squares += excess * excess;
    }
    return members->weights[member] == 0 && sum > outclassed_deviations * sqrt(squares);
}
