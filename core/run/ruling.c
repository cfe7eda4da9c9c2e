#include "run/ruling.h"

#include "base/scope.h"
#include "store/schema.h"
#include "table/encoding.h"

#include <elsewise/sdk/memory.h>
#include <string.h>

static ew_status find_rule(const ew_host *host, answer_list answers, const char *label,
                           saved_rule *rule) {
    const char *others = "";
    int64_t found = 0;
    FOR_EACH (const answer, given, answers) {
        if (given->rules.count == 0)
            continue;
        others = NEED(ew_format(host, "%s%s%s", others, *others ? ", " : "", given->label));
        if (strcmp(given->label, label) == 0 && found++ == 0)
            *rule = given->rules.items[0];
    }
    if (found > 1)
        return EW_REFUSE(host, "'%s' is swept, and has %ld rules; run the one that you want alone",
                         label, (long)found);
    if (found == 0 && *others)
        return EW_REFUSE(host, "no estimator '%s' has a rule; these have one: %s", label, others);
    if (found == 0)
        return EW_REFUSE(host, "%s no rule; add `%s` to the %s if it lacks that, and %s it again",
                         ew_either(host, "these results hold", "the fit holds"),
                         ew_as_typed(host, NEED(ew_format(host, "estimators: {%s: rule}", label))),
                         ew_either(host, "pipeline", "call"), ew_either(host, "run", "fit"));
    EW_TRY(schema_complete(host, &rule->schema));
    return rule_is_sound(rule) ? EW_OK
                               : EW_REFUSE(host, "the saved rule is damaged; %s", ew_refit(host));
}

static const rule_node *leaf_for(const saved_rule *rule, const float *features) {
    const rule_node *node = rule->nodes.items;
    while (node->terms.count > 0) {
        double sum = 0;
        FOR_EACH (const rule_term, term, node->terms)
            sum += term->weight * features[term->feature];
        node = sum > node->cut ? &rule->nodes.items[node->above] : node + 1;
    }
    return node;
}

static ew_status doubt_of(const ew_host *host, const run_record *record, const char **doubt) {
    const ew_finding *blocking = blocking_finding(record->answers);
    FOR_EACH (const data_question, asked, record->questions)
        if (asked->withholds_advice && !*doubt)
            *doubt = NEED(ew_format(host, OPEN_QUESTION "%s", asked->text));
    if (blocking && !*doubt)
        *doubt = *blocking->headline ? blocking->headline : blocking->text;
    return EW_OK;
}

ew_status apply_rule(const ew_host *host, const run_record *record, const char *path,
                     const ew_request *asked, ew_frame *advice) {
    saved_rule rule;
    ew_encoded read;
    EW_TRY(ew_request_check_rule(host, asked));
    EW_TRY(find_rule(host, record->answers, asked->rule, &rule));
    EW_TRY(doubt_of(host, record, &rule.doubt));
    EW_TRY(ew_encode_file(host, path, asked->encoding, &rule.schema, EW_READ_COVARIATES, &read));
    const int64_t count = read.rows.count;
    double *numbers = NEED(NEW(host, double, count));
    const char **arms = NEED(NEW(host, const char *, 3 * count)), **reasons = arms + count;
    const char **conditions = reasons + count;
    for (int64_t i = 0; i < count; i++) {
        const rule_node *leaf =
            leaf_for(&rule, read.rows.covariates + i * rule.schema.feature_count);
        numbers[i] = (double)i + 1;
        reasons[i] = rule.doubt ? rule.doubt : read.doubts[i];
        arms[i] = reasons[i] ? "withheld" : rule.schema.treatment_names[leaf->arm];
        conditions[i] = read.doubts[i] ? NULL : leaf->condition;
    }
    const ew_frame_column columns[] = {{"row", .numbers = numbers},
                                       {"recommendation", .texts = arms},
                                       {"reason", .texts = reasons},
                                       {"condition", .texts = conditions}};
    *advice = (ew_frame){sizeof *advice, sizeof *columns, count, EW_COUNT(columns),
                         NEED(scope_copy(host, columns, sizeof columns))};
    return EW_OK;
}
