/* A rule in the file's own column names and units. */
#ifndef ESTIMATORS_RULE_SHOW_H
#define ESTIMATORS_RULE_SHOW_H

#include "../wording.h"
#include "tree.h"

#define RULE_SECTION "Who should get what"

/* Draws the tree, lists its leaves in rules.csv, and gives the estimate `share`. A rule is
 * `confirmed` if it beat treating everyone alike on rows that it had not seen. */
ew_status show_rule(writer *out, const problem *task, const tree *rule, bool confirmed);

#endif
