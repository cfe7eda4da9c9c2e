/* What a model misses in each level of a category, under each arm. */
#ifndef SDK_NARROW_OFFSETS_H
#define SDK_NARROW_OFFSETS_H

#include "narrow/parts.h"

#include <elsewise/model.h>

/* The posterior of an offset, in the outcome's units or in log odds. */
typedef struct {
    double mean;
    double shared, own; /* deviations: of a part that the level's arms share, and of the rest */
} ew_offset;

/* Fills (levels + 1) x arms offsets from the rows' fitted `means`, and moves those by them. */
ew_status ew_offsets_fit(const ew_host *host, const ew_category *category, const ew_rows *rows,
                         double *means, ew_offset *offsets);

/* Moves the draws of a query, whose rows are not narrowed. */
void ew_offsets_apply(const ew_category *category, const ew_offset *offsets, const ew_query *query,
                      double *means);

#endif
