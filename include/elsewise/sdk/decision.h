/* From expected outcomes to decisions: costs, the best arm, and what hidden confounders could do.
 */
#ifndef ELSEWISE_SDK_DECISION_H
#define ELSEWISE_SDK_DECISION_H

#include <elsewise/data.h>
#include <elsewise/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gives each arm's cost, in the outcome's units. A text is "ARM=C", or a bare "C" for every other
 * arm but the control. Bundles have two costs: 0 for the empty one, and C. `option` is for
 * messages. */
ew_status ew_read_costs(const ew_host *host, const ew_schema *schema, const char *option,
                        ew_texts given, const double **costs);

/* The same for costs in other units, such as money, in which a unit of the outcome is `worth` so
 * much. The result is still in the outcome's units. */
ew_status ew_read_prices(const ew_host *host, const ew_schema *schema, const char *option,
                         ew_texts given, double worth, const double **costs);

/* Takes "NAME=AMOUNT" apart. A bare amount gives the name NULL. */
ew_status ew_split_named(const ew_host *host, const char *text, const char **name,
                         const char **amount);

/* The same where the name must be an arm's. A bare amount gives the arm -1. */
ew_status ew_split_cost(const ew_host *host, const ew_schema *schema, const char *option,
                        const char *text, int64_t *arm, const char **amount);

/* The index of the best of a row's `count` expected outcomes, net of `costs`, which may be NULL;
 * the earliest, in a tie. */
int64_t ew_best_arm(const ew_schema *schema, const double *means, const double *costs,
                    int64_t count);

/* What is known of one person under one arm. It is passed by value, so it never grows. */
typedef struct {
    double mean,
        noise; /* the outcome's expectation and standard deviation among those in the arm */
    double propensity;
} ew_arm_outcome;

/* The range of the person's expected outcome under the arm, if a hidden confounder can change the
 * odds of that arm `gamma`-fold. A continuous outcome's noise is taken as Gaussian. */
void ew_outcome_bounds(const ew_schema *schema, ew_arm_outcome seen, double gamma, double *low,
                       double *high);

#ifdef __cplusplus
}
#endif

#endif
