/* A layer's parts as operators, for weights that are tensors themselves. */
#include "nn/tape.h"

#include <string.h>

static void multiply(const ew_tape *tape, ew_product product) {
    if (product.c && product.rows > 0 && product.columns > 0)
        tape->kernels->product(&product);
}

static void dense_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0], *weights = result->inputs[1], *bias = result->inputs[2];
    const int64_t width = result->columns, group = result->rows / bias->rows;
    int32_t written;
    float *gradient = ew_raw_gradient(x, &written);
    multiply(x->tape, (ew_product){x->rows, x->columns, width, result->gradient, weights->values,
                                   .c = gradient, .b_transposed = 1, .accumulate = written});
    multiply(x->tape, (ew_product){x->columns, width, x->rows, x->values, result->gradient,
                                   .c = ew_gradient(weights), .a_transposed = 1, .accumulate = 1});
    gradient = ew_gradient(bias);
    if (gradient && bias->rows == 1)
        x->tape->kernels->add_column_sums(result->gradient, group, width, gradient);
    for (int64_t i = 0; gradient && bias->rows > 1 && i < group; i++)
        x->tape->kernels->add_block(result->gradient + i * width, group * width, bias->rows, width,
                                    gradient, width);
}

const ew_tensor *ew_dense(const ew_tensor *x, const ew_tensor *weights, const ew_tensor *bias) {
    if (!x || !weights || !bias)
        return NULL;
    const int64_t width = weights->columns;
    if (x->columns != weights->rows || bias->columns != width || bias->rows == 0 ||
        x->rows % bias->rows != 0)
        return ew_misfit(x->tape, __func__);
    ew_tensor *result = EW_RESULT(x->rows, width, dense_backward, x, weights, bias);
    if (!result)
        return NULL;
    const int64_t group = x->rows / bias->rows;
    const int shared = bias->rows == 1;
    for (int64_t i = 0; !shared && i < group; i++)
        x->tape->kernels->copy_block(bias->values, width, bias->rows, width,
                                     result->values + i * width, group * width);
    multiply(x->tape, (ew_product){x->rows, width, x->columns, x->values, weights->values,
                                   .bias = shared ? bias->values : NULL, .c = result->values,
                                   .accumulate = !shared});
    return result;
}

static void elu_backward(const ew_tensor *result) {
    const ew_kernels *kernels = result->tape->kernels;
    const int64_t size = ew_size(result);
    float *gradient = ew_gradient(result->inputs[0]);
    kernels->activate_backward(result->values, size, 1, result->gradient);
    if (gradient)
        kernels->add_block(result->gradient, size, 1, size, gradient, size);
}

const ew_tensor *ew_elu(const ew_tensor *x) {
    ew_tensor *result = x ? EW_RESULT(x->rows, x->columns, elu_backward, x) : NULL;
    if (!result)
        return NULL;
    memcpy(result->values, x->values, ew_size(x) * sizeof *x->values);
    x->tape->kernels->activate(result->values, ew_size(x), 0, 1, 0);
    return result;
}

static void multiply_groups(const ew_tensor *x, const ew_tensor *matrices, ew_product product) {
    product.rows = x->rows / matrices->rows;
    product.columns = product.depth = x->columns;
    for (int64_t group = 0; product.c && group < matrices->rows; group++) {
        product.b = matrices->values + group * matrices->columns;
        multiply(x->tape, product);
        product.a += product.rows * x->columns;
        product.c += product.rows * x->columns;
    }
}

static void row_products_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    multiply_groups(
        x, result->inputs[1],
        (ew_product){
            .a = result->gradient, .c = ew_gradient(x), .b_transposed = 1, .accumulate = 1});
}

const ew_tensor *ew_row_products(const ew_tensor *x, const ew_tensor *matrices) {
    if (!x || !matrices)
        return NULL;
    if (matrices->rows == 0 || x->rows % matrices->rows != 0 ||
        matrices->columns != x->columns * x->columns || matrices->needs_gradient)
        return ew_misfit(x->tape, __func__);
    ew_tensor *result = EW_RESULT(x->rows, x->columns, row_products_backward, x, matrices);
    if (result)
        multiply_groups(x, matrices, (ew_product){.a = x->values, .c = result->values});
    return result;
}
