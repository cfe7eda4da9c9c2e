/* Flexible members find some variation in effects even where there is none. So the held-out rows
 * judge two accounts: that effects vary as the weighted members say, and that they are the same for
 * everyone. The variation is kept in proportion to the posterior probability of the first. The
 * comparison is on the R-loss of Nie and Wager (2021), in which both accounts predict the same mean
 * outcome for a person, averaged over the arms that such a person tends to get. */
#include "stacking.h"

#include <elsewise/sdk/linear.h>

#include <math.h>

/* That effects vary, before the held-out rows are seen. */
static const double prior_odds = 0.5;

/* With more features, the propensity is just each arm's share. */
enum { MOST_FEATURES = 1000 };

/* Fills arms x rows. Each arm is told from the rest by a logistic regression. */
static ew_status estimate_propensities(const ew_host *host, const ew_rows *rows,
                                       double *propensities) {
    ew_schema schema = *rows->schema;
    schema.treatment_count = 1;
    schema.outcome_kind = EW_OUTCOME_BINARY;
    schema.feature_count = schema.feature_count > MOST_FEATURES ? 0 : schema.feature_count;
    int32_t *zeros = EW_NEW(host, int32_t, rows->count);
    double *chosen = zeros ? EW_NEW(host, double, rows->count) : NULL;
    if (!chosen)
        return EW_FAILED;
    const ew_rows choices = {sizeof choices,       .schema = &schema,
                             .count = rows->count, .covariates = rows->covariates,
                             .treatments = zeros,  .outcomes = chosen};
    const ew_query query = {sizeof query, .rows = &choices, .asked = 1, .treatments = zeros,
                            .draws = 1};
    const ew_linear_shape shape = {EW_LINEAR_BY_ARM, .logistic = 1, .penalty = 10};
    for (int64_t arm = 0; arm < rows->schema->treatment_count; arm++) {
        for (int64_t row = 0; row < rows->count; row++)
            chosen[row] = rows->treatments[row] == arm;
        void *regression;
        EW_TRY(ew_linear_fit(host, shape, &choices, &regression));
        EW_TRY(ew_linear_predict(
            host, regression, &query,
            &(ew_draws){sizeof(ew_draws), 0, propensities + arm * rows->count, chosen}));
    }
    host->release(host, chosen);
    host->release(host, zeros);
    return EW_OK;
}

ew_status weigh_variation(const ew_host *host, const ew_rows *rows, const held_out_errors *held,
                          member_list *members) {
    const int64_t arms = rows->schema->treatment_count;
    double *propensities = EW_NEW(host, double, arms * rows->count);
    if (!propensities)
        return EW_FAILED;
    EW_TRY(estimate_propensities(host, rows, propensities));

    double gain = 0, information = 0, scatter = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        /* What the variation adds to the prediction of this row's own outcome. */
        double added = 0, total = 1e-100, usual = 0;
        for (int64_t arm = 0; arm < arms; arm++) {
            const double variation =
                weighted_sum(members, held->variations + (row * arms + arm) * members->count);
            added += arm == rows->treatments[row] ? variation : 0;
            usual += propensities[arm * rows->count + row] * variation;
            total += propensities[arm * rows->count + row];
        }
        added -= usual / total;
        const double error = weighted_sum(members, held->errors + row * members->count);
        gain += (error - added) * (error - added) - error * error;
        information += added * added;
        scatter += added * added * error * error;
    }
    host->release(host, propensities);

    /* The noise is measured where the accounts differ, since it may not be the same everywhere. */
    const double log_ratio = scatter > 0 ? gain * information / scatter / 2
                             : gain > 0  ? INFINITY
                                         : 0;
    const double probability = 1 / (1 + exp(-log_ratio) / prior_odds);
    members->variation = probability > 0.99 ? 1 : probability;
    return EW_OK;
}
