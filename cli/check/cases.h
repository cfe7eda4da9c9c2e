/* The cases of `elsewise check`. Each runs in a process of its own, and gives EW_OK, CHECK_SKIPPED
 * or a failure. */
#ifndef CLI_CHECK_CASES_H
#define CLI_CHECK_CASES_H

#include "cli/check/instance.h"

enum { STEP_SIZE = 256 };

typedef struct {
    const ew_host *host;
    const loaded_plugin *plugin;
    const node *with;              /* the options that `component` was given */
    const ew_component *component; /* NULL in the cases that only read the plugin's file */
    sample_shape shape;            /* the case's own, or else the first that the plugin serves */
    char *step;                    /* see announce */
    char *remark;                  /* of STEP_SIZE, shown if the case passes */
} trial;

typedef ew_status check_case(const trial *test);

/* Says what the case is doing, for the message if it fails, crashes or hangs. */
__attribute__((format(printf, 2, 3))) void announce(const trial *test, const char *format, ...);

/* The plugin with the options `with`. */
ew_status configure(const ew_host *host, const loaded_plugin *plugin, const node *with,
                    const ew_component **component);

/* Adds small values, for the plugin and its members, of the usual options that set the amount of
 * work. Those in `given` stand. */
ew_status shrink(const ew_host *host, const loaded_plugin *plugin, const node *given,
                 const node **with);

recipe recipe_for(const trial *test, uint64_t seed);

/* A model's or an estimator's own `validate`. */
ew_status recipe_validate(const ew_host *host, const recipe *made);

/* Starts an instance, and asks it about every row. */
ew_status start_and_ask(const ew_host *host, const recipe *made, instance *started, answer *result);

/* Parts of several cases. `expected` is the instance's answer about every row. */
ew_status expect_rows_apart(const ew_host *host, const instance *asked, const answer *expected);
ew_status expect_reloadable(const ew_host *host, const instance *original, const answer *expected);

check_case check_description, check_exports, check_imports, check_option_table, check_option_bounds,
    check_silence;
check_case check_overruns, check_unwritten, check_finite, check_draws, check_data, check_rows;
check_case check_repeatability, check_threads, check_interleaving, check_batches, check_inputs;
check_case check_reloading, check_truncation, check_missing_arrays, check_allocations;
check_case check_results, check_level, check_without_helpers, check_suspicions;

#endif
