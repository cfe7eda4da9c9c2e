/* `elsewise run` and `elsewise report`. */
#include "base/parallel.h"
#include "base/scope.h"
#include "cli/commands.h"
#include "study/folder.h"
#include "study/results.h"
#include "study/study.h"

#include <string.h>

static ew_status parse_shard(const ew_host *host, const char *text, study_request *request) {
    const char *slash = strchr(text, '/');
    if (!slash)
        return EW_REFUSE(host, "--shard %s: write I/N, with I from 0 to N - 1, as in 0/4", text);
    EW_TRY(parse_integer(host, "N of --shard I/N", slash + 1, 1, MOST_RUNS, &request->shard_count));
    EW_TRY(parse_integer(host, "I of --shard I/N",
                         scope_format(host, "%.*s", (int)(slash - text), text), 0, MOST_RUNS,
                         &request->shard));
    if (request->shard >= request->shard_count)
        return EW_REFUSE(host, "--shard %s: shards count from 0, so the last is %ld/%ld", text,
                         (long)request->shard_count - 1, (long)request->shard_count);
    return EW_OK;
}

static const char *default_out(const ew_host *host, const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return scope_format(host, "results/%.*s",
                        (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

ew_status command_run(const ew_host *host, const command_line *line) {
    study_request request = {.jobs = available_cores(), .shard_count = 1};
    const char *path = "", *jobs = NULL, *shard = NULL;
    word_list overrides = {0};
    const flag flags[] = {{"--out", .value = &request.out},
                          {"--set", .values = &overrides},
                          {"--jobs", .value = &jobs},
                          {"--shard", .value = &shard},
                          {"--dry-run", .given = &request.dry_run}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &path, 1, 1));
    EW_TRY(parse_integer(host, "--jobs", jobs, 1, 4096, &request.jobs));
    if (shard)
        EW_TRY(parse_shard(host, shard, &request));
    request.out = request.out ? request.out : default_out(host, path);

    pipeline study;
    EW_TRY(pipeline_read(host, path, overrides.items, overrides.count, &study));
    return study_run(host, &study, &request);
}

ew_status command_report(const ew_host *host, const command_line *line) {
    const char *out = "";
    json_t *manifest;
    EW_TRY(parse_arguments(host, line, NULL, 0, &out, 1, 1));
    EW_TRY(results_read_manifest(host, out, &manifest));
    EW_TRY(folder_prepare(host, out));
    return results_build(host, out, NULL, true);
}
