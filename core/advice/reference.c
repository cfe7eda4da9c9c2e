#include "advice/reference.h"

#include "advice/covariates.h"
#include "base/list.h"
#include "base/need.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <stdbool.h>

enum { MOST_REFERENCES = 32, MOST_SAMPLED = 1024 };

static const char rows_array[] = "reference.rows", averages_array[] = "reference.averages";

typedef struct {
    const ew_rows *rows;
    int64_t count; /* of those sampled */
    ew_ranked *sample;
} summary;

static float value_at(const summary *work, int64_t place, int64_t feature) {
    const int64_t width = work->rows->schema->feature_count;
    return work->rows->covariates[work->sample[place].index * width + feature];
}

/* By its number, with each level or missing value apart. */
static void sort_by_covariate(const summary *work, const ew_covariate *own) {
    for (int64_t place = 0; place < work->count; place++) {
        double key = value_at(work, place, own->items[0]);
        for (int64_t k = 1; k < own->count; k++)
            if (ew_feature_at(work->rows->schema, own->items[k])->kind != EW_FEATURE_NUMBER &&
                value_at(work, place, own->items[k]) != 0)
                key = 1e39 * (double)k; /* beyond any float */
        work->sample[place].key = key;
    }
    ew_sort_ranked(work->sample, work->count);
}

/* The value at `middle` if enough rows share it, and else the mean of the `span` around there. */
static float typical_value(const summary *work, int64_t middle, int64_t span, int64_t feature) {
    const int64_t last = work->count - span, wanted = middle - span / 2;
    const int64_t first = wanted < 0 ? 0 : wanted > last ? last : wanted;
    const float own = value_at(work, middle, feature);
    double total = 0;
    int64_t same = 0;
    for (int64_t place = first; place < first + span; place++) {
        total += value_at(work, place, feature);
        same += value_at(work, place, feature) == own;
    }
    const bool is_number = ew_feature_at(work->rows->schema, feature)->kind == EW_FEATURE_NUMBER;
    return is_number && same < EW_LEAST_GROUP ? (float)(total / (double)span) : own;
}

/* Equal steps along the weight of the sorted rows, dealt out in a random order. */
static void spread_covariate(const summary *work, const ew_covariate *own, ew_random *random,
                             const ew_reference *made) {
    int64_t order[MOST_REFERENCES];
    double total = 0, passed = 0;
    ew_random_order(random, order, made->count);
    sort_by_covariate(work, own);
    for (int64_t place = 0; place < work->count; place++)
        total += ew_weight_of(work->rows, work->sample[place].index);
    for (int64_t k = 0, place = -1; k < made->count; k++) {
        while (place + 1 < work->count && passed <= total * ((double)k + 0.5) / (double)made->count)
            passed += ew_weight_of(work->rows, work->sample[++place].index);
        float *row = made->covariates + order[k] * work->rows->schema->feature_count;
        FOR_EACH (const int64_t, j, *own)
            row[*j] = typical_value(work, place, work->count / made->count, *j);
    }
}

ew_status ew_reference_make(const ew_host *host, const ew_rows *rows, uint64_t seed,
                            ew_reference *made) {
    const int64_t width = rows->schema->feature_count, groups = rows->count / EW_LEAST_GROUP;
    *made = (ew_reference){0};
    if (groups == 0 || width == 0 || rows->schema->image_height > 0)
        return EW_OK;
    made->count = groups < MOST_REFERENCES ? groups : MOST_REFERENCES;
    made->covariates = NEED(EW_NEW(host, float, (made->count * width)));
    const summary work = {rows, rows->count < MOST_SAMPLED ? rows->count : MOST_SAMPLED,
                          NEED(EW_NEW(host, ew_ranked, MOST_SAMPLED))};
    ew_covariate_list covariates;
    EW_TRY(ew_list_covariates(host, rows->schema, &covariates));
    ew_random random = ew_random_from(seed);
    for (int64_t k = 0; k < work.count; k++) {
        const int64_t start = k * rows->count / work.count,
                      end = (k + 1) * rows->count / work.count;
        work.sample[k].index = start + ew_random_below(&random, end - start);
    }
    FOR_EACH (const ew_covariate, own, covariates)
        spread_covariate(&work, own, &random, made);
    host->release(host, work.sample);
    return EW_OK;
}

ew_status ew_reference_save(const ew_reference *reference, const ew_schema *schema,
                            const ew_archive *archive) {
    if (reference->count == 0)
        return EW_OK;
    EW_TRY(archive->write(archive, rows_array, EW_F32, reference->count * schema->feature_count,
                          reference->covariates));
    return reference->effect_count ? archive->write(archive, averages_array, EW_F64,
                                                    reference->effect_count, reference->averages)
                                   : EW_OK;
}

ew_status ew_reference_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                            ew_reference *reference) {
    const int64_t cells = archive->count(archive, rows_array), width = schema->feature_count;
    *reference = (ew_reference){0};
    if (cells <= 0 || width == 0)
        return EW_OK;
    reference->count = cells / width;
    reference->covariates = NEED(EW_NEW(host, float, cells));
    EW_TRY(archive->read(archive, rows_array, EW_F32, reference->count * width,
                         reference->covariates));
    if (archive->count(archive, averages_array) < 0)
        return EW_OK;
    reference->effect_count = schema->treatment_count - 1;
    reference->averages = NEED(EW_NEW(host, double, reference->effect_count));
    return archive->read(archive, averages_array, EW_F64, reference->effect_count,
                         reference->averages);
}
