/* Whether the covariates jump at the cutoff, and what those that do not can take from the noise. */
#ifndef DISCONTINUITY_COVARIATES_H
#define DISCONTINUITY_COVARIATES_H

#include "assignment.h"
#include "jump.h"

typedef struct {
    int64_t feature;
    ew_estimate jump;
    double deviation; /* of its values near the cutoff */
    bool jumps;       /* beyond chance, with an allowance for the number of covariates */
    bool adjusts;     /* the user listed it, and it does not jump */
} covariate;

/* Those that vary near the cutoff, and do more than restate the side. The least balanced are first.
 */
typedef struct {
    int64_t count, adjusting;
    covariate *items;
    double p_value; /* Bonferroni's, for them all */
} balance;

ew_status check_balance(const ew_host *host, const assignment *rule, const contrast *across,
                        balance *found);

typedef struct {
    variables values;
    double inflation; /* of a variance, for the coefficients that were fitted */
    bool made;        /* it is not, where the rows near the cutoff are too few for so many */
} adjusted;

/* Takes out the covariates' part, with the same coefficients on both sides (Calonico, Cattaneo,
 * Farrell and Titiunik 2019). */
ew_status adjust(const ew_host *host, const assignment *rule, const contrast *across,
                 const balance *by, adjusted *result);

/* The jump in the share of rows that lack an outcome. Its p-value is 0 if none does. */
ew_status check_attrition(const ew_host *host, const assignment *rule, const contrast *across,
                          ew_estimate *jump);

#endif
