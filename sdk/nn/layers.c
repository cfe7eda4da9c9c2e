/* Applying layers, forwards and backwards. */
#include "nn/network.h"

#include <string.h>

typedef struct {
    const ew_layer *layer;
    float rate;
    float *channel_mask; /* room for one image's, if dropout takes whole channels */
} application;

void ew_fill_mask(const ew_layer *layer, ew_random *random, float *mask) {
    const uint32_t threshold = (uint32_t)(layer->dropout * 0x1p32);
    uint64_t bits = 0;
    for (int64_t j = 0; j < layer->units; j++) {
        bits = j % 2 ? bits >> 32 : ew_random_bits(random);
        mask[j] = (uint32_t)bits < threshold ? 0 : ew_survivor_scale(layer->dropout);
    }
}

void ew_activate(const ew_tensor *result, int64_t first, int64_t rows) {
    const application *applied = result->saved;
    const ew_layer *layer = applied->layer;
    ew_tape *tape = result->tape;
    if (layer->linear)
        return;
    float *values = result->values + first * result->columns;
    const float unit_rate = applied->channel_mask ? 0 : applied->rate;
    tape->kernels->activate(values, rows * result->columns, unit_rate, ew_survivor_scale(unit_rate),
                            unit_rate > 0 ? ew_random_bits(&tape->random) : 0);
    for (int64_t i = 0; applied->channel_mask && i < rows; i++, values += result->columns) {
        ew_fill_mask(layer, &tape->random, applied->channel_mask);
        tape->kernels->mask_rows(values, result->columns / layer->units, layer->units,
                                 applied->channel_mask, values);
    }
}

void ew_activate_backward(const ew_tensor *result, int64_t first, int64_t rows) {
    const application *applied = result->saved;
    const ew_layer *layer = applied->layer;
    const ew_tape *tape = result->tape;
    const int64_t start = first * result->columns, count = rows * result->columns;
    if (!layer->linear)
        tape->kernels->activate_backward(result->values + start, count,
                                         ew_survivor_scale(applied->rate),
                                         result->gradient + start);
    if (ew_in_parts(layer, tape->learning) && count > 0)
        tape->kernels->add_column_sums(result->gradient + start, count / layer->units, layer->units,
                                       tape->parameter_gradient + layer->biases);
}

static void dense_backward(const ew_layer *layer, const ew_tensor *result, float *weight_gradient) {
    const ew_tensor *input = result->inputs[0];
    const ew_tape *tape = result->tape;
    if (weight_gradient)
        tape->kernels->product(&(ew_product){.rows = layer->inputs,
                                             .columns = layer->outputs,
                                             .depth = input->rows,
                                             .a = input->values,
                                             .a_transposed = 1,
                                             .b = result->gradient,
                                             .c = weight_gradient,
                                             .accumulate = 1});

    /* Of a latent vector joined to data, only the latent columns need a gradient. */
    const float *weights = tape->parameters + layer->weights;
    while (input->backward == ew_concat_backward &&
           input->inputs[0]->needs_gradient != input->inputs[1]->needs_gradient) {
        const int side = input->inputs[1]->needs_gradient;
        weights += side * input->inputs[0]->columns * layer->outputs;
        input = input->inputs[side];
    }
    int32_t already_written;
    float *input_gradient = ew_raw_gradient(input, &already_written);
    if (input_gradient)
        tape->kernels->product(&(ew_product){.rows = input->rows,
                                             .columns = input->columns,
                                             .depth = layer->outputs,
                                             .a = result->gradient,
                                             .b = weights,
                                             .b_transposed = 1,
                                             .c = input_gradient,
                                             .accumulate = already_written});
}

static void layer_backward(const ew_tensor *result) {
    const ew_layer *layer = ((const application *)result->saved)->layer;
    const ew_tape *tape = result->tape;
    float *weight_gradient =
        ew_in_parts(layer, tape->learning) ? tape->parameter_gradient + layer->weights : NULL;
    if (layer->kind == EW_LAYER_CONVOLUTION) {
        ew_convolve_backward(layer, result, weight_gradient);
        return;
    }
    ew_activate_backward(result, 0, result->rows);
    if (layer->kind == EW_LAYER_DENSE)
        dense_backward(layer, result, weight_gradient);
}

static ew_tensor *record(ew_tensor *result, const ew_layer *layer, float rate) {
    application *applied = result ? EW_SCRATCH(result->tape, application, 1) : NULL;
    if (!applied)
        return NULL;
    const int by_channel = layer->kind == EW_LAYER_CONVOLUTION && rate > 0;
    *applied = (application){layer, rate,
                             by_channel ? EW_SCRATCH(result->tape, float, layer->units) : NULL};
    result->saved = applied;
    result->backward = layer_backward;
    result->needs_gradient |= ew_in_parts(layer, result->tape->learning);
    return result;
}

void ew_dense_sums(const ew_tape *tape, const ew_layer *layer, const float *input, int64_t rows,
                   float *output) {
    tape->kernels->product(&(ew_product){.rows = rows,
                                         .columns = layer->outputs,
                                         .depth = layer->inputs,
                                         .a = input,
                                         .b = tape->parameters + layer->weights,
                                         .bias = tape->parameters + layer->biases,
                                         .c = output});
}

ew_tensor *ew_layer_forward(const ew_layer *layer, const ew_tensor *input, float rate) {
    ew_tensor *result = record(EW_RESULT(input->rows, layer->outputs, NULL, input), layer, rate);
    if (!result)
        return NULL;
    const ew_tape *tape = result->tape;
    if (layer->kind == EW_LAYER_CONVOLUTION) {
        ew_convolve(layer, result);
        return tape->status == EW_OK ? result : NULL;
    }
    ew_dense_sums(tape, layer, input->values, input->rows, result->values);
    ew_activate(result, 0, result->rows);
    return result;
}

static int runs_in_bands(const ew_layers *layers, const ew_tape *tape, ew_dropout_mode mode) {
    return mode == EW_DROPOUT_OFF && !tape->learning && tape->parameters && layers &&
           layers->first && layers->first->kind == EW_LAYER_DENSE;
}

static const ew_tensor *apply(const ew_layers *layers, const ew_tensor *x, ew_dropout_mode mode) {
    const ew_layer *layer = layers ? layers->first : NULL;
    if (!layers || x->columns != (layer ? layer->inputs : layers->outputs) ||
        (layer && (layer->kind == EW_LAYER_PARAMETERS || !x->tape->parameters)))
        return ew_misfit(x->tape, "ew_apply");
    const uint64_t denormals = ew_flush_denormals();
    if (mode == EW_DROPOUT_BY_DRAW)
        x = ew_draw_layers(layers, x);
    else if (runs_in_bands(layers, x->tape, mode))
        x = ew_stack_in_bands(layers, x, NULL);
    else
        for (int64_t i = 0; x && layer && i < layers->count; i++, layer = layer->next)
            x = ew_layer_forward(layer, x, mode == EW_DROPOUT_BY_ROW ? layer->dropout : 0);
    ew_restore_denormals(denormals);
    return x;
}

const ew_tensor *ew_apply_hidden(const ew_layers *layers, const ew_tensor *input) {
    return input ? apply(layers, input, input->tape->dropout) : NULL;
}

const ew_tensor *ew_apply(const ew_layers *layers, const ew_tensor *input) {
    return ew_widened(ew_apply_hidden(layers, input));
}

const ew_tensor *ew_apply_without_dropout(const ew_layers *layers, const ew_tensor *input) {
    return input ? apply(layers, input, EW_DROPOUT_OFF) : NULL;
}

const ew_tensor *ew_apply_joined(const ew_layers *layers, const ew_tensor *own,
                                 const ew_tensor *shared, int64_t times) {
    if (!own || !shared || !runs_in_bands(layers, own->tape, own->tape->dropout))
        return ew_apply(layers, ew_concat(own, ew_repeat(shared, times)));
    if (own->rows != shared->rows * times ||
        own->columns + shared->columns != layers->first->inputs)
        return ew_misfit(own->tape, __func__);
    const uint64_t denormals = ew_flush_denormals();
    const ew_tensor *result = ew_stack_in_bands(layers, own, shared);
    ew_restore_denormals(denormals);
    return result;
}

const ew_tensor *ew_parameter_row(ew_tape *tape, const ew_layers *parameters) {
    if (!tape)
        return NULL;
    const ew_layer *layer = parameters ? parameters->first : NULL;
    if (!layer || layer->kind != EW_LAYER_PARAMETERS || !tape->parameters)
        return ew_misfit(tape, "ew_parameter_row");
    ew_tensor *row = record(ew_leaf(tape, 1, layer->units), layer, 0);
    if (row)
        memcpy(row->values, tape->parameters + layer->biases, layer->units * sizeof(float));
    return row;
}
