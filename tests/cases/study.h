/* Generated files, most of which vary one plain study. */
#ifndef TESTS_CASES_STUDY_H
#define TESTS_CASES_STUDY_H

#include <elsewise/sdk/random.h>
#include <math.h>

#include "support.h"

enum { SEEDS = 3, PLAIN_ROWS = 1500 };

/* A row of the plain study, in which `a` confounds an effect of 2. */
typedef struct {
    int row, t;
    double a, b, y;
    ew_random *random;
} person;

/* Gives a row's line, without its end. */
typedef const char *row_writer(person *who);

const char *write_study(const char *header, int rows, int seed, row_writer *write);

/* "a,b,t,y", and the same with more cells before "t". */
const char *plain(person *who);
const char *with_more(const person *who, const char *cells);

int coin(const person *who, double chance);
int chosen(const person *who, double pull); /* 1 with a chance that rises with `pull` */
int one_of(const person *who, int count);   /* from 0 */
double between(const person *who, double low, double high);
double noise(const person *who);

/* A normal draw that is the same for all of a group's rows. `trait` tells its draws apart. */
double trait_of(int group, int trait);

/* The moment that many days after the start of 2015, a Thursday, as strftime writes it. */
const char *day_of(double days, const char *format);

#endif
