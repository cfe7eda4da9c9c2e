#include "show.h"

#include "export.h"

#include <elsewise/speech.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400 };

typedef struct {
    writer *out;
    const tree *rule;
    double shares[NODE_LIMIT], treated[NODE_LIMIT]; /* of all the rows, by node */

    int64_t count; /* of the nodes, each before its children */
    double depths[NODE_LIMIT], percent_treated[NODE_LIMIT];
    const char *names[NODE_LIMIT], *details[NODE_LIMIT];

    int64_t leaf_count;
    double leaf_shares[NODE_LIMIT];
    const char *conditions[NODE_LIMIT], *arms[NODE_LIMIT], *verdicts[NODE_LIMIT];
    const char *summary;
} drawing;

/* The reader turns dates into days since 1970. */
static const char *amount_words(writer *out, const ew_feature *feature, double amount) {
    static const char dates[] = "kind dates";
    if (!feature->reading || strncmp(feature->reading, dates, strlen(dates)) != 0)
        return words(out, "%.15g", amount + 0.0);
    const time_t seconds = (time_t)round(amount * SECONDS_A_DAY);
    struct tm calendar;
    char text[64] = "";
    if (gmtime_r(&seconds, &calendar))
        strftime(text, sizeof text, seconds % SECONDS_A_DAY ? "%F %T" : "%F", &calendar);
    return words(out, "%s", text);
}

/* The one level that a row without this one must have, or NULL. */
static const char *only_other_level(const ew_schema *schema, const ew_feature *feature) {
    const char *level = NULL;
    int64_t others = 0;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const ew_feature *other = ew_feature_at(schema, j);
        if (other != feature && strcmp(other->column, feature->column) == 0) {
            level = other->level;
            others++;
        }
    }
    return others == 1 ? level : NULL;
}

/* The side that has the category's other rows names the levels that it lacks. */
static const char *set_words(writer *out, node split, bool above) {
    const uint64_t own = above ? ~split.set : split.set;
    const bool negated = split.by->has_others && own >> split.by->cut_count & 1;
    const char *listed = "", *last = NULL;
    for (int bin = 0; bin < split.by->cut_count; bin++) {
        if ((own >> bin & 1) == negated)
            continue;
        listed = last ? words(out, "%s%s%s", listed, *listed ? ", " : "", last) : "";
        last = ew_feature_at(out->schema, split.by->levels[bin])->level;
    }
    const char *column = ew_feature_at(out->schema, split.by->feature)->column;
    if (!last)
        return words(out, "%s is %srare or missing", column, negated ? "not " : "");
    return words(out, *listed ? "%s is %s(%s or %s)" : "%s is %s%s%s", column,
                 negated ? "not " : "", listed, last);
}

static const char *condition_words(writer *out, node split, bool above) {
    const ew_feature *feature = ew_feature_at(out->schema, split.by->feature);
    const char *column = feature->column;
    if (split.by->is_category)
        return set_words(out, split, above);
    if (feature->kind == EW_FEATURE_MISSING)
        return words(out, "%s is %smissing", column, above ? "" : "not ");
    if (feature->kind == EW_FEATURE_LEVEL) {
        const char *level = above ? feature->level : only_other_level(out->schema, feature);
        return level ? words(out, "%s is %s", column, level)
                     : words(out, "%s is not %s", column, feature->level);
    }
    const double cut = split.by->cuts[split.cut];
    const char *condition =
        feature->kind == EW_FEATURE_FLAG
            ? words(out, "%s = %d", column, above)
            : words(out, "%s %s %s", column, above ? ">" : "<=", amount_words(out, feature, cut));
    return split.by->missing == (above ? MISSING_ABOVE : MISSING_BELOW)
               ? words(out, "(%s or missing)", condition)
               : condition;
}

/* `name` is the node's own condition, and `path` joins all those that lead to it. */
static void add_node(drawing *drawn, int at, int depth, const char *name, const char *path) {
    writer *out = drawn->out;
    const node own = drawn->rule->nodes[at];
    const int64_t k = drawn->count++;
    drawn->depths[k] = depth;
    drawn->percent_treated[k] = 100 * drawn->treated[at];
    drawn->names[k] = own.by ? name : words(out, "%s \u2192 %s", name, arm_words(out, own.arm));
    drawn->details[k] = at == ROOT ? words(out, "%s treated", share_words(out, drawn->treated[at]))
                                   : words(out, "%s of rows", share_words(out, drawn->shares[at]));
    for (int side = 0; own.by && side < 2; side++) {
        const char *condition = condition_words(out, own, side);
        add_node(drawn, 2 * at + side, depth + 1, condition,
                 at == ROOT ? condition : words(out, "%s and %s", path, condition));
    }
    if (own.by)
        return;
    const int64_t leaf = drawn->leaf_count++;
    drawn->conditions[leaf] = path;
    drawn->arms[leaf] = out->schema->treatment_names[own.arm];
    drawn->leaf_shares[leaf] = drawn->shares[at];
    if (own.arm)
        drawn->summary =
            words(out, "%s%s where %s; ", drawn->summary, arm_words(out, own.arm), path);
}

static void weigh_nodes(const problem *task, drawing *drawn) {
    for (int64_t i = 0; i < task->rows->count; i++) {
        const int leaf = leaf_of(drawn->rule, ROOT, i);
        for (int at = leaf; at >= ROOT; at /= 2) {
            drawn->shares[at] += tally_of(task, i)[WEIGHT];
            drawn->treated[at] += drawn->rule->nodes[leaf].arm ? tally_of(task, i)[WEIGHT] : 0;
        }
    }
    const double all = drawn->shares[ROOT];
    for (int at = ROOT; at < NODE_LIMIT; at++) {
        drawn->shares[at] /= all;
        drawn->treated[at] /= all;
    }
}

static ew_status list_leaves(drawing *drawn, bool confirmed) {
    for (int64_t leaf = 0; leaf < drawn->leaf_count; leaf++)
        drawn->verdicts[leaf] = confirmed ? "yes" : "no";
    const ew_frame_column columns[] = {{"condition", .texts = drawn->conditions},
                                       {"treatment", .texts = drawn->arms},
                                       {"share", .numbers = drawn->leaf_shares},
                                       {"confirmed", .texts = drawn->verdicts}};
    const ew_frame lines = {sizeof lines, sizeof *columns, drawn->leaf_count, EW_COUNT(columns),
                            columns};
    return drawn->out->output->table(drawn->out->output, "rules", &lines);
}

ew_status show_rule(writer *out, const problem *task, const tree *rule, bool confirmed) {
    drawing drawn = {out, rule, .summary = ""};
    weigh_nodes(task, &drawn);
    add_node(&drawn, ROOT, 0, "All rows", "all");
    const ew_series nodes[] = {{.size = sizeof(ew_series),
                                .count = drawn.count,
                                .x = drawn.depths,
                                .y = drawn.percent_treated,
                                .names = drawn.names,
                                .details = drawn.details}};
    const char *caption =
        !rule->nodes[ROOT].by ? "No division of the rows did clearly better than this."
        : confirmed
            ? words(out, "Learned from all the rows. %s lists its leaves, and %s applies it.",
                    ew_as_found(out->host, "rules.csv"),
                    ew_either(out->host, "`predict --rule`", "`predict` with `rule`"))
            : "Held-out rows do not confirm this tree, so its divisions may be chance.";
    EW_TRY(give_plot(out, (ew_plot){.kind = EW_PLOT_LIST,
                                    .style = EW_PLOT_TREE,
                                    .section = RULE_SECTION,
                                    .title = confirmed ? "The rule" : "The best rule found",
                                    .caption = caption,
                                    EW_SERIES(nodes)}));
    if (confirmed) {
        const char *rest = words(out, "otherwise %s", arm_words(out, 0));
        EW_TRY(written(out));
        ew_log(out->host, EW_LOG_NOTE, "the rule is %s%s", drawn.summary,
               drawn.treated[ROOT] < 1 ? rest : "nobody gets the control");
    }
    const ew_estimate share = {
        sizeof share,          .quantity = "share", .value = drawn.treated[ROOT],
        .standard_error = NAN, .low = NAN,          .high = NAN};
    EW_TRY(out->output->estimate(out->output, &share));
    EW_TRY(export_rule(out, rule, drawn.conditions,
                       confirmed ? NULL : "held-out rows do not confirm the rule"));
    return list_leaves(&drawn, confirmed);
}
