/* What the host does for a plugin: memory, messages, progress and threads.
 *
 * A plugin never exits, aborts, prints or keeps a mutable global. Every call gets a host, which is
 * valid until that call returns and may be used from any task of `parallel`. */
#ifndef ELSEWISE_HOST_H
#define ELSEWISE_HOST_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when a struct grows. A host loads only the plugins that were built against its own number.
 */
#define EW_ABI_VERSION 3

typedef int32_t ew_status;
enum {
    EW_OK = 0,
    EW_FAILED = 1,    /* the work could not be done */
    EW_BAD_INPUT = 2, /* the user must correct an option or a file */
    EW_CANCELLED = 3,
};

enum { EW_LOG_NOTE = 0, EW_LOG_WARNING = 1, EW_LOG_ERROR = 2 };

typedef struct ew_host ew_host;

typedef ew_status ew_task(const ew_host *host, void *context, int64_t index);

struct ew_host {
    uint32_t size;
    uint32_t abi_version;

    /* Zeroed memory, aligned to 64 bytes; `count` may be 0. The host frees it: with the state, if
     * the call makes one (`fit`, `load`), and otherwise when the call returns. On failure it logs
     * the error and gives NULL, so the caller only returns EW_FAILED. */
    void *(*allocate)(const ew_host *host, int64_t count, int64_t item_size);

    /* Frees memory of this call early. NULL is allowed. */
    void (*release)(const ew_host *host, const void *memory);

    /* Tells the user something. A call that fails logs one EW_LOG_ERROR first. */
    void (*log)(const ew_host *host, int32_t level, const char *message);

    /* Says how much of the call is done, from 0 to 1. Return at once any status but EW_OK. */
    ew_status (*progress)(const ew_host *host, double done);

    /* Adds a value to a series in the report: a curve if `label` is NULL, otherwise a bar. */
    void (*record)(const ew_host *host, const char *series, const char *label, double value);

    /* Runs tasks 0 to count - 1, in any order, on the cores that are free. Results must not depend
     * on the order. Tasks may nest. Gives the status of the first task that failed. */
    ew_status (*parallel)(const ew_host *host, int64_t count, ew_task *task, void *context);

    /* A further service by its versioned name, or NULL if this host lacks it. */
    const void *(*extension)(const ew_host *host, const char *name);
};

#define EW_NEW(host, type, count) ((type *)(host)->allocate((host), (count), (int64_t)sizeof(type)))

#define EW_COUNT(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))

/* Returns early on failure. Nothing leaks, since the host owns the memory. */
#define EW_TRY(call)                                                                               \
    do {                                                                                           \
        const ew_status ew_tried = (call);                                                         \
        if (ew_tried != EW_OK)                                                                     \
            return ew_tried;                                                                       \
    } while (0)

__attribute__((format(printf, 3, 4))) static inline void ew_log(const ew_host *host, int32_t level,
                                                                const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    host->log(host, level, message);
}

/* `return EW_FAIL(host, "the loss is not finite at epoch %d", epoch);` */
#define EW_FAIL(host, ...) (ew_log((host), EW_LOG_ERROR, __VA_ARGS__), EW_FAILED)

/* The same for bad input. Name the place and the remedy. */
#define EW_REFUSE(host, ...) (ew_log((host), EW_LOG_ERROR, __VA_ARGS__), EW_BAD_INPUT)

#ifdef __cplusplus
}
#endif

#endif
