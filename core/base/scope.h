/* The core's side of ew_host. A scope owns memory and child scopes, and frees them when it closes.
 * The core passes its own scopes around as hosts, so it keeps memory and fails as plugins do. */
#ifndef CORE_BASE_SCOPE_H
#define CORE_BASE_SCOPE_H

#include <elsewise/host.h>
#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MESSAGE_SIZE = 8192 };

/* Where the messages of a tree of scopes go. */
typedef struct {
    pthread_mutex_t lock;
    char error[MESSAGE_SIZE]; /* the latest */
    atomic_long error_count;
    json_t *notes;   /* distinct {level, text} */
    json_t *records; /* series: [values] or {label: value} */
    bool echo;       /* print notes as they come */
    _Atomic double *progress;
    const struct ew_fit *main_fit; /* for the probes, since a sampler keeps its fits to itself */

    /* For conformance checks: the allocation that brings this to 0 fails. */
    atomic_long allocations_left;
} journal;

/* With a journal of its own. `parent` may be NULL. */
const ew_host *scope_open_root(const ew_host *parent);
const ew_host *scope_open(const ew_host *parent);
void scope_close(const ew_host *host);
journal *journal_of(const ew_host *host);

/* Progress and records count only in a run's main fit: the scope marked here, and those under it
 * that are given the same seed. */
void scope_report(const ew_host *host, uint64_t seed);
bool scope_inherit_reporting(const ew_host *host, uint64_t seed);

/* Calls `cleanup` when the scope closes, before anything allocated earlier is freed. */
void scope_defer(const ew_host *host, void (*cleanup)(void *), void *argument);

/* The scope takes over one reference. */
json_t *scope_keep(const ew_host *host, json_t *json);

/* The core's own allocations. Without memory they end the process, which fails one run at most. */
__attribute__((returns_nonnull)) void *scope_allocate(const ew_host *host, int64_t count,
                                                      int64_t item_size);
#define NEW(host, type, count) ((type *)scope_allocate((host), (count), (int64_t)sizeof(type)))
__attribute__((format(printf, 2, 3), returns_nonnull)) char *scope_format(const ew_host *host,
                                                                          const char *format, ...);

/* Puts "context: " before the latest error, unless `status` is EW_OK. */
__attribute__((format(printf, 3, 4))) void add_context(const ew_host *host, ew_status status,
                                                       const char *format, ...);

/* EW_TRY, with the place of the failure. */
#define TRY_AT(host, call, ...)                                                                    \
    do {                                                                                           \
        const ew_status tried_at = (call);                                                         \
        if (tried_at != EW_OK) {                                                                   \
            add_context((host), tried_at, __VA_ARGS__);                                            \
            return tried_at;                                                                       \
        }                                                                                          \
    } while (0)

/* Makes sense of what a plugin returned under `host`: any failure gets a message with its name. */
ew_status plugin_status(const ew_host *host, const char *plugin, ew_status status);

/* Prints a line on standard error, with control characters made harmless. */
void print_message(const char *prefix, const char *text);

#endif
