/* Whether more of the outcome is good. Only its words hint at that, and they often mislead. */
#include "check.h"
#include "names.h"

#include <elsewise/sdk/words.h>

/* 1 if the words say that higher is better, -1 if lower, and otherwise 0. */
static int direction_by_words(const ew_schema *schema) {
    const char *positive = schema->outcome_positive, *negative = schema->outcome_negative;
    if (positive && goodness_of(positive))
        return goodness_of(positive);
    if (negative && goodness_of(negative))
        return -goodness_of(negative);
    const int truth = positive ? ew_truth_of(positive) : 1;
    if (truth < 0)
        return -1; /* nothing says which of its values is the good one */
    return goodness_of(schema->outcome_column) * (truth ? 1 : -1);
}

static ew_status check_direction(const ew_host *host, const ew_inspection *inspection) {
    const ew_schema *schema = inspection->sheet->rows->schema;
    const char *better = inspection->option(inspection, "better");
    if ((better && strcmp(better, "auto") != 0) || direction_by_words(schema) >= 0)
        return EW_OK;
    const char *name = schema->outcome_column;
    const char *question =
        schema->outcome_positive
            ? ew_format(host, "Should recommendations seek '%s' in '%s', or avoid it?",
                        schema->outcome_positive, name)
            : ew_format(host, "Should recommendations seek a higher '%s', or a lower?", name);
    return ask(inspection,
               (ew_suspicion){.traits = EW_SUSPECTS_ADVICE,
                              name,
                              question,
                              {"more of it is better", EW_SETTINGS({"better", "higher", NULL})},
                              {"less of it is better", EW_SETTINGS({"better", "lower", NULL})}});
}

CHECK_PLUGIN("direction", check_direction, "Asks which way is better, if the outcome sounds bad")
