/* `elsewise submit`: a Slurm job array of shards, and a job that builds the report after them. */
#include "cli/commands.h"
#include "study/folder.h"
#include "study/override.h"
#include "study/program.h"
#include "study/results.h"
#include "study/study.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *pipeline, *out; /* absolute */
    word_list overrides, sbatch_arguments;
    int64_t shards;
    bool wait;
} submission;

static const char *replace_character(const ew_host *host, const char *text, char old,
                                     const char *replacement) {
    char *result = NEW(host, char, (int64_t)(strlen(text) * strlen(replacement) + 1)),
         *end = result;
    for (; *text; text++) {
        if (*text == old)
            end = stpcpy(end, replacement);
        else
            *end++ = *text;
    }
    return result;
}

static const char *shell_word(const ew_host *host, const char *text) {
    return scope_format(host, "'%s'", replace_character(host, text, '\'', "'\\''"));
}

/* Slurm expands % in a log's name, unless the name has a backslash; then the jobs share one log. */
static const char *log_argument(const ew_host *host, const char *out, const char *pattern) {
    if (strchr(out, '\\'))
        return scope_format(host, "--output=%s/slurm/all.log",
                            replace_character(host, out, '\\', "\\\\"));
    return scope_format(host, "--output=%s/slurm/%s.log", replace_character(host, out, '%', "%%"),
                        pattern);
}

static ew_status memory_file(const ew_host *host, const char *content, int *descriptor) {
    *descriptor = close_with_scope(host, memfd_create("sbatch", MFD_CLOEXEC));
    if (*descriptor < 0 ||
        pwrite(*descriptor, content, strlen(content), 0) != (ssize_t)strlen(content))
        return EW_FAIL(host, "cannot prepare a job for sbatch: %s", strerror(errno));
    return EW_OK;
}

/* The user's arguments go first, so that ours decide what the study depends on. */
static ew_status sbatch(const ew_host *host, const submission *study, const char *const *ours,
                        int64_t count, const char *command, const char **job) {
    const char **words = NEW(host, const char *, study->sbatch_arguments.count + count + 5),
               **end = words;
    *end++ = "sbatch";
    *end++ = "--parsable";
    *end++ = "--job-name=elsewise";
    *end++ = "--open-mode=append";
    for (int64_t i = 0; i < study->sbatch_arguments.count; i++)
        *end++ = study->sbatch_arguments.items[i];
    memcpy(end, ours, count * sizeof *ours);

    int script, reply, status = 0;
    EW_TRY(memory_file(host,
                       scope_format(host, "#!/bin/sh\nexec %s %s\n",
                                    shell_word(host, program_path(host)), command),
                       &script));
    EW_TRY(memory_file(host, "", &reply));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, reply, STDOUT_FILENO);
    pid_t pid;
    const int failure = posix_spawnp(&pid, "sbatch", &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return EW_REFUSE(host,
                         "cannot run sbatch: %s; submit from a machine with Slurm's client "
                         "(Debian: slurm-client), or use `elsewise run`",
                         strerror(failure));
    waitpid(pid, &status, 0);

    char text[64] = "";
    const bool replied = pread(reply, text, sizeof text - 1, 0) > 0;
    *job = scope_format(host, "%.*s", (int)strspn(text, "0123456789"), text);
    if (!replied || !**job)
        return EW_FAIL(host, "sbatch did not accept the job; correct what it reports above, with "
                             "arguments for it after --");
    return EW_OK;
}

static ew_status submit_jobs(const ew_host *host, const submission *study) {
    const char *out = shell_word(host, study->out), *array, *report;
    const char *command = scope_format(
        host,
        "run %s --out %s --shard \"$SLURM_ARRAY_TASK_ID/%ld\" --jobs \"${SLURM_CPUS_PER_TASK:-1}\"",
        shell_word(host, study->pipeline), out, (long)study->shards);
    for (int64_t i = 0; i < study->overrides.count; i++)
        command =
            scope_format(host, "%s --set %s", command, shell_word(host, study->overrides.items[i]));
    const char *for_shards[] = {log_argument(host, study->out, "shard-%A-%a"),
                                scope_format(host, "--array=0-%ld", (long)study->shards - 1)};
    EW_TRY(sbatch(host, study, for_shards, EW_COUNT(for_shards), command, &array));
    printf("Submitted %ld shards as job %s. Logs are in %s/slurm\n", (long)study->shards, array,
           study->out);
    fflush(stdout);

    const char *for_report[] = {log_argument(host, study->out, "report-%j"),
                                scope_format(host, "--dependency=afterany:%s", array), "--wait"};
    TRY_AT(host,
           sbatch(host, study, for_report, study->wait ? 3 : 2,
                  scope_format(host, "report %s", out), &report),
           "job %s is queued, but its report is not", array);
    if (!study->wait)
        printf("Job %s will build the report after them\n", report);
    return EW_OK;
}

static ew_status show_outcome(const ew_host *host, const char *out) {
    study_results results;
    EW_TRY(present_results(host, out, NULL, false));
    EW_TRY(results_gather(host, out, NULL, &results));
    if (results.failed + results.missing > 0)
        return EW_FAIL(host,
                       "%ld runs failed and %ld were not done; see failures.csv and the logs in "
                       "%s/slurm, then submit again",
                       (long)results.failed, (long)results.missing, out);
    return EW_OK;
}

ew_status command_submit(const ew_host *host, const command_line *line) {
    submission asked = {.pipeline = ""};
    const char *shards = NULL;
    const flag flags[] = {{"--out", .value = &asked.out, .required = true},
                          {"--shards", .value = &shards, .required = true},
                          {"--set", .values = &asked.overrides},
                          {"--wait", .given = &asked.wait},
                          {"--", .values = &asked.sbatch_arguments}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &asked.pipeline, 1, 1));
    EW_TRY(parse_integer(host, "--shards", shards, 1, MOST_RUNS, &asked.shards));

    pipeline study;
    study_plan plan;
    const study_request request = {.out = asked.out, .jobs = 1, .shard_count = 1};
    EW_TRY(
        pipeline_read(host, asked.pipeline, asked.overrides.items, asked.overrides.count, &study));
    EW_TRY(plan_study(host, &study, asked.out, &plan));
    EW_TRY(study_prepare(host, &study, &plan, &request));

    asked.pipeline = path_absolute(host, asked.pipeline);
    asked.out = path_absolute(host, asked.out);
    EW_TRY(folder_make(host, path_join(host, asked.out, "slurm")));
    EW_TRY(submit_jobs(host, &asked));
    return asked.wait ? show_outcome(host, asked.out) : EW_OK;
}
