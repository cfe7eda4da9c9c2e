/* A plugin with its options resolved: `{use, with}`, checked against the plugin's option table. */
#ifndef CORE_PIPELINE_COMPONENT_H
#define CORE_PIPELINE_COMPONENT_H

#include "host/loader.h"
#include "pipeline/sweep.h"
#include "pipeline/values.h"

typedef struct {
    const ew_component *component;
    named_texts swept; /* each option with its value, in the pipeline's order */
} swept_component;

typedef LIST_OF(swept_component) variants;

/* `spec` is {use, with} or a bare name. */
ew_status component_resolve(const resolver *from, const node *spec, uint32_t kind,
                            const ew_component **result);

/* The same for a `spec` that may have a `sweep`. Adds each variant to `expanded`. */
ew_status component_expand(const resolver *from, const node *spec, uint32_t kind,
                           variants *expanded);

/* Fills `settings` from the map `with`, and adds the resolved values to `json`. `owner` and `place`
 * are for messages. */
ew_status options_resolve(const resolver *from, const ew_option *options, int64_t count,
                          const node *with, const char *owner, const char *place, void *settings,
                          json_t *json);

#endif
