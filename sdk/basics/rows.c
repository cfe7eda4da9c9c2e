#include <elsewise/sdk/rows.h>

#include <elsewise/sdk/random.h>
#include <string.h>

ew_rows ew_rows_slice(const ew_rows *rows, int64_t first, int64_t count) {
    const ew_schema *schema = rows->schema;
    return (ew_rows){
        .size = sizeof(ew_rows),
        .schema = schema,
        .count = count,
        .covariates = rows->covariates + first * schema->feature_count,
        .treatments =
            rows->treatments ? rows->treatments + first * ew_treatment_width(schema) : NULL,
        .outcomes = rows->outcomes ? rows->outcomes + first : NULL,
    };
}

static void *gather(const ew_host *host, const void *source, int64_t row_bytes,
                    const int64_t *indices, int64_t count) {
    char *copy = source ? host->allocate(host, count, row_bytes) : NULL;
    for (int64_t i = 0; copy && i < count; i++)
        memcpy(copy + i * row_bytes, (const char *)source + indices[i] * row_bytes, row_bytes);
    return copy;
}

ew_status ew_rows_select(const ew_host *host, const ew_rows *rows, const int64_t *indices,
                         int64_t count, ew_rows *selection) {
    const int64_t covariate_bytes = rows->schema->feature_count * (int64_t)sizeof(float);
    const int64_t treatment_bytes = ew_treatment_width(rows->schema) * (int64_t)sizeof(int32_t);
    *selection = (ew_rows){
        .size = sizeof(ew_rows),
        .schema = rows->schema,
        .count = count,
        .covariates = gather(host, rows->covariates, covariate_bytes, indices, count),
        .treatments = gather(host, rows->treatments, treatment_bytes, indices, count),
        .outcomes = gather(host, rows->outcomes, sizeof(double), indices, count),
    };
    if ((rows->covariates && !selection->covariates) ||
        (rows->treatments && !selection->treatments) || (rows->outcomes && !selection->outcomes))
        return EW_FAILED;
    return EW_OK;
}

void ew_rows_release(const ew_host *host, const ew_rows *selection) {
    host->release(host, selection->covariates);
    host->release(host, selection->treatments);
    host->release(host, selection->outcomes);
}

ew_status ew_rows_stratify(const ew_host *host, const ew_rows *rows, uint64_t seed,
                           int64_t *order) {
    ew_random random = ew_random_from(seed);
    ew_random_order(&random, order, rows->count);
    if (rows->schema->treatment_kind != EW_TREATMENT_ARMS || !rows->treatments)
        return EW_OK;

    const int64_t arms = rows->schema->treatment_count;
    int64_t *start = EW_NEW(host, int64_t, arms + 1), *dealt = EW_NEW(host, int64_t, arms);
    int64_t *by_arm = EW_NEW(host, int64_t, rows->count);
    if (!start || !dealt || !by_arm)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++)
        start[rows->treatments[i] + 1]++;
    for (int64_t arm = 0; arm < arms; arm++)
        start[arm + 1] += start[arm];
    for (int64_t i = 0; i < rows->count; i++) {
        const int32_t arm = rows->treatments[order[i]];
        by_arm[start[arm] + dealt[arm]++] = order[i];
    }

    /* Deal next from the arm that is furthest behind its share. */
    memset(dealt, 0, arms * sizeof *dealt);
    for (int64_t i = 0; i < rows->count; i++) {
        int64_t next = 0;
        double lowest = 2;
        for (int64_t arm = 0; arm < arms; arm++) {
            const int64_t size = start[arm + 1] - start[arm];
            if (dealt[arm] < size && (dealt[arm] + 0.5) / size < lowest) {
                lowest = (dealt[arm] + 0.5) / size;
                next = arm;
            }
        }
        order[i] = by_arm[start[next] + dealt[next]++];
    }
    host->release(host, start);
    host->release(host, dealt);
    host->release(host, by_arm);
    return EW_OK;
}

int64_t ew_dummy_count(const ew_schema *schema) {
    return schema->treatment_count - (schema->treatment_kind == EW_TREATMENT_ARMS);
}

void ew_dummy_code(const ew_schema *schema, const int32_t *treatment, float *dummies) {
    const int bundle = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    const int64_t count = ew_dummy_count(schema);
    for (int64_t k = 0; k < count; k++)
        dummies[k] = (float)(bundle ? treatment[k] : treatment[0] == k + 1);
}
