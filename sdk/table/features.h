/* Deciding how covariates become features. */
#ifndef SDK_TABLE_FEATURES_H
#define SDK_TABLE_FEATURES_H

#include <elsewise/data.h>

#include "table/levels.h"
#include "table/profile.h"

enum { EW_MOST_FEATURES = 10000 };

typedef enum {
    EW_NUMBERS,
    EW_CATEGORY,
    EW_MIXED, /* numbers with stray words: only the user can say which is meant */
} ew_content;

typedef struct {
    const ew_column *column;
    ew_content content;
    ew_profile profile;
    ew_levels levels; /* unless it holds only numbers */
} ew_covariate;

/* A column that is kept as EW_LABELS is a category, in which case matters. */
ew_status ew_inspect_covariate(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                               ew_covariate *covariate);

/* Names the first word in a column that is EW_MIXED. */
ew_status ew_refuse_mixture(const ew_host *host, const ew_covariate *covariate, const char *remedy);

/* Sets the schema's features. Levels, fills and indicators come from the training rows alone. */
ew_status ew_fit_features(const ew_host *host, const ew_covariate *covariates, int64_t count,
                          const uint8_t *training, ew_schema *schema);

#endif
