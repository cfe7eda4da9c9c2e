/* The treatment's coefficient in one least-squares regression on it and all the covariates, with no
 * cross-fitting and no shrinkage. Its sensitivity is that of Cinelli and Hazlett (2020). */
#ifndef SENSITIVITY_LEAST_SQUARES_H
#define SENSITIVITY_LEAST_SQUARES_H

#include "../effect.h"

ew_status validate_least_squares(const ew_host *host, const ew_rows *rows);

ew_status score_least_squares(const ew_host *host, const ew_question *question, int64_t arm,
                              effect_scores *effect);

#endif
