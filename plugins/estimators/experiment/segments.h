/* The outcome's effect in each group of the columns that the user names. */
#ifndef EXPERIMENT_SEGMENTS_H
#define EXPERIMENT_SEGMENTS_H

#include "comparison.h"

/* Refuses a column that is no covariate, or that puts one unit in two groups. */
ew_status validate_segments(const ew_host *host, const unit_set *units, ew_texts columns);

/* A column that differs between the arms gets a warning, and no estimates. */
ew_status give_segments(experiment *study, const metric *outcome, ew_texts columns);

#endif
