/* A file of people whose every number is a mark: one that nobody else has, and chance seldom hits.
 */
#ifndef TESTS_PRIVACY_MARKS_H
#define TESTS_PRIVACY_MARKS_H

#include "support/support.h"

enum { PEOPLE = 400, MARKED_COLUMNS = 5 };

/* Writes people.csv, with the covariates a, b and c, a dose d, an outcome y and an arm t. Each call
 * writes other people. */
void plant_marks(void);

/* How many of the numbers written in a text are someone's, to six digits. */
int marks_in_text(const char *content);

/* How many of the numbers in a model file are someone's: as they are, standardised, or as a model
 * keeps the outcome's logarithm. */
typedef struct {
    int doubles, floats;
    int extremes; /* those of either kind that are a column's least or greatest */
} marks_found;

marks_found marks_in_model(const char *path);

#endif
