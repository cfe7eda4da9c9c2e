/* What the fuzz targets share. scripts/fuzz builds and runs them. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "base/scope.h"
#include "pipeline/component.h"

/* Each target defines this. It may take the input or refuse it with a message, but may not fail. */
ew_status fuzz(const ew_host *host, const char *bytes, int64_t size);

/* The path of a file in memory with these bytes, which lasts until the next call. */
const char *as_file(const ew_host *host, const char *bytes, int64_t size);

ew_status component_parse(const ew_host *host, const char *yaml, uint32_t kind,
                          const ew_component **component);

#endif
