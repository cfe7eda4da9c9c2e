/* The tape: its memory, its tensors and the backward pass. */
#include "nn/network.h"

#include <string.h>

enum { LINE = 64, LEAST_CHUNK = 1 << 18 };

struct ew_chunk {
    ew_chunk *next;
    int64_t size;
    _Alignas(LINE) char bytes[];
};

ew_tape *ew_tape_new(const ew_host *host, const ew_network *network) {
    ew_tape *tape = EW_NEW(host, ew_tape, 1);
    if (!tape)
        return NULL;
    tape->host = host;
    tape->kernels = ew_best_kernels();
    tape->parameters = network ? network->values : NULL;
    tape->arena = &tape->lasting;
    return tape;
}

static void release_arena(const ew_host *host, const ew_arena *arena) {
    for (ew_chunk *chunk = arena->first, *next; chunk; chunk = next) {
        next = chunk->next;
        host->release(host, chunk);
    }
}

void ew_tape_release(ew_tape *tape) {
    if (!tape)
        return;
    release_arena(tape->host, &tape->lasting);
    release_arena(tape->host, &tape->passing);
    tape->host->release(tape->host, tape);
}

ew_status ew_tape_status(const ew_tape *tape) {
    return tape ? tape->status : EW_FAILED;
}

void ew_tape_rewind(ew_tape *tape) {
    tape->arena = &tape->passing;
    tape->passing.current = NULL;
    tape->last = NULL;
    memset(tape->spent, 0, sizeof tape->spent);
}

ew_tensor *ew_misfit(ew_tape *tape, const char *operator_name) {
    if (ew_tape_status(tape) == EW_OK)
        tape->status = EW_FAIL(tape->host, "the arguments of %s do not fit; check their shapes",
                               operator_name);
    return NULL;
}

/* Moves to the next chunk with room for `size` bytes, adding one if there is none. */
static ew_status advance(const ew_host *host, ew_arena *arena, int64_t size) {
    ew_chunk **link = arena->current ? &arena->current->next : &arena->first;
    while (*link && (*link)->size < size)
        link = &(*link)->next;
    if (!*link) {
        /* Room to spare, since an arm's share of the rows changes from batch to batch. */
        const int64_t roomy = size + size / 4 + LEAST_CHUNK;
        *link = host->allocate(host, (int64_t)sizeof(ew_chunk) + roomy, 1);
        if (!*link)
            return EW_FAILED;
        (*link)->size = roomy;
    }
    arena->current = *link;
    arena->used = 0;
    return EW_OK;
}

void *ew_scratch(ew_tape *tape, int64_t count, int64_t item_size) {
    if (ew_tape_status(tape) != EW_OK)
        return NULL;
    int64_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size < 0 || size > INT64_MAX / 2)
        return ew_misfit(tape, "ew_scratch");
    size = (size + EW_SLACK * (int64_t)sizeof(float) + 63) / 64 * 64;
    ew_arena *arena = tape->arena;
    if (!arena->current || arena->used + size > arena->current->size)
        tape->status = advance(tape->host, arena, size);
    if (tape->status != EW_OK)
        return NULL;
    arena->used += size;
    return arena->current->bytes + arena->used - size;
}

ew_tensor *ew_leaf(ew_tape *tape, int64_t rows, int64_t columns) {
    if (!tape)
        return NULL;
    if (rows < 0 || columns < 0 || columns > INT32_MAX)
        return ew_misfit(tape, "a new tensor");
    ew_tensor *tensor = EW_SCRATCH(tape, ew_tensor, 1);
    float *values = ew_scratch(tape, rows, columns * (int64_t)sizeof(float));
    if (!tensor || !values)
        return NULL;
    *tensor = (ew_tensor){.tape = tape,
                          .rows = rows,
                          .columns = columns,
                          .values = values,
                          .previous = tape->last,
                          .lasting = tape->arena == &tape->lasting};
    return tape->last = tensor;
}

ew_tensor *ew_result(int64_t rows, int64_t columns, ew_backward *backward,
                     const ew_tensor *const *inputs, int64_t input_count) {
    for (int64_t i = 0; i < input_count; i++)
        if (!inputs[i])
            return NULL;
    if (input_count > EW_MOST_INPUTS)
        return ew_misfit(inputs[0]->tape, "ew_result");
    ew_tensor *result = ew_leaf(inputs[0]->tape, rows, columns);
    if (!result)
        return NULL;
    result->backward = backward;
    for (int64_t i = 0; i < input_count; i++) {
        result->inputs[i] = inputs[i];
        result->needs_gradient |= inputs[i]->needs_gradient;
    }
    return result;
}

static float *gradient_memory(ew_tape *tape, int64_t size) {
    for (int i = 0; i < EW_SPARE_GRADIENTS; i++) {
        const ew_tensor *spent = tape->spent[i];
        if (spent && ew_size(spent) >= size && ew_size(spent) <= 2 * size) {
            tape->spent[i] = NULL;
            return spent->gradient;
        }
    }
    return EW_SCRATCH(tape, float, size);
}

/* Keeps the largest, since they would push the most out of the cache. */
static void offer_gradient_memory(ew_tape *tape, const ew_tensor *tensor) {
    const ew_tensor **smallest = &tape->spent[0];
    for (int i = 1; i < EW_SPARE_GRADIENTS && *smallest; i++)
        if (!tape->spent[i] || ew_size(tape->spent[i]) < ew_size(*smallest))
            smallest = &tape->spent[i];
    if (!*smallest || ew_size(*smallest) <= ew_size(tensor))
        *smallest = tensor;
}

float *ew_raw_gradient(const ew_tensor *input, int32_t *already_written) {
    *already_written = input->gradient != NULL;
    if (input->needs_gradient && !input->gradient)
        ((ew_tensor *)input)->gradient = gradient_memory(input->tape, ew_size(input));
    return input->gradient;
}

float *ew_gradient(const ew_tensor *input) {
    int32_t already_written;
    float *gradient = ew_raw_gradient(input, &already_written);
    if (gradient && !already_written)
        memset(gradient, 0, ew_size(input) * sizeof *gradient);
    return gradient;
}

void ew_backpropagate(const ew_tensor *loss) {
    float *seed = loss ? ew_gradient(loss) : NULL;
    if (!seed)
        return;
    for (int64_t i = 0; i < ew_size(loss); i++)
        seed[i] = 1.0F / ew_size(loss);
    for (const ew_tensor *x = loss; x && loss->tape->status == EW_OK; x = x->previous)
        if (x->gradient && x->backward) {
            x->backward(x);
            offer_gradient_memory(loss->tape, x);
        }
}

const ew_tensor *ew_constant(ew_tape *tape, int64_t rows, int64_t columns, const float *values) {
    ew_tensor *tensor = ew_leaf(tape, rows, columns);
    if (!tensor || ew_size(tensor) == 0)
        return tensor;
    if (!values)
        return ew_misfit(tape, "ew_constant");
    memcpy(tensor->values, values, ew_size(tensor) * sizeof *values);
    return tensor;
}

const ew_tensor *ew_filled(ew_tape *tape, int64_t rows, int64_t columns, double value) {
    ew_tensor *tensor = ew_leaf(tape, rows, columns);
    if (tensor)
        tape->kernels->spread_rows(&(float){(float)value}, 1, ew_size(tensor), tensor->values);
    return tensor;
}

const ew_tensor *ew_normal(ew_tape *tape, int64_t rows, int64_t columns) {
    ew_tensor *noise = ew_leaf(tape, rows, columns);
    if (!noise)
        return NULL;
    const uint64_t key = ew_random_bits(&tape->random);
    if (!tape->row_seeds || tape->row_count == 0) {
        tape->kernels->normal(noise->values, ew_size(noise), key);
        return noise;
    }
    if (rows % tape->row_count != 0)
        return ew_misfit(tape, "ew_normal");
    const int64_t each = ew_size(noise) / tape->row_count;
    for (int64_t i = 0; i < tape->row_count; i++)
        tape->kernels->normal(noise->values + i * each, each, key ^ tape->row_seeds[i]);
    return noise;
}

const ew_tensor *ew_shared_normal(ew_tape *tape, int64_t rows, int64_t columns) {
    ew_tensor *noise = ew_leaf(tape, rows, columns);
    if (noise)
        tape->kernels->normal(noise->values, ew_size(noise), ew_random_bits(&tape->random));
    return noise;
}

const ew_tensor *ew_blank(ew_tape *tape, int64_t rows, int64_t columns, float **values) {
    const ew_tensor *tensor = ew_leaf(tape, rows, columns);
    *values = tensor ? tensor->values : NULL;
    return tensor;
}

ew_tape *ew_tape_of(const ew_tensor *tensor) {
    return tensor ? tensor->tape : NULL;
}

const float *ew_values(const ew_tensor *tensor) {
    return tensor ? tensor->values : NULL;
}

int64_t ew_row_count(const ew_tensor *tensor) {
    return tensor ? tensor->rows : 0;
}

int64_t ew_column_count(const ew_tensor *tensor) {
    return tensor ? tensor->columns : 0;
}
