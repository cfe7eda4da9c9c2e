/* A user's text, made safe for a pipeline. */
#ifndef CLI_INIT_YAML_H
#define CLI_INIT_YAML_H

#include <elsewise/host.h>

/* A scalar on one line, which makes it safe in a comment too. */
const char *yaml_text(const ew_host *host, const char *text);
const char *yaml_excerpt(const ew_host *host, const char *text);

/* For a comment that may quote the user. */
const char *yaml_comment(const ew_host *host, const char *text);

#endif
