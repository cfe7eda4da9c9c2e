/* Errors, remarks and progress: the parts of ew_host that tell the user something. */
#ifndef CORE_BASE_JOURNAL_H
#define CORE_BASE_JOURNAL_H

#include "base/remarks.h"
#include "base/scope.h"

void journal_log(const ew_host *host, int32_t level, const char *message);
void journal_record(const ew_host *host, const char *series, const char *label, double value);
ew_status journal_progress(const ew_host *host, double done);

/* Tells the watcher what the work has come to. Gives EW_CANCELLED if it should stop. */
ew_status journal_stage(const ew_host *host, const char *stage);

/* The progress that `host` reports is the stage's from now on. A stage begins with its own. */
void journal_measure(const ew_host *host);

/* A scope that keeps the remarks made under it to itself. Errors are shared all the same. */
const ew_host *scope_open_apart(const ew_host *parent);
remarks remarks_of(const ew_host *host);

/* Says the notes again, under `host`. */
void repeat_notes(const ew_host *host, remarks said);

/* Puts "context: " before the latest error, unless `status` is EW_OK. Gives `status`. */
__attribute__((format(printf, 3, 4))) ew_status add_context(const ew_host *host, ew_status status,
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

#endif
