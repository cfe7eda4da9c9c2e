#include "store/tensors.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "basics/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors is little-endian");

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

typedef struct {
    ew_archive archive;
    tensor_file *file;
    const char *prefix;
} view;

struct tensor_file {
    view whole;
    const ew_host *host;
    json_t *description, *positions; /* positions: name -> index into `tensors` */
    tensor *tensors;
    int64_t count, room;
};

enum { LONGEST_NAME = 1024 };

/* A fuzzer could never get past the checksum to the code behind it. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
static const bool checksums_count = false;
#else
static const bool checksums_count = true;
#endif

static int64_t size_of(const tensor *array) {
    return array->count * types[array->type].bytes;
}

static const tensor *find(const view *part, const char *name) {
    char full[LONGEST_NAME];
    snprintf(full, sizeof full, "%s%s", part->prefix, name);
    const json_t *position = json_object_get(part->file->positions, full);
    return position ? &part->file->tensors[json_integer_value(position)] : NULL;
}

static ew_status add(tensor_file *file, tensor array) {
    EW_TRY(ew_reserve(file->host, &file->tensors, &file->room, file->count + 1, sizeof array));
    if (json_object_set_new(file->positions, array.name, json_integer(file->count)) != 0)
        return EW_FAIL(file->host, "the name of a saved array is not UTF-8");
    file->tensors[file->count++] = array;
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
    const view *part = (const view *)archive;
    const ew_host *host = part->file->host;
    tensor array = {
        .name = scope_format(host, "%s%s", part->prefix, name), .type = type, .count = count};
    if (type < EW_U8 || type > EW_F64 || count < 0 || strlen(array.name) >= LONGEST_NAME)
        return EW_FAIL(host, "the array '%s' has no valid type, count or name", name);
    if (find(part, name))
        return EW_FAIL(host, "the array '%s' is saved twice", name);
    if (holds_nan(type, count, values))
        return EW_FAIL(host, "the array '%s' is not finite (it holds NaN)", name);
    char *copy = host->allocate(host, count, types[type].bytes);
    if (!copy)
        return EW_FAILED;
    if (count > 0)
        memcpy(copy, values, size_of(&array));
    array.bytes = copy;
    return add(part->file, array);
}

static int64_t count_array(const ew_archive *archive, const char *name) {
    const tensor *array = find((const view *)archive, name);
    return array ? array->count : -1;
}

static ew_status read_array(const ew_archive *archive, const char *name, uint32_t type,
                            int64_t count, void *values) {
    const view *part = (const view *)archive;
    const tensor *array = find(part, name);
    if (!array || array->type != type || array->count != count)
        return EW_REFUSE(
            part->file->host,
            "the saved array '%s%s' is %s; the file was written by a different plugin, "
            "so run the pipeline again",
            part->prefix, name, array ? "of another type or size" : "missing");
    if (count > 0)
        memcpy(values, array->bytes, size_of(array));
    return EW_OK;
}

tensor_file *tensors_new(const ew_host *host) {
    tensor_file *file = NEW(host, tensor_file, 1);
    const ew_archive archive = {
        .size = sizeof archive, .write = write_array, .count = count_array, .read = read_array};
    *file = (tensor_file){.whole = {.archive = archive, .file = file, .prefix = ""},
                          .host = host,
                          .description = scope_keep(host, json_object()),
                          .positions = scope_keep(host, json_object())};
    return file;
}

json_t *tensors_description(const tensor_file *file) {
    return file->description;
}

const ew_archive *tensors_archive(const tensor_file *file) {
    return &file->whole.archive;
}

const ew_archive *archive_part(const ew_host *host, const ew_archive *archive, const char *name) {
    view *part = NEW(host, view, 1);
    *part = *(const view *)archive;
    part->prefix = scope_format(host, "%s%s/", part->prefix, name);
    return &part->archive;
}

/* A sum over the arrays, so that their order in the file does not matter. */
static const char *checksum(const ew_host *host, const tensor_file *file, const char *description) {
    uint64_t sum = digest_text(0, description);
    for (int64_t i = 0; i < file->count; i++) {
        const tensor *array = &file->tensors[i];
        sum += digest_bytes(digest_text(array->type, array->name), array->bytes, size_of(array));
    }
    return digest_print(host, sum);
}

ew_status tensors_write(const ew_host *host, FILE *stream, const void *context) {
    const tensor_file *file = context;
    const char *description = json_print(host, file->description, JSON_COMPACT);
    json_t *header = scope_keep(
        host, json_pack("{s{ss ss ss ss}}", "__metadata__", "format", "elsewise", "version",
                        scope_format(host, "%d", MODEL_FILE_VERSION), "description", description,
                        "checksum", checksum(host, file, description)));

    /* Wide types go first, which aligns every array with no gaps. */
    const tensor **order = NEW(host, const tensor *, file->count);
    json_int_t offset = 0, placed = 0;
    for (int64_t width = 8; width > 0; width /= 2) {
        for (int64_t i = 0; i < file->count; i++) {
            const tensor *array = &file->tensors[i];
            if (types[array->type].bytes != width)
                continue;
            json_object_set_new(header, array->name,
                                json_pack("{ss s[I] s[II]}", "dtype", types[array->type].name,
                                          "shape", (json_int_t)array->count, "data_offsets", offset,
                                          offset + size_of(array)));
            offset += size_of(array);
            order[placed++] = array;
        }
    }
    const char *text = json_print(host, header, JSON_COMPACT);
    const uint64_t padded = (strlen(text) + 7) / 8 * 8;
    fwrite(&padded, sizeof padded, 1, stream);
    fprintf(stream, "%-*s", (int)padded, text);
    for (int64_t i = 0; i < placed; i++)
        fwrite(order[i]->bytes, 1, size_of(order[i]), stream);
    return EW_OK;
}

static ew_status refuse_damage(const ew_host *host, const char *name, const char *cause) {
    return EW_REFUSE(host, "%s: %s; restore it, or delete the run's folder and run again", name,
                     cause);
}

static bool locate(json_t *entry, const char *data, int64_t size, tensor *array) {
    const char *type;
    json_int_t count, begin, end;
    if (json_unpack(entry, "{ss s[I!] s[II!]}", "dtype", &type, "shape", &count, "data_offsets",
                    &begin, &end) != 0)
        return false;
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
    if (size < (int64_t)sizeof length || length > (uint64_t)size - sizeof length)
        return refuse_damage(host, name, "the file is truncated, or is no model file");
    json_t *header = scope_keep(host, json_loadb(bytes + sizeof length, length, 0, NULL)), *entry;
    const json_t *metadata = json_object_get(header, "__metadata__");
    if (strcmp(json_text_at(metadata, "format"), "elsewise") != 0)
        return refuse_damage(host, name, "the header is damaged, or is not Elsewise's");
    if (strtol(json_text_at(metadata, "version"), NULL, 10) != MODEL_FILE_VERSION)
        return EW_REFUSE(host,
                         "%s: the model file has version %s, and this Elsewise reads version %d; "
                         "upgrade Elsewise",
                         name, json_text_at(metadata, "version"), MODEL_FILE_VERSION);

    tensor_file *file = *result = tensors_new(host);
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
    file->description = scope_keep(host, json_loads(description, 0, NULL));
    if (!json_is_object(file->description) ||
        (strcmp(checksum(host, file, description), json_text_at(metadata, "checksum")) != 0 &&
         checksums_count))
        return refuse_damage(host, name, "the file is damaged: its checksum does not match");
    return EW_OK;
}

ew_status tensors_read(const ew_host *host, const char *path, tensor_file **file) {
    char *bytes;
    int64_t size;
    EW_TRY(file_read(host, path, INT64_MAX / 4, &bytes, &size));
    return tensors_parse(host, path, bytes, size, file);
}
