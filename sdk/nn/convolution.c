/* Convolution as a matrix product. Each pixel of the smaller image has a patch of the larger one,
 * laid out as a row. A convolution multiplies patches by its weights; its transpose multiplies
 * pixels by its weights to get patches, and adds those into place. So the forward pass of each is
 * the backward pass of the other, and they share the weights' layout: patch x small channels. */
#include "nn/network.h"

#include <string.h>

/* A few images at a time go through every stage, so that they stay in the cache. */
enum { PATCH_FLOATS = 1 << 16 };

typedef struct {
    ew_tape *tape;
    int64_t height, width, channels; /* of the larger image */
    int64_t small_height, small_width, small_channels;
    int64_t kernel, stride;
    int64_t top, left; /* padding */
    int64_t large_size, small_pixels, patch_size;
    int64_t images, group; /* in all, and at a time */
    float *patches;
} geometry;

static int64_t padding_before(int64_t length, int64_t kernel, int64_t stride) {
    const int64_t excess = (ew_strided(length, stride) - 1) * stride + kernel - length;
    return excess > 0 ? excess / 2 : 0;
}

static geometry geometry_of(const ew_layer *layer, const ew_tensor *input) {
    const ew_convolution_plan *plan = &layer->convolution;
    geometry g = {.tape = input->tape,
                  .height = plan->height,
                  .width = plan->width,
                  .channels = plan->transposed ? plan->filters : plan->channels,
                  .small_height = ew_strided(plan->height, plan->stride),
                  .small_width = ew_strided(plan->width, plan->stride),
                  .small_channels = plan->transposed ? plan->channels : plan->filters,
                  .kernel = plan->kernel,
                  .stride = plan->stride,
                  .top = padding_before(plan->height, plan->kernel, plan->stride),
                  .left = padding_before(plan->width, plan->kernel, plan->stride),
                  .images = input->rows};
    g.large_size = g.height * g.width * g.channels;
    g.small_pixels = g.small_height * g.small_width;
    g.patch_size = g.kernel * g.kernel * g.channels;
    g.group = 1 + PATCH_FLOATS / (g.small_pixels * (g.patch_size + g.small_channels));
    g.patches = EW_SCRATCH(g.tape, float, g.group *g.small_pixels *g.patch_size);
    return g;
}

/* The patches of one row of the smaller image, for one row of the kernel, cover overlapping runs of
 * one row of the larger image. This moves `count` runs, between pixels `from` and `to` of each. */
static void move_runs(const geometry *g, float *line, float *patches, int64_t first, int64_t count,
                      int gather) {
    const int64_t x = first * g->stride - g->left, from = x < 0 ? -x : 0;
    const int64_t to = x + g->kernel > g->width ? g->width - x : g->kernel;
    const int64_t length = (to - from) * g->channels, step = g->stride * g->channels;
    float *run = line + (x + from) * g->channels;
    patches += first * g->patch_size;
    if (gather && to - from < g->kernel)
        memset(patches, 0, g->kernel * g->channels * sizeof *patches);
    patches += from * g->channels;
    if (gather)
        g->tape->kernels->copy_block(run, step, count, length, patches, g->patch_size);
    else
        g->tape->kernels->add_block(patches, g->patch_size, count, length, run, step);
}

static void move_line(const geometry *g, float *line, float *patches, int gather) {
    const int64_t room = g->width + g->left - g->kernel; /* runs that start by here end inside */
    const int64_t first_whole = ew_strided(g->left, g->stride);
    for (int64_t x = 0, count; x < g->small_width; x += count) {
        const int whole = x >= first_whole && x * g->stride <= room;
        count = whole ? room / g->stride - x + 1 : 1;
        move_runs(g, line, patches, x, count, gather);
    }
}

/* Gathers the patches from `count` larger images, or adds them into those images. */
static void move_patches(const geometry *g, float *images, int64_t count, int gather) {
    const int64_t run_size = g->kernel * g->channels;
    for (int64_t row = 0; row < count * g->small_height; row++) {
        float *image = images + row / g->small_height * g->large_size;
        const int64_t top = row % g->small_height * g->stride - g->top;
        for (int64_t y = top; y < top + g->kernel; y++) {
            float *patches =
                g->patches + row * g->small_width * g->patch_size + (y - top) * run_size;
            if (y >= 0 && y < g->height)
                move_line(g, image + y * g->width * g->channels, patches, gather);
            else
                for (int64_t x = 0; gather && x < g->small_width; x++)
                    memset(patches + x * g->patch_size, 0, run_size * sizeof *patches);
        }
    }
}

/* Whichever products a pass needs. An output that is NULL is skipped. */
typedef struct {
    const float *weights, *bias;
    const float *large, *small;
    float *new_small; /* patches of `large` times the weights: with the bias, or else added */
    float *new_large; /* `small` times the weights, added into place */
    float *weight_gradient;
} products;

static void multiply(const geometry *g, const products *p, int64_t first, int64_t count) {
    void (*product)(const ew_product *) = g->tape->kernels->product;
    const int64_t pixels = count * g->small_pixels, large = first * g->large_size;
    const int64_t small = first * g->small_pixels * g->small_channels;
    if (p->new_small || p->weight_gradient)
        move_patches(g, (float *)p->large + large, count, 1);
    if (p->new_small)
        product(&(ew_product){pixels, g->small_channels, g->patch_size, g->patches, p->weights,
                              .bias = p->bias, .c = p->new_small + small, .accumulate = !p->bias});
    if (p->weight_gradient)
        product(&(ew_product){g->patch_size, g->small_channels, pixels, g->patches,
                              p->small + small, .c = p->weight_gradient, .a_transposed = 1,
                              .accumulate = 1});
    if (p->new_large) {
        product(&(ew_product){pixels, g->patch_size, g->small_channels, p->small + small,
                              p->weights, .c = g->patches, .b_transposed = 1});
        move_patches(g, p->new_large + large, count, 0);
    }
}

void ew_convolve(const ew_layer *layer, const ew_tensor *result) {
    const ew_tensor *input = result->inputs[0];
    const geometry g = geometry_of(layer, input);
    const float *weights = g.tape->parameters + layer->weights;
    const float *bias = g.tape->parameters + layer->biases;
    const int transposed = layer->convolution.transposed;
    const products wanted = {weights,
                             bias,
                             .large = input->values,
                             .small = input->values,
                             .new_small = transposed ? NULL : result->values,
                             .new_large = transposed ? result->values : NULL};
    for (int64_t first = 0; g.patches && first < g.images; first += g.group) {
        const int64_t count = ew_smaller(g.group, g.images - first);
        if (transposed)
            g.tape->kernels->copy_block(bias, 0, count * g.height * g.width, g.channels,
                                        result->values + first * result->columns, g.channels);
        multiply(&g, &wanted, first, count);
        ew_activate(result, first, count);
    }
}

void ew_convolve_backward(const ew_layer *layer, const ew_tensor *result, float *weight_gradient) {
    const ew_tensor *input = result->inputs[0];
    int32_t already_written;
    float *gradient = ew_raw_gradient(input, &already_written);
    const geometry g = geometry_of(layer, input);
    const int transposed = layer->convolution.transposed;
    const products wanted = {.weights = g.tape->parameters + layer->weights,
                             .large = transposed ? result->gradient : input->values,
                             .small = transposed ? input->values : result->gradient,
                             .new_small = transposed ? gradient : NULL,
                             .new_large = transposed ? NULL : gradient,
                             .weight_gradient = weight_gradient};
    for (int64_t first = 0; g.patches && first < g.images; first += g.group) {
        const int64_t count = ew_smaller(g.group, g.images - first);
        ew_activate_backward(result, first, count);
        if (gradient && !already_written)
            memset(gradient + first * input->columns, 0, count * input->columns * sizeof *gradient);
        multiply(&g, &wanted, first, count);
    }
}
