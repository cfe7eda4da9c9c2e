/* Taking rows apart, and turning treatments into numbers. */
#ifndef ELSEWISE_SDK_ROWS_H
#define ELSEWISE_SDK_ROWS_H

#include <elsewise/data.h>
#include <elsewise/host.h>

/* A view of `count` rows from `first`. Nothing is copied. */
ew_rows ew_rows_slice(const ew_rows *rows, int64_t first, int64_t count);

/* Copies the listed rows, which may repeat. ew_rows_release frees the copy early. */
ew_status ew_rows_select(const ew_host *host, const ew_rows *rows, const int64_t *indices,
                         int64_t count, ew_rows *selection);
void ew_rows_release(const ew_host *host, const ew_rows *selection);

/* Fills `order` with the rows' indices, shuffled so that every stretch of it holds each arm in
 * proportion. Cut it anywhere for a stratified split, or into equal parts for folds. */
ew_status ew_rows_stratify(const ew_host *host, const ew_rows *rows, uint64_t seed, int64_t *order);

/* A treatment as 0/1 columns: one for each flag, or for each arm but the control. */
int64_t ew_dummy_count(const ew_schema *schema);
void ew_dummy_code(const ew_schema *schema, const int32_t *treatment, float *dummies);

#endif
