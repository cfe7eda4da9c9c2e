#ifndef SDK_NARROW_SUMMARIES_H
#define SDK_NARROW_SUMMARIES_H

#include "narrow/parts.h"

int64_t ew_summary_count(const ew_schema *schema);

/* Learns each category's summaries, and writes the rows' own into `covariates`, which are narrow
 * and already hold the kept features. */
ew_status ew_summarise_levels(const ew_host *host, const ew_rows *rows, uint64_t seed,
                              const ew_narrowing *narrowing, float *covariates);

#endif
