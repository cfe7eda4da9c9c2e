/* Turning a table's rows into a schema's features. Training and prediction share this, so a row is
 * encoded the same way in both. */
#ifndef TABLE_ENCODER_H
#define TABLE_ENCODER_H

#include <elsewise/data.h>

#include "table/table.h"

typedef struct ew_encoder ew_encoder;

/* A copy, with zeros for the members that an older schema lacks. */
static inline ew_feature ew_whole_feature(const ew_schema *schema, int64_t index) {
    ew_feature feature = {0};
    memcpy(&feature, ew_feature_at(schema, index),
           schema->feature_stride < sizeof feature ? schema->feature_stride : sizeof feature);
    return feature;
}

/* Whether the feature has no column of its own in a file. */
static inline int ew_is_worked_out(const ew_feature *feature) {
    return feature->derivation && feature->derivation != EW_DERIVED_RARE_LEVELS;
}

/* Refuses a table that lacks one of the schema's columns. */
ew_status ew_encoder_new(const ew_host *host, const ew_table *table, const ew_schema *schema,
                         ew_encoder **encoder);

/* If `doubt` is not NULL, it is set to why the row is unlike all training rows, or left alone. */
ew_status ew_encode_row(const ew_host *host, ew_encoder *encoder, int64_t row, float *features,
                        const char **doubt);

/* For a row that is used only if it can be: a cell that ew_encode_row would refuse is missing. */
void ew_encode_row_leniently(const ew_encoder *encoder, int64_t row, float *features);

/* Tells of each column that held what training never saw. `rows` is as in "held-out rows". */
void ew_encoder_report(const ew_host *host, const ew_encoder *encoder, int32_t level,
                       const char *rows);

#endif
