/* The flags of `init`: the options of the dataset, and of the estimators that they can call up. */
#ifndef CLI_INIT_FLAGS_H
#define CLI_INIT_FLAGS_H

#include "cli/commands.h"
#include "pipeline/component.h"

typedef LIST_OF(const loaded_plugin *) plugin_list;

/* The dataset comes first, and then the design that the line names, if any. */
ew_status plugins_with_flags(const ew_host *host, const command_line *line, const node *defaults,
                             plugin_list *plugins);

/* Puts what the line gives into `options`, under the options' names. */
ew_status read_flags(const ew_host *host, const command_line *line, plugin_list plugins,
                     json_t *options);

#endif
