/* Expanding `{use, with, sweep}` into one `{use, with}` for each combination of swept values. */
#ifndef CORE_PIPELINE_SWEEP_H
#define CORE_PIPELINE_SWEEP_H

#include "base/list.h"
#include "pipeline/tree.h"

enum { MOST_RUNS = 1000000 };

double sweep_size(const node *spec);

/* Refuses a sweep that is not {option: [values]}, or that is too large. */
ew_status sweep_check(const ew_host *host, const node *spec);

/* The `number`th combination. The last option listed varies fastest. */
ew_status sweep_variant(const ew_host *host, const node *spec, int64_t number,
                        const node **variant);

/* "latent=10;negative_sampling=true" */
const char *sweep_print(const ew_host *host, named_texts swept);

#endif
