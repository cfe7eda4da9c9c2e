/* Tables with a mark beside each number. */
#ifndef REPORT_MARKED_H
#define REPORT_MARKED_H

#include "report/page.h"

enum { MOST_MARKED_ROWS = 40 };

typedef struct {
    const char *label, *detail; /* `detail` may be NULL */
    double value, low, high;    /* NAN where there is none */
    int colour;
} marked_row;

/* A table whose numbers are drawn beside them, on one axis that includes zero. */
typedef struct {
    const char *title, *value_heading;
    const char *range_heading; /* NULL for a table of bars */
    const char *rest;          /* where to find the rows that do not fit */
    int64_t count;
    marked_row rows[MOST_MARKED_ROWS];
    const char *caption; /* may be NULL */
} marked_table;

/* Rows past the limit are only counted. */
void marked_add(marked_table *table, marked_row row);
void marked_draw(const page *out, const marked_table *table);

#endif
