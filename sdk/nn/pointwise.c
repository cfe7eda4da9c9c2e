/* Operators that work element by element. Their formulas, with their slopes, are in kernels.c. */
#include "nn/pointwise.h"

static void stretch_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    const ew_kernels *kernels = x->tape->kernels;
    float *gradient = ew_gradient(x);
    if (!gradient)
        return;
    if (ew_size(x) == 1)
        kernels->add_row_sums(result->gradient, 1, ew_size(result), gradient);
    else if (x->rows < result->rows)
        kernels->add_column_sums(result->gradient, result->rows, result->columns, gradient);
    else if (result->rows > 0)
        kernels->add_row_sums(result->gradient, result->rows, result->columns, gradient);
}

static const ew_tensor *stretch(const ew_tensor *x, int64_t rows, int64_t columns) {
    if (x->rows == rows && x->columns == columns)
        return x;
    ew_tensor *result = EW_RESULT(rows, columns, stretch_backward, x);
    if (!result)
        return NULL;
    if (ew_size(x) == 1)
        x->tape->kernels->spread_rows(x->values, 1, rows * columns, result->values);
    else if (x->rows != rows)
        x->tape->kernels->copy_block(x->values, 0, rows, columns, result->values, columns);
    else
        x->tape->kernels->spread_rows(x->values, rows, columns, result->values);
    return result;
}

static void pointwise_backward(const ew_tensor *result) {
    const ew_pointwise *job = result->saved;
    for (int i = 0; i < EW_MOST_ARGUMENTS; i++) {
        float *gradient = job->slopes[i] ? ew_gradient(result->inputs[i]) : NULL;
        if (gradient)
            result->tape->kernels->add_products(result->gradient, job->slopes[i], job->count,
                                                gradient);
    }
}

/* Sizes fit if they are equal, or one of them is 1. */
static int join_size(int64_t *size, int64_t other) {
    *size = *size == 1 ? other : *size;
    return other == 1 || other == *size;
}

const ew_tensor *ew_apply_formula(const char *name, ew_pointwise plan, const ew_tensor **inputs,
                                  int64_t count) {
    int64_t rows = 1, columns = 1;
    for (int64_t i = 0; i < count; i++) {
        if (!inputs[i])
            return NULL;
        if (!join_size(&rows, inputs[i]->rows) || !join_size(&columns, inputs[i]->columns))
            return ew_misfit(inputs[i]->tape, name);
    }
    for (int64_t i = 0; i < count; i++)
        inputs[i] = stretch(inputs[i], rows, columns);
    ew_tensor *result = ew_result(rows, columns, pointwise_backward, inputs, count);
    ew_pointwise *job = result ? EW_SCRATCH(result->tape, ew_pointwise, 1) : NULL;
    if (!job)
        return NULL;
    *job = plan;
    job->count = ew_size(result);
    job->values = result->values;
    for (int64_t i = 0; i < count; i++) {
        job->arguments[i] = inputs[i]->values;
        if (inputs[i]->needs_gradient)
            job->slopes[i] = EW_SCRATCH(result->tape, float, job->count);
    }
    result->tape->kernels->pointwise(job);
    result->saved = job;
    return result;
}

const ew_tensor *ew_add(const ew_tensor *a, const ew_tensor *b) {
    return POINTWISE(EW_ADD, a, b);
}

const ew_tensor *ew_subtract(const ew_tensor *a, const ew_tensor *b) {
    return POINTWISE(EW_SUBTRACT, a, b);
}

const ew_tensor *ew_multiply(const ew_tensor *a, const ew_tensor *b) {
    return POINTWISE(EW_MULTIPLY, a, b);
}

const ew_tensor *ew_divide(const ew_tensor *a, const ew_tensor *b) {
    return POINTWISE(EW_DIVIDE, a, b);
}

const ew_tensor *ew_affine(const ew_tensor *x, double factor, double offset) {
    const ew_pointwise plan = {EW_AFFINE, .constants = {(float)factor, (float)offset}};
    return ew_apply_formula(__func__, plan, &x, 1);
}

const ew_tensor *ew_clamp(const ew_tensor *x, double low, double high) {
    const ew_pointwise plan = {EW_CLAMP, .constants = {(float)low, (float)high}};
    return ew_apply_formula(__func__, plan, &x, 1);
}

const ew_tensor *ew_square(const ew_tensor *x) {
    return POINTWISE(EW_SQUARE, x);
}

const ew_tensor *ew_sqrt(const ew_tensor *x) {
    return POINTWISE(EW_SQRT, x);
}

const ew_tensor *ew_exp(const ew_tensor *x) {
    return POINTWISE(EW_EXP, x);
}

const ew_tensor *ew_ln(const ew_tensor *x) {
    return POINTWISE(EW_LN, x);
}

const ew_tensor *ew_sigmoid(const ew_tensor *x) {
    return POINTWISE(EW_SIGMOID, x);
}

const ew_tensor *ew_softplus(const ew_tensor *x) {
    return POINTWISE(EW_SOFTPLUS, x);
}
