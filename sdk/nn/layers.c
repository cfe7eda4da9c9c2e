/* Applying layers, forwards and backwards. */
#include "nn/network.h"

#include <string.h>

typedef struct {
    const ew_layer *layer;
    float rate;
} application;

void ew_fill_mask(const ew_layer *layer, ew_random *random, float *mask) {
    const uint32_t threshold = (uint32_t)(layer->dropout * 0x1p32);
    uint64_t bits = 0;
    for (int64_t j = 0; j < layer->units; j++) {
        bits = j % 2 ? bits >> 32 : ew_random_bits(random);
        mask[j] = (uint32_t)bits < threshold ? 0 : ew_survivor_scale(layer->dropout);
    }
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
    const application *applied = result->saved;
    const ew_layer *layer = applied->layer;
    const ew_tape *tape = result->tape;
    if (!layer->linear)
        tape->kernels->activate_backward(result->values, ew_size(result),
                                         ew_survivor_scale(applied->rate), result->gradient);
    float *weight_gradient = NULL;
    if (ew_in_parts(layer, tape->learning) && layer->units > 0) {
        weight_gradient = tape->parameter_gradient + layer->weights;
        tape->kernels->add_column_sums(result->gradient, ew_size(result) / layer->units,
                                       layer->units, tape->parameter_gradient + layer->biases);
    }
    if (layer->kind == EW_LAYER_DENSE)
        dense_backward(layer, result, weight_gradient);
    else if (layer->kind == EW_LAYER_CONVOLUTION)
        ew_convolve_backward(layer, result->inputs[0], result->gradient, weight_gradient,
                             ew_gradient(result->inputs[0]));
}

static ew_tensor *record(ew_tensor *result, const ew_layer *layer, float rate) {
    application *applied = result ? EW_SCRATCH(result->tape, application, 1) : NULL;
    if (!applied)
        return NULL;
    *applied = (application){layer, rate};
    result->saved = applied;
    result->backward = layer_backward;
    result->needs_gradient |= ew_in_parts(layer, result->tape->learning);
    return result;
}

static void drop_channels(const ew_layer *layer, const ew_tensor *images) {
    ew_tape *tape = images->tape;
    float *mask = EW_SCRATCH(tape, float, layer->units);
    for (int64_t i = 0; mask && i < images->rows; i++) {
        float *image = images->values + i * images->columns;
        ew_fill_mask(layer, &tape->random, mask);
        tape->kernels->mask_rows(image, images->columns / layer->units, layer->units, mask, image);
    }
}

ew_tensor *ew_layer_forward(const ew_layer *layer, const ew_tensor *input, float rate) {
    ew_tensor *result = record(EW_RESULT(input->rows, layer->outputs, NULL, input), layer, rate);
    if (!result)
        return NULL;
    ew_tape *tape = result->tape;
    const int dense = layer->kind == EW_LAYER_DENSE;
    if (dense)
        tape->kernels->product(&(ew_product){.rows = input->rows,
                                             .columns = layer->outputs,
                                             .depth = layer->inputs,
                                             .a = input->values,
                                             .b = tape->parameters + layer->weights,
                                             .bias = tape->parameters + layer->biases,
                                             .c = result->values});
    else
        ew_convolve(layer, input, result->values);

    const float unit_rate = dense ? rate : 0;
    if (!layer->linear)
        tape->kernels->activate(result->values, ew_size(result), unit_rate,
                                ew_survivor_scale(unit_rate),
                                unit_rate > 0 ? ew_random_bits(&tape->random) : 0);
    if (!dense && rate > 0)
        drop_channels(layer, result);
    return tape->status == EW_OK ? result : NULL;
}

static const ew_tensor *apply(const ew_layers *layers, const ew_tensor *x, ew_dropout_mode mode) {
    const ew_layer *layer = layers ? layers->first : NULL;
    if (!layers || x->columns != (layer ? layer->inputs : layers->outputs) ||
        (layer && (layer->kind == EW_LAYER_PARAMETERS || !x->tape->parameters)))
        return ew_misfit(x->tape, "ew_apply");
    const uint64_t denormals = ew_flush_denormals();
    if (mode == EW_DROPOUT_BY_DRAW)
        x = ew_draw_layers(layers, x);
    else
        for (int64_t i = 0; x && layer && i < layers->count; i++, layer = layer->next)
            x = ew_layer_forward(layer, x, mode == EW_DROPOUT_BY_ROW ? layer->dropout : 0);
    ew_restore_denormals(denormals);
    return x;
}

const ew_tensor *ew_apply(const ew_layers *layers, const ew_tensor *input) {
    return input ? apply(layers, input, input->tape->dropout) : NULL;
}

const ew_tensor *ew_apply_without_dropout(const ew_layers *layers, const ew_tensor *input) {
    return input ? apply(layers, input, EW_DROPOUT_OFF) : NULL;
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
