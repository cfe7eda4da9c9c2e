/* What the parts of the x86 matrix product share. */
#ifndef SDK_NN_PRODUCT_H
#define SDK_NN_PRODUCT_H

#include <stdint.h>

enum { BLOCK_DEPTH = 256 };

/* Part of a product. An element of a factor lies at the sum of its indices times their strides. */
typedef struct {
    int64_t rows, columns, depth;
    const float *a, *b;
    int64_t a_row, a_depth, b_depth, b_column;
    const float *start; /* what the sums start from: the bias, c itself, or NULL for zeros */
    int64_t start_row;
    float *c;
    int64_t c_row;
} block;

/* For one or two columns, where `a` is not transposed. */
void ew_narrow_panel(const block *p);

#endif
