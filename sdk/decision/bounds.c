/* The marginal sensitivity model (Tan 2006), with the sharp bounds of Dorn and Guo (2023).
 *
 *     E[Y(a) | x] = e m + (1 - e) E[Y(a) | x, another arm]
 *
 * The last term is unseen. Its outcomes are the seen ones reweighted, each by 1 / gamma to gamma,
 * and its extremes put the most weight on one tail, which holds 1 / (gamma + 1) of them. */
#include <elsewise/sdk/decision.h>

#include <elsewise/sdk/statistics.h>
#include <math.h>

static double normal_density(double z) {
    return exp(-z * z / 2) / sqrt(2 * M_PI);
}

void ew_outcome_bounds(const ew_schema *schema, ew_arm_outcome seen, double gamma, double *low,
                       double *high) {
    const double p = seen.mean;
    double down, up;
    if (schema->outcome_kind == EW_OUTCOME_BINARY) {
        down = fmin(p * (1 - 1 / gamma), (1 - p) * (gamma - 1));
        up = fmin(p * (gamma - 1), (1 - p) * (1 - 1 / gamma));
    } else {
        const double z = -ew_normal_quantile(1 / (gamma + 1));
        down = up = (gamma - 1 / gamma) * seen.noise * normal_density(z);
    }
    *low = seen.mean - (1 - seen.propensity) * down;
    *high = seen.mean + (1 - seen.propensity) * up;
}
