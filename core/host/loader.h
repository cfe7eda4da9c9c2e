/* Finding and opening plugins. A plugin stays loaded until the process ends. */
#ifndef CORE_HOST_LOADER_H
#define CORE_HOST_LOADER_H

#include <elsewise/dataset.h>
#include <elsewise/policy.h>
#include <elsewise/sampler.h>
#include <stdbool.h>

/* Copies of the plugin's structs at this host's sizes, so members that it predates are zero. */
typedef struct loaded_plugin {
    ew_plugin about;
    union {
        ew_dataset dataset;
        ew_model model;
        ew_sampler sampler;
        ew_policy policy;
    };
    const char *path;
    uint64_t digest; /* of the file */
    void *library;
    struct loaded_plugin *next;
} loaded_plugin;

const char *kind_name(uint32_t kind);

/* Whether a pipeline's `use` is a path and not a name. */
bool is_plugin_path(const char *use);

ew_status plugin_load(const ew_host *host, const char *use, const loaded_plugin **plugin);

/* NULL if the plugin lacks it. */
const void *plugin_extension(const loaded_plugin *plugin, const char *name);

/* The defaults.yaml beside the plugins that ship or, failing that, on ELSEWISE_PLUGIN_PATH. */
const char *plugin_defaults_path(const ew_host *host);

/* Every name that plugin_load would find, sorted within each folder. */
const char **plugin_names(const ew_host *host, int64_t *count);

/* The name of the kernels that OpenBLAS chose, if any loaded plugin uses it. */
const char *blas_core_name(void);

#endif
