/* A safetensors file: named one-dimensional arrays, a JSON description and a checksum. */
#ifndef CORE_STORE_TENSORS_H
#define CORE_STORE_TENSORS_H

#include <elsewise/archive.h>
#include <jansson.h>

enum { MODEL_FILE_VERSION = 1 };

typedef struct tensor_file tensor_file;

tensor_file *tensors_new(const ew_host *host);
ew_status tensors_read(const ew_host *host, const char *path, tensor_file **file);

/* The file refers to `bytes` from then on. `name` is for messages. */
ew_status tensors_parse(const ew_host *host, const char *name, const char *bytes, int64_t size,
                        tensor_file **result);

/* The strings in a file's header, read without its arrays. NULL if it is missing or damaged. */
ew_status tensors_read_metadata(const ew_host *host, const char *path, const json_t **metadata);

/* The one among them that tells this file from any other. NULL without memory. */
const char *tensors_checksum(const ew_host *host, const tensor_file *file);

/* A file_writer whose context is a tensor_file. */
ew_status tensors_write(const ew_host *host, FILE *stream, const void *context);

/* An object to add to before writing, or to look into after reading. */
json_t *tensors_description(const tensor_file *file);

const ew_archive *tensors_archive(const tensor_file *file);

/* Gives `to` the arrays whose names begin with `prefix`. Their values stay in `from`. */
ew_status tensors_share(const tensor_file *from, const char *prefix, tensor_file *to);

#endif
