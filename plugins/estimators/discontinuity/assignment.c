#include "assignment.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { NO_SCORE = ABOVE + 1, ROWS_NAMED = 5, FEWEST_ROWS = 10, SECONDS_A_DAY = 86400 };

static double read_date(const char *text) {
    struct tm date = {0};
    const char *end = strptime(text, "%Y-%m-%d", &date);
    const int day = date.tm_mday;
    const double seconds = (double)timegm(&date);
    return end && !*end && date.tm_mday == day ? seconds / SECONDS_A_DAY : NAN;
}

static double read_number(const char *text) {
    char *end;
    const double value = strtod(text, &end);
    return *text && !*end ? value : NAN;
}

static assignment as_asked(const settings *asked, const ew_data *data) {
    const ew_role_column *running = ew_column_named(data->train, asked->running);
    const bool ties_below = asked->treated_side == ONLY_ABOVE || asked->treated_side == AT_OR_BELOW;
    return (assignment){asked, data, running,
                        (running->kind == EW_VALUES_DATES ? read_date : read_number)(asked->cutoff),
                        .side_at_cutoff = ties_below ? BELOW : ABOVE};
}

const char *side_words(writer *out, const assignment *rule, int side) {
    static const char *const names[2][2][2] = {
        {{"below", "at or below"}, {"above", "at or above"}},
        {{"before", "on or before"}, {"after", "on or after"}}};
    return words(out, "%s %.40s",
                 names[rule->running->kind == EW_VALUES_DATES][side][side == rule->side_at_cutoff],
                 rule->asked->cutoff);
}

static int side_of_row(const assignment *rule, int64_t row) {
    const double score = rule->running->values[row];
    return isnan(score)            ? NO_SCORE
           : score == rule->cutoff ? rule->side_at_cutoff
                                   : score > rule->cutoff;
}

/* As in "7 rows (3, 8, 9, 12, 40, ...)". */
static const char *rows_words(writer *out, const assignment *rule, int side) {
    const ew_split *split = rule->data->train;
    double first[ROWS_NAMED + 1];
    int64_t count = 0;
    for (int64_t i = 0; i < split->rows->count; i++) {
        if (side_of_row(rule, i) != side)
            continue;
        const int64_t place = count < ROWS_NAMED ? count : ROWS_NAMED;
        first[place] = (double)(split->row_numbers ? split->row_numbers[i] : i + 1);
        ew_sort_numbers(first, place + 1);
        count++;
    }
    const char *list = "";
    for (int64_t k = 0; k < count && k < ROWS_NAMED; k++)
        list = words(out, "%s%s%.0f", list, k ? ", " : "", first[k]);
    return count == 1 ? words(out, "row %s", list)
                      : words(out, "%ld rows (%s%s)", (long)count, list,
                              count > ROWS_NAMED ? ", ..." : "");
}

/* It stops counting at the fewest that will do. */
static int count_different(const assignment *rule, int side, double reach) {
    double seen[FEWEST_SCORES];
    int count = 0;
    for (int64_t i = 0; i < rule->data->train->rows->count && count < FEWEST_SCORES; i++) {
        const double score = rule->running->values[i];
        bool is_new = side_of_row(rule, i) == side && fabs(score - rule->cutoff) < reach;
        for (int k = 0; k < count; k++)
            is_new &= seen[k] != score;
        if (is_new)
            seen[count++] = score;
    }
    return count;
}

static ew_status validate_side(writer *out, const assignment *rule, int side) {
    const double bandwidth = rule->asked->bandwidth;
    const int different = count_different(rule, side, INFINITY);
    int64_t rows = 0, scored = 0;
    for (int64_t i = 0; i < rule->data->train->rows->count; i++) {
        scored += side_of_row(rule, i) != NO_SCORE;
        rows += side_of_row(rule, i) == side;
    }
    const char *name = rule->running->name, *where = side_words(out, rule, side);
    if (scored == 0)
        return EW_REFUSE(out->host, "no row has a value of '%s'; name the score as `running`",
                         name);
    if (rows == 0)
        return EW_REFUSE(out->host,
                         "no row with an outcome has '%s' %s: it is %s in %s; give a `cutoff` that "
                         "has rows on both sides, in that column's units",
                         name, where, side_words(out, rule, !side), rows_words(out, rule, !side));
    if (rows < FEWEST_ROWS)
        return EW_REFUSE(out->host,
                         "'%s' is %s only in %s, and each side needs %d; check the `cutoff`, or "
                         "add rows",
                         name, where, rows_words(out, rule, side), FEWEST_ROWS);
    if (different < FEWEST_SCORES)
        return EW_REFUSE(out->host,
                         "'%s' has only %s %s, in %s, and it takes %d to tell a jump from a curve; "
                         "name a finer score as `running`",
                         name, different == 1 ? "one value" : "two values", where,
                         rows_words(out, rule, side), FEWEST_SCORES);
    if (bandwidth > 0 && count_different(rule, side, bandwidth) < FEWEST_SCORES)
        return EW_REFUSE(out->host,
                         "a `bandwidth` of %g takes in fewer than %d different values of '%s' %s; "
                         "widen it, or remove it",
                         bandwidth, FEWEST_SCORES, name, where);
    return EW_OK;
}

ew_status validate_assignment(writer *out, const settings *asked, const ew_data *data) {
    const ew_schema *schema = out->schema;
    const assignment rule = as_asked(asked, data);
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE || schema->treatment_count > 2)
        return EW_REFUSE(out->host, "one cutoff cannot tell apart the effects of several "
                                    "treatments; keep two arms, or name an amount as the `dose`");
    if (strcmp(asked->running, schema->outcome_column) == 0)
        return EW_REFUSE(out->host, "'%s' is named for `running`, but is the outcome; name another",
                         asked->running);
    if (rule.running->kind == EW_VALUES_LABELS)
        return EW_REFUSE(out->host,
                         "'%s' is named for `running`, but holds text; name a column of numbers or "
                         "dates, and list any codes for a missing score under `missing`",
                         asked->running);
    if (!isfinite(rule.cutoff))
        return EW_REFUSE(out->host, "the `cutoff` is '%.40s', but '%s' holds %s", asked->cutoff,
                         asked->running,
                         rule.running->kind == EW_VALUES_DATES ? "dates; give one, as in 2020-09-01"
                                                               : "numbers; give one, as in 49.5");
    EW_TRY(validate_side(out, &rule, BELOW));
    EW_TRY(validate_side(out, &rule, ABOVE));
    return written(out);
}

static void place_ties(assignment *rule, int side) {
    rule->side_at_cutoff = side;
    rule->all.cut = side == ABOVE ? at_cutoff(&rule->all).first : at_cutoff(&rule->all).end;
    rule->rows.cut = side == ABOVE ? at_cutoff(&rule->rows).first : at_cutoff(&rule->rows).end;
}

bool is_sharp(const assignment *rule, span among) {
    const double *treatment = rule->given.treatment;
    const span below = {among.first, rule->rows.cut}, above = {rule->rows.cut, among.end};
    return count_scores(&rule->rows, below) >= FEWEST_SCORES &&
           count_scores(&rule->rows, above) >= FEWEST_SCORES && !varies(treatment, below) &&
           !varies(treatment, above) && varies(treatment, among);
}

/* A rule that every row obeys shows on which side the cutoff itself lies. */
static void follow_the_rows(writer *out, assignment *rule) {
    const int asked = rule->side_at_cutoff;
    if (size_of(at_cutoff(&rule->rows)) == 0)
        return;
    place_ties(rule, !asked);
    if (is_sharp(rule, (span){0, rule->rows.count}))
        ew_log(out->host, EW_LOG_NOTE, "the treatment shows that the rule is whether '%s' is %s",
               rule->running->name, side_words(out, rule, !asked));
    else
        place_ties(rule, asked);
}

/* Whether rows with one score share more than the trend, as the pupils of a school do. It weighs
 * how far each score's mean lies from the line through its neighbours' against the noise within
 * scores. */
static bool share_their_luck(const lineup *rows, const double *outcome) {
    enum { FEWEST_GROUPS = 40 };
    struct {
        double x, mean, size;
    } before = {0}, middle = {0}, after = {0};
    double within_squares = 0, within_degrees = 0, squares = 0, groups = 0;
    for (span tied = ties_from(rows, 0); tied.first < rows->count;
         tied = ties_from(rows, tied.end)) {
        const summary own = summary_of(outcome, tied);
        before = middle, middle = after;
        if (tied.first == rows->cut)
            before.size = middle.size = 0;
        after.x = rows->x[tied.first], after.mean = own.mean, after.size = (double)size_of(tied);
        within_squares += after.size > 1 ? (after.size - 1) * pow(own.deviation, 2) : 0;
        within_degrees += after.size - 1;
        if (before.size == 0)
            continue;
        const double b = (middle.x - before.x) / (after.x - before.x), a = 1 - b;
        squares += pow(middle.mean - a * before.mean - b * after.mean, 2) /
                   (1 / middle.size + a * a / before.size + b * b / after.size);
        groups++;
    }
    return groups >= FEWEST_GROUPS && within_degrees >= groups &&
           squares / groups > (1.25 + 10 / sqrt(groups)) * within_squares / within_degrees;
}

ew_status read_assignment(writer *out, const settings *asked, const ew_data *data,
                          assignment *rule) {
    const ew_split *split = data->train;
    *rule = as_asked(asked, data);
    EW_TRY(line_up(out->host, data, asked->running, rule->cutoff, &rule->all));
    rule->rows = rule->all;
    if (data->unobserved)
        EW_TRY(keep_places(out->host, &rule->all, split->rows->count, &rule->rows));
    place_ties(rule, rule->side_at_cutoff);
    const lineup *rows = &rule->rows;
    if (rows->count < split->rows->count)
        ew_log(out->host, EW_LOG_WARNING, "left out %s with no value of '%s'",
               rows_words(out, rule, NO_SCORE), asked->running);

    double *outcome = EW_NEW(out->host, double, 2 * rows->count);
    if (!outcome)
        return EW_FAILED;
    double *treatment = outcome + rows->count;
    const bool named = names_treatment(out->schema), above = asked->treated_side <= ONLY_ABOVE;
    for (int64_t i = 0; i < rows->count; i++) {
        const int64_t row = rows->places[i];
        outcome[i] = split->rows->outcomes[row];
        treatment[i] = split->dose ? split->dose[row]
                       : named     ? split->rows->treatments[row]
                                   : (i >= rows->cut) == above;
    }
    rule->given = (variables){outcome, treatment};
    if (named)
        follow_the_rows(out, rule);
    if (!rows->clusters && share_their_luck(rows, outcome)) {
        EW_TRY(cluster_by_score(out->host, &rule->all, &rule->rows));
        ew_log(out->host, EW_LOG_NOTE,
               "rows with the same '%s' are alike beyond its trend, so each value is a cluster; to "
               "name other groups, set `cluster`",
               asked->running);
    }
    return written(out);
}

bool misplaces_ties(const assignment *rule) {
    enum { FEWEST_BESIDE = 30 };
    const span tied = at_cutoff(&rule->rows);
    const int64_t count = size_of(tied), reach = count < FEWEST_BESIDE ? FEWEST_BESIDE : count;
    if (count < EW_LEAST_GROUP || tied.first < reach || tied.end + reach > rule->rows.count)
        return false;
    const summary at = summary_of(rule->given.treatment, tied);
    const summary beside[] = {
        summary_of(rule->given.treatment, (span){tied.first - reach, tied.first}),
        summary_of(rule->given.treatment, (span){tied.end, tied.end + reach})};
    const summary own = beside[rule->side_at_cutoff], other = beside[!rule->side_at_cutoff];
    const double spread = fmax(at.deviation, own.deviation);
    const double gap = fabs(at.mean - own.mean);
    return gap > 3.5 * spread * sqrt(1.0 / (double)count + 1.0 / (double)reach) &&
           gap > 2 * fabs(at.mean - other.mean);
}
