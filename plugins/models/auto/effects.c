/* Judging the members on their effects. The member that best predicts outcomes need not best
 * predict their differences. So each prediction is split, as in the R-loss of Nie and Wager (2021),
 * into a level, which averages over the arms that such a person tends to get, and what the
 * variation in effects adds to that under the person's own arm. */
#include "propensity.h"
#include "stacking.h"

#include <math.h>

/* How much of the members' differences in level still counts. */
static const double level_share = 0.4;

/* That effects vary as the members have found, before the held-out rows are seen. */
static const double prior_odds = 2;

/* Fills rows x members. */
static ew_status find_additions(const ew_host *host, const ew_rows *rows,
                                const held_out_errors *held, int64_t members, double *additions) {
    const int64_t arms = rows->schema->treatment_count;
    double *propensities = EW_NEW(host, double, arms * rows->count);
    if (!propensities)
        return EW_FAILED;
    EW_TRY(estimate_propensities(host, rows, propensities));
    for (int64_t row = 0; row < rows->count; row++) {
        double total = 1e-100;
        for (int64_t arm = 0; arm < arms; arm++)
            total += propensities[arm * rows->count + row];
        for (int64_t arm = 0; arm < arms; arm++) {
            const double residual =
                (arm == rows->treatments[row]) - propensities[arm * rows->count + row] / total;
            for (int64_t member = 0; member < members; member++)
                additions[row * members + member] +=
                    residual * held->variations[(row * arms + arm) * members + member];
        }
    }
    host->release(host, propensities);
    return EW_OK;
}

/* Draws each member's level towards that of the weighted members, and weighs them again. */
static void stack_on_effects(const ew_rows *rows, const held_out_errors *held,
                             const double *additions, const int *in_use, member_list *members) {
    for (int64_t row = 0; row < rows->count; row++) {
        double *errors = held->errors + row * members->count;
        const double *added = additions + row * members->count;
        const double level = weighted_sum(members, errors) - weighted_sum(members, added);
        for (int64_t member = 0; member < members->count; member++)
            errors[member] += (1 - level_share) * (level - (errors[member] - added[member]));
        held->importance[row] = ew_weight_of(rows, row);
    }
    stack(held, in_use, members);
}

/* Stacking keeps a worse member for errors in outcomes that cancel the others'. Errors in effects
 * come more from the noise that all members saw, and cancel less. So the estimate takes the squares
 * of the weights. The draws keep the weights themselves, as that member may yet be right. */
static void square_weights(member_list *members) {
    const double total = weighted_sum(members, members->weights);
    for (int64_t member = 0; member < members->count; member++)
        members->weights[member] *= members->weights[member] / total;
}

/* Flexible members find some variation in effects even where there is none. This is the posterior
 * probability that effects vary as the weighted members say, and are not the same for everyone. */
static double weigh_variation(const ew_rows *rows, const held_out_errors *held,
                              const double *additions, const member_list *members) {
    double gain = 0, information = 0, scatter = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const double added = weighted_sum(members, additions + row * members->count);
        const double error = weighted_sum(members, held->errors + row * members->count);
        const double weight = ew_weight_of(rows, row);
        gain += weight * ((error - added) * (error - added) - error * error);
        information += weight * added * added;
        scatter += pow(weight * added * error, 2);
    }
    /* The noise is measured where the accounts differ, since it may not be the same everywhere. */
    const double log_ratio = scatter > 0 ? gain * information / scatter / 2
                             : gain > 0  ? INFINITY
                                         : 0;
    const double probability = 1 / (1 + exp(-log_ratio) / prior_odds);
    return probability > 0.99 ? 1 : probability;
}

ew_status judge_effects(const ew_host *host, const ew_rows *rows, const held_out_errors *held,
                        const int *in_use, member_list *members) {
    double *additions = EW_NEW(host, double, rows->count * members->count);
    if (!additions)
        return EW_FAILED;
    EW_TRY(find_additions(host, rows, held, members->count, additions));
    stack_on_effects(rows, held, additions, in_use, members);
    square_weights(members);
    /* Where causes multiply, even the plainest effect varies, with the outcome's level. */
    if (!members->multiply)
        members->variation = weigh_variation(rows, held, additions, members);
    host->release(host, additions);
    return EW_OK;
}
