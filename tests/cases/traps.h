/* The kinds of file on which acting on a guess, or only warning, once gave a wrong answer. */
#ifndef TESTS_CASES_TRAPS_H
#define TESTS_CASES_TRAPS_H

#include "study.h"

typedef struct {
    const char *header;
    int rows;
    row_writer *write;
    double truth, widest; /* of its interval */
} trap;

/* Real values that look like errors. */
extern const trap annual_plan, large_contracts, total_losses, plan_price;

/* Confounders that look like leaks, ids or clusters. */
extern const trap salary_before, owner_before, age_group, student_num, hospitals;

/* Confounders that a model of the columns would miss. */
extern const trap siblings, night_shift, missing_lab;

/* Columns that are part of the design. */
extern const trap survey_weight, counted_rows, crossed_clusters, funnel;

static inline const char *write_trap(const trap *kind, int seed) {
    return write_study(kind->header, kind->rows, seed, kind->write);
}

#endif
