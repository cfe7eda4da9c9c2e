/* A rule, and the problem that it is to solve. */
#ifndef ESTIMATORS_RULE_TREE_H
#define ESTIMATORS_RULE_TREE_H

#include "bins.h"

#include <stdbool.h>

enum { DEEPEST = 4, ROOT = 1, NODE_LIMIT = 2 << DEEPEST };

/* Zero is a leaf that gives the control. */
typedef struct {
    const binned_feature *by; /* NULL in a leaf */
    int cut;                  /* rows at or below it go to the first child */
    int arm;                  /* of a leaf */
} node;

/* Node k has the children 2k and 2k + 1. Those under a leaf mean nothing. */
typedef struct {
    node nodes[NODE_LIMIT];
} tree;

/* A tally has a number for each arm. The first is the weight of some rows, and each other is their
 * weighted gain from that arm over the control, net of cost. */
enum { WEIGHT = 0 };

typedef struct {
    const ew_rows *rows;
    int64_t arms;
    binned_features features;
    const double *tallies; /* one for each row */
} problem;

typedef struct {
    int64_t count;
    int64_t *rows;
} subset;

static inline const double *tally_of(const problem *task, int64_t row) {
    return task->tallies + row * task->arms;
}

static inline double gain_in(const double *tally, int arm) {
    return arm ? tally[arm] : 0;
}

static inline int leaf_of(const tree *rule, int from, int64_t row) {
    while (rule->nodes[from].by)
        from = 2 * from + (rule->nodes[from].by->bins[row] > rule->nodes[from].cut);
    return from;
}

static inline int arm_of(const tree *rule, int from, int64_t row) {
    return rule->nodes[leaf_of(rule, from, row)].arm;
}

/* What one person like this row gains by the rule. */
static inline double gain_of(const problem *task, const tree *rule, int64_t row) {
    return gain_in(tally_of(task, row), arm_of(rule, ROOT, row)) / tally_of(task, row)[WEIGHT];
}

static inline bool is_under(int at, int ancestor) {
    while (at > ancestor)
        at /= 2;
    return at == ancestor;
}

static inline bool is_in_tree(const tree *rule, int at) {
    return at == ROOT || (rule->nodes[at / 2].by && is_in_tree(rule, at / 2));
}

#endif
