#include "table/holdout.h"

#include <elsewise/sdk/random.h>

#include "basics/builder.h"
#include "table/encoder.h"

typedef struct {
    int64_t left, to_test;
} quota;

ew_status ew_hold_out(const ew_host *host, const ew_rows *rows, const uint8_t *usable,
                      double test_fraction, uint64_t seed, uint8_t **training) {
    const int by_arm = rows->schema->treatment_kind == EW_TREATMENT_ARMS;
    const int64_t strata = by_arm ? rows->schema->treatment_count : 1;
    quota *quotas = EW_NEW(host, quota, strata);
    *training = EW_NEW(host, uint8_t, rows->count);
    if (!quotas || !*training)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++)
        quotas[by_arm ? rows->treatments[i] : 0].left += !usable || usable[i];

    /* Rounding the running total keeps the whole test set at its share too. */
    int64_t seen = 0, held = 0;
    for (quota *arm = quotas; arm < quotas + strata && test_fraction > 0; arm++) {
        seen += arm->left;
        const double share = fmax(round(test_fraction * seen) - held, 1);
        arm->to_test = (int64_t)fmax(fmin(share, arm->left - 2), 0);
        held += arm->to_test;
    }

    /* Selection sampling: every subset of an arm is as likely as any other. */
    ew_random random = ew_random_from(seed);
    for (int64_t i = 0; i < rows->count; i++) {
        if (usable && !usable[i])
            continue;
        quota *arm = &quotas[by_arm ? rows->treatments[i] : 0];
        const int tested = ew_random_below(&random, arm->left--) < arm->to_test;
        arm->to_test -= tested;
        (*training)[i] = !tested;
    }
    return EW_OK;
}

typedef struct {
    ew_split_builder builder;
    int64_t *row_numbers;
    int64_t filled;
} part;

static ew_status part_new(const ew_host *host, const ew_table_data *from, int training,
                          part *made) {
    int64_t count = 0;
    for (int64_t i = 0; i < from->rows.count; i++)
        count += from->usable[i] && from->training[i] == training;
    EW_TRY(ew_split_new(host, from->rows.schema, count, from->truth != NULL, &made->builder));
    made->builder.split->row_numbers = made->row_numbers = EW_NEW(host, int64_t, count);
    return made->row_numbers ? EW_OK : EW_FAILED;
}

static ew_status add_row(const ew_host *host, const ew_table_data *from, ew_encoder *encoder,
                         int64_t row, part *to) {
    const ew_schema *schema = from->rows.schema;
    const int64_t at = to->filled++, width = ew_treatment_width(schema);
    const int64_t arms = schema->treatment_count;
    to->row_numbers[at] = row + 1;
    to->builder.outcomes[at] = from->rows.outcomes[row];
    memcpy(to->builder.treatments + at * width, from->rows.treatments + row * width,
           width * sizeof(int32_t));
    if (from->truth)
        memcpy(to->builder.truth + at * arms, from->truth + row * arms, arms * sizeof(double));
    return ew_encode_row(host, encoder, row, to->builder.covariates + at * schema->feature_count,
                         NULL);
}

ew_status ew_data_from_table(const ew_host *host, const ew_table_data *from, const ew_data **data) {
    part test = {0}, train = {0};
    ew_encoder *encoder;
    EW_TRY(part_new(host, from, 0, &test));
    EW_TRY(part_new(host, from, 1, &train));
    EW_TRY(ew_encoder_new(host, from->table, from->rows.schema, &encoder));
    for (int64_t i = 0; i < from->rows.count; i++) {
        ew_table_drop_before(host, from->table, i);
        if (from->usable[i])
            EW_TRY(add_row(host, from, encoder, i, from->training[i] ? &train : &test));
    }
    ew_encoder_report(host, encoder, "held-out rows");
    *data = ew_data_new(host, train.builder.split, test.filled > 0 ? test.builder.split : NULL);
    return *data ? EW_OK : EW_FAILED;
}
