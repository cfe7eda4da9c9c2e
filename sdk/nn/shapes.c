/* Operators that only move values. */
#include "nn/tape.h"

#include <string.h>

/* Gives `result` a copy of `count` indices below `limit`, for its backward pass. */
static ew_tensor *with_indices(ew_tensor *result, const int64_t *indices, int64_t count,
                               int64_t limit, const char *name) {
    int64_t *copy = result ? EW_SCRATCH(result->tape, int64_t, count) : NULL;
    if (!copy)
        return NULL;
    for (int64_t i = 0; i < count; i++) {
        if (!indices || indices[i] < 0 || indices[i] >= limit)
            return ew_misfit(result->tape, name);
        copy[i] = indices[i];
    }
    result->saved = copy;
    return result;
}

/* Passes a block of a result's gradient to an input of the block's shape. */
static void pass_back(const ew_tensor *input, const float *block, int64_t stride) {
    const ew_kernels *kernels = input->tape->kernels;
    int32_t already_written;
    float *gradient = ew_raw_gradient(input, &already_written);
    if (gradient)
        (already_written ? kernels->add_block : kernels->copy_block)(
            block, stride, input->rows, input->columns, gradient, input->columns);
}

void ew_concat_backward(const ew_tensor *result) {
    pass_back(result->inputs[0], result->gradient, result->columns);
    pass_back(result->inputs[1], result->gradient + result->inputs[0]->columns, result->columns);
}

const ew_tensor *ew_concat(const ew_tensor *left, const ew_tensor *right) {
    if (!left || !right)
        return NULL;
    if (left->rows != right->rows)
        return ew_misfit(left->tape, __func__);
    if (left->columns == 0 || right->columns == 0)
        return left->columns == 0 ? right : left;
    const int64_t rows = left->rows, columns = left->columns + right->columns;
    ew_tensor *result = EW_RESULT(rows, columns, ew_concat_backward, left, right);
    if (!result)
        return NULL;
    const ew_kernels *kernels = left->tape->kernels;
    kernels->copy_block(left->values, left->columns, rows, left->columns, result->values, columns);
    kernels->copy_block(right->values, right->columns, rows, right->columns,
                        result->values + left->columns, columns);
    return result;
}

static void columns_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    const int64_t *first = result->saved;
    float *gradient = ew_gradient(x);
    if (gradient)
        x->tape->kernels->add_block(result->gradient, result->columns, x->rows, result->columns,
                                    gradient + *first, x->columns);
}

const ew_tensor *ew_columns(const ew_tensor *x, int64_t first, int64_t count) {
    if (!x || (first == 0 && count == x->columns))
        return x;
    ew_tensor *result = with_indices(EW_RESULT(x->rows, count, columns_backward, x), &first, 1,
                                     x->columns - count + 1, __func__);
    if (result)
        x->tape->kernels->copy_block(x->values + first, x->columns, x->rows, count, result->values,
                                     count);
    return result;
}

static void pick_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    const int64_t *columns = result->saved;
    float *gradient = ew_gradient(x);
    for (int64_t i = 0; gradient && i < x->rows; i++)
        for (int64_t j = 0; j < result->columns; j++)
            gradient[i * x->columns + columns[j]] += result->gradient[i * result->columns + j];
}

const ew_tensor *ew_pick_columns(const ew_tensor *x, const int64_t *columns, int64_t count) {
    if (!x)
        return NULL;
    ew_tensor *result = with_indices(EW_RESULT(x->rows, count, pick_backward, x), columns, count,
                                     x->columns, __func__);
    for (int64_t i = 0; result && i < x->rows; i++)
        for (int64_t j = 0; j < count; j++)
            result->values[i * count + j] = x->values[i * x->columns + columns[j]];
    return result;
}

/* A second tensor over the values of `x`. */
static ew_tensor *view(const ew_tensor *x, int64_t rows, int64_t columns, ew_backward *backward) {
    ew_tensor *result = x ? EW_RESULT(0, columns, backward, x) : NULL;
    if (result) {
        result->rows = rows;
        result->values = x->values;
    }
    return result;
}

void ew_pass_gradient(const ew_tensor *result) {
    pass_back(result->inputs[0], result->gradient, result->inputs[0]->columns);
}

const ew_tensor *ew_reshape(const ew_tensor *x, int64_t rows, int64_t columns) {
    if (x && (rows < 0 || (double)rows * columns != ew_size(x)))
        return ew_misfit(x->tape, __func__);
    return view(x, rows, columns, ew_pass_gradient);
}

const ew_tensor *ew_stop_gradient(const ew_tensor *x) {
    ew_tensor *result = view(x, ew_row_count(x), ew_column_count(x), NULL);
    if (result)
        result->needs_gradient = 0;
    return result;
}

static void repeat_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    const int64_t times = x->rows > 0 ? result->rows / x->rows : 0;
    float *gradient = ew_gradient(x);
    for (int64_t copy = 0; gradient && copy < times; copy++)
        x->tape->kernels->add_block(result->gradient + copy * x->columns, times * x->columns,
                                    x->rows, x->columns, gradient, x->columns);
}

const ew_tensor *ew_repeat(const ew_tensor *x, int64_t times) {
    if (!x || times == 1)
        return x;
    ew_tensor *result = EW_RESULT(x->rows * times, x->columns, repeat_backward, x);
    for (int64_t i = 0; result && i < x->rows; i++)
        x->tape->kernels->copy_block(x->values + i * x->columns, 0, times, x->columns,
                                     result->values + i * times * x->columns, x->columns);
    return result;
}

/* Adds one row for each row of `listed`, whose saved indices place it on one side or the other. */
static void add_rows(const ew_tensor *listed, int64_t count, const float *from, float *to,
                     int indexes_from) {
    const int64_t *rows = listed->saved, columns = listed->columns;
    for (int64_t i = 0; to && i < count; i++)
        listed->tape->kernels->add_block(from + (indexes_from ? rows[i] : i) * columns, 0, 1,
                                         columns, to + (indexes_from ? i : rows[i]) * columns, 0);
}

static void gather_backward(const ew_tensor *result) {
    add_rows(result, result->rows, result->gradient, ew_gradient(result->inputs[0]), 0);
}

const ew_tensor *ew_gather(const ew_tensor *x, const int64_t *rows, int64_t count) {
    if (!x)
        return NULL;
    ew_tensor *result = with_indices(EW_RESULT(count, x->columns, gather_backward, x), rows, count,
                                     x->rows, __func__);
    for (int64_t i = 0; result && i < count; i++)
        memcpy(result->values + i * x->columns, x->values + rows[i] * x->columns,
               x->columns * sizeof *x->values);
    return result;
}

static void scatter_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    add_rows(result, x->rows, result->gradient, ew_gradient(x), 1);
}

const ew_tensor *ew_scatter(const ew_tensor *x, const int64_t *rows, int64_t count) {
    if (!x)
        return NULL;
    ew_tensor *result = with_indices(EW_RESULT(count, x->columns, scatter_backward, x), rows,
                                     x->rows, count, __func__);
    if (result) {
        memset(result->values, 0, ew_size(result) * sizeof *result->values);
        add_rows(result, x->rows, x->values, result->values, 0);
    }
    return result;
}

const int64_t *ew_list_arm(const ew_tensor *x, const int32_t *arms, int32_t arm, int64_t *count) {
    if (!arms)
        ew_misfit(x->tape, "an operator that takes arms");
    int64_t *rows = EW_SCRATCH(x->tape, int64_t, x->rows);
    *count = 0;
    for (int64_t i = 0; rows && arms && i < x->rows; i++) {
        rows[*count] = i;
        *count += arms[i] == arm;
    }
    return rows;
}

const ew_tensor *ew_rows_of_arm(const ew_tensor *x, const int32_t *arms, int32_t arm) {
    int64_t count;
    const int64_t *rows = x ? ew_list_arm(x, arms, arm, &count) : NULL;
    return rows ? ew_gather(x, rows, count) : NULL;
}

const ew_tensor *ew_shuffle_rows(const ew_tensor *x) {
    int64_t *order = x ? EW_SCRATCH(x->tape, int64_t, x->rows) : NULL;
    if (!order)
        return NULL;
    ew_random_order(&x->tape->random, order, x->rows);
    return ew_gather(x, order, x->rows);
}
