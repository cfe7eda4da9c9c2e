/* `elsewise run` and `elsewise report`. */
#include "base/digest.h"
#include "cli/commands.h"
#include "report/report.h"
#include "report/terminal.h"
#include "study/folder.h"
#include "study/override.h"
#include "study/program.h"
#include "study/progress.h"
#include "study/study.h"

#include <string.h>

typedef struct {
    const char *out;
    const manifest *plan;
    study_results results;
} presentation;

static ew_status publish(const ew_host *host, void *context) {
    presentation *made = context;
    return report_publish(host, made->out, made->plan, &made->results);
}

ew_status present_results(const ew_host *parent, const char *out, const manifest *plan,
                          bool data_notes_told) {
    const ew_host *host = scope_open(parent);
    presentation made = {out, .plan = plan};
    const study_results *results = &made.results;
    EW_TRY(with_progress(host, "report", publish, &made));
    EW_TRY(summary_write(host, stdout, &(summary){results, print_note, data_notes_told}));
    printf("Runs: %ld finished, %ld failed", (long)results->finished, (long)results->failed);
    if (results->missing > 0)
        printf(", %ld still to do", (long)results->missing);
    printf(". Results are in %s; start with " REPORT_FILE "\n", out);
    return scope_end(host, EW_OK);
}

const char *submitted_path(const ew_host *host, const char *out, const char *key) {
    return ew_format(host, "%s/slurm/%s.yaml", out, key);
}

static ew_status parse_shard(const ew_host *host, const char *text, study_request *request) {
    const char *slash = strchr(text, '/');
    if (!slash)
        return EW_REFUSE(host, "--shard %s: write I/N, with I from 0 to N - 1, as in 0/4", text);
    EW_TRY(parse_integer(host, "N of --shard I/N", slash + 1, 1, MOST_RUNS, &request->shard_count));
    EW_TRY(parse_integer(host, "I of --shard I/N",
                         ew_format(host, "%.*s", (int)(slash - text), text), 0, MOST_RUNS,
                         &request->shard));
    if (request->shard >= request->shard_count)
        return EW_REFUSE(host, "--shard %s: shards count from 0, so the last is %ld/%ld", text,
                         (long)request->shard_count - 1, (long)request->shard_count);
    return EW_OK;
}

static const char *default_out(const ew_host *host, const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return ew_format(host, "results/%.*s",
                     (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

ew_status command_run(const ew_host *host, const command_line *line) {
    study_request request = {.jobs = available_cores(), .shard_count = 1};
    const char *path = "", *jobs = NULL, *shard = NULL, *submitted = NULL;
    word_list overrides = {0};
    const flag flags[] = {{"--out", .value = &request.out},
                          {"--set", .values = &overrides},
                          {"--jobs", .value = &jobs},
                          {"--shard", .value = &shard},
                          {"--as-submitted", .value = &submitted},
                          {"--dry-run", .given = &request.dry_run},
                          {"--force", .given = &request.force}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &path, 1, 1));
    EW_TRY(parse_integer(host, "--jobs", jobs, 1, 4096, &request.jobs));
    if (shard)
        EW_TRY(parse_shard(host, shard, &request));
    request.out = request.out ? request.out : default_out(host, path);

    pipeline study;
    study_plan plan;
    study_outcome outcome;
    char *text;
    int64_t size;
    EW_TRY(file_read(host, submitted ? submitted_path(host, request.out, submitted) : path,
                     TREE_MOST_BYTES, &text, &size));
    EW_TRY(pipeline_parse(host, path, text, size, overrides, &study));
    EW_TRY(plan_study(host, &study, request.out, &plan));
    if (submitted &&
        strncmp(submitted, digest_print(host, plan.digest), strlen(digest_print(host, 0))) != 0)
        return EW_REFUSE(host, "the data, a plugin or Elsewise has changed since the study was "
                               "submitted; submit it again");
    EW_TRY(study_perform(host, &study, &plan, &request, &outcome));
    if (request.dry_run)
        return EW_OK;
    EW_TRY(present_results(host, request.out, &plan.listing, outcome.told_of_data));
    if (outcome.failed > 0)
        return EW_FAIL(host,
                       "%ld of %ld runs failed; the causes are above and in %s. Run the same "
                       "command to try them again",
                       (long)outcome.failed, (long)outcome.asked,
                       path_join(host, request.out, "failures.csv"));
    return EW_OK;
}

ew_status command_report(const ew_host *host, const command_line *line) {
    const char *out = "";
    EW_TRY(parse_arguments(host, line, NULL, 0, &out, 1, 1));
    return present_results(host, out, NULL, false);
}
