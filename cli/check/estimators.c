/* Cases for estimators alone. */
#include "base/journal.h"
#include "cli/check/cases.h"
#include "cli/check/estimation.h"

#include <math.h>

static ew_status run_plan(const trial *test, estimation_plan plan, received *got) {
    const recipe made = recipe_for(test, 1);
    return estimation_run(test->host, test->host, &made, plan, got);
}

ew_status check_results(const trial *test) {
    received got;
    const long errors = journal_of(test->host)->error_count;
    EW_TRY(run_plan(test, USUAL_ESTIMATION, &got));
    return journal_of(test->host)->error_count == errors
               ? EW_OK
               : add_context(test->host, CHECK_FAULT, "it claimed success after an error");
}

/* An interval may be cut off at a bound, but not at so low a level as the first. */
ew_status check_level(const trial *test) {
    received narrow, wide;
    EW_TRY(run_plan(test, (estimation_plan){.level = 0.2}, &narrow));
    EW_TRY(run_plan(test, (estimation_plan){.level = 0.99}, &wide));
    for (long i = 0; i < narrow.widths.count && i < wide.widths.count; i++) {
        const double width = narrow.widths.items[i];
        if (width > 0 && width < INFINITY && !(wide.widths.items[i] > width))
            return FAULT(test->host,
                         "the interval of estimate %ld is no wider at 99%% than at 20%%; use "
                         "`question->level`",
                         i + 1);
    }
    return EW_OK;
}

ew_status check_without_helpers(const trial *test) {
    received got;
    announce(test, "with no folds from `cross_fit`");
    return run_plan(test, (estimation_plan){USUAL_ESTIMATION.level, .no_helpers = true}, &got);
}
