/* Every operator's gradient against central differences. */
#include "nn/operator.h"
#include "support/support.h"

#include <stdlib.h>

typedef const ew_tensor *const *tensors;

static const int64_t picks[] = {2, 0, 2, 4, 1};
static const int32_t arms[] = {1, 0, 2, 1, 1};

/* Name, expression, whether its inputs must be positive, and their shapes. */
// clang-format off
#define OPERATORS(CASE)                                                                            \
    CASE(add,             ew_add(x[0], x[1]),                      0, {5, 3}, {5, 3})              \
    CASE(add_row,         ew_add(x[0], x[1]),                      0, {5, 11}, {1, 11})            \
    CASE(subtract,        ew_subtract(x[0], x[1]),                 0, {1, 1}, {5, 3})              \
    CASE(multiply,        ew_multiply(x[0], x[1]),                 0, {5, 11}, {5, 1})             \
    CASE(outer_product,   ew_multiply(x[0], x[1]),                 0, {5, 1}, {1, 3})              \
    CASE(divide,          ew_divide(x[0], x[1]),                   1, {5, 3}, {5, 3})              \
    CASE(affine,          ew_affine(x[0], -2, 3),                  0, {5, 3})                      \
    CASE(clamp,           ew_clamp(x[0], -0.5, 0.4),               0, {5, 3})                      \
    CASE(square,          ew_square(x[0]),                         0, {5, 3})                      \
    CASE(root,            ew_sqrt(x[0]),                           1, {5, 3})                      \
    CASE(exponential,     ew_exp(x[0]),                            0, {5, 3})                      \
    CASE(ln,              ew_ln(x[0]),                             1, {5, 3})                      \
    CASE(sigmoid,         ew_sigmoid(x[0]),                        0, {5, 3})                      \
    CASE(softplus,        ew_softplus(x[0]),                       0, {5, 3})                      \
    CASE(concat,          ew_concat(x[0], x[1]),                   0, {5, 9}, {5, 2})              \
    CASE(concat_itself,   ew_concat(x[0], x[0]),                   0, {5, 9})                      \
    CASE(columns,         ew_columns(x[0], 2, 9),                  0, {5, 13})                     \
    CASE(pick_columns,    ew_pick_columns(x[0], picks, 4),         0, {3, 5})                      \
    CASE(reshape,         ew_reshape(x[0], 2, 6),                  0, {4, 3})                      \
    CASE(repeat,          ew_repeat(x[0], 3),                      0, {4, 9})                      \
    CASE(gather,          ew_gather(x[0], picks, 4),               0, {5, 9})                      \
    CASE(scatter,         ew_scatter(x[0], picks, 7),              0, {5, 9})                      \
    CASE(rows_of_arm,     ew_rows_of_arm(x[0], arms, 1),           0, {5, 3})                      \
    CASE(row_sums,        ew_row_sums(x[0]),                       0, {5, 11})                     \
    CASE(used_twice,      ew_multiply(ew_row_sums(x[0]), x[0]),    0, {5, 3})                      \
    CASE(column_means,    ew_column_means(x[0]),                   0, {5, 11})                     \
    CASE(mean,            ew_mean(x[0]),                           0, {5, 3})                      \
    CASE(group_means,     ew_group_means(x[0], 3),                 0, {6, 2})                      \
    CASE(log_sum_exp,     ew_log_sum_exp(x[0], 3),                 0, {6, 2})                      \
    CASE(log_softmax,     ew_log_softmax(x[0]),                    0, {5, 3})                      \
    CASE(gaussian,        ew_gaussian_nll(x[0], x[1], x[2]),       0, {5, 3}, {5, 3}, {1, 3})      \
    CASE(bernoulli,       ew_bernoulli_nll(x[0], x[1]),            0, {5, 3}, {5, 3})              \
    CASE(categorical,     ew_categorical_nll(arms, x[0]),          0, {5, 3})                      \
    CASE(kl,              ew_kl(x[0], x[1], x[2], x[3]),           0, {5, 3}, {5, 3}, {5, 3}, {5, 3}) \
    CASE(kl_standard,     ew_kl_standard(x[0], x[1]),              0, {5, 3}, {5, 3})              \
    CASE(reparameterise,  ew_reparameterise(x[0], x[1]),           0, {5, 3}, {5, 3})              \
    CASE(linear_mmd,      ew_linear_mmd(x[0], x[1]),               0, {5, 3}, {4, 3})              \
    CASE(rbf_mmd,         ew_rbf_mmd(x[0], x[1], 1.5),             0, {10, 9}, {4, 9})
// clang-format on

#define DEFINE(name, formula, ...)                                                                 \
    static const ew_tensor *name##_case(const void *context, tensors x) {                          \
        (void)context;                                                                             \
        return formula;                                                                            \
    }
OPERATORS(DEFINE)

#define ENTRY(name, formula, is_positive, ...)                                                     \
    {#name, {name##_case, .shapes = {__VA_ARGS__}, .positive = (is_positive)}},

static void expect_right(const char *name, ew_gradient_case test) {
    if (test.network)
        cr_assert_eq(ew_network_start(test_host(), test.network, 7), EW_OK);
    for (int portable = 0; portable < 2; portable++) {
        setenv("ELSEWISE_KERNELS", portable ? "portable" : "", 1);
        const double error = ew_gradient_error(test_host(), &test);
        cr_expect_lt(error, 0.005, "the gradient of %s is off by %g", name, error);
    }
}

Test(gradients, operators) {
    static const struct {
        const char *name;
        ew_gradient_case test;
    } cases[] = {OPERATORS(ENTRY)};
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        expect_right(cases[i].name, cases[i].test);
}

static const ew_tensor *apply(const void *layers, tensors x) {
    return ew_apply(layers, x[0]);
}

static const ew_tensor *apply_twice(const void *layers, tensors x) {
    return ew_multiply(ew_apply(layers, x[0]), ew_apply_without_dropout(layers, x[0]));
}

static const ew_tensor *apply_between_data(const void *layers, tensors x) {
    const ew_tensor *data = ew_normal(x[0]->tape, 5, 1);
    return ew_apply(layers, ew_concat(ew_concat(data, x[0]), data));
}

static const ew_tensor *apply_by_arm(const void *heads, tensors x) {
    return ew_apply_by_arm(heads, 4, x[0], arms);
}

static const ew_tensor *times_parameters(const void *parameters, tensors x) {
    return ew_multiply(x[0], ew_parameter_row(x[0]->tape, parameters));
}

Test(gradients, dense_layers) {
    const ew_host *host = test_host();
    ew_network *network = ew_network_new(host);
    const ew_stack_plan plan = {3, 10, 2, 2, .dropout = 0.2, .last_dropout = 0.5};
    const ew_layers *heads[4];
    for (int i = 0; i < 4; i++)
        heads[i] = ew_stack(host, network, plan);
    const ew_layers *parameters = ew_parameters(host, network, 3, 0.5, 0);
    expect_right("a stack", (ew_gradient_case){apply, heads[0], network, .shapes = {{5, 3}}});
    expect_right("reuse", (ew_gradient_case){apply_twice, heads[0], network, .shapes = {{5, 3}}});
    expect_right("a stack on joined columns",
                 (ew_gradient_case){apply_between_data, heads[0], network, .shapes = {{5, 1}}});
    expect_right("heads", (ew_gradient_case){apply_by_arm, heads, network, .shapes = {{5, 3}}});
    expect_right("free parameters",
                 (ew_gradient_case){times_parameters, parameters, network, .shapes = {{5, 3}}});
}

Test(gradients, convolutions) {
    static const struct {
        ew_convolution_plan plan;
        int64_t inputs;
    } cases[] = {
        {{6, 5, 3, 4, .kernel = 3, .stride = 2, .dropout = 0.3}, 90},
        {{4, 4, 1, 9, .kernel = 5, .stride = 1, .linear = 1}, 16},
        {{6, 5, 4, 3, .kernel = 3, .stride = 2, .transposed = 1, .dropout = 0.3}, 36},
        {{4, 4, 2, 1, .kernel = 4, .stride = 2, .transposed = 1, .linear = 1}, 8},
    };
    for (int64_t i = 0; i < EW_COUNT(cases); i++) {
        ew_network *network = ew_network_new(test_host());
        const ew_layers *layer = ew_convolution(test_host(), network, cases[i].plan);
        expect_right(text("convolution %ld", i),
                     (ew_gradient_case){apply, layer, network, .shapes = {{3, cases[i].inputs}}});
    }
}

/* Many images that vary with three numbers, so that there are few differences to take. */
static const ew_tensor *apply_to_many(const void *layers, tensors x) {
    const ew_tensor *images = ew_multiply(ew_repeat(x[0], 333), ew_normal(x[0]->tape, 999, 25));
    return ew_column_means(ew_apply(layers, images));
}

Test(gradients, convolutions_in_groups_of_images) {
    for (int transposed = 0; transposed < 2; transposed++) {
        const int64_t side = transposed ? 9 : 5;
        const ew_convolution_plan plan = {side, side, 1, 1, 3, 2, transposed, .dropout = 0.3};
        ew_network *network = ew_network_new(test_host());
        const ew_layers *layer = ew_convolution(test_host(), network, plan);
        expect_right("a convolution of many images",
                     (ew_gradient_case){apply_to_many, layer, network, {{3, 1}}, .positive = 1});
    }
}

static const ew_tensor *half_stopped(const void *context, tensors x) {
    (void)context;
    return ew_add(x[0], ew_stop_gradient(x[0]));
}

Test(gradients, the_check_notices_a_missing_half) {
    const ew_gradient_case test = {half_stopped, .shapes = {{5, 3}}};
    cr_expect_float_eq(ew_gradient_error(test_host(), &test), 0.5, 0.001);
}
