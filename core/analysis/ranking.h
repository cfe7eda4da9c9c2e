/* Rows in the order of their predicted effects, and the Qini curve that judges that order. */
#ifndef CORE_ANALYSIS_RANKING_H
#define CORE_ANALYSIS_RANKING_H

#include "run/metrics.h"

/* A row's entry for `arm` less its entry for the control, in a table of rows x `arms`. */
static inline double effect_in(const double *table, int64_t arms, int64_t row, int64_t arm) {
    return table[row * arms + arm] - table[row * arms];
}

/* 1 if higher outcomes are better, and otherwise -1. */
double benefit_sign(const ew_schema *schema);

/* Predicted effects this close differ by rounding alone, and count as tied. */
double effect_resolution(const scored_split *scored);

/* Whether the model predicts different effects for different rows. */
bool effects_vary(const scored_split *scored);

typedef struct {
    double key;
    int64_t row;
} ranked_row;

/* From the highest key down. */
void sort_ranked(ranked_row *rows, int64_t count);

/* By `sign` times the predicted effect of `arm`. */
ranked_row *rank_by_effect(const ew_host *host, const estimates *from, int64_t arm, double sign);

enum { QINI_POINTS = 21 };

/* `curve` gets the gain per row from giving `arm` to the top 0%, 5%, ... of rows and the control
 * to the rest. `terms` gets a value for each row, whose mean is the area between the curve and its
 * chord. Tied rows share their scores equally, so their order does not matter. */
void qini(const ew_host *host, const scored_split *scored, int64_t arm, double curve[QINI_POINTS],
          double *terms);

#endif
