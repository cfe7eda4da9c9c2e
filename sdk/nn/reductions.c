/* Sums and means, in plain and in log space. */
#include "nn/tape.h"

#include <math.h>
#include <string.h>

static ew_tensor *zeroed(ew_tensor *result) {
    if (result)
        memset(result->values, 0, ew_size(result) * sizeof *result->values);
    return result;
}

static void row_sums_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    int32_t already_written;
    float *gradient = ew_raw_gradient(x, &already_written);
    if (gradient && !already_written)
        x->tape->kernels->spread_rows(result->gradient, x->rows, x->columns, gradient);
    else if (gradient)
        for (int64_t i = 0; i < x->rows; i++)
            for (int64_t j = 0; j < x->columns; j++)
                gradient[i * x->columns + j] += result->gradient[i];
}

const ew_tensor *ew_row_sums(const ew_tensor *x) {
    if (!x || x->columns == 1)
        return x;
    ew_tensor *result = zeroed(EW_RESULT(x->rows, 1, row_sums_backward, x));
    if (result)
        x->tape->kernels->add_row_sums(x->values, x->rows, x->columns, result->values);
    return result;
}

static void group_sums_backward(const ew_tensor *result) {
    const ew_tensor *x = result->inputs[0];
    float *gradient = ew_gradient(x);
    for (int64_t i = 0; gradient && i < result->rows; i++) {
        const int64_t group = x->rows / result->rows;
        x->tape->kernels->add_block(result->gradient + i * x->columns, 0, group, x->columns,
                                    gradient + i * group * x->columns, x->columns);
    }
}

static const ew_tensor *group_sums(const ew_tensor *x, int64_t groups, int64_t group) {
    ew_tensor *result = zeroed(EW_RESULT(groups, x->columns, group_sums_backward, x));
    if (result && x->columns == 1)
        x->tape->kernels->add_row_sums(x->values, groups, group, result->values);
    else if (result)
        for (int64_t i = 0; i < groups; i++)
            x->tape->kernels->add_column_sums(x->values + i * group * x->columns, group, x->columns,
                                              result->values + i * x->columns);
    return result;
}

const ew_tensor *ew_column_means(const ew_tensor *x) {
    return x ? ew_affine(group_sums(x, 1, x->rows), x->rows ? 1.0 / x->rows : 0, 0) : NULL;
}

const ew_tensor *ew_mean(const ew_tensor *x) {
    return x ? ew_column_means(ew_reshape(x, ew_size(x), 1)) : NULL;
}

static const ew_tensor *in_groups(const ew_tensor *x, int64_t group, const char *name) {
    return x && (group < 1 || x->rows % group != 0) ? ew_misfit(x->tape, name) : x;
}

const ew_tensor *ew_group_means(const ew_tensor *x, int64_t group) {
    if (!in_groups(x, group, __func__))
        return NULL;
    return ew_affine(group_sums(x, x->rows / group, group), 1.0 / group, 0);
}

/* A shift that keeps exponentials in range. It cancels, so it needs no gradient. */
static const ew_tensor *group_maxima(const ew_tensor *x, int64_t group) {
    ew_tensor *maxima = ew_leaf(x->tape, x->rows / group, x->columns);
    for (int64_t i = 0; maxima && i < maxima->rows; i++)
        for (int64_t j = 0; j < x->columns; j++) {
            const float *member = x->values + i * group * x->columns + j;
            float most = -INFINITY;
            for (int64_t k = 0; k < group; k++, member += x->columns)
                most = *member > most ? *member : most;
            maxima->values[i * x->columns + j] = most;
        }
    return maxima;
}

const ew_tensor *ew_log_sum_exp(const ew_tensor *x, int64_t group) {
    if (!in_groups(x, group, __func__))
        return NULL;
    const ew_tensor *shift = group_maxima(x, group);
    const ew_tensor *terms = ew_exp(ew_subtract(x, ew_repeat(shift, group)));
    return terms ? ew_add(ew_ln(group_sums(terms, x->rows / group, group)), shift) : NULL;
}
