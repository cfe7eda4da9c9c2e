#include "folds.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/random.h>

static int arm_spans_folds(const ew_folds *folds, int32_t arm) {
    int64_t holding = 0;
    for (int64_t fold = 0; fold < folds->count; fold++) {
        int64_t at = folds->cuts[fold];
        while (at < folds->cuts[fold + 1] && folds->rows->treatments[folds->order[at]] != arm)
            at++;
        holding += at < folds->cuts[fold + 1];
    }
    return holding > 1;
}

ew_status ew_folds_for(const ew_host *host, const char *name, const ew_rows *rows, int64_t wanted,
                       uint64_t seed, ew_folds *folds) {
    EW_TRY(ew_folds_new(host, rows, wanted, seed, folds));
    folds->count = 0;
    for (int64_t k = 1; k <= wanted; k++)
        if (folds->cuts[k] > folds->cuts[folds->count])
            folds->cuts[++folds->count] = folds->cuts[k];
    const ew_schema *schema = rows->schema;
    const char *unit = rows->clusters ? "clusters" : "rows";
    if (folds->count < 2)
        return EW_REFUSE(host, "%s needs at least two %s, to hold some out", name, unit);
    const int64_t arms = schema->treatment_kind == EW_TREATMENT_ARMS ? schema->treatment_count : 0;
    for (int32_t arm = 0; arm < arms; arm++)
        if (!arm_spans_folds(folds, arm))
            return EW_REFUSE(host,
                             "%s cannot hold out rows, since arm '%s' has too few %s; merge or "
                             "drop that arm",
                             name, schema->treatment_names[arm], unit);
    return EW_OK;
}

typedef struct {
    const ew_component *model;
    uint64_t seed;
} propensity_plan;

static ew_status fit_propensity(const ew_host *host, void *context, int64_t fold,
                                const ew_rows *training, const ew_rows *held_out, double *answers) {
    const propensity_plan *plan = context;
    const ew_propensity *fitted;
    EW_TRY(ew_propensity_fit(host, plan->model, training, ew_seed_part(plan->seed, fold), &fitted));
    return ew_propensity_predict(host, fitted, held_out, answers);
}

ew_status ew_cross_fit_propensity(const ew_host *host, const ew_folds *folds,
                                  const ew_component *model, uint64_t seed, double **propensity) {
    const int64_t arms = folds->rows->schema->treatment_count;
    propensity_plan plan = {model, seed};
    *propensity = EW_NEW(host, double, (folds->rows->count * arms));
    return *propensity ? ew_cross_fit(host, folds, fit_propensity, &plan, arms, *propensity)
                       : EW_FAILED;
}

ew_status ew_validate_propensity(const ew_host *host, const char *name, ew_components option,
                                 const ew_schema *schema) {
    if (option.count != 1)
        return EW_REFUSE(host, "%s takes one model as its propensity, not %ld", name,
                         (long)option.count);
    const ew_schema *plain = ew_regression_schema(host, schema, EW_OUTCOME_BINARY);
    return plain ? ew_models(host)->validate(host, option.items[0], plain) : EW_FAILED;
}
