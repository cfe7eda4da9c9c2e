/* The DR-learner: Kennedy (2023), "Towards optimal doubly robust estimation of heterogeneous causal
 * effects". With each arm's outcome m and propensity e cross-fitted,
 *
 *     score(a) = m_a(x) + [t = a] (y - m_a(x)) / e_a(x)
 *     effect   = the regression of score(1) - score(0) */
#include "learner.h"

static const ew_option options[] = {EW_LEARNER_OPTIONS, EW_CROSS_FITTING_OPTIONS};

static double score(const ew_learner_row *row, int arm) {
    return row->expected[arm] +
           row->is[arm] * (row->outcome - row->expected[arm]) / row->propensity[arm];
}

static ew_target difference_of_scores(const ew_learner_row *row) {
    return (ew_target){score(row, 1) - score(row, 0), 1};
}

static const ew_learner_design design = {"drlearner", .target = difference_of_scores};

EW_LEARNER_MODEL(design);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "drlearner",
          .summary = "Regresses each row's doubly robust score for the effect", .vtable = &model,
          EW_OPTIONS(ew_learner_settings, options))
