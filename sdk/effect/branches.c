#include "effect/branches.h"

#include "nn/network.h"

/* Below a tenth or so, a gate's penalty turns quadratic and so stays bounded. */
static const double closed_gate_squared = 0.01;

const ew_tensor *ew_gated(const ew_branches *branches, int64_t arm, const ew_tensor *input) {
    const ew_layers *gates = branches->of_arm[arm].gates;
    if (!gates || !input)
        return input;
    const ew_tensor *centre = ew_constant(input->tape, 1, input->columns, branches->centre);
    return ew_multiply(ew_subtract(input, centre), ew_parameter_row(input->tape, gates));
}

const ew_tensor *ew_trunk_layers(const ew_branches *branches, int64_t arm, const ew_tensor *gated) {
    const ew_branch *branch = &branches->of_arm[arm];
    return ew_hidden_apply(branch->trunk, branch->stem ? ew_apply(branch->stem, gated) : gated);
}

const ew_tensor *ew_trunk(const ew_branches *branches, int64_t arm, const ew_tensor *input) {
    return ew_widened(ew_trunk_layers(branches, arm, ew_gated(branches, arm, input)));
}

const ew_tensor *ew_head(const ew_branches *branches, int64_t arm, const ew_tensor *trunk) {
    const ew_branch *branch = &branches->of_arm[arm];
    return ew_apply(branch->output, ew_hidden_apply(branch->head, trunk));
}

typedef const ew_tensor *step(const ew_branches *branches, int64_t arm, const ew_tensor *input);

static const ew_tensor *route(step *apply, const ew_branches *branches, const ew_batch *batch,
                              const ew_tensor *input) {
    int64_t *rows = ew_scratch(batch->tape, batch->count, sizeof *rows);
    const ew_tensor *all = NULL;
    for (int64_t arm = 0; rows && arm < branches->arms; arm++) {
        int64_t count = 0;
        for (int64_t row = 0; row < batch->count; row++)
            if (batch->arms[row] == arm)
                rows[count++] = row;
        if (count == 0)
            continue;
        const ew_tensor *own = apply(branches, arm, ew_gather(input, rows, count));
        own = ew_scatter(own, rows, batch->count);
        if (!own)
            return NULL;
        all = all ? ew_add(all, own) : own;
        rows += count; /* the backward pass reads this arm's list again */
    }
    return all;
}

const ew_tensor *ew_trunk_by_arm(const ew_branches *branches, const ew_batch *batch,
                                 const ew_tensor *input) {
    return branches->sharing == EW_SHARE_NOTHING ? route(ew_trunk, branches, batch, input)
                                                 : ew_trunk(branches, 0, input);
}

const ew_tensor *ew_head_by_arm(const ew_branches *branches, const ew_batch *batch,
                                const ew_tensor *trunk) {
    return branches->sharing == EW_SHARE_EVERYTHING ? ew_head(branches, 0, trunk)
                                                    : route(ew_head, branches, batch, trunk);
}

const ew_tensor *ew_open_gates(const ew_branches *branches, ew_tape *tape) {
    const int64_t trunks = branches->sharing == EW_SHARE_NOTHING ? branches->arms : 1;
    const ew_tensor *total = ew_filled(tape, 1, 1, 0);
    for (int64_t arm = 0; arm < trunks && branches->of_arm[arm].gates; arm++) {
        const ew_tensor *squares = ew_square(ew_parameter_row(tape, branches->of_arm[arm].gates));
        total = ew_add(total, ew_row_sums(ew_ln(ew_affine(squares, 1 / closed_gate_squared, 1))));
    }
    return total;
}
