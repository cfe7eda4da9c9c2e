/* From a query to tensors, and from tensors to its answer. */
#include "nn/network.h"

#include <elsewise/sdk/rows.h>

/* `stride` counts treatments. */
static const ew_tensor *dummies(ew_tape *tape, const ew_rows *rows, const int32_t *treatments,
                                int64_t stride) {
    const ew_schema *schema = rows->schema;
    ew_tensor *coded = ew_leaf(tape, rows->count, ew_dummy_count(schema));
    for (int64_t i = 0; coded && i < rows->count; i++)
        ew_dummy_code(schema, treatments + i * stride * ew_treatment_width(schema),
                      coded->values + i * coded->columns);
    return coded;
}

ew_status ew_batch_new(const ew_host *host, const ew_network *network, const ew_scaling *scaling,
                       const ew_rows *rows, uint64_t seed, ew_batch *batch) {
    ew_tape *tape = ew_tape_new(host, network);
    ew_tensor *covariates = ew_leaf(tape, rows->count, rows->schema->feature_count);
    ew_tensor *outcomes = rows->outcomes ? ew_leaf(tape, rows->count, 1) : NULL;
    uint64_t *row_seeds = EW_SCRATCH(tape, uint64_t, rows->count);
    *batch = (ew_batch){
        .tape = tape,
        .count = rows->count,
        .covariates = covariates,
        .arms = rows->treatments,
        .treatments = rows->treatments ? dummies(tape, rows, rows->treatments, 1) : NULL,
        .outcomes = outcomes,
    };
    EW_TRY(ew_tape_status(tape));

    ew_scale_covariates(scaling, rows->covariates, rows->count, covariates->values);
    for (int64_t i = 0; i < rows->count; i++) {
        row_seeds[i] = ew_seed_row(seed, rows, i);
        if (outcomes)
            outcomes->values[i] = ew_scale_outcome(scaling, rows->outcomes[i]);
    }
    tape->seed = seed;
    tape->random = ew_random_from(seed);
    tape->row_count = rows->count;
    tape->row_seeds = row_seeds;
    return EW_OK;
}

void ew_begin_draw(ew_tape *tape, int64_t draw, int64_t draws) {
    if (!tape)
        return;
    ew_tape_rewind(tape);
    tape->dropout = draws > 1 ? EW_DROPOUT_BY_DRAW : EW_DROPOUT_OFF;
    tape->draw_seed = ew_seed_part(tape->seed, draw);
    tape->random = ew_random_from(tape->draw_seed);
}

const ew_tensor *ew_asked_treatments(ew_tape *tape, const ew_query *query, int64_t asked) {
    const int64_t width = ew_treatment_width(query->rows->schema);
    return dummies(tape, query->rows, query->treatments + asked * width, query->asked);
}

const int32_t *ew_asked_arms(ew_tape *tape, const ew_query *query, int64_t asked) {
    const int64_t width = ew_treatment_width(query->rows->schema), count = query->rows->count;
    int32_t *arms = EW_SCRATCH(tape, int32_t, count * width);
    for (int64_t i = 0; arms && i < count; i++)
        for (int64_t j = 0; j < width; j++)
            arms[i * width + j] = query->treatments[(i * query->asked + asked) * width + j];
    return arms;
}

void ew_store_draw(const ew_query *query, const ew_draws *draws, int64_t asked, int64_t draw,
                   const ew_tensor *mean, const ew_tensor *noise) {
    if (!mean)
        return;
    const int64_t count = query->rows->count;
    if (mean->rows != count || mean->columns != 1 ||
        (noise && (noise->columns != 1 || (noise->rows != count && noise->rows != 1)))) {
        ew_misfit(mean->tape, __func__);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = ew_draw_index(query, i, asked) + draw;
        draws->mean[place] = mean->values[i];
        if (noise)
            draws->noise[place] = noise->values[noise->rows == 1 ? 0 : i];
    }
}
