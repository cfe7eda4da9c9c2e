/* One tree of the sum, its prior, and the moves that the sampler proposes. */
#ifndef BART_TREE_H
#define BART_TREE_H

#include "../kernels.h"
#include <elsewise/sdk/random.h>

/* Leaves are numbered from left to right, so split k parts leaves `from` to `to - 1` from leaves
 * `to` to `ends[k] - 1`. A split comes after its ancestors. All zeros is a stump. */
typedef struct {
    int32_t split_count;
    ew_tree_split splits[EW_MAX_LEAVES - 1];
    int32_t ends[EW_MAX_LEAVES - 1];
} tree;

typedef struct {
    int64_t width, usable; /* columns, and those of them that have a cut */
    const int32_t *cut_counts;
    double split_chance[EW_MAX_LEAVES], log_stop_chance[EW_MAX_LEAVES]; /* by depth */
} tree_prior;

/* A move replaces leaves `first` to `old_end - 1` with leaves `first` to `new_end - 1`. */
typedef struct {
    int32_t first, old_end, new_end;
    double log_odds; /* of the Metropolis-Hastings ratio, but for the likelihood */
} tree_move;

/* A node that has a cut left splits with chance base (1 + depth)^-power, on a column and then a
 * cut drawn evenly from those left. */
tree_prior tree_prior_new(const int32_t *cut_counts, int64_t width, double base, double power);

void tree_copy(const tree *source, tree *copy);

/* Gives 0 if the move drawn cannot be made, which counts as a rejection. */
int tree_propose(const tree_prior *prior, const tree *current, ew_random *random, tree *proposed,
                 tree_move *move);

#endif
