/* Agreement with the doubly robust mean of each arm. */
#ifndef AUTO_ARM_MEANS_H
#define AUTO_ARM_MEANS_H

#include "pool.h"

/* Sets the ensemble's `shifts`, and its `shift_errors` if clusters call for them. */
ew_status correct_arm_means(const ew_host *host, const ew_rows *rows, uint64_t seed,
                            ensemble *pool);

#endif
