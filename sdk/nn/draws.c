/* Layers in a Monte Carlo draw. All rows share a mask, so a dropped unit is never computed: its
 * column leaves this layer's weights, and its row the next layer's. A layer whose input is the same
 * in every draw is computed once. */
#include "nn/network.h"

/* Activations without their dropped columns. */
typedef struct ew_thinned {
    const float *values;
    ew_selection selection;
} thinned;

struct ew_memo {
    const ew_layer *layer;
    const ew_tensor *input, *output;
    ew_memo *next;
};

static const ew_tensor *remembered(const ew_layer *layer, const ew_tensor *input) {
    ew_tape *tape = input->tape;
    for (const ew_memo *memo = tape->memos; memo; memo = memo->next)
        if (memo->layer == layer && memo->input == input)
            return memo->output;
    tape->arena = &tape->lasting;
    ew_memo *memo = EW_SCRATCH(tape, ew_memo, 1);
    const ew_tensor *output = ew_layer_forward(layer, input, 0);
    tape->arena = &tape->passing;
    if (memo && output) {
        *memo = (ew_memo){layer, input, output, tape->memos};
        tape->memos = memo;
    }
    return output;
}

/* It depends on the draw and the layer alone. */
static const float *draw_mask(ew_tape *tape, const ew_layer *layer) {
    float *mask = EW_SCRATCH(tape, float, layer->units);
    ew_random random = ew_random_from(ew_seed_part(tape->draw_seed, layer->weights));
    if (mask)
        ew_fill_mask(layer, &random, mask);
    return mask;
}

/* A NULL mask keeps every column. */
static ew_selection select_columns(ew_tape *tape, const float *mask, int64_t columns) {
    int32_t *kept = EW_SCRATCH(tape, int32_t, columns + 1);
    int32_t *rank = EW_SCRATCH(tape, int32_t, columns + 1);
    int32_t count = 0;
    for (int32_t j = 0; kept && rank && j <= columns; j++) {
        rank[j] = count;
        kept[count] = j;
        count += j < columns && (!mask || mask[j] != 0);
    }
    return (ew_selection){columns, count, kept, rank};
}

static const ew_tensor *masked_channels(const ew_layer *layer, const ew_tensor *images) {
    ew_tensor *result = images ? ew_leaf(images->tape, images->rows, images->columns) : NULL;
    const float *mask = result ? draw_mask(result->tape, layer) : NULL;
    if (!mask)
        return NULL;
    result->tape->kernels->mask_rows(images->values, ew_size(images) / layer->units, layer->units,
                                     mask, result->values);
    return result;
}

/* A tensor with the shape of a dense layer's output, of which only the thinned form is filled. */
static ew_tensor *thinned_output(ew_tape *tape, const ew_layer *layer, int64_t rows) {
    const float *mask = layer->dropout > 0 ? draw_mask(tape, layer) : NULL;
    const ew_selection selection = select_columns(tape, mask, layer->units);
    thinned *form = EW_SCRATCH(tape, thinned, 1);
    ew_tensor *output = ew_leaf(tape, rows, selection.count);
    if (!form || !output)
        return NULL;
    *form = (thinned){output->values, selection};
    output->thinned = form;
    output->columns = layer->units;
    return output;
}

static const ew_tensor *thin_output(const ew_layer *layer, const ew_tensor *full) {
    ew_tensor *output = full ? thinned_output(full->tape, layer, full->rows) : NULL;
    if (output)
        output->tape->kernels->thin(full->values, full->rows, &output->thinned->selection,
                                    ew_survivor_scale(layer->dropout), output->values);
    return output;
}

static const ew_tensor *thinned_dense(const ew_layer *layer, const ew_tensor *input) {
    ew_tape *tape = input->tape;
    const ew_selection *from = input->thinned ? &input->thinned->selection : NULL;
    const int64_t depth = from ? from->count : layer->inputs;
    ew_tensor *output = thinned_output(tape, layer, input->rows);
    const ew_selection *to = output ? &output->thinned->selection : NULL;
    float *weights = to ? EW_SCRATCH(tape, float, (depth + 1) * to->count) : NULL;
    if (!weights)
        return NULL;

    const float *all_weights = tape->parameters + layer->weights;
    for (int64_t k = 0; k < depth; k++)
        tape->kernels->thin(all_weights + (from ? from->kept[k] : k) * layer->units, 1, to, 1,
                            weights + k * to->count);
    float *bias = weights + depth * to->count;
    tape->kernels->thin(tape->parameters + layer->biases, 1, to, 1, bias);

    tape->kernels->product(&(ew_product){.rows = input->rows,
                                         .columns = to->count,
                                         .depth = depth,
                                         .a = from ? input->thinned->values : input->values,
                                         .b = weights,
                                         .bias = bias,
                                         .c = output->values});
    if (!layer->linear)
        tape->kernels->activate(output->values, input->rows * to->count, 0,
                                ew_survivor_scale(layer->dropout), 0);
    return output;
}

static const ew_tensor *draw_layer(const ew_layer *layer, const ew_tensor *input) {
    const int dense = layer->kind == EW_LAYER_DENSE;
    if (dense && !input->lasting && (layer->dropout > 0 || input->thinned))
        return thinned_dense(layer, input);
    const ew_tensor *full =
        input->lasting ? remembered(layer, input) : ew_layer_forward(layer, input, 0);
    if (layer->dropout == 0)
        return full;
    return dense ? thin_output(layer, full) : masked_channels(layer, full);
}

/* Other operators read every column. A later layer still finds the thinned form. */
static const ew_tensor *widened(const ew_tensor *x) {
    ew_tensor *result = ew_leaf(x->tape, x->rows, x->columns);
    if (!result)
        return NULL;
    const ew_selection *selection = &x->thinned->selection;
    x->tape->kernels->widen(x->thinned->values, x->rows, selection, result->values);
    result->thinned = selection->count < selection->columns ? x->thinned : NULL;
    return result;
}

const ew_tensor *ew_draw_layers(const ew_layers *layers, const ew_tensor *input) {
    const ew_tensor *x = input;
    const ew_layer *layer = layers->first;
    for (int64_t i = 0; x && i < layers->count; i++, layer = layer->next)
        x = draw_layer(layer, x);
    return x && x != input && x->thinned ? widened(x) : x;
}
