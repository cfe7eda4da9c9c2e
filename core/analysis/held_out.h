/* Judging a model's individual effects by the AIPW scores of rows that it never saw. With several
 * arms, each metric pools every arm's effect against the control. docs/analysis.md defines them. */
#ifndef CORE_ANALYSIS_HELD_OUT_H
#define CORE_ANALYSIS_HELD_OUT_H

#include "run/metrics.h"

/* `scored` needs its `robust_scores`. Whatever the model is compared with is chosen by
 * `training_means`, the mean score of each arm over the training rows. */
void judge_held_out(const ew_host *host, const scored_split *scored, const double *training_means,
                    json_t *metrics, json_t *plots);

#endif
