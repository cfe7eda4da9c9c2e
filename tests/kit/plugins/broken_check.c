/* A check with the fault that BROKEN_FAULT names, or none. */
#include <elsewise/check.h>
#include <elsewise/sdk/memory.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int has(const char *fault) {
    const char *chosen = getenv("BROKEN_FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

static ew_status inspect(const ew_host *host, const void *settings,
                         const ew_inspection *inspection) {
    (void)settings;
    static int calls;
    const ew_sheet *sheet = inspection->sheet;
    const ew_sheet_column *last = sheet->columns[sheet->column_count - 1];
    if (has("print"))
        puts("inspecting");
    if ((has("few rows") && sheet->rows->count < 10) ||
        (has("one level") && last->level_count == 1))
        abort();
    const char *name = has("no column") ? "absent" : last->name;
    const ew_suspicion raised = {
        sizeof raised,
        .column = name,
        ew_format(host, "Is doubt %d sound?", has("unrepeatable") ? calls++ : 0),
        {has("no premise") ? NULL : "it is not", EW_SETTINGS({"confirmed", name, NULL})},
        {"it is", EW_SETTINGS({has("no option") ? "omit" : "exclude", name, NULL})}};
    if (!raised.question)
        return has("swallowed allocation") ? EW_OK : EW_FAILED;
    return inspection->ask(inspection, &raised);
}

static const ew_check vtable = {.size = sizeof vtable, .inspect = inspect};

EW_PLUGIN(.kind = EW_KIND_CHECK, .name = "broken_check", .summary = "Has a fault",
          .vtable = &vtable)
