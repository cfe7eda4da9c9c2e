/* One tree, fitted to the gradients of the loss. */
#ifndef BOOSTING_TREE_H
#define BOOSTING_TREE_H

#include "../histogram.h"
#include "training.h"

typedef struct {
    const training *data;
    int64_t depth;
    ew_leaf_rule rule;
    float learning_rate;

    /* Space for one tree at a time. */
    ew_moments *values, *histograms, *by_arm;
    int32_t *rows;
    float *gains, *chances;
} planter;

/* Its histograms are as large as those of `widest`. */
ew_status planter_prepare(const ew_host *host, const ew_coarse *widest, planter *work);
void planter_release(const ew_host *host, const planter *work);

typedef struct {
    row_range window, skipped; /* its rows are those of the first that are not of the second */
    const ew_coarse *columns;  /* not the arms' dummies, if those are many */
    float *column_gains;       /* each is raised to the most that its column offered any leaf */
    const float *scores;
} tree_request;

/* Gives the number of splits. */
int32_t grow_tree(const planter *work, const tree_request *request, ew_tree_split *splits,
                  float *values);

#endif
