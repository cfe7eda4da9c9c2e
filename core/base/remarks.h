/* What plugins say and record as they work. */
#ifndef CORE_BASE_REMARKS_H
#define CORE_BASE_REMARKS_H

#include "base/list.h"

typedef struct {
    const char *text;
    uint32_t level; /* EW_LOG_NOTE or EW_LOG_WARNING */
} note;

typedef struct {
    const char *name;
    number_list values;
    int64_t stride; /* the steps between two values */
} recorded_curve;

typedef struct {
    const char *name;
    named_numbers bars;
} recorded_bars;

typedef struct remarks {
    LIST_OF(note) notes; /* distinct */
    LIST_OF(recorded_curve) curves;
    LIST_OF(recorded_bars) bars;
} remarks;

#endif
