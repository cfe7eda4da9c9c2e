/* What the tests of the plugin kit share. */
#ifndef TESTS_KIT_H
#define TESTS_KIT_H

#include "support/support.h"

/* `elsewise check` ran every case, and each passed. */
#define assert_conforms(run)                                                                       \
    do {                                                                                           \
        const outcome checked = (run);                                                             \
        cr_assert(checked.status == 0 && strstr(checked.out, " 0 failed, 0 skipped"), "%s%s",      \
                  checked.out, checked.err);                                                       \
    } while (0)

/* Runs a shell script whose arguments are the rest. */
#define SHELL(script, ...)                                                                         \
    run_program((const char *const[]){"bash", "-ec", (script), "bash", __VA_ARGS__, NULL})

#endif
