/* Cross-fitting: each row is answered by a fit that never saw it, or its cluster. */
#ifndef META_FOLDS_H
#define META_FOLDS_H

#include <elsewise/model.h>

typedef struct {
    int64_t count;
    const ew_rows *rows;
    int64_t *order; /* of the rows; each fold is a stretch of it */
    int64_t *cuts;  /* count + 1 places in that order */
} ew_folds;

/* Gives fewer than `wanted` if there are too few rows or clusters. Refuses, in the model's `name`,
 * rows that cannot be divided so that every arm is in every fit. */
ew_status ew_folds_new(const ew_host *host, const char *name, const ew_rows *rows, int64_t wanted,
                       uint64_t seed, ew_folds *folds);

/* Fits to `training`, and fills `answers` for the rows of `held_out`. Folds run at once. */
typedef ew_status ew_fold_task(const ew_host *host, void *context, int64_t fold,
                               const ew_rows *training, const ew_rows *held_out, double *answers);

/* Fills rows x width `answers`, in the rows' own order. */
ew_status ew_cross_fit(const ew_host *host, const ew_folds *folds, ew_fold_task *task,
                       void *context, int64_t width, double *answers);

/* Gives rows x arms. */
ew_status ew_cross_fit_propensity(const ew_host *host, const ew_folds *folds,
                                  const ew_component *model, uint64_t seed, double **propensity);

/* Refuses an option that does not hold exactly one model that can be a propensity model. */
ew_status ew_validate_propensity(const ew_host *host, const char *name, ew_components option,
                                 const ew_schema *schema);

#endif
