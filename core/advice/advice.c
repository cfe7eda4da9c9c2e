#include "advice/advice.h"

#include <elsewise/sdk/decision.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { MOST_PROPENSITY_ROWS = 20000 };

static const double ROUNDING = 1e-4; /* of an effect, from models that work in single precision */

ew_status ew_bounds_propensity_fit(const ew_host *host, const ew_component *model,
                                   const ew_rows *rows, uint64_t seed,
                                   const ew_propensity **fitted) {
    if (rows->count <= MOST_PROPENSITY_ROWS)
        return ew_propensity_fit(host, model, rows, seed, fitted);
    ew_rows sample = ew_rows_slice(rows, 0, rows->count);
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    sample.clusters = NULL; /* so that the sample has rows from all of them */
    EW_TRY(order ? ew_rows_stratify(host, &sample, seed, order) : EW_FAILED);
    EW_TRY(ew_rows_select(host, rows, order, MOST_PROPENSITY_ROWS, &sample));
    return ew_propensity_fit(host, model, &sample, seed, fitted);
}

/* An effect is least where its arm is at its lowest and the control at its highest. */
static ew_status bound_effects(const ew_host *host, const ew_request *asked, const ew_rows *rows,
                               const ew_propensity *propensity, ew_summary *summary) {
    const int64_t arms = summary->asked, cells = rows->count * arms;
    double *chances = EW_NEW(host, double, cells);
    summary->bound_low = EW_NEW(host, double, cells - rows->count);
    summary->bound_high = EW_NEW(host, double, cells - rows->count);
    if (!chances || !summary->bound_low || !summary->bound_high)
        return EW_FAILED;
    EW_TRY(ew_propensity_predict(host, propensity, rows, chances));
    bool noisy = rows->count == 0 || rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    double control_low = 0, control_high = 0;
    for (int64_t cell = 0, effect = 0; cell < cells; cell++) {
        const ew_arm_outcome seen = {summary->mean[cell], summary->noise[cell], chances[cell]};
        double low, high;
        noisy |= seen.noise > 0;
        ew_outcome_bounds(rows->schema, seen, asked->gamma, &low, &high);
        if (cell % arms == 0) {
            control_low = low;
            control_high = high;
            continue;
        }
        summary->bound_low[effect] = low - control_high;
        summary->bound_high[effect++] = high - control_low;
    }
    const ew_option_name gamma = ew_request_name(asked, "gamma");
    if (!noisy)
        return EW_REFUSE(host,
                         "%s needs the outcome's standard deviation, which this model gives as 0; "
                         "choose another model",
                         gamma.text);
    if (summary->factual)
        ew_log(host, EW_LOG_WARNING,
               "the bounds of %s are made for predictions from covariates alone, so they are only "
               "rough with %s",
               gamma.text, ew_request_name(asked, "factual").text);
    return EW_OK;
}

int64_t ew_advised_arm(const ew_schema *schema, const ew_advice *row) {
    const ew_summary *from = row->from;
    return row->over_budget
               ? 0
               : ew_best_arm(schema, from->mean + row->row * from->asked, from->costs, from->asked);
}

/* The budget is a share of all the rows, and a withheld one takes none of it. */
static ew_status spend_budget(const ew_host *host, const ew_schema *schema, double budget,
                              ew_advice_list advice) {
    /* By their gain over the control, net of cost. */
    ew_ranked *candidates = EW_NEW(host, ew_ranked, advice.count);
    if (!candidates)
        return EW_FAILED;
    int64_t count = 0;
    for (ew_advice *row = advice.items; row < advice.items + advice.count; row++) {
        const double *mean = row->from->mean + row->row * row->from->asked;
        const int64_t arm = row->reason ? 0 : ew_advised_arm(schema, row);
        const double gain = schema->lower_is_better ? mean[0] - mean[arm] : mean[arm] - mean[0];
        if (arm > 0)
            candidates[count++] = (ew_ranked){gain - (row->from->costs[arm] - row->from->costs[0]),
                                              row - advice.items};
    }
    ew_sort_ranked(candidates, count);
    /* 0.29 x 100 is just short of 29. */
    const int64_t afforded = (int64_t)fmin(budget * advice.count * (1 + 1e-12), count);
    double total = 0;
    for (int64_t k = 0; k < count; k++) {
        advice.items[candidates[k].index].over_budget = k >= afforded;
        total += k < afforded ? candidates[k].key : 0;
    }
    ew_log(host, EW_LOG_NOTE,
           "%ld of %ld rows are to be treated; the model expects a gain of %.*f in all, net of "
           "cost, which may be hopeful",
           (long)afforded, (long)advice.count,
           total > 0 ? (int)fmax(2 - floor(log10(total)), 0) : 0, total);
    if (afforded < count) {
        const bool alike = candidates[count - 1].key > (1 - ROUNDING) * candidates[0].key;
        ew_log(host, EW_LOG_NOTE, "the budget leaves out %ld more that would gain%s",
               (long)(count - afforded),
               alike && afforded ? "; the model gives them all one gain, so its choice is arbitrary"
                                 : "");
    }
    host->release(host, candidates);
    return EW_OK;
}

ew_status ew_advise(const ew_host *host, const ew_request *asked, const ew_rows *rows,
                    const ew_propensity *propensity, ew_summary *summary, ew_advice_list advice) {
    if (!isnan(asked->gamma))
        EW_TRY(bound_effects(host, asked, rows, propensity, summary));
    if (isnan(asked->budget) && asked->cost.count == 0)
        return EW_OK;
    return spend_budget(host, rows->schema, isnan(asked->budget) ? 1 : asked->budget, advice);
}
