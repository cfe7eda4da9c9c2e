/* Corrections to the pooled draws, from the members' answers on training rows. */
#ifndef AUTO_CALIBRATION_H
#define AUTO_CALIBRATION_H

#include "pool.h"

/* Sets all of the ensemble that follows its fits. */
ew_status calibrate(const ew_host *host, const ew_rows *rows, uint64_t seed, ensemble *pool);

#endif
