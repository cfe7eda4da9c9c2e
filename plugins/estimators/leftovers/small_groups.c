#include "../groups.h"
#include "../restated.h"
#include "checks.h"

#include <string.h>

/* A column is checked if it has this many levels, and a tenth of the rows are in small ones. */
enum { FEWEST_LEVELS = 30, SMALL_LEVEL = 50 };

/* Nobody has said that clusters confound, so they count only if the two effects disagree. */
static ew_status check_clusters(averages *given) {
    EW_TRY(score_usual(given));
    const effect_scores *usual = given->usual;
    if (!usual->scores)
        return EW_OK;
    return stretch_if_groups_disagree(
        given, (grouping){usual->rows.clusters, usual->sample.cluster_limit},
        (second_opinion){"effect_within_clusters", .comparison = "rows within a cluster",
                         .alarm = "Comparisons within and between clusters disagree."});
}

/* Gives no groups if the levels are large enough. Rows that lack an outcome come last, in none. */
static ew_status find_levels(const averages *given, const char *column, grouping *levels) {
    const ew_host *host = given->out->host;
    const ew_rows *rows = given->question->rows;
    const ew_split *unobserved = given->question->data->unobserved;
    const int64_t count = rows->count + (unobserved ? unobserved->rows->count : 0);
    division by;
    EW_TRY(divide_rows(given->out, rows, column, rows->schema->feature_count, &by));
    int64_t *sizes = EW_NEW(host, int64_t, by.level_count + 1), in_small = 0;
    int32_t *of_row = sizes ? EW_NEW(host, int32_t, count) : NULL;
    if (!of_row)
        return EW_FAILED;
    for (int64_t row = 0; row < count; row++) {
        const bool alone = row >= rows->count || by.of_row[row] >= by.level_count;
        const int64_t level = alone ? by.level_count : by.of_row[row];
        of_row[row] = (int32_t)(alone ? level + sizes[level] : level);
        sizes[level]++;
    }
    for (int64_t level = 0; level < by.level_count; level++)
        in_small += sizes[level] < SMALL_LEVEL ? sizes[level] : 0;
    *levels = (grouping){of_row, 10 * in_small < rows->count ? 0 : by.level_count};
    return EW_OK;
}

/* A covariate was to be adjusted for. Too slight a confounding to detect could still make the
 * interval miss, so it is stretched without a test. */
static ew_status check_column(const averages *given, const char *column) {
    writer *out = given->out;
    grouping levels;
    EW_TRY(find_levels(given, column, &levels));
    if (levels.count == 0)
        return EW_OK;
    const ew_question *without;
    EW_TRY(restate(out->host, given->question, (restatement){.without = column}, &without));
    effect_scores *within = EW_NEW(out->host, effect_scores, effect_count(out->schema));
    EW_TRY(within ? score_within(out->host, without, target_of(given), levels, within) : EW_FAILED);
    const char *comparison = words(out,
                                   "rows within a level of '%.200s', whose levels are too small "
                                   "for the helper models to learn,",
                                   column);
    const char *alarm = words(out, "'%.200s' still confounds this.", column);
    for (int64_t k = 0; k < effect_count(out->schema); k++) {
        ew_estimate found = within[k].estimate;
        found.group = column;
        const bool outside =
            given->effects[k].value < found.low || given->effects[k].value > found.high;
        if (within[k].scores)
            EW_TRY(stretch(given, k + 1,
                           (second_opinion){"effect_within_levels", found, comparison,
                                            outside ? alarm : NULL}));
    }
    return EW_OK;
}

ew_status allow_for_groups(averages *given) {
    const ew_schema *schema = given->out->schema;
    if (given->question->rows->clusters)
        EW_TRY(check_clusters(given));
    for (int64_t j = 0; j < schema->feature_count;) {
        const char *column = ew_feature_at(schema, j)->column;
        int64_t levels = 0;
        for (; j < schema->feature_count && !strcmp(ew_feature_at(schema, j)->column, column); j++)
            levels += ew_feature_at(schema, j)->kind == EW_FEATURE_LEVEL;
        if (levels >= FEWEST_LEVELS)
            EW_TRY(check_column(given, column));
    }
    return EW_OK;
}
