#include "hazard.h"

#include <elsewise/sdk/rows.h>

enum { FOLDS = 5, MOST_TRAINING_ROWS = 40000 };

static const double MOST_LOG_RISK = 20;

typedef struct {
    const ew_rows *rows;
    process counted;
    const risk_inputs *inputs;
    const int64_t *order;
    hazard *fitted;
} cross_fitting;

static ew_status fit_fold(const ew_host *host, void *context, int64_t fold) {
    const cross_fitting *job = context;
    const int64_t count = job->rows->count, arms = job->fitted->arms;
    const int64_t first = ew_rows_cut(job->rows, job->order, fold * count / FOLDS);
    const int64_t end = ew_rows_cut(job->rows, job->order, (fold + 1) * count / FOLDS);
    const int64_t others = count - (end - first);
    const int64_t size = others < MOST_TRAINING_ROWS ? others : MOST_TRAINING_ROWS;
    int64_t *chosen = EW_NEW(host, int64_t, size);
    if (!chosen)
        return EW_FAILED;
    for (int64_t k = 0; k < size; k++)
        chosen[k] = job->order[(end + k * others / size) % count];
    spells training;
    risk_model model;
    EW_TRY(list_spells(host, job->rows, job->counted, &job->fitted->time, chosen, size, &training));
    EW_TRY(fit_risk(host, job->inputs, &training, &model));
    host->release(host, training.items);
    for (const int64_t *row = job->order + first; row < job->order + end; row++)
        for (int32_t k = 0; k < arms * PERIODS; k++) {
            const double log_risk =
                log_risk_of(&model, &(spell){*row, k / PERIODS, .period = k % PERIODS});
            job->fitted->risks[*row * arms * PERIODS + k] =
                (float)exp(fmax(-MOST_LOG_RISK, fmin(log_risk, MOST_LOG_RISK)));
        }
    return EW_OK;
}

ew_status fit_hazard(const ew_host *host, const timeline *line, process counted,
                     const risk_inputs *inputs, uint64_t seed, hazard *fitted) {
    const ew_rows *rows = line->seen->rows;
    const int64_t arms = rows->schema->treatment_count;
    *fitted = (hazard){find_periods(line, counted), .arms = arms};
    if (inputs) {
        int64_t *order = EW_NEW(host, int64_t, rows->count);
        fitted->risks = order ? EW_NEW(host, float, (rows->count * arms * PERIODS)) : NULL;
        EW_TRY(fitted->risks ? ew_rows_stratify(host, rows, seed, order) : EW_FAILED);
        EW_TRY(host->parallel(host, FOLDS, fit_fold,
                              &(cross_fitting){rows, counted, inputs, order, fitted}));
        host->release(host, order);
    }
    spells all;
    EW_TRY(list_spells(host, rows, counted, &fitted->time, NULL, rows->count, &all));
    for (spell *one = all.items; inputs && one < all.items + all.count; one++)
        one->log_risk =
            log((double)fitted->risks[(one->row * arms + one->arm) * PERIODS + one->period]);
    fit_baseline(&all);
    fitted->baseline = all.baseline;
    host->release(host, all.items);
    return EW_OK;
}
