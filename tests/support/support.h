/* What the tests share. Every helper fails the test when it cannot do its job, and its memory lasts
 * until the test ends. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <elsewise/dataset.h>
#include <elsewise/model.h>
#include <string.h>
#include <sys/types.h>

/* Files */

__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
const char *scratch(const char *name);     /* a path in this test's own temporary folder */
const char *source_path(const char *name); /* a path in the source tree */
const char *build_path(const char *name);  /* a path in the build tree */

/* Under ELSEWISE_DATA. Skips the test if that is unset, and fails it if the path cannot be read. */
const char *data_path(const char *name);

const char *write_text(const char *name, const char *content); /* in scratch; gives the path */
const char *write_bytes(const char *name, const void *bytes, size_t count);
char *read_file(const char *path, size_t *count); /* `count` may be NULL */

/* Of anything with a `value`, `low` and `high`. A wide enough interval would hold any truth. */
#define assert_holds(found, truth, widest)                                                         \
    cr_assert((found).low <= (truth) && (truth) <= (found).high &&                                 \
                  (found).high - (found).low < (widest),                                           \
              "%g is from %g to %g", (found).value, (found).low, (found).high)

/* The program, as a user runs it */

typedef struct {
    int status; /* 128 + the signal, if one ended it */
    char *out, *err;
} outcome;

outcome run_program(const char *const *words); /* ends with NULL; searches PATH */
const char *succeed(outcome run);              /* gives what the program printed */
#define ELSEWISE(...) run_program((const char *const[]){build_path("elsewise"), __VA_ARGS__, NULL})

/* The same in two steps, for a test that acts while the program runs. */
typedef struct {
    pid_t pid;
    const char *out, *err; /* paths */
} running_program;

running_program start_program(const char *const *words);
outcome finish_program(running_program program);

/* Runs a pipeline, written to scratch, which must succeed. Gives its results folder. */
const char *run_pipeline(const char *yaml);

/* The mean value over the lines of metrics.csv that match, or NAN if none does. `pattern` is the
 * first seven columns, where `*` matches any value: "fohl,*,*,out,none,*,rmse". */
double metric(const char *results, const char *pattern);

/* The same for any table: the value in the column after those that `pattern` gives. */
double table_value(const char *path, const char *pattern);

#define assert_contains(haystack, needle)                                                          \
    cr_assert(strstr((haystack), (needle)), "'%s' is not in: %s", (needle), (haystack))

/* Plugins, in this process. `options` is YAML, as in "{rows: 200}". */

const ew_host *test_host(void);
const char *last_error(void);   /* the error that test_host was last given */
const char *all_messages(void); /* its notes and warnings, one a line */

const ew_component *component(const char *use, const char *options);
const ew_plugin *plugin_of(const ew_component *component);
const void *settings_of(const ew_component *component);

ew_status try_load_data(const char *use, const char *options, int64_t replicate,
                        const ew_data **data);
const ew_data *load_data(const char *use, const char *options, int64_t replicate);
const ew_fit *fit_model(const char *use, const char *options, const ew_rows *rows, uint64_t seed);

/* Means for every arm, rows x arms x draws, from covariates alone. */
double *predict_arms(const ew_fit *fit, const ew_rows *rows, int64_t draws);

#endif
