/* Boosted trees on top of the start, with their number chosen by cross-validation. */
#ifndef BOOSTING_GROW_H
#define BOOSTING_GROW_H

#include "training.h"

typedef struct {
    int64_t rounds, depth, leaf_rows, patience;
    double learning_rate;
} growth_settings;

/* Splits and values run on from one tree to the next. */
typedef struct {
    int64_t tree_count, split_count; /* there are as many values as both together */
    uint8_t *split_counts;
    ew_tree_split *splits;
    float *values;
} tree_list;

ew_status tree_list_new(const ew_host *host, int64_t trees, int64_t splits, tree_list *list);

/* `scores` are the start's. Gives the mean squared error, or deviance, of held-out rows. */
ew_status grow_trees(const ew_host *host, const training *data, const growth_settings *settings,
                     const float *scores, tree_list *list, double *mean_loss);

#endif
