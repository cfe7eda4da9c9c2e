/* A table of text for the terminal, with aligned columns. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include <elsewise/host.h>

enum { GRID_MOST_COLUMNS = 16, GRID_MOST_ROWS = 80 };

/* Row 0 is the header. Rows past the limit are only counted. */
typedef struct {
    const char *cells[GRID_MOST_ROWS + 1][GRID_MOST_COLUMNS];
    int64_t rows, column;
    int64_t most_rows; /* to print, if that is under the limit; 0 for all */
} grid;

void grid_row(grid *table);
void grid_cell(grid *table, const char *text);

/* Leaves out columns with nothing under their header, and prints nothing if there are no rows.
 * `rest` names the file with the rows that did not fit. */
void grid_print(FILE *file, const grid *table, const char *title, const char *rest);

#endif
