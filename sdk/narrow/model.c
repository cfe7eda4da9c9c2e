#include <elsewise/sdk/narrowing.h>

#include "narrow/offsets.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

enum { BLOCK_ROWS = 256, OFFSET_WORDS = sizeof(ew_offset) / sizeof(double) };

typedef struct {
    const ew_model *plain;
    void *state;
    const ew_narrowing *narrowing; /* may be NULL */
    ew_offset **offsets;           /* by category; NULL if there are none */
    double least;                  /* that the offsets may leave of a mean */
} narrowed;

static narrowed *new_narrowed(const ew_host *host, const ew_model *plain, void **state) {
    narrowed *model = *state = EW_NEW(host, narrowed, 1);
    if (model)
        model->plain = plain;
    return model;
}

static int64_t offset_count(const ew_narrowing *narrowing, int64_t category) {
    return (narrowing->categories[category].count + 1) * narrowing->schema.treatment_count;
}

/* A propensity gets none: they would bring noise, and its errors would be divided by. */
static ew_status new_offsets(const ew_host *host, narrowed *model) {
    const ew_narrowing *narrowing = model->narrowing;
    if (!narrowing || (narrowing->schema.treatment_count == 1 &&
                       narrowing->schema.outcome_kind == EW_OUTCOME_BINARY))
        return EW_OK;
    model->offsets = EW_NEW(host, ew_offset *, narrowing->category_count);
    for (int64_t k = 0; model->offsets && k < narrowing->category_count; k++)
        if (!(model->offsets[k] = EW_NEW(host, ew_offset, offset_count(narrowing, k))))
            return EW_FAILED;
    return model->offsets ? EW_OK : EW_FAILED;
}

static ew_status predict_plain(const ew_host *host, const narrowed *model, ew_query query,
                               const ew_draws *draws) {
    ew_rows narrow;
    EW_TRY(ew_narrow_rows(host, model->narrowing, query.rows, &narrow));
    query.rows = &narrow;
    EW_TRY(model->plain->predict(host, model->state, &query, draws));
    if (model->narrowing)
        host->release(host, narrow.covariates);
    return EW_OK;
}

static ew_status fit_offsets(const ew_host *host, const ew_rows *rows, narrowed *model) {
    double *means = EW_NEW(host, double, rows->count), noise[BLOCK_ROWS];
    if (!means)
        return EW_FAILED;
    const ew_rows bare = ew_rows_covariates(rows);
    for (int64_t first = 0; first < rows->count; first += BLOCK_ROWS) {
        const ew_rows block = ew_rows_slice(&bare, first, fmin(BLOCK_ROWS, rows->count - first));
        const ew_query query = {sizeof query, .rows = &block, .asked = 1,
                                .treatments = rows->treatments + first, .draws = 1};
        EW_TRY(predict_plain(host, model, query,
                             &(ew_draws){sizeof(ew_draws), 0, means + first, noise}));
    }
    for (int64_t k = 0; k < model->narrowing->category_count; k++)
        EW_TRY(
            ew_offsets_fit(host, &model->narrowing->categories[k], rows, means, model->offsets[k]));
    for (int64_t row = 0; row < rows->count; row++)
        model->least = rows->outcomes[row] < 0 ? -HUGE_VAL : model->least;
    host->release(host, means);
    return EW_OK;
}

ew_status ew_narrowed_fit(const ew_host *host, const ew_model *plain, int wanted,
                          const void *settings, const ew_rows *rows, uint64_t seed, void **state) {
    narrowed *model = new_narrowed(host, plain, state);
    if (!model)
        return EW_FAILED;
    ew_rows narrow = ew_rows_slice(rows, 0, rows->count);
    if (wanted)
        EW_TRY(ew_narrowing_fit(host, rows, ew_seed_part(seed, ~0), &model->narrowing, &narrow));
    EW_TRY(plain->fit(host, settings, &narrow, seed, &model->state));
    if (model->narrowing)
        host->release(host, narrow.covariates);
    EW_TRY(new_offsets(host, model));
    return model->offsets ? fit_offsets(host, rows, model) : EW_OK;
}

ew_status ew_narrowed_predict(const ew_host *host, const void *state, const ew_query *query,
                              const ew_draws *draws) {
    const narrowed *model = state;
    EW_TRY(predict_plain(host, model, *query, draws));
    if (!model->offsets)
        return EW_OK;
    for (int64_t k = 0; k < model->narrowing->category_count; k++)
        ew_offsets_apply(&model->narrowing->categories[k], model->offsets[k], query, draws->mean);
    for (int64_t i = 0; i < query->rows->count * query->asked * query->draws; i++)
        draws->mean[i] = draws->mean[i] < model->least ? model->least : draws->mean[i];
    return EW_OK;
}

ew_status ew_narrowed_save(const ew_host *host, const void *state, const ew_archive *archive) {
    const narrowed *model = state;
    EW_TRY(ew_narrowing_save(model->narrowing, archive));
    for (int64_t k = 0; model->offsets && k < model->narrowing->category_count; k++)
        EW_TRY(archive->write(archive, ew_name("category%ld.offsets", k).text, EW_F64,
                              offset_count(model->narrowing, k) * OFFSET_WORDS, model->offsets[k]));
    if (model->offsets)
        EW_TRY(archive->write(archive, "least_mean", EW_F64, 1, &model->least));
    return model->plain->save(host, model->state, archive);
}

ew_status ew_narrowed_load(const ew_host *host, const ew_model *plain, const void *settings,
                           const ew_schema *schema, const ew_archive *archive, void **state) {
    narrowed *model = new_narrowed(host, plain, state);
    if (!model)
        return EW_FAILED;
    EW_TRY(ew_narrowing_load(host, schema, archive, &model->narrowing));
    EW_TRY(new_offsets(host, model));
    for (int64_t k = 0; model->offsets && k < model->narrowing->category_count; k++)
        EW_TRY(archive->read(archive, ew_name("category%ld.offsets", k).text, EW_F64,
                             offset_count(model->narrowing, k) * OFFSET_WORDS, model->offsets[k]));
    if (model->offsets)
        EW_TRY(archive->read(archive, "least_mean", EW_F64, 1, &model->least));
    return plain->load(host, settings, model->narrowing ? &model->narrowing->schema : schema,
                       archive, &model->state);
}
