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

typedef struct {
    tree_list trees; /* the folds' in turn */
    int64_t kept;    /* those that helped, from the first */
    float *held_out; /* each judged row's score, from the fold that never saw it */
} boosted;

/* `fold_scores`, folds x stride, are where each fold starts, and are overwritten. `fit` comes
 * zeroed. Growth stops early if it has no hope of reaching the held-out loss `rival`. */
ew_status grow_trees(const ew_host *host, const training *data, const growth_settings *settings,
                     float *fold_scores, double rival, boosted *fit);
void boosted_release(const ew_host *host, const boosted *fit);

/* The kept trees of two fits, averaged over folds, with `weight` on the first fit. */
ew_status blend_trees(const ew_host *host, const training *data, const boosted fits[2],
                      float weight, tree_list *list);

/* Summed over the judged rows: squared error, or deviance. */
double held_out_loss(const training *data, const float *scores);

#endif
