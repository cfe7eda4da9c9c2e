/* A stack with no dropout and no backward pass to come. Its hidden values need not be kept, so a
 * band of rows crosses all the layers within the cache. */
#include "nn/memo.h"

enum { BAND_ROWS = 128 };

/* A layer's biases, plus what its last inputs add to its sums. */
static const ew_tensor *shared_sums(const ew_layer *layer, const ew_tensor *shared) {
    ew_layer last_inputs = *layer;
    last_inputs.weights += (layer->inputs - shared->columns) * layer->outputs;
    last_inputs.inputs = shared->columns;
    last_inputs.linear = 1;
    if (!shared->lasting || shared->tape->arena == &shared->tape->lasting)
        return ew_layer_forward(&last_inputs, shared, 0);
    const ew_memo *memo = ew_recall(layer, shared);
    if (!memo) {
        ew_arena *arena = ew_begin_memo(shared->tape);
        const ew_tensor *sums = ew_layer_forward(&last_inputs, shared, 0);
        memo = ew_end_memo(arena, (ew_memo){layer, shared, .output = sums});
    }
    return memo ? memo->output : NULL;
}

/* The first layer's sums for a band of rows, each begun from those of its group. */
static void joined_sums(const ew_layer *layer, const ew_tensor *own, const ew_tensor *shared,
                        int64_t first, int64_t rows, float *sums) {
    const ew_tape *tape = own->tape;
    const int64_t times = own->rows / shared->rows, units = layer->outputs;
    for (int64_t i = 0, count; i < rows; i += count) {
        count = ew_smaller(rows - i, times - (first + i) % times);
        tape->kernels->copy_block(shared->values + (first + i) / times * units, 0, count, units,
                                  sums + i * units, units);
    }
    tape->kernels->product(
        &(ew_product){rows, units, own->columns, own->values + first * own->columns,
                      tape->parameters + layer->weights, .c = sums, .accumulate = 1});
}

const ew_tensor *ew_stack_in_bands(const ew_layers *layers, const ew_tensor *own,
                                   const ew_tensor *shared) {
    ew_tape *tape = own->tape;
    const ew_tensor *start = shared ? shared_sums(layers->first, shared) : NULL;
    const int64_t band_size = ew_smaller(BAND_ROWS, own->rows) * layers->first->outputs;
    float *const hidden[] = {EW_SCRATCH(tape, float, band_size),
                             EW_SCRATCH(tape, float, band_size)};
    ew_tensor *result = ew_leaf(tape, own->rows, layers->outputs);
    for (int64_t first = 0; result && first < own->rows; first += BAND_ROWS) {
        const int64_t rows = ew_smaller(BAND_ROWS, own->rows - first);
        const float *from = own->values + first * own->columns;
        const ew_layer *layer = layers->first;
        for (int64_t i = 1; i <= layers->count; i++, layer = layer->next) {
            float *to = i < layers->count ? hidden[i % 2] : result->values + first * layer->outputs;
            if (i == 1 && start)
                joined_sums(layer, own, start, first, rows, to);
            else
                ew_dense_sums(tape, layer, from, rows, to);
            if (!layer->linear)
                tape->kernels->activate(to, rows * layer->outputs, 0, 1, 0);
            from = to;
        }
    }
    return result;
}
