/* Expanding `{use, with, sweep}` into one component for each combination of swept values. */
#ifndef CORE_PIPELINE_SWEEP_H
#define CORE_PIPELINE_SWEEP_H

#include "pipeline/component.h"

enum { MOST_RUNS = 1000000 };

typedef struct {
    const ew_component *component;
    json_t *swept; /* option: value as text, in the pipeline's order */
} swept_component;

typedef struct {
    int64_t count;
    swept_component *items;
} variants;

/* The last option listed varies fastest. */
ew_status sweep_expand(const resolver *from, const node *spec, uint32_t kind, variants *expanded);

/* How many variants sweep_expand would give, without making them. */
double sweep_size(const node *spec);

/* "latent=10;negative_sampling=true" */
const char *sweep_print(const ew_host *host, json_t *swept);

#endif
