/* The bootstrap's resamples. */
#ifndef SAMPLERS_RESAMPLE_H
#define SAMPLERS_RESAMPLE_H

#include <elsewise/sdk/rows.h>

/* As many clusters as there are, drawn with replacement. Without clusters, each row is one. Copies
 * of a cluster keep its number, so that a model's own validation does not part them. */
ew_status resample_clusters(const ew_host *host, const ew_rows *rows, uint64_t seed,
                            ew_rows *resampled);

#endif
