/* Whether every kind of row is found in every arm, which any comparison between arms needs. */
#ifndef CORE_ANALYSIS_OVERLAP_H
#define CORE_ANALYSIS_OVERLAP_H

#include "analysis/crossfit.h"

#define POOR_OVERLAP "POOR OVERLAP: " /* how the warning starts */

/* A new object: the rows that some arm all but lacks, how they differ from the rest, and
 * histograms of the propensities. Warns if the overlap is poor. */
json_t *assess_overlap(const ew_host *host, const cross_fit *fit, const int64_t *arm_counts);

#endif
