/* The X-learner: Künzel, Sekhon, Bickel and Yu (2019), "Metalearners for estimating heterogeneous
 * treatment effects using machine learning". Each arm's regression m imputes the other's missing
 * outcomes, and the propensity e gives more say to the side whose imputation had more data.
 *
 *     tau1   = the regression of y - m0(x) over the treated
 *     tau0   = the regression of m1(x) - y over the controls
 *     effect = e(x) tau0(x) + (1 - e(x)) tau1(x) */
#include "learner.h"

static const ew_option options[] = {EW_LEARNER_OPTIONS};

static ew_target imputed_effect(const ew_learner_row *row) {
    return (ew_target){
        row->is[1] ? row->outcome - row->expected[0] : row->expected[1] - row->outcome, 1};
}

static const ew_learner_design design = {"xlearner", .by_arm = 1, .target = imputed_effect};

EW_LEARNER_MODEL(design);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "xlearner",
          .summary = "Regresses the effects that each arm's model imputes for the other",
          .vtable = &model, EW_OPTIONS(ew_learner_settings, options))
