/* Whether the arms have the sizes that were planned. If not, something other than chance chose who
 * is in the file, and no comparison can be trusted. */
#ifndef EXPERIMENT_SPLIT_H
#define EXPERIMENT_SPLIT_H

#include "units.h"

#define CHECKS_SECTION "The randomisation"

/* A test of the randomisation fails below this. */
static const double BEYOND_CHANCE = 0.001;

/* Fills in each arm's planned share: as given, or else by the known chances, or else even. */
ew_status read_split(const ew_host *host, const unit_set *units, ew_keyed_texts given,
                     double **shares);

/* It counts what was drawn by lot: the clusters if each is in one arm, and otherwise the units. */
typedef struct {
    const char *noun;
    double *counts, total;
    const double *shares;
    double p_value;
    double sizes_p; /* that such clusters have the same mean size in each arm */
    bool is_off;
} split_test;

/* `room` has a value for each unit. */
ew_status test_split(writer *out, const unit_set *units, const double *shares, double *room,
                     split_test *found);

/* Gives `split_p`, a table and, if the split is off, a blocking finding. */
ew_status tell_split(writer *out, const unit_set *units, const split_test *found);

/* Warns if the arms differ in how many lack `name`, out of `lacking` and `having` for each. */
void test_missing(writer *out, const char *name, const double *lacking, const double *having);

#endif
