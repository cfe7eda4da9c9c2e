/* `elsewise check`: does a plugin keep the ABI's rules? */
#include "base/parallel.h"
#include "check/suite.h"
#include "commands/commands.h"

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
    EW_TRY(plugin_load(host, name, &request.plugin));
    return suite_run(host, &request);
}
