/* Building the structs that a dataset returns. */
#ifndef ELSEWISE_SDK_BUILDER_H
#define ELSEWISE_SDK_BUILDER_H

#include <elsewise/dataset.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A schema with numbers named x1, x2, ..., arms "0", "1", ... in column t (or flags t1, t2, ...)
 * and a continuous outcome y. Change what differs, through `features` for the features. */
ew_status ew_schema_new(const ew_host *host, int64_t feature_count, uint32_t treatment_kind,
                        int64_t treatment_count, ew_schema **schema, ew_feature **features);

/* A copy of `given` with so many more features, which are numbers, and with no image. The caller
 * names them, through `features`. */
ew_status ew_schema_widen(const ew_host *host, const ew_schema *given, int64_t count,
                          const ew_schema **wider, ew_feature **features);

/* A split whose arrays are there to be filled in. It never grows: set whatever else a split or its
 * rows may hold, such as weights, through `split` and `rows`. */
typedef struct {
    ew_split *split;
    ew_rows *rows;
    float *covariates;
    int32_t *treatments;
    double *outcomes;
    double *truth;    /* if asked for */
    int32_t *what_if; /* with truth, for bundles */
} ew_split_builder;

ew_status ew_split_new(const ew_host *host, const ew_schema *schema, int64_t count, int with_truth,
                       ew_split_builder *builder);

/* NULL if there is no memory. */
ew_data *ew_data_new(const ew_host *host, const ew_split *train, const ew_split *test);

#ifdef __cplusplus
}
#endif

#endif
