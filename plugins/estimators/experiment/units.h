/* The units that were randomised: the rows, or all those that share an id. */
#ifndef EXPERIMENT_UNITS_H
#define EXPERIMENT_UNITS_H

#include "../wording.h"

#include <elsewise/sdk/inference.h>

typedef struct {
    const ew_split *split;
    const char *column; /* of the ids; NULL without one */
    int64_t count, arm_count;
    const int32_t *of_row, *first_row; /* NULL if each row is a unit */

    /* These have a value for each unit. Weights allow for known chances, and may be NULL. */
    const int32_t *arms;
    const double *weights;
    ew_sampling sample;    /* its `clusters` are NULL if the units are independent */
    bool divides_clusters; /* the dataset has clusters, which are ignored since units span them */
} unit_set;

/* Refuses a row without an id, and a unit with two arms or two weights. */
ew_status find_units(const ew_host *host, const ew_split *split, const char *column,
                     unit_set *units);

static inline int64_t unit_of(const unit_set *units, int64_t row) {
    return units->of_row ? units->of_row[row] : row;
}

static inline int64_t first_row_of(const unit_set *units, int64_t unit) {
    return units->first_row ? units->first_row[unit] : unit;
}

static inline double weight_of(const unit_set *units, int64_t unit) {
    return units->weights ? units->weights[unit] : 1;
}

/* The first kind of cluster, or the unit itself. */
static inline int64_t cluster_of(const unit_set *units, int64_t unit) {
    return units->sample.clusters ? units->sample.clusters[unit * units->sample.ways] : unit;
}

/* As the user's file has it. */
static inline long row_number_of(const unit_set *units, int64_t row) {
    return (long)(units->split->row_numbers ? units->split->row_numbers[row] : row + 1);
}

/* "rows", or "values of 'user_id'" */
const char *unit_words(writer *out, const unit_set *units);

#endif
