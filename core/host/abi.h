/* Crossing to and from a plugin of any ABI version. What a plugin gives is read only as far as its
 * size. What it gets has the size that it was built with, since it may copy a struct and give the
 * copy back. */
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

/* As a plugin of that version knows them. Copies are made only where something differs. */
const ew_schema *schema_for(const ew_host *host, const ew_schema *given, uint32_t abi_version);
ew_rows *rows_for(const ew_host *host, const ew_rows *given, uint32_t abi_version);

#endif
