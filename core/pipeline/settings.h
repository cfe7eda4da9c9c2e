/* Changing a dataset's options, as checks and designs do. */
#ifndef CORE_PIPELINE_SETTINGS_H
#define CORE_PIPELINE_SETTINGS_H

#include "pipeline/component.h"

typedef LIST_OF(ew_setting) setting_list;

/* NULL if the plugin has no such option. */
const ew_option *option_named(const loaded_plugin *plugin, const char *name);

/* The dataset with the settings added to its options. */
ew_status dataset_with(const ew_host *host, const ew_component *dataset, setting_list settings,
                       const ew_component **changed);

#endif
