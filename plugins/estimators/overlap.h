/* Which rows have almost no counterpart in another arm, and what marks them out. */
#ifndef ESTIMATORS_OVERLAP_H
#define ESTIMATORS_OVERLAP_H

#include "wording.h"

enum { MOST_TRAITS = 3 };

/* A feature in which the unmatched rows stand out. */
typedef struct {
    const char *name;
    double mean, others;
} trait;

typedef struct {
    int64_t rows, unmatched;
    double share; /* of the rows' weight that is unmatched */
    bool poor;
    int64_t worst; /* the arm that is out of reach most often */
    int64_t trait_count;
    trait traits[MOST_TRAITS];
} overlap;

/* `propensity` is rows x arms. With `shares`, it is about the rows whose share is above 0, and asks
 * only that they could have had the other arms. */
ew_status survey_overlap(writer *out, const ew_rows *rows, const double *propensity,
                         const double *shares, overlap *found);

#endif
