/* Maximum mean discrepancy (Gretton et al., 2012): E k(a, a') + E k(b, b') - 2 E k(a, b). */
#include "nn/tape.h"

/* Adds to the gradient of `x`, given that of its inner products with `other`. */
static void inner_backward_side(const ew_tensor *result, const ew_tensor *x, const ew_tensor *other,
                                int32_t transposed) {
    float *gradient = ew_gradient(x);
    if (gradient)
        x->tape->kernels->product(&(ew_product){x->rows, x->columns, other->rows, result->gradient,
                                                other->values, .c = gradient,
                                                .a_transposed = transposed, .accumulate = 1});
}

static void inner_backward(const ew_tensor *result) {
    inner_backward_side(result, result->inputs[0], result->inputs[1], 0);
    inner_backward_side(result, result->inputs[1], result->inputs[0], 1);
}

/* Of each row of `a` with each row of `b`. */
static const ew_tensor *inner_products(const ew_tensor *a, const ew_tensor *b) {
    ew_tensor *result = EW_RESULT(a->rows, b->rows, inner_backward, a, b);
    if (result)
        a->tape->kernels->product(&(ew_product){a->rows, b->rows, a->columns, a->values, b->values,
                                                .c = result->values, .b_transposed = 1});
    return result;
}

static const ew_tensor *mean_kernel(const ew_tensor *a, const ew_tensor *b, double bandwidth) {
    const ew_tensor *lengths =
        ew_add(ew_row_sums(ew_square(a)), ew_reshape(ew_row_sums(ew_square(b)), 1, b->rows));
    const ew_tensor *distances = ew_add(lengths, ew_affine(inner_products(a, b), -2, 0));
    return ew_mean(ew_exp(ew_affine(distances, -0.5 / (bandwidth * bandwidth), 0)));
}

const ew_tensor *ew_linear_mmd(const ew_tensor *a, const ew_tensor *b) {
    if (!a || !b)
        return NULL;
    if (a->columns != b->columns)
        return ew_misfit(a->tape, __func__);
    if (a->rows == 0 || b->rows == 0)
        return ew_filled(a->tape, 1, 1, 0);
    return ew_row_sums(ew_square(ew_subtract(ew_column_means(a), ew_column_means(b))));
}

const ew_tensor *ew_rbf_mmd(const ew_tensor *a, const ew_tensor *b, double bandwidth) {
    if (!a || !b || a->columns != b->columns || a->rows == 0 || b->rows == 0)
        return ew_linear_mmd(a, b);
    const ew_tensor *within = ew_add(mean_kernel(a, a, bandwidth), mean_kernel(b, b, bandwidth));
    return ew_add(within, ew_affine(mean_kernel(a, b, bandwidth), -2, 0));
}
