#define R_NO_REMAP
#include "progress.h"

#include <Rinternals.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const double brief_seconds = 2;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

progress_line progress_begin(void) {
    SEXP ask = PROTECT(Rf_lang1(Rf_install("interactive")));
    SEXP wanted = Rf_GetOption1(Rf_install("elsewise.progress"));
    const int shows = Rf_asLogical(Rf_isNull(wanted) ? Rf_eval(ask, R_BaseEnv) : wanted) == TRUE;
    UNPROTECT(1);
    return (progress_line){.wanted = shows, .started = seconds_now()};
}

void progress_post(progress_line *line, const char *stage, double done) {
    if (strncmp(stage, line->stage, sizeof line->stage - 1) != 0 || done < line->done / 2) {
        snprintf(line->stage, sizeof line->stage, "%s", stage);
        line->began = line->advanced = seconds_now();
        line->done = done;
    } else if (done > line->done) {
        line->advanced = seconds_now();
        line->done = done;
    }
}

static void show(progress_line *line, const char *text) {
    if (strcmp(text, line->shown) != 0)
        REprintf("\r%-50s%s", text, *text ? "" : "\r");
    snprintf(line->shown, sizeof line->shown, "%s", text);
}

void progress_draw(progress_line *line) {
    const double now = seconds_now(), taken = now - line->began;
    if (!line->wanted || now - line->started < brief_seconds)
        return;
    const double left = line->done > 0 ? (line->advanced - line->began) / line->done - taken : 0;
    char text[sizeof line->shown];
    if (left > 1)
        snprintf(text, sizeof text, "elsewise: %s, about %.0f s more", line->stage, left);
    else
        snprintf(text, sizeof text, "elsewise: %s, %.0f s so far", line->stage, taken);
    show(line, text);
}

void progress_end(progress_line *line) {
    show(line, "");
}
