/* Scratch files, and running the program as a user does. */
#include "support/support.h"

#include "base/files.h"
#include "base/scope.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

char *text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *made = NULL;
    const int length = vasprintf(&made, format, arguments);
    va_end(arguments);
    cr_assert(length >= 0);
    char *kept = ew_format(test_host(), "%s", made);
    free(made);
    return kept;
}

static char scratch_folder[4096];
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    if (getpid() == scratch_owner)
        nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch(const char *name) {
    if (!*scratch_folder) {
        const char *base = getenv("TMPDIR");
        snprintf(scratch_folder, sizeof scratch_folder, "%s/elsewise-test-XXXXXX",
                 base ? base : "/tmp");
        cr_assert(mkdtemp(scratch_folder));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return text("%s/%s", scratch_folder, name);
}

const char *source_path(const char *name) {
    return text("%s/%s", SOURCE_ROOT, name);
}

const char *build_path(const char *name) {
    return text("%s/%s", BUILD_ROOT, name);
}

const char *data_path(const char *name) {
    const char *folder = getenv("ELSEWISE_DATA");
    if (!folder || !*folder)
        cr_skip_test("ELSEWISE_DATA is not set");
    const char *path = text("%s/%s", folder, name);
    cr_assert(access(path, R_OK) == 0, "ELSEWISE_DATA is set, but %s cannot be read", path);
    return path_absolute(test_host(), path);
}

const char *write_bytes(const char *name, const void *bytes, size_t count) {
    const char *path = scratch(name);
    cr_assert(folder_make(test_host(), path_folder(test_host(), path)) == EW_OK);
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0, "%s", path);
    return path;
}

const char *write_text(const char *name, const char *content) {
    return write_bytes(name, content, strlen(content));
}

char *read_file(const char *path, size_t *count) {
    char *content = NULL;
    int64_t size = 0;
    cr_assert(file_read(test_host(), path, INT32_MAX, &content, &size) == EW_OK, "%s",
              last_error());
    if (count)
        *count = (size_t)size;
    return content;
}

running_program start_program(const char *const *words) {
    static int started;
    running_program program = {.out = scratch(text(".out%d", started)),
                               .err = scratch(text(".err%d", started))};
    started++;
    test_host();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, program.out, O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, program.err, O_WRONLY | O_CREAT,
                                     0600);
    const int failure =
        posix_spawnp(&program.pid, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert(failure == 0, "cannot run %s: %s", words[0], strerror(failure));
    return program;
}

outcome finish_program(running_program program) {
    int status = 0;
    cr_assert(waitpid(program.pid, &status, 0) == program.pid);
    const outcome result = {.status =
                                WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                            .out = read_file(program.out, NULL),
                            .err = read_file(program.err, NULL)};
    cr_assert(!strstr(result.err, "Sanitizer") && !strstr(result.err, "runtime error:"), "%s",
              result.err);
    return result;
}

outcome run_program(const char *const *words) {
    return finish_program(start_program(words));
}

const char *run_pipeline(const char *yaml) {
    static int count;
    const char *results = scratch(text("results%d", ++count));
    const outcome run =
        ELSEWISE("run", write_text(text("study%d.yaml", count), yaml), "--out", results);
    cr_assert(run.status == 0, "%s", run.err);
    return results;
}

/* The rest of the line after the matching cells, or NULL. */
static const char *match_cells(const char *line, const char *pattern) {
    for (;;) {
        const size_t wanted = strcspn(pattern, ","), quoted = *line == '"';
        const char *cell = line + quoted;
        const size_t length = strcspn(cell, quoted ? "\"" : ",\n");
        const bool any = wanted == 1 && *pattern == '*';
        if (!any && (length != wanted || strncmp(cell, pattern, length) != 0))
            return NULL;
        line = cell + length + quoted + 1;
        if (!pattern[wanted])
            return line;
        pattern += wanted + 1;
    }
}

double table_value(const char *path, const char *pattern) {
    double sum = 0, count = 0;
    for (const char *end = strchr(read_file(path, NULL), '\n'); end && end[1];
         end = strchr(end + 1, '\n')) {
        const char *value = match_cells(end + 1, pattern);
        sum += value ? strtod(value, NULL) : 0;
        count += value != NULL;
    }
    return count > 0 ? sum / count : NAN;
}

double metric(const char *results, const char *pattern) {
    return table_value(text("%s/metrics.csv", results), pattern);
}

const char *succeed(outcome run) {
    cr_assert_eq(run.status, 0, "%s%s", run.out, run.err);
    return run.out;
}
