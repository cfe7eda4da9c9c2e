/* Cases for checks alone. */
#include "cli/check/cases.h"
#include "cli/check/inspection.h"
#include "pipeline/pipeline.h"

/* The settings must be options of the reader that `init` proposes. */
ew_status check_suspicions(const trial *test) {
    const node *defaults;
    const loaded_plugin *reader = NULL;
    EW_TRY(defaults_read(test->host, &defaults));
    const node *name = tree_get(tree_get(defaults, "suggested"), "dataset");
    if (name && name->text)
        EW_TRY(plugin_load(test->host, name->text, &reader));
    const recipe made = recipe_for(test, 1);
    inspected got;
    EW_TRY(inspection_run(test->host, test->host, &made, reader, &got));
    snprintf(test->remark, STEP_SIZE, "asked %ld and adopted %ld", got.asked, got.adopted);
    return EW_OK;
}
