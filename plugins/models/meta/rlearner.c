/* The R-learner: Nie and Wager (2021), "Quasi-oracle estimation of heterogeneous treatment
 * effects". With the propensity e and the mean outcome m = (1 - e) m0 + e m1 cross-fitted,
 *
 *     loss = (y - m(x) - (t - e(x)) effect(x))^2
 *
 * which is a regression of (y - m) / (t - e) with the weights (t - e)^2. With more arms, each is
 * set against the control on the rows of those two. */
#include "learner.h"

static const ew_option options[] = {EW_LEARNER_OPTIONS, EW_CROSS_FITTING_OPTIONS};

static ew_target ratio_of_residuals(const ew_learner_row *row) {
    const double e = row->propensity[1] / (row->propensity[0] + row->propensity[1]);
    const double m = (1 - e) * row->expected[0] + e * row->expected[1];
    const double residual = row->is[1] - e;
    return (ew_target){(row->outcome - m) / residual,
                       row->is[0] || row->is[1] ? residual * residual : 0};
}

static const ew_learner_design design = {"rlearner", .target = ratio_of_residuals};

EW_LEARNER_MODEL(design);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "rlearner",
          .summary = "Regresses the outcome's residual on the treatment's", .vtable = &model,
          EW_OPTIONS(ew_learner_settings, options))
