/* Fewer features for a model that a category of many levels would swamp. Such a category gives way
 * to a few summaries of each level, and keeps a feature only for its commonest levels. */
#ifndef SDK_NARROW_NARROWING_H
#define SDK_NARROW_NARROWING_H

#include <elsewise/archive.h>
#include <elsewise/data.h>

typedef struct {
    int64_t first, count; /* its features, one for each level */
    double variance;      /* of the levels' parts in the outcome */
    float *summaries;     /* (count + 1) x summary_count; the last is for a row with no level */
} ew_category;

typedef struct {
    const ew_schema *given;
    ew_schema schema; /* the kept features, and then each category's summaries */
    int64_t kept_count, category_count, summary_count;
    int64_t *kept;
    ew_category *categories;
} ew_narrowing;

/* Gives NULL, and a view of the rows, if they need no narrowing. Otherwise the narrow rows have
 * covariates of their own, in which no row's summaries have seen its outcome. Rows without outcomes
 * will do. */
ew_status ew_narrowing_fit(const ew_host *host, const ew_rows *rows, uint64_t seed,
                           const ew_narrowing **narrowing, ew_rows *narrow);

/* Unless the narrowing is NULL, the narrow rows have covariates of their own. */
ew_status ew_narrow_rows(const ew_host *host, const ew_narrowing *narrowing, const ew_rows *rows,
                         ew_rows *narrow);

/* From 0, or the category's `count` if the row has none of its levels. */
static inline int64_t ew_level_of(const ew_category *category, const ew_rows *rows, int64_t row) {
    const float *flags = rows->covariates + row * rows->schema->feature_count + category->first;
    int64_t level = 0;
    while (level < category->count && flags[level] == 0)
        level++;
    return level;
}

/* NULL saves nothing, and loads as that. */
ew_status ew_narrowing_save(const ew_narrowing *narrowing, const ew_archive *archive);
ew_status ew_narrowing_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                            const ew_narrowing **narrowing);

typedef struct {
    char text[48];
} ew_category_array;

ew_category_array ew_name_category_array(int64_t category, const char *part);

#endif
