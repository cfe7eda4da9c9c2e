/* The study's instrument, which several estimators must know of. */
#ifndef ESTIMATORS_INSTRUMENT_H
#define ESTIMATORS_INSTRUMENT_H

#include <elsewise/dataset.h>

/* NULL if there is none. */
static inline const ew_role_column *instrument_of(const ew_split *split) {
    return ew_column_for(split, "instrument");
}

#endif
