/* A plugin with its options resolved: `{use, with}`, checked against the plugin's option table. */
#ifndef CORE_PIPELINE_COMPONENT_H
#define CORE_PIPELINE_COMPONENT_H

#include "base/digest.h"
#include "host/loader.h"
#include "pipeline/tree.h"

struct ew_component {
    const loaded_plugin *plugin;
    const void *settings;
    json_t *json; /* {use, with}, with every default spelt out */
    const char *place;
};

typedef struct {
    const ew_host *host;
    const char *folder; /* where relative paths start; NULL if paths need not exist any more */
    int depth;          /* of models within models */
} resolver;

/* `spec` is {use, with} or a bare name. */
ew_status component_resolve(const resolver *from, const node *spec, uint32_t kind,
                            const ew_component **result);

/* The same from YAML text, with paths from the working folder. */
ew_status component_parse(const ew_host *host, const char *yaml, uint32_t kind,
                          const ew_component **component);

/* Folds in its options, its binary, the files that it names, and the same of its members. */
ew_status component_digest(const ew_host *host, const ew_component *component, digest_depth depth,
                           uint64_t *digest);

/* Fills `settings` from the map `with`, and adds the resolved values to `json`. `owner` and `place`
 * are for messages. */
ew_status options_resolve(const resolver *from, const ew_option *options, int64_t count,
                          const node *with, const char *owner, const char *place, void *settings,
                          json_t *json);

/* One value, stored at `member`. Gives it as new JSON too. */
ew_status option_read(const resolver *from, const ew_option *option, const node *value,
                      void *member, json_t **json);

/* A path as the user meant it: from the pipeline's folder or, if it was typed on the command line
 * and is not there, from the working folder. */
const char *resolve_path(const resolver *from, const node *path);

#endif
