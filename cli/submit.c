/* `elsewise submit`: a Slurm job array of shards, and a job that builds the report after them. */
#include "base/digest.h"
#include "cli/commands.h"
#include "study/folder.h"
#include "study/override.h"
#include "study/program.h"
#include "study/results.h"
#include "study/study.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *pipeline, *out; /* absolute */
    word_list overrides, sbatch_arguments;
    const char *key; /* see submitted_path */
    int64_t shards, throttle;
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
    return ew_format(host, "'%s'", replace_character(host, text, '\'', "'\\''"));
}

/* Slurm expands % in a log's name, unless the name has a backslash; then the jobs share one log. */
static const char *log_argument(const ew_host *host, const char *out, const char *pattern) {
    if (strchr(out, '\\'))
        return ew_format(host, "--output=%s/slurm/all.log",
                         replace_character(host, out, '\\', "\\\\"));
    return ew_format(host, "--output=%s/slurm/%s.log", replace_character(host, out, '%', "%%"),
                     pattern);
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

static ew_status memory_file(const ew_host *host, const char *content, int *descriptor) {
    *descriptor = memfd_create("sbatch", MFD_CLOEXEC);
    if (*descriptor >= 0)
        scope_defer(host, close_descriptor, scope_copy(host, descriptor, sizeof *descriptor));
    if (*descriptor < 0 ||
        pwrite(*descriptor, content, strlen(content), 0) != (ssize_t)strlen(content))
        return EW_FAIL(host, "cannot prepare a job for sbatch: %s", strerror(errno));
    return EW_OK;
}

enum { LONGEST_REPLY = 1 << 16 };

/* Gives the start of what one of Slurm's commands prints. */
static ew_status ask_slurm(const ew_host *host, const char **words, const char *input,
                           const char **output) {
    int script, reply;
    EW_TRY(memory_file(host, input, &script));
    EW_TRY(memory_file(host, "", &reply));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, reply, STDOUT_FILENO);
    pid_t pid;
    const int failure = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return EW_REFUSE(host,
                         "cannot run %s: %s; submit from a machine with Slurm's client "
                         "(Debian: slurm-client), or use `elsewise run`",
                         words[0], strerror(failure));
    waitpid(pid, NULL, 0);
    char *text = NEW(host, char, LONGEST_REPLY + 1);
    *output = pread(reply, text, LONGEST_REPLY, 0) > 0 ? text : "";
    return EW_OK;
}

/* For an array that sbatch did not accept: says so if it was too large, and otherwise gives
 * `status`. */
static ew_status blame_array_size(const ew_host *host, const submission *study, ew_status status) {
    const char *cause = ew_format(host, "%s", journal_of(host)->error), *settings = "";
    ask_slurm(host, (const char *[]){"scontrol", "show", "config", NULL}, "", &settings);
    const char *line = strstr(settings, "\nMaxArraySize"), *value = line ? strchr(line, '=') : NULL;
    const long most = value ? strtol(value + 1, NULL, 10) : 0;
    if (most > 0 && study->shards > most)
        return EW_REFUSE(
            host,
            "this cluster's MaxArraySize allows %ld tasks in an array; give --shards %ld or "
            "fewer, and each shard will do more of the runs",
            most, most);
    host->log(host, EW_LOG_ERROR, cause);
    return status;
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

    const char *script =
        ew_format(host, "#!/bin/sh\nexec %s %s\n", shell_word(host, program_path(host)), command);
    EW_TRY(ask_slurm(host, words, script, job));
    *job = ew_format(host, "%.*s", (int)strspn(*job, "0123456789"), *job);
    if (!**job)
        return EW_FAIL(host, "sbatch did not accept the job; correct what it reports above, with "
                             "arguments for it after --");
    return EW_OK;
}

static ew_status submit_jobs(const ew_host *host, const submission *study) {
    const char *out = shell_word(host, study->out), *array, *report;
    /* A job that takes a whole node is not told a number of CPUs for each task. */
    const char *command =
        ew_format(host,
                  "run %s --as-submitted %s --out %s --shard \"$SLURM_ARRAY_TASK_ID/%ld\" "
                  "--jobs \"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"",
                  shell_word(host, study->pipeline), study->key, out, (long)study->shards);
    for (int64_t i = 0; i < study->overrides.count; i++)
        command =
            ew_format(host, "%s --set %s", command, shell_word(host, study->overrides.items[i]));
    const char *throttle = study->throttle ? ew_format(host, "%%%ld", (long)study->throttle) : "";
    const char *for_shards[] = {
        log_argument(host, study->out, "shard-%A-%a"),
        ew_format(host, "--array=0-%ld%s", (long)study->shards - 1, throttle)};
    const ew_status status = sbatch(host, study, for_shards, EW_COUNT(for_shards), command, &array);
    if (status != EW_OK)
        return status == EW_FAILED ? blame_array_size(host, study, status) : status;
    printf("Submitted %ld shards as job %s. Logs are in %s/slurm\n", (long)study->shards, array,
           study->out);
    fflush(stdout);

    const char *for_report[] = {log_argument(host, study->out, "report-%j"),
                                ew_format(host, "--dependency=afterany:%s", array), "--wait"};
    TRY_AT(host,
           sbatch(host, study, for_report, study->wait ? 3 : 2, ew_format(host, "report %s", out),
                  &report),
           "job %s is queued, but its report is not", array);
    if (!study->wait)
        printf("Job %s will build the report after them\n", report);
    return EW_OK;
}

typedef struct {
    const char *bytes;
    int64_t size;
} file_content;

static ew_status write_content(const ew_host *host, FILE *file, const void *context) {
    (void)host;
    const file_content *content = context;
    fwrite(content->bytes, 1, content->size, file);
    return EW_OK;
}

static ew_status show_outcome(const ew_host *host, const char *out) {
    study_results results;
    EW_TRY(present_results(host, out, NULL, true));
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
    const char *shards = NULL, *throttle = NULL;
    const flag flags[] = {{"--out", .value = &asked.out, .required = true},
                          {"--shards", .value = &shards, .required = true},
                          {"--set", .values = &asked.overrides},
                          {"--throttle", .value = &throttle},
                          {"--wait", .given = &asked.wait},
                          {"--", .values = &asked.sbatch_arguments}};
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), &asked.pipeline, 1, 1));
    EW_TRY(parse_integer(host, "--shards", shards, 1, MOST_RUNS, &asked.shards));
    EW_TRY(parse_integer(host, "--throttle", throttle, 1, MOST_RUNS, &asked.throttle));

    pipeline study;
    study_plan plan;
    const study_request request = {.out = asked.out, .jobs = 1, .shard_count = 1};
    char *text;
    int64_t size;
    EW_TRY(file_read(host, asked.pipeline, TREE_MOST_BYTES, &text, &size));
    EW_TRY(pipeline_parse(host, asked.pipeline, text, size, asked.overrides, &study));
    EW_TRY(plan_study(host, &study, asked.out, &plan));
    EW_TRY(study_prepare(host, &study, &plan, &request));

    asked.pipeline = path_absolute(host, asked.pipeline);
    asked.out = path_absolute(host, asked.out);
    EW_TRY(folder_make(host, path_join(host, asked.out, "slurm")));
    asked.key = ew_format(host, "%s-%s", digest_print(host, plan.digest),
                          digest_print(host, digest_bytes(0, text, size)));
    const char *copy = submitted_path(host, asked.out, asked.key);
    if (!path_exists(copy))
        EW_TRY(file_write(host, copy, write_content, &(file_content){text, size}));
    EW_TRY(submit_jobs(host, &asked));
    return asked.wait ? show_outcome(host, asked.out) : EW_OK;
}
