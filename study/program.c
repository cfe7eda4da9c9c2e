#include "study/program.h"

#include "host/runtime.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool on_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

static const char *eraser(void) {
    return on_terminal() ? "\r\033[K" : "";
}

void clear_line(void) {
    fputs(eraser(), stderr);
}

void print_message(const char *prefix, const char *text) {
    char line[MESSAGE_SIZE];
    snprintf(line, sizeof line, "%s%s", prefix, text);
    for (char *c = line; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7F)
            *c = '?';
    fprintf(stderr, "%s%s\n", eraser(), line);
}

void print_note(int32_t level, const char *text) {
    print_message(level == EW_LOG_WARNING ? "warning: " : "note: ", text);
}

static _Noreturn void give_up(void) {
    print_message("error: ", "out of memory");
    _exit(EW_FAILED);
}

static void find_program(char path[PATH_MAX]) {
    const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    if (length > 0)
        path[length] = 0;
    else
        snprintf(path, PATH_MAX, "./elsewise");
}

const char *program_path(const ew_host *host) {
    char path[PATH_MAX];
    find_program(path);
    return ew_format(host, "%s", path);
}

const ew_host *program_open(void) {
    char home[PATH_MAX];
    find_program(home);
    *strrchr(home, '/') = 0;
    const ew_host *host = runtime_open(home, PLUGINS_FROM_PROGRAM);
    if (!host)
        give_up();
    journal_of(host)->listen = print_note;
    journal_of(host)->out_of_memory = give_up;
    return host;
}
