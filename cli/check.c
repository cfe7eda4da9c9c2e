/* `elsewise check`: does a plugin keep the ABI's rules? */
#include "base/threads.h"
#include "cli/check/suite.h"
#include "cli/commands.h"
#include "study/override.h"
#include "study/workers.h"

#include <string.h>

typedef struct {
    const char *name;
    const ew_host *host;
    ew_status status;
} rehearsal;

static ew_status load_in_worker(const ew_host *host, void *context, int64_t index) {
    (void)index;
    const loaded_plugin *plugin;
    return plugin_load(host, ((const rehearsal *)context)->name, &plugin);
}

static void note_outcome(void *context, const task_outcome *outcome) {
    rehearsal *first = context;
    first->status = outcome->status;
    if (outcome->status == EW_FAILED)
        ew_log(first->host, EW_LOG_ERROR, "%s: while it was being loaded, %.*s", first->name,
               (int)strcspn(outcome->cause, ";"), outcome->cause);
}

/* Loading runs a plugin's code, so a worker goes first, in case that crashes or hangs. */
static ew_status load_warily(const ew_host *host, const char *name, suite_request *request) {
    rehearsal first = {.name = name, .host = host};
    EW_TRY(run_workers(host, &(worker_plan){.count = 1,
                                            .cores = 1,
                                            .timeout = request->timeout,
                                            .context = &first,
                                            .work = load_in_worker,
                                            .finish = note_outcome}));
    return first.status == EW_FAILED ? EW_FAILED : plugin_load(host, name, &request->plugin);
}

ew_status command_check(const ew_host *host, const command_line *line) {
    suite_request request = {.jobs = available_cores(), .timeout = 60};
    const char *name = "", *jobs = NULL, *timeout = NULL;
    word_list options = {0};
    const flag flags[] = {{"--set", .values = &options},
                          {"--case", .value = &request.only},
                          {"--timeout", .value = &timeout},
                          {"--jobs", .value = &jobs}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &name, 1, 1));
    EW_TRY(parse_integer(host, "--jobs", jobs, 1, 4096, &request.jobs));
    EW_TRY(parse_real(host, "--timeout", timeout, 0, 1e7, &request.timeout));
    for (int64_t i = 0; i < options.count; i++)
        EW_TRY(tree_override(host, options.items[i], &request.with));
    EW_TRY(load_warily(host, name, &request));
    return suite_run(host, &request);
}
