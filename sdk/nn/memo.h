/* What a layer made of an input that lasts, kept so that later draws need not make it again. */
#ifndef SDK_NN_MEMO_H
#define SDK_NN_MEMO_H

#include "nn/network.h"

struct ew_memo {
    const ew_layer *layer;
    const ew_tensor *input, *output;
    const ew_tensor *next_sums; /* of the next layer, were no unit dropped */
    const ew_memo *next;
};

/* NULL if there is none yet. */
static inline const ew_memo *ew_recall(const ew_layer *layer, const ew_tensor *input) {
    const ew_memo *memo = input->tape->memos;
    while (memo && (memo->layer != layer || memo->input != input))
        memo = memo->next;
    return memo;
}

/* Tensors made between these two calls last. The second takes what the first gave. */
static inline ew_arena *ew_begin_memo(ew_tape *tape) {
    ew_arena *before = tape->arena;
    tape->arena = &tape->lasting;
    return before;
}

static inline const ew_memo *ew_end_memo(ew_arena *before, ew_memo made) {
    ew_tape *tape = made.input->tape;
    ew_memo *memo = EW_SCRATCH(tape, ew_memo, 1);
    tape->arena = before;
    if (!memo)
        return NULL;
    *memo = made;
    memo->next = tape->memos;
    return tape->memos = memo;
}

#endif
