/* A number with something beside it: 81.2 kg, USD 40, or a limit such as <0.5. */
#ifndef TABLE_QUANTITY_H
#define TABLE_QUANTITY_H

#include "table/number.h"

typedef struct {
    ew_spelling spelling; /* EW_NOT_A_NUMBER if the text is no quantity */
    double value;
    int is_limit;
    char unit[24]; /* in lower case and the singular; may be empty */
} ew_quantity;

ew_quantity ew_parse_quantity(const char *text);

/* 0 unless it is a unit of time, as a quantity spells one. */
double ew_seconds_in(const char *unit);

#endif
