/* One table, saved as CSV or as a statistics program saves it. */
#ifndef TESTS_READERS_SHEETS_H
#define TESTS_READERS_SHEETS_H

#include <readstat.h>

#include "samples.h"

typedef struct {
    const char *name;
    const double *numbers; /* NaN for a missing one */
    const char *const *texts;
    const char *labels; /* as in "1=Yes|2=No". CSV and SAS files hold them in place of the codes */
    const char *description;
    int is_date;          /* in days since 1970 */
    int is_single;        /* in Stata */
    int is_weight;        /* in SPSS */
    int declares_missing; /* by a code or a letter of its own */
} variable;

enum { MOST_VARIABLES = 8 };

typedef struct {
    int rows;
    variable variables[MOST_VARIABLES]; /* up to the first without a name */
    int version;
    readstat_compress_t compression;
} sheet;

/* The name's ending gives the format. Gives a path in scratch. */
const char *save_sheet(const char *name, const sheet *table);

/* As many cells as a sheet's rows, from a list such as "1|2|NAN" that is repeated. */
const char *const *cycle_texts(const char *list, int rows);
double *cycle_numbers(const char *list, int rows);

#endif
