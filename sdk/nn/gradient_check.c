/* Compares the backward pass with central differences. */
#include "nn/network.h"

#include <math.h>
#include <string.h>

enum { INPUT_SEED = 1, NOISE_SEED = 2, WEIGHT_SEED = 3 };

/* Large enough to stand clear of float32's rounding. */
static const float nudge = 0x1p-8F;

typedef struct {
    const ew_gradient_case *test;
    ew_tape *tape;
    const ew_tensor *inputs[EW_MOST_INPUTS];
} check;

/* The expression's elements get unequal weights, so that no two errors cancel. */
static const ew_tensor *weighted_expression(const check *c) {
    ew_tape_rewind(c->tape);
    c->tape->random = ew_random_from(NOISE_SEED);
    const ew_tensor *value = c->test->evaluate(c->test->context, c->inputs);
    c->tape->random = ew_random_from(WEIGHT_SEED);
    return ew_multiply(value, ew_normal(c->tape, ew_row_count(value), ew_column_count(value)));
}

static double value_at(const check *c, float *variable, float value) {
    const float before = *variable;
    *variable = value;
    const ew_tensor *terms = weighted_expression(c);
    double mean = terms ? 0 : NAN;
    for (int64_t i = 0; terms && i < ew_size(terms); i++)
        mean += (double)terms->values[i] / ew_size(terms);
    *variable = before;
    return mean;
}

static double error_of(const check *c, float *variables, const float *gradient, int64_t count) {
    double gap = 0, largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const float above = variables[i] + nudge, below = variables[i] - nudge;
        const double slope =
            (value_at(c, &variables[i], above) - value_at(c, &variables[i], below)) /
            (above - below);
        if (!isfinite(slope) || !isfinite(gradient[i]))
            return INFINITY;
        gap = fmax(gap, fabs(slope - gradient[i]));
        largest = fmax(largest, fabs(slope));
    }
    return gap / fmax(largest, 1e-4);
}

static void make_inputs(check *c) {
    ew_random random = ew_random_from(INPUT_SEED);
    for (int i = 0; i < EW_MOST_INPUTS; i++) {
        ew_tensor *input = ew_leaf(c->tape, c->test->shapes[i][0], c->test->shapes[i][1]);
        if (!input)
            return;
        for (int64_t j = 0; j < ew_size(input); j++) {
            const double uniform = ew_random_uniform(&random);
            input->values[j] = (float)(c->test->positive ? uniform + 0.5 : 2 * uniform - 1);
        }
        input->needs_gradient = 1;
        ew_gradient(input); /* in lasting memory, like the input */
        c->inputs[i] = input;
    }
}

static double greatest_error(check *c) {
    const ew_network *network = c->test->network;
    ew_tape *tape = c->tape;
    const int64_t size = network ? network->size : 0;
    make_inputs(c);
    tape->parameter_gradient = EW_SCRATCH(tape, float, size);
    if (!tape->parameter_gradient)
        return INFINITY;
    memset(tape->parameter_gradient, 0, size * sizeof(float));
    tape->learning = UINT32_MAX;
    tape->dropout = EW_DROPOUT_BY_ROW;
    const ew_tensor *terms = weighted_expression(c);
    ew_backpropagate(terms);
    if (!terms || tape->status != EW_OK)
        return INFINITY;

    double error = 0;
    for (int i = 0; i < EW_MOST_INPUTS; i++) {
        const ew_tensor *input = c->inputs[i];
        error = fmax(error, error_of(c, input->values, input->gradient, ew_size(input)));
    }
    for (const ew_layer *layer = network ? network->first : NULL; layer; layer = layer->next) {
        float *values = network->values, *gradient = tape->parameter_gradient;
        const int64_t weights = layer->weights, biases = layer->biases;
        error = fmax(error, error_of(c, values + weights, gradient + weights, layer->weight_count));
        error = fmax(error, error_of(c, values + biases, gradient + biases, layer->units));
    }
    return error;
}

double ew_gradient_error(const ew_host *host, const ew_gradient_case *test) {
    check c = {.test = test, .tape = ew_tape_new(host, test->network)};
    const double error = c.tape ? greatest_error(&c) : INFINITY;
    ew_tape_release(c.tape);
    return error;
}
