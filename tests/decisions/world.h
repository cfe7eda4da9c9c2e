/* Simulated studies with the columns t, y, age, x and region, and what `predict` says of them. */
#ifndef TESTS_DECISIONS_WORLD_H
#define TESTS_DECISIONS_WORLD_H

#include "support/support.h"

#include <stdbool.h>

enum { NORTH, SOUTH, WEST };

typedef struct {
    int age;  /* 20 to 69 */
    double x; /* -2 to 2 */
    int region;
} person;

/* Zero gives each member its usual value. x raises the odds of treatment, and noise is standard. */
typedef struct {
    int64_t rows;
    double (*effect)(person who, int arm);
    int arms;
    bool binary;       /* with a chance of 0.3 under the control */
    double gamma;      /* of a hidden flag that raises the outcome, for two arms */
    bool ages_missing; /* a tenth of them */
    const char *(*more)(person who, int64_t row); /* the cells of the columns w and c */
} world;

typedef struct {
    const char *path;
    person *people;
} study;

study make_study(world wanted);

/* `options` go in the dataset's `with`. Gives the results folder. */
const char *run_on(study made, const char *options, const char *rest);

/* The cells under one heading of CSV text that has no quotes, ending with NULL. */
const char **cells_of(const char *csv, const char *heading);
double *numbers_of(const char *csv, const char *heading);

const char *succeeded(outcome run);
void assert_refused(outcome run, const char *message);

#define LINEAR "aipw: off\nmodels: {m: linear}\n"

#endif
