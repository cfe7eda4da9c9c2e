/* Reading the structs that a plugin or a caller gives, each only as far as its size. */
#ifndef CORE_HOST_ABI_H
#define CORE_HOST_ABI_H

#include <elsewise/data.h>
#include <elsewise/host.h>

/* Fills `room` bytes, with zeros past the `size` that the original has. */
void copy_known(void *copy, size_t room, const void *original, size_t size);

/* A struct that starts with its size, at this host's size. `last` is the last member that it had at
 * first: those are read whatever its size says, since release 1 let a plugin leave that at 0. */
#define ABI_READ(type, given, last)                                                                \
    (*(type *)abi_read(&(type){0}, sizeof(type), (given),                                          \
                       offsetof(type, last) + sizeof(((type *)0)->last)))
void *abi_read(void *copy, size_t room, const void *given, size_t first_size);

/* Likewise, with the features at this host's stride. A schema is copied only if it differs. */
const ew_schema *schema_read(const ew_host *host, const ew_schema *given);
ew_rows *rows_read(const ew_host *host, const ew_rows *given);

#endif
