/* Taking rows apart, and turning treatments into numbers. */
#ifndef ELSEWISE_SDK_ROWS_H
#define ELSEWISE_SDK_ROWS_H

#include <elsewise/data.h>
#include <elsewise/host.h>

#ifdef __cplusplus
extern "C" {
#endif

static inline double ew_weight_of(const ew_rows *rows, int64_t row) {
    return rows->weights ? rows->weights[row] : 1;
}

/* One more than the highest of `count` cluster numbers, which lie `stride` apart. 0 for NULL. */
int64_t ew_cluster_limit(const int32_t *clusters, int64_t count, int64_t stride);

/* A view of `count` rows from `first`. Nothing is copied. */
ew_rows ew_rows_slice(const ew_rows *rows, int64_t first, int64_t count);

/* A view of the rows' covariates alone, as a query about new people has them. */
ew_rows ew_rows_covariates(const ew_rows *rows);

/* Copies the listed rows, which may repeat. ew_rows_release frees the copy early. */
ew_status ew_rows_select(const ew_host *host, const ew_rows *rows, const int64_t *indices,
                         int64_t count, ew_rows *selection);
void ew_rows_release(const ew_host *host, const ew_rows *selection);

/* For a model that takes no weights: a copy without any, of as many rows, in which each is repeated
 * in proportion to its weight. A row and its repeats share a cluster. Release it likewise. */
ew_status ew_rows_resample_by_weight(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                     ew_rows *resampled);

/* The one way to divide rows. Fills `order` with their indices, shuffled so that every stretch of
 * it holds each arm in proportion, with each cluster's rows side by side. Cut it once for a split,
 * or into equal parts for folds. */
ew_status ew_rows_stratify(const ew_host *host, const ew_rows *rows, uint64_t seed, int64_t *order);

/* The nearest place to `place` where `order` can be cut with every cluster whole. It is 0 or the
 * end only if `place` is, or if there is one cluster. A large cluster may leave a fold empty. */
int64_t ew_rows_cut(const ew_rows *rows, const int64_t *order, int64_t place);

/* Where the cluster at `place` ends, in an `order` from ew_rows_stratify or, for NULL, in the rows
 * as they stand. Without clusters, each row is one. */
static inline int64_t ew_cluster_end(const ew_rows *rows, const int64_t *order, int64_t place) {
    int64_t end = place + 1;
    while (rows->clusters && end < rows->count &&
           rows->clusters[order ? order[end] : end] == rows->clusters[order ? order[place] : place])
        end++;
    return end;
}

/* A treatment as 0/1 columns: one for each flag, or for each arm but the control. */
int64_t ew_dummy_count(const ew_schema *schema);
void ew_dummy_code(const ew_schema *schema, const int32_t *treatment, float *dummies);

/* One of those columns, without the others. */
static inline int ew_dummy_of(const ew_schema *schema, const int32_t *treatment, int64_t dummy) {
    return schema->treatment_kind == EW_TREATMENT_BUNDLE ? treatment[dummy]
                                                         : *treatment == dummy + 1;
}

#ifdef __cplusplus
}
#endif

#endif
