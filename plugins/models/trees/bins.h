/* Covariates as bytes. Trees only ever compare a value with a column's cut points, so a row needs
 * no more than the number of cut points below it. */
#ifndef TREES_BINS_H
#define TREES_BINS_H

#include <elsewise/model.h>
#include <elsewise/sdk/memory.h>

enum {
    EW_MAX_CUTS = 255,
    EW_ROW_GROUP = 32, /* arrays of rows are padded to a multiple of this, for vector code */
};

enum {
    EW_SPACING_UNIFORM,
    EW_SPACING_QUANTILE,
    EW_SPACING_GROUPS, /* the same, but never on both sides of one row, which would show its value
                        */
};

/* Each column's cut points, in rising order. A constant column has none. */
typedef struct {
    int64_t width, limit;
    int32_t *counts; /* width */
    float *points;   /* width x limit */
} ew_cuts;

typedef struct {
    int64_t count, stride;
    uint8_t *columns; /* width x stride */
} ew_bins;

static inline int64_t ew_padded(int64_t rows) {
    return (rows + EW_ROW_GROUP - 1) / EW_ROW_GROUP * EW_ROW_GROUP;
}

static inline uint8_t *ew_bins_column(const ew_bins *bins, int64_t column) {
    return bins->columns + column * bins->stride;
}

ew_status ew_cuts_new(const ew_host *host, int64_t width, int64_t limit, ew_cuts *cuts);

/* `name` sets the arrays apart in the archive. Load into what ew_cuts_new made. */
ew_status ew_cuts_save(const ew_cuts *cuts, const ew_archive *archive, const char *name);
ew_status ew_cuts_load(const ew_host *host, const ew_archive *archive, const char *name,
                       const ew_cuts *cuts);

ew_status ew_bins_new(const ew_host *host, int64_t width, int64_t count, ew_bins *bins);

/* Fills columns `first` to `first + width - 1`, from `bins->count` x `width` values. */
void ew_bins_fill(const ew_bins *bins, const ew_cuts *cuts, int64_t first, int64_t width,
                  const float *values);

/* The same for training rows, after placing those columns' cuts. */
ew_status ew_bins_learn(const ew_host *host, const ew_bins *bins, const ew_cuts *cuts,
                        int32_t spacing, int64_t first, int64_t width, const float *values);

/* One of the dummies of ew_dummy_code, for treatments that lie `step` integers apart. */
void ew_dummy_column(const ew_schema *schema, const int32_t *treatments, int64_t step,
                     int64_t dummy, int64_t count, float *column);

/* Fills the last columns, which are the dummies, for the `asked`th treatment of a query. */
void ew_bins_ask(const ew_bins *bins, const ew_cuts *cuts, const ew_query *query, int64_t asked);

#endif
