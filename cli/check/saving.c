/* Cases about saved states: whole, truncated, and with arrays missing or cut short. */
#include "base/journal.h"
#include "base/json.h"
#include "cli/check/cases.h"
#include "store/tensors.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARRAYS_TRIED = 12 };

/* An instance, with its answer and its model file. */
typedef struct {
    instance original;
    answer expected;
    char *bytes;
    size_t size;
} saved_instance;

static ew_status write_file(const ew_host *host, saved_instance *saved) {
    const tensor_file *file = tensors_new(host);
    EW_TRY(instance_save(host, &saved->original, tensors_archive(file)));
    FILE *stream = open_memstream(&saved->bytes, &saved->size);
    if (!stream)
        return EW_FAIL(host, "out of memory");
    const ew_status status = tensors_write(host, stream, file);
    fclose(stream);
    scope_defer(host, free, saved->bytes);
    return status;
}

static ew_status prepare(const trial *test, saved_instance *saved) {
    const recipe made = recipe_for(test, 1);
    EW_TRY(start_and_ask(test->host, &made, &saved->original, &saved->expected));
    return write_file(test->host, saved);
}

static ew_status parse(const ew_host *host, const saved_instance *saved, size_t size,
                       tensor_file **file) {
    return tensors_parse(host, "the model file", saved->bytes, (int64_t)size, file);
}

static ew_status load_and_ask(const ew_host *host, const saved_instance *saved,
                              const tensor_file *file, answer *result) {
    instance loaded;
    ew_status status = instance_load(host, &saved->original.made, tensors_archive(file), &loaded);
    if (status == EW_OK)
        status = instance_ask_all(host, &loaded, result);
    scope_close(loaded.scope);
    return status;
}

static ew_status expect_file_works(const ew_host *host, const saved_instance *saved) {
    tensor_file *file;
    answer result;
    EW_TRY(parse(host, saved, saved->size, &file));
    EW_TRY(load_and_ask(host, saved, file, &result));
    return expect_same(host, &saved->expected, &result, "after saving and loading");
}

ew_status expect_reloadable(const ew_host *host, const instance *original, const answer *expected) {
    saved_instance saved = {.original = *original, .expected = *expected};
    EW_TRY(write_file(host, &saved));
    return expect_file_works(host, &saved);
}

ew_status check_reloading(const trial *test) {
    saved_instance saved;
    answer unused;
    instance other;
    EW_TRY(prepare(test, &saved));
    /* In use the file is loaded by a process that never saw the fit. */
    scope_close(saved.original.scope);
    const recipe different = recipe_for(test, 2);
    EW_TRY(start_and_ask(test->host, &different, &other, &unused));
    return expect_file_works(test->host, &saved);
}

/* The file's list of arrays: name -> {dtype, shape}. */
static json_t *list_arrays(const ew_host *host, const saved_instance *saved) {
    uint64_t length;
    memcpy(&length, saved->bytes, sizeof length);
    json_t *arrays = json_keep(host, json_loadb(saved->bytes + sizeof length, length, 0, NULL));
    json_object_del(arrays, "__metadata__");
    return arrays;
}

static uint32_t type_named(const char *name) {
    static const char *const names[] = {
        [EW_U8] = "U8", [EW_I32] = "I32", [EW_I64] = "I64", [EW_F32] = "F32", [EW_F64] = "F64"};
    uint32_t type = EW_U8;
    while (type < EW_F64 && strcmp(names[type], name) != 0)
        type++;
    return type;
}

/* A valid file in which one array is missing, or has half of its values. */
static ew_status damage(const ew_host *host, const saved_instance *saved, const char *victim,
                        bool missing, tensor_file **damaged) {
    tensor_file *whole;
    EW_TRY(parse(host, saved, saved->size, &whole));
    *damaged = tensors_new(host);
    const ew_archive *from = tensors_archive(whole), *to = tensors_archive(*damaged);
    json_t *arrays = list_arrays(host, saved), *entry;
    const char *name;
    json_object_foreach (arrays, name, entry) {
        const uint32_t type = type_named(json_text_at(entry, "dtype"));
        const int64_t count = from->count(from, name);
        const bool chosen = strcmp(name, victim) == 0;
        double *values = NEW(host, double, count);
        EW_TRY(from->read(from, name, type, count, values));
        if (!chosen || !missing)
            EW_TRY(to->write(to, name, type, chosen ? count / 2 : count, values));
    }
    return EW_OK;
}

/* Half an array may make a smaller state that is valid, but a missing one cannot go unnoticed. */
static ew_status try_damage(const ew_host *host, const saved_instance *saved, const char *victim,
                            bool missing) {
    tensor_file *file;
    answer result;
    EW_TRY(damage(host, saved, victim, missing, &file));
    const ew_status status = load_and_ask(host, saved, file, &result);
    if (status != EW_OK)
        return status == CHECK_FAULT ? status : EW_OK;
    return missing ? expect_same(host, &saved->expected, &result,
                                 "and nothing failed; return what `read` returns")
                   : expect_in_bounds(host, &result);
}

static ew_status damage_each(const trial *test, const saved_instance *saved, bool missing) {
    json_t *arrays = list_arrays(test->host, saved), *entry;
    const size_t stride = json_object_size(arrays) / (MOST_ARRAYS_TRIED + 1) + 1;
    size_t index = 0;
    const char *name;
    json_object_foreach (arrays, name, entry) {
        if (index++ % stride != 0)
            continue;
        announce(test, "with the saved array '%s' %s", name, missing ? "missing" : "cut short");
        const ew_host *scope = scope_open(test->host);
        EW_TRY(try_damage(scope, saved, name, missing));
        scope_close(scope);
    }
    return EW_OK;
}

ew_status check_truncation(const trial *test) {
    saved_instance saved;
    EW_TRY(prepare(test, &saved));
    const size_t sizes[] = {0, 7, saved.size / 3, saved.size - 1};
    for (int64_t i = 0; i < EW_COUNT(sizes); i++) {
        tensor_file *file;
        if (parse(test->host, &saved, sizes[i], &file) != EW_BAD_INPUT)
            return FAULT(test->host, "the first %zu of the file's %zu bytes were accepted",
                         sizes[i], saved.size);
    }
    return damage_each(test, &saved, false);
}

ew_status check_missing_arrays(const trial *test) {
    saved_instance saved;
    EW_TRY(prepare(test, &saved));
    return damage_each(test, &saved, true);
}
