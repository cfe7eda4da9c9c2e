/* Writing CSV cells. Each function writes `end`, a comma or a line end, after its cell. */
#ifndef STUDY_CSV_H
#define STUDY_CSV_H

#include <stdio.h>

/* Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void csv_text(FILE *file, const char *text, char end);

/* Ten significant digits. NAN, which stands for a value that does not apply, is an empty cell. */
void csv_number(FILE *file, double value, char end);

#endif
