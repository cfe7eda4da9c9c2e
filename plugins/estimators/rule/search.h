/* The exhaustive search for the best subtree of one or two levels, within a budget. */
#ifndef ESTIMATORS_RULE_SEARCH_H
#define ESTIMATORS_RULE_SEARCH_H

#include "tree.h"

/* Both are weights of rows. */
typedef struct {
    double most_treated; /* may be infinite */
    double least_leaf;
} limits;

/* Replaces the node `at`, which `rows` reach. It tries only some of each feature's cuts. */
ew_status search_subtree(const ew_host *host, const problem *task, subset rows, int levels,
                         limits within, tree *rule, int at);

#endif
