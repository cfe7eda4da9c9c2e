/* From the search's trees to one that is no more intricate than the rows can show to be of use. */
#ifndef ESTIMATORS_RULE_LEARN_H
#define ESTIMATORS_RULE_LEARN_H

#include "tree.h"

/* The rule treats at most the share `budget` of `rows`, whose order is lost. */
ew_status learn_rule(const ew_host *host, const problem *task, subset rows, int depth,
                     double budget, tree *rule);

#endif
