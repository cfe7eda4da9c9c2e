/* Layers in a Monte Carlo draw. All rows share a mask, so a dropped unit is never computed: its
 * column leaves this layer's weights, and its row the next layer's. A layer whose input is the same
 * in every draw is computed once, and so are the sums of the layer after it: each draw only takes
 * away what its dropped units put in. */
#include "nn/memo.h"

/* Activations without their dropped columns. */
typedef struct ew_thinned {
    const float *values;
    ew_selection selection;
} thinned;

/* Past this rate it is cheaper to add what is kept than to take away what is dropped. */
static int takes_away(const ew_layer *layer) {
    return layer->kind == EW_LAYER_DENSE && layer->dropout > 0 && layer->dropout < 0.4F;
}

static const ew_tensor *sums_after(const ew_layer *layer, const ew_tensor *output) {
    const ew_tensor *scaled = ew_affine(output, ew_survivor_scale(layer->dropout), 0);
    ew_tensor *sums = scaled ? ew_leaf(scaled->tape, scaled->rows, layer->next->outputs) : NULL;
    if (sums)
        ew_dense_sums(sums->tape, layer->next, scaled->values, sums->rows, sums->values);
    return sums;
}

static const ew_memo *remembered(const ew_layer *layer, const ew_tensor *input, int with_next) {
    ew_tape *tape = input->tape;
    const ew_memo *memo = ew_recall(layer, input);
    if (memo)
        return memo;
    ew_arena *arena = ew_begin_memo(tape);
    const ew_tensor *output = ew_layer_forward(layer, input, 0);
    const ew_tensor *next_sums = with_next ? sums_after(layer, output) : NULL;
    return ew_end_memo(arena, (ew_memo){layer, input, output, .next_sums = next_sums});
}

/* Computed once, if the input lasts. */
static const ew_tensor *unmasked_output(const ew_layer *layer, const ew_tensor *input) {
    const ew_memo *memo = input->lasting ? remembered(layer, input, 0) : NULL;
    return memo ? memo->output : ew_layer_forward(layer, input, 0);
}

/* It depends on the draw and the layer alone. */
static const float *draw_mask(ew_tape *tape, const ew_layer *layer) {
    float *mask = EW_SCRATCH(tape, float, layer->units);
    ew_random random = ew_random_from(ew_seed_part(tape->draw_seed, layer->weights));
    if (mask)
        ew_fill_mask(layer, &random, mask);
    return mask;
}

/* The units of a layer that survive this draw, or else those that do not. */
static ew_selection select_units(ew_tape *tape, const ew_layer *layer, int survivors) {
    const int64_t columns = layer->units;
    const float *mask = layer->dropout > 0 ? draw_mask(tape, layer) : NULL;
    int32_t *kept = EW_SCRATCH(tape, int32_t, columns + 1);
    int32_t *rank = EW_SCRATCH(tape, int32_t, columns + 1);
    int32_t count = 0;
    for (int32_t j = 0; kept && rank && j <= columns; j++) {
        rank[j] = count;
        kept[count] = j;
        count += j < columns && (!mask || mask[j] != 0) == survivors;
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
    const ew_selection selection = select_units(tape, layer, 1);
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

/* Finishes a thinned output from the inputs listed in `from`, or from all if that is NULL. The sums
 * begin at `start`, whose rows are not thinned, or at the biases if that is NULL. */
static const ew_tensor *finish_dense(const ew_layer *layer, ew_tensor *output, const float *inputs,
                                     const ew_selection *from, const float *start) {
    if (!output)
        return NULL;
    ew_tape *tape = output->tape;
    const ew_selection *to = &output->thinned->selection;
    const int64_t depth = from ? from->count : layer->inputs;
    float *weights = EW_SCRATCH(tape, float, (depth + 1) * to->count);
    if (!weights)
        return NULL;
    for (int64_t k = 0; k < depth; k++)
        tape->kernels->thin(tape->parameters + layer->weights +
                                (from ? from->kept[k] : k) * layer->units,
                            1, to, 1, weights + k * to->count);
    float *bias = weights + depth * to->count;
    if (start)
        tape->kernels->thin(start, output->rows, to, 1, output->values);
    else
        tape->kernels->thin(tape->parameters + layer->biases, 1, to, 1, bias);

    tape->kernels->product(&(ew_product){output->rows, to->count, depth, inputs, weights, bias,
                                         output->values, .accumulate = start != NULL});
    if (!layer->linear)
        tape->kernels->activate(output->values, output->rows * to->count, 0,
                                ew_survivor_scale(layer->dropout), 0);
    return output;
}

static const ew_tensor *draw_layer(const ew_layer *layer, const ew_tensor *input) {
    const int dense = layer->kind == EW_LAYER_DENSE;
    const thinned *form = input->thinned;
    if (dense && !input->lasting && (layer->dropout > 0 || form))
        return finish_dense(layer, thinned_output(input->tape, layer, input->rows),
                            form ? form->values : input->values, form ? &form->selection : NULL,
                            NULL);
    const ew_tensor *full = unmasked_output(layer, input);
    if (layer->dropout == 0)
        return full;
    return dense ? thin_output(layer, full) : masked_channels(layer, full);
}

/* Two dense layers on an input that lasts. */
static const ew_tensor *draw_pair(const ew_layer *layer, const ew_tensor *input) {
    ew_tape *tape = input->tape;
    const ew_memo *memo = remembered(layer, input, 1);
    const ew_selection dropped = select_units(tape, layer, 0);
    float *negated = EW_SCRATCH(tape, float, input->rows *dropped.count);
    if (!memo || !memo->next_sums || !negated)
        return NULL;
    tape->kernels->thin(memo->output->values, input->rows, &dropped,
                        -ew_survivor_scale(layer->dropout), negated);
    return finish_dense(layer->next, thinned_output(tape, layer->next, input->rows), negated,
                        &dropped, memo->next_sums->values);
}

const ew_tensor *ew_widened(const ew_tensor *x) {
    if (!x || !x->thinned || x->values != x->thinned->values)
        return x;
    ew_tensor *result = ew_leaf(x->tape, x->rows, x->columns);
    if (!result)
        return NULL;
    const ew_selection *selection = &x->thinned->selection;
    x->tape->kernels->widen(x->thinned->values, x->rows, selection, result->values);
    /* A later layer still finds the thinned form. */
    result->thinned = selection->count < selection->columns ? x->thinned : NULL;
    return result;
}

const ew_tensor *ew_draw_resting(const ew_layer *layer, const ew_tensor *input) {
    ew_tape *tape = input->tape;
    const uint64_t denormals = ew_flush_denormals();
    const ew_tensor *full = unmasked_output(layer, input);
    ew_restore_denormals(denormals);
    const float *mask = draw_mask(tape, layer);
    float *offsets = EW_SCRATCH(tape, float, layer->units);
    ew_tensor *result = ew_leaf(tape, input->rows, layer->units);
    if (!full || !mask || !offsets || !result)
        return NULL;
    for (int64_t j = 0; j < layer->units; j++)
        offsets[j] = mask[j] - 1; /* mask (h + 1) - 1 */
    tape->kernels->scale_columns(full->values, full->rows, layer->units, mask, offsets,
                                 result->values);
    return result;
}

const ew_tensor *ew_draw_layers(const ew_layers *layers, const ew_tensor *input) {
    const ew_tensor *x = input;
    const ew_layer *layer = layers->first;
    int64_t left = layers->count;
    if (left > 1 && x->lasting && takes_away(layer)) {
        x = draw_pair(layer, x);
        layer = layer->next->next;
        left -= 2;
    }
    for (; x && left > 0; left--, layer = layer->next)
        x = draw_layer(layer, x);
    return x;
}
