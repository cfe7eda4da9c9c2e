/* Sorting rows or columns by a number. */
#ifndef ESTIMATORS_RANKED_H
#define ESTIMATORS_RANKED_H

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    double key;
    int64_t index;
} ranked;

static inline int by_falling_key(const void *a, const void *b) {
    const ranked *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? 1 : -1;
    return (left->index > right->index) - (left->index < right->index);
}

/* From the highest key down. */
static inline void sort_ranked(ranked *items, int64_t count) {
    qsort(items, count, sizeof *items, by_falling_key);
}

#endif
