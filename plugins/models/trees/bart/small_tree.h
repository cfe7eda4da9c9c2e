/* Most of BART's trees have few leaves. For those, one pass over the rows does the work of two
 * calls of the kernel `add` and two of `tally`. */
#ifndef BART_SMALL_TREE_H
#define BART_SMALL_TREE_H

#include "../kernels.h"

enum { SMALL_TREE = 4 }; /* leaves, at most, in each of a pass's three trees */

/* Arrays of rows are padded, and those of values hold SMALL_TREE at least. */
typedef struct {
    int64_t count;
    float *sums; /* each gains the value of its leaf in the earlier tree and in this one */
    const float *earlier_values, *values;
    const uint8_t *earlier_leaves, *leaves, *other_leaves;
    int32_t leaf_count;
    int32_t other_first, other_count; /* which of `other_leaves` to tally: fewer than SMALL_TREE */
} small_pass;

typedef struct {
    double sums[SMALL_TREE];
    ew_tally others[SMALL_TREE - 1]; /* from `other_first` */
} small_tallies;

/* It sums in float, so give it a few thousand rows at a time. */
typedef void small_tree_kernel(const small_pass *pass, small_tallies *tallies);

/* NULL if this processor has none. */
small_tree_kernel *best_small_tree_kernel(void);

#endif
