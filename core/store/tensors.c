#include "store/tensors.h"

#include "base/archive.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/list.h"
#include "base/scope.h"
#include "table/words.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

enum { LONGEST_HEADER = INT32_MAX / 4 };

static const struct {
    const char *name;
    int64_t bytes;
} types[] = {[EW_U8] = {"U8", 1},
             [EW_I32] = {"I32", 4},
             [EW_I64] = {"I64", 8},
             [EW_F32] = {"F32", 4},
             [EW_F64] = {"F64", 8}};

typedef struct {
    const char *name;
    uint32_t type;
    int64_t count;
    const char *bytes;
} tensor;

struct tensor_file {
    ew_archive archive;
    const ew_host *host;
    json_t *description;
    ew_words names;
    LIST_OF(tensor) tensors; /* in the order of `names` */
};

/* A fuzzer could never get past the checksum to the code behind it. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
static const bool checksums_count = false;
#else
static const bool checksums_count = true;
#endif

static int64_t size_of(const tensor *array) {
    return array->count * types[array->type].bytes;
}

static const tensor *find(const ew_archive *archive, const char *name) {
    const tensor_file *file = (const tensor_file *)archive;
    const int64_t number = ew_words_find(&file->names, name);
    return number >= 0 && number < file->tensors.count ? &file->tensors.items[number] : NULL;
}

static ew_status add(tensor_file *file, tensor array) {
    int64_t number;
    EW_TRY(ew_words_add(file->host, &file->names, array.name, &number));
    array.name = file->names.items[number];
    NEED(ADD(file->host, file->tensors, array));
    return EW_OK;
}

static bool holds_nan(uint32_t type, int64_t count, const void *values) {
    bool found = false;
    for (int64_t i = 0; type == EW_F32 && i < count; i++)
        found |= isnan(((const float *)values)[i]);
    for (int64_t i = 0; type == EW_F64 && i < count; i++)
        found |= isnan(((const double *)values)[i]);
    return found;
}

static ew_status write_array(const ew_archive *archive, const char *name, uint32_t type,
                             int64_t count, const void *values) {
    const ew_host *host = ((const tensor_file *)archive)->host;
    tensor array = {.name = name, .type = type, .count = count};
    if (type < EW_U8 || type > EW_F64 || count < 0 || strlen(name) >= LONGEST_ARRAY_NAME)
        return EW_FAIL(host, "the array '%s' has no valid type, count or name", name);
    if (find(archive, name))
        return EW_FAIL(host, "the array '%s' is saved twice", name);
    if (holds_nan(type, count, values))
        return EW_FAIL(host, "the array '%s' is not finite (it holds NaN)", name);
    char *copy = NEED(host->allocate(host, count, types[type].bytes));
    if (count > 0)
        memcpy(copy, values, size_of(&array));
    array.bytes = copy;
    return add((tensor_file *)archive, array);
}

static int64_t count_array(const ew_archive *archive, const char *name) {
    const tensor *array = find(archive, name);
    return array ? array->count : -1;
}

static ew_status read_array(const ew_archive *archive, const char *name, uint32_t type,
                            int64_t count, void *values) {
    const tensor *array = find(archive, name);
    const ew_host *host = ((const tensor_file *)archive)->host;
    if (!array || array->type != type || array->count != count)
        return EW_REFUSE(host,
                         "the saved array '%s' is %s; the file was written by a different plugin, "
                         "so %s",
                         name, array ? "of another type or size" : "missing", ew_refit(host));
    if (count > 0)
        memcpy(values, array->bytes, size_of(array));
    return EW_OK;
}

tensor_file *tensors_new(const ew_host *host) {
    const tensor_file file = {{sizeof(ew_archive), 0, write_array, count_array, read_array},
                              host,
                              .description = json_keep(host, json_object())};
    return file.description ? scope_copy(host, &file, sizeof file) : NULL;
}

json_t *tensors_description(const tensor_file *file) {
    return file->description;
}

const ew_archive *tensors_archive(const tensor_file *file) {
    return &file->archive;
}

ew_status tensors_share(const tensor_file *from, const char *prefix, tensor_file *to) {
    FOR_EACH (const tensor, array, from->tensors)
        if (strncmp(array->name, prefix, strlen(prefix)) == 0)
            EW_TRY(add(to, *array));
    return EW_OK;
}

/* A sum over the arrays, so that their order in the file does not matter. */
static const char *checksum(const ew_host *host, const tensor_file *file, const char *description) {
    uint64_t sum = digest_text(0, description);
    FOR_EACH (const tensor, array, file->tensors)
        sum += digest_bytes(digest_text(array->type, array->name), array->bytes, size_of(array));
    return digest_print(host, sum);
}

const char *tensors_checksum(const ew_host *host, const tensor_file *file) {
    const char *description = json_print(host, file->description, JSON_COMPACT);
    return description ? checksum(host, file, description) : NULL;
}

ew_status tensors_write(const ew_host *host, FILE *stream, const void *context) {
    const tensor_file *file = context;
    const char *description = NEED(json_print(host, file->description, JSON_COMPACT));
    const char *version = NEED(ew_format(host, "%d", MODEL_FILE_VERSION));
    const char *sum = NEED(checksum(host, file, description));
    json_t *header = json_pack("{s{ss ss ss ss}}", "__metadata__", "format", "elsewise", "version",
                               version, "description", description, "checksum", sum);
    NEED(json_keep(host, header));

    /* Wide types go first, which aligns every array with no gaps. */
    LIST_OF(tensor) order = {0};
    json_int_t offset = 0;
    for (int64_t width = 8; width > 0; width /= 2) {
        FOR_EACH (tensor, array, file->tensors) {
            if (types[array->type].bytes != width)
                continue;
            json_t *entry = json_pack("{ss s[I] s[II]}", "dtype", types[array->type].name, "shape",
                                      (json_int_t)array->count, "data_offsets", offset,
                                      offset + size_of(array));
            if (json_object_set_new(header, array->name, entry) != 0)
                return EW_FAIL(host, "the name of a saved array is not UTF-8, or memory ran out");
            offset += size_of(array);
            NEED(ADD(host, order, *array));
        }
    }
    const char *text = NEED(json_print(host, header, JSON_COMPACT));
    const uint64_t padded = (strlen(text) + 7) / 8 * 8;
    fwrite(&padded, sizeof padded, 1, stream);
    fprintf(stream, "%-*s", (int)padded, text);
    FOR_EACH (const tensor, array, order)
        fwrite(array->bytes, 1, size_of(array), stream);
    return EW_OK;
}

static ew_status refuse_damage(const ew_host *host, const char *name, const char *cause) {
    return EW_REFUSE(host, "%s: %s; restore it, or delete the run's folder and run again", name,
                     cause);
}

static bool locate(const json_t *entry, const char *data, int64_t size, tensor *array) {
    const json_t *shape = json_object_get(entry, "shape"),
                 *span = json_object_get(entry, "data_offsets");
    const char *type = json_text_at(entry, "dtype");
    const json_int_t count = json_integer_value(json_array_get(shape, 0));
    const json_int_t begin = json_integer_value(json_array_get(span, 0));
    const json_int_t end = json_integer_value(json_array_get(span, 1));
    for (array->type = EW_F64; array->type && strcmp(types[array->type].name, type) != 0;)
        array->type--;
    if (!array->type || count < 0 || count > size || begin < 0 || end < begin || end > size)
        return false;
    array->count = count;
    array->bytes = data + begin;
    return size_of(array) == end - begin;
}

ew_status tensors_parse(const ew_host *host, const char *name, const char *bytes, int64_t size,
                        tensor_file **result) {
    uint64_t length = UINT64_MAX;
    if (size >= (int64_t)sizeof length)
        memcpy(&length, bytes, sizeof length);
    if (size < (int64_t)sizeof length || length > (uint64_t)size - sizeof length ||
        length > LONGEST_HEADER)
        return refuse_damage(host, name, "the file is truncated, or is no model file");
    json_t *header, *entry;
    EW_TRY(json_parse(host, bytes + sizeof length, (int64_t)length, &header));
    const json_t *metadata = json_object_get(header, "__metadata__");
    if (strcmp(json_text_at(metadata, "format"), "elsewise") != 0)
        return refuse_damage(host, name, "the header is damaged, or is not Elsewise's");
    const long version = strtol(json_text_at(metadata, "version"), NULL, 10);
    if (version < 1 || version > MODEL_FILE_VERSION)
        return EW_REFUSE(host,
                         "%s: the model file has version %s, and this Elsewise reads version %d; "
                         "upgrade Elsewise",
                         name, json_text_at(metadata, "version"), MODEL_FILE_VERSION);

    tensor_file *file = *result = NEED(tensors_new(host));
    const int64_t start = (int64_t)(sizeof length + length);
    tensor array;
    json_object_foreach (header, array.name, entry) {
        if (entry == metadata)
            continue;
        if (!locate(entry, bytes + start, size - start, &array))
            return refuse_damage(host, name, "the file is truncated or damaged");
        EW_TRY(add(file, array));
    }
    const char *description = json_text_at(metadata, "description");
    EW_TRY(json_parse(host, description, (int64_t)strlen(description), &file->description));
    const char *sum = NEED(checksum(host, file, description));
    if (!file->description ||
        (strcmp(sum, json_text_at(metadata, "checksum")) != 0 && checksums_count))
        return refuse_damage(host, name, "the file is damaged: its checksum does not match");
    return EW_OK;
}

ew_status tensors_read(const ew_host *host, const char *path, tensor_file **file) {
    char *bytes;
    int64_t size;
    EW_TRY(file_read(host, path, INT64_MAX / 4, &bytes, &size));
    return tensors_parse(host, path, bytes, size, file);
}

static ew_status read_header(const ew_host *host, FILE *stream, json_t **header) {
    uint64_t length;
    if (fread(&length, sizeof length, 1, stream) != 1 || length > LONGEST_HEADER)
        return EW_OK;
    char *text = NEED(NEW(host, char, length));
    return fread(text, 1, length, stream) == length
               ? json_parse(host, text, (int64_t)length, header)
               : EW_OK;
}

ew_status tensors_read_metadata(const ew_host *host, const char *path, const json_t **metadata) {
    json_t *header = NULL;
    FILE *stream = fopen(path, "rbe");
    if (!stream && errno == ENOMEM)
        return fail_for_memory(host);
    const ew_status status = stream ? read_header(host, stream, &header) : EW_OK;
    if (stream)
        fclose(stream);
    *metadata = json_object_get(header, "__metadata__");
    return status;
}
