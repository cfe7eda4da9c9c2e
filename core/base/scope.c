#include "base/scope.h"

#include "base/json.h"
#include "base/parallel.h"
#include "host/fits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ALIGNMENT = 64 };

typedef struct scope scope;

/* Stands just before the memory it describes. */
typedef struct block {
    struct block *newer, *older;
    scope *owner;
    void *start;
    void (*cleanup)(void *);
    void *argument;
} block;

struct scope {
    ew_host host;
    scope *parent;
    journal *journal;
    pthread_mutex_t lock;
    block *newest;
    long errors_at_open;
    bool reports;
    uint64_t seed;
};

static scope *scope_of(const ew_host *host) {
    return (scope *)host;
}

static block *block_of(const void *memory) {
    return (block *)memory - 1;
}

static void *attach(scope *owner, int64_t count, int64_t item_size) {
    int64_t bytes;
    if (count < 0 || item_size < 0 || __builtin_mul_overflow(count, item_size, &bytes))
        return NULL;
    /* calloc leaves large blocks untouched until they are used, which aligned_alloc cannot. */
    char *start = calloc(1, (size_t)bytes + sizeof(block) + ALIGNMENT);
    if (!start)
        return NULL;
    char *memory = start + sizeof(block);
    memory += ALIGNMENT - (uintptr_t)memory % ALIGNMENT;
    block *added = block_of(memory);
    *added = (block){.owner = owner, .start = start};
    if (owner) {
        pthread_mutex_lock(&owner->lock);
        added->older = owner->newest;
        if (owner->newest)
            owner->newest->newer = added;
        owner->newest = added;
        pthread_mutex_unlock(&owner->lock);
    }
    return memory;
}

static void destroy(block *gone) {
    if (gone->cleanup)
        gone->cleanup(gone->argument);
    free(gone->start);
}

static void release(const ew_host *host, const void *memory) {
    (void)host;
    if (!memory)
        return;
    block *gone = block_of(memory);
    if (gone->owner) {
        pthread_mutex_lock(&gone->owner->lock);
        *(gone->newer ? &gone->newer->older : &gone->owner->newest) = gone->older;
        if (gone->older)
            gone->older->newer = gone->newer;
        pthread_mutex_unlock(&gone->owner->lock);
    }
    destroy(gone);
}

static void *allocate(const ew_host *host, int64_t count, int64_t item_size) {
    journal *log = journal_of(host);
    const bool refused = log->allocations_left > 0 && --log->allocations_left == 0;
    void *memory = refused ? NULL : attach(scope_of(host), count, item_size);
    if (!memory)
        ew_log(host, EW_LOG_ERROR,
               "out of memory, asking for %.3g MB; use fewer jobs, rows or a smaller model",
               (double)count * (double)item_size / 1e6);
    return memory;
}

void print_message(const char *prefix, const char *text) {
    char line[MESSAGE_SIZE];
    snprintf(line, sizeof line, "%s%s", prefix, text);
    for (char *c = line; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7F)
            *c = '?';
    fprintf(stderr, "%s\n", line);
}

static void add_note(journal *log, int32_t level, const char *message) {
    const bool warning = level == EW_LOG_WARNING;
    json_t *note =
        json_pack("{ss so}", "level", warning ? "warning" : "note", "text", json_text(message));
    if (json_append_distinct(log->notes, note) && log->echo)
        print_message(warning ? "warning: " : "note: ", message);
    json_decref(note);
}

static void log_message(const ew_host *host, int32_t level, const char *message) {
    journal *log = journal_of(host);
    pthread_mutex_lock(&log->lock);
    if (level == EW_LOG_ERROR) {
        snprintf(log->error, sizeof log->error, "%s", message);
        log->error_count++;
    } else {
        add_note(log, level, message);
    }
    pthread_mutex_unlock(&log->lock);
}

static ew_status progress(const ew_host *host, double done) {
    if (scope_of(host)->reports && journal_of(host)->progress && done >= 0 && done <= 1)
        *journal_of(host)->progress = done;
    return EW_OK;
}

static void record(const ew_host *host, const char *series, const char *label, double value) {
    journal *log = journal_of(host);
    if (!scope_of(host)->reports || !isfinite(value))
        return;
    pthread_mutex_lock(&log->lock);
    if (!json_object_get(log->records, series))
        json_object_set_new(log->records, series, label ? json_object() : json_array());
    json_t *values = json_object_get(log->records, series);
    if (label)
        json_object_set_new(values, label, json_real(value));
    else
        json_array_append_new(values, json_real(value));
    pthread_mutex_unlock(&log->lock);
}

static const void *extension(const ew_host *host, const char *name) {
    (void)host;
    return strcmp(name, EW_HOST_MODELS) == 0 ? &host_models : NULL;
}

void *scope_allocate(const ew_host *host, int64_t count, int64_t item_size) {
    void *memory = attach(scope_of(host), count, item_size);
    if (!memory) {
        print_message("error: ", "out of memory");
        _exit(EW_FAILED);
    }
    return memory;
}

static void empty_scope(void *argument) {
    scope *closing = argument;
    for (block *gone = closing->newest, *older; gone; gone = older) {
        older = gone->older;
        destroy(gone);
    }
    pthread_mutex_destroy(&closing->lock);
}

const ew_host *scope_open(const ew_host *parent) {
    scope *opened = NEW(parent, scope, 1);
    opened->host = (ew_host){.size = sizeof(ew_host),
                             .abi_version = EW_ABI_VERSION,
                             .allocate = allocate,
                             .release = release,
                             .log = log_message,
                             .progress = progress,
                             .record = record,
                             .parallel = run_parallel,
                             .extension = extension};
    opened->parent = scope_of(parent);
    if (parent) {
        opened->journal = journal_of(parent);
        opened->errors_at_open = opened->journal->error_count;
    }
    pthread_mutex_init(&opened->lock, NULL);
    block_of(opened)->cleanup = empty_scope;
    block_of(opened)->argument = opened;
    return &opened->host;
}

const ew_host *scope_open_root(const ew_host *parent) {
    const ew_host *root = scope_open(parent);
    journal *log = NEW(root, journal, 1);
    pthread_mutex_init(&log->lock, NULL);
    log->notes = scope_keep(root, json_array());
    log->records = scope_keep(root, json_object());
    scope_of(root)->journal = log;
    scope_of(root)->errors_at_open = 0;
    return root;
}

void scope_close(const ew_host *host) {
    release(NULL, host);
}

journal *journal_of(const ew_host *host) {
    return scope_of(host)->journal;
}

void scope_report(const ew_host *host, uint64_t seed) {
    scope_of(host)->reports = true;
    scope_of(host)->seed = seed;
}

bool scope_inherit_reporting(const ew_host *host, uint64_t seed) {
    const scope *parent = scope_of(host)->parent;
    if (parent->reports && parent->seed == seed)
        scope_report(host, seed);
    return scope_of(host)->reports;
}

void scope_defer(const ew_host *host, void (*cleanup)(void *), void *argument) {
    block *marker = block_of(scope_allocate(host, 0, 0));
    marker->cleanup = cleanup;
    marker->argument = argument;
}

static void drop_json(void *json) {
    json_decref(json);
}

json_t *scope_keep(const ew_host *host, json_t *json) {
    scope_defer(host, drop_json, json);
    return json;
}

char *scope_format(const ew_host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = NEW(host, char, length + 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void add_context(const ew_host *host, ew_status status, const char *format, ...) {
    if (status == EW_OK)
        return;
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message / 2, format, arguments);
    va_end(arguments);
    journal *log = journal_of(host);
    pthread_mutex_lock(&log->lock);
    const size_t length = strlen(message);
    snprintf(message + length, sizeof message - length, ": %.*s",
             (int)(sizeof message - length - 3), log->error);
    memcpy(log->error, message, sizeof message);
    pthread_mutex_unlock(&log->lock);
}

ew_status plugin_status(const ew_host *host, const char *plugin, ew_status status) {
    if (status == EW_OK)
        return EW_OK;
    if (journal_of(host)->error_count == scope_of(host)->errors_at_open)
        ew_log(host, EW_LOG_ERROR, "failed with status %d and no message", status);
    if (plugin && strncmp(journal_of(host)->error, plugin, strlen(plugin)) != 0)
        add_context(host, status, "%s", plugin);
    return status == EW_BAD_INPUT || status == EW_CANCELLED ? status : EW_FAILED;
}
