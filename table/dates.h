/* Dates and times as people write them, whatever the locale. */
#ifndef TABLE_DATES_H
#define TABLE_DATES_H

#include <stdint.h>

/* How three bare numbers, as in 03/04/05, make a date. */
typedef enum { EW_ORDER_UNKNOWN, EW_DAY_FIRST, EW_MONTH_FIRST, EW_YEAR_FIRST } ew_date_order;

typedef struct {
    int has_date;
    int parts[3];   /* the day, month and year; or, if the order is open, as they were written */
    int open;       /* only the rest of the column can show the order */
    int short_year; /* of two digits */
    int dotted;     /* as in 3.4.2005, which nobody writes with the month first */
    int clock_parts;
    double hours;  /* in UTC, if an offset is given */
    double offset; /* in hours */
} ew_date;

/* Gives 0 if the text is neither a date nor a time. */
int ew_parse_date(const char *text, ew_date *date);

/* Days since 1970, or infinity if there is no such day. A short year is `first_year` or later. */
double ew_days_of(const ew_date *date, ew_date_order order, int first_year);

typedef struct {
    char text[80];
} ew_date_text;

/* As 2005-04-03, with the time if there is one. Empty beyond the years 1000 to 9999. */
ew_date_text ew_spell_date(double days);

#endif
