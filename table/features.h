/* Deciding how covariates become features. */
#ifndef TABLE_FEATURES_H
#define TABLE_FEATURES_H

#include <elsewise/data.h>

#include "table/cycles.h"
#include "table/levels.h"
#include "table/profile.h"

enum { EW_MOST_FEATURES = 10000 };

/* A model or a report names no level that fewer rows share, since it could point to a person. */
enum { EW_SMALLEST_LEVEL = 5 };

typedef enum {
    EW_NUMBERS,
    EW_CATEGORY,
    EW_MIXED, /* numbers with stray words: only the user can say which is meant */
} ew_content;

typedef struct {
    const ew_column *column;
    ew_content content;
    ew_profile profile;
    ew_levels levels;      /* unless it holds only numbers */
    const ew_clock *clock; /* if they are dates */
} ew_covariate;

/* A column that is kept as EW_LABELS is a category, in which case matters. */
ew_status ew_inspect_covariate(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                               ew_covariate *covariate);

/* Whether it is EW_MIXED by a few words among many different numbers, which are then amounts. */
int ew_is_slipped(const ew_covariate *covariate);

int ew_is_missing(const ew_covariate *covariate, int64_t row);

/* Sets the schema's features. Levels, fills and indicators come from the training rows alone.
 * Levels of under `smallest_level` rows share one feature. */
ew_status ew_fit_features(const ew_host *host, const ew_covariate *covariates, int64_t count,
                          const uint8_t *training, int64_t smallest_level, ew_schema *schema);

#endif
