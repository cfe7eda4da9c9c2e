#include "effect/hidden.h"

#include "nn/network.h"

/* Plain dropout needs one stack. Dropping to rest takes a step after each layer. */
struct ew_hidden_layers {
    int64_t count, outputs;
    struct {
        const ew_layers *layers;
        double rate; /* of dropping to rest */
    } stages[];
};

const ew_hidden_layers *ew_hidden_new(const ew_host *host, ew_network *network, ew_stack_plan plan,
                                      int32_t drop_to) {
    const int resting = drop_to == EW_DROP_TO_REST && plan.dropout > 0;
    const int64_t count = resting ? plan.depth : 1;
    ew_hidden_layers *hidden =
        host->allocate(host, 1, sizeof *hidden + count * sizeof hidden->stages[0]);
    if (!hidden)
        return NULL;
    hidden->count = count;
    hidden->outputs = plan.inputs;
    for (int64_t i = 0; i < count; i++) {
        ew_stack_plan stage = plan;
        if (resting) {
            stage.inputs = hidden->outputs;
            stage.depth = 1;
            if (i < count - 1 || plan.last_dropout == 0)
                stage.last_dropout = plan.dropout;
            hidden->stages[i].rate = stage.last_dropout;
        }
        hidden->stages[i].layers = ew_stack(host, network, stage);
        if (!hidden->stages[i].layers)
            return NULL;
        hidden->outputs = ew_layers_outputs(hidden->stages[i].layers);
    }
    return hidden;
}

int64_t ew_hidden_outputs(const ew_hidden_layers *hidden) {
    return hidden->outputs;
}

typedef float four_floats __attribute__((vector_size(16), may_alias));
typedef int32_t four_words __attribute__((vector_size(16)));

/* Turns the dropout of h into that of h + 1. Only a dropped unit is exactly 0 once training has
 * begun, and the layer before stops its gradient. Tensors are padded, so whole vectors are safe. */
static const ew_tensor *drop_to_rest(const ew_tensor *x, double rate) {
    if (!x || rate == 0 || x->tape->dropout == EW_DROPOUT_OFF)
        return x;
    ew_tensor *result = EW_RESULT(x->rows, x->columns, ew_pass_gradient, x);
    if (!result)
        return NULL;
    const four_floats *from = (const four_floats *)x->values, rest = {-1, -1, -1, -1};
    four_floats *to = (four_floats *)result->values;
    const float lift = (float)(rate / (1 - rate));
    for (int64_t i = 0, vectors = (ew_size(x) + 3) / 4; i < vectors; i++) {
        const four_words dropped = from[i] == 0;
        const four_words kept = (four_words)(from[i] + lift);
        to[i] = (four_floats)((dropped & (four_words)rest) | (~dropped & kept));
    }
    return result;
}

const ew_tensor *ew_hidden_apply(const ew_hidden_layers *hidden, const ew_tensor *input) {
    for (int64_t i = 0; input && i < hidden->count; i++) {
        const ew_layers *layers = hidden->stages[i].layers;
        const double rate = hidden->stages[i].rate;
        input = rate > 0 && input->tape->dropout == EW_DROPOUT_BY_DRAW
                    ? ew_draw_resting(layers->first, input)
                    : drop_to_rest(ew_apply_hidden(layers, input), rate);
    }
    return input;
}
