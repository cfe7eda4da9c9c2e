#include "metrics.h"

#include <elsewise/sdk/memory.h>
#include <math.h>
#include <string.h>

#define ROLE "metrics"

static char *trimmed(char *text) {
    for (char *end = text + strlen(text); end > text && end[-1] == ' '; end--)
        end[-1] = '\0';
    return text + strspn(text, " ");
}

/* "A" or "A/B". A slash in a column's name is written "\/". */
static ew_status parse(const ew_host *host, const char *name, const char *columns[2]) {
    char *copy = ew_format(host, "%s", name), *end = copy, *second = NULL;
    if (!copy)
        return EW_FAILED;
    int slashes = 0;
    for (const char *letter = name; *letter; letter++)
        if (*letter == '/') {
            *end++ = '\0';
            second = end, slashes++;
        } else {
            letter += letter[0] == '\\' && letter[1] == '/';
            *end++ = *letter;
        }
    *end = '\0';
    columns[0] = trimmed(copy);
    columns[1] = second ? trimmed(second) : NULL;
    if (slashes > 1 || !*columns[0] || (second && !*columns[1]))
        return EW_REFUSE(host,
                         "the metric '%s' is neither a column nor a ratio of two, as in "
                         "revenue/visits; write a slash in a column's name as \\/",
                         name);
    return EW_OK;
}

ew_status declare_metrics(const ew_host *host, ew_texts names, ew_setting *list, int64_t *count) {
    *count = 0;
    for (int64_t m = 0; m < names.count; m++) {
        const char *columns[2];
        EW_TRY(parse(host, names.items[m], columns));
        for (int part = 0; part < 2 && columns[part]; part++) {
            int64_t known = 0;
            while (known < *count && strcmp(list[known].value, columns[part]) != 0)
                known++;
            if (known == *count)
                list[(*count)++] = (ew_setting){"roles", columns[part], ROLE};
        }
    }
    return EW_OK;
}

static ew_status read_column(const ew_host *host, const ew_split *split, const char *name,
                             const double **values, const char **positive) {
    const ew_role_column *column = ew_column_named(split, name);
    if (strcmp(name, split->rows->schema->outcome_column) == 0) {
        *values = split->rows->outcomes;
        return EW_OK;
    }
    if (!column)
        return EW_REFUSE(host,
                         "`metrics` names '%s', which the dataset does not give; use one "
                         "that reads a table",
                         name);
    const bool is_text = column->kind == EW_VALUES_LABELS;
    if (column->kind == EW_VALUES_DATES || (is_text && column->level_count != 2))
        return EW_REFUSE(host,
                         "the metric '%s' holds %s; a metric needs numbers, or two words such as "
                         "yes and no",
                         name, is_text ? "text" : "dates");
    *values = column->values;
    *positive = is_text ? column->levels[1] : NULL;
    return EW_OK;
}

static bool holds_flags(const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (values[i] != 0 && values[i] != 1 && !isnan(values[i]))
            return false;
    return true;
}

ew_status find_metrics(const ew_host *host, const unit_set *units, ew_texts names, metric **metrics,
                       int64_t *count) {
    const ew_rows *rows = units->split->rows;
    metric *all = *metrics = EW_NEW(host, metric, names.count + 1);
    if (!all)
        return EW_FAILED;
    all[0] =
        (metric){rows->schema->outcome_column, rows->outcomes,
                 .is_chance = rows->schema->outcome_kind == EW_OUTCOME_BINARY && !units->of_row,
                 .positive = rows->schema->outcome_positive};
    *count = 1;
    for (int64_t m = 0; m < names.count; m++) {
        metric made = {.name = names.items[m]};
        const char *columns[2];
        EW_TRY(parse(host, made.name, columns));
        EW_TRY(read_column(host, units->split, columns[0], &made.numerator, &made.positive));
        if (columns[1])
            EW_TRY(
                read_column(host, units->split, columns[1], &made.denominator, &(const char *){0}));
        made.is_chance = !columns[1] && !units->of_row && holds_flags(made.numerator, rows->count);
        bool is_new = true;
        for (const metric *known = all; known < all + *count; known++)
            is_new &= known->numerator != made.numerator || known->denominator != made.denominator;
        if (is_new)
            all[(*count)++] = made;
    }
    return EW_OK;
}

/* Over the rows that have all of the metric's columns. */
static void sum_to_units(const unit_set *units, const metric *measured, const double *values,
                         double *totals) {
    for (int64_t u = 0; u < units->count; u++)
        totals[u] = NAN;
    for (int64_t i = 0; i < units->split->rows->count; i++) {
        double *total = &totals[unit_of(units, i)];
        if (!isnan(measured->numerator[i] + (measured->denominator ? measured->denominator[i] : 0)))
            *total = isnan(*total) ? values[i] : *total + values[i];
    }
}

/* The delta method. In an arm whose totals have the means A and B, a unit's score is
 *
 *     A/B + (a - b A/B) / B. */
static ew_status linearise(const ew_host *host, const unit_set *units, const metric *measured,
                           double *scores, int64_t *bases) {
    typedef struct {
        double a, b, weight;
    } sums;
    double *below = EW_NEW(host, double, units->count);
    sums *arms = EW_NEW(host, sums, units->arm_count);
    if (!below || !arms)
        return EW_FAILED;
    sum_to_units(units, measured, measured->denominator, below);
    for (int64_t u = 0; u < units->count; u++) {
        if (isnan(scores[u]))
            continue;
        sums *arm = &arms[units->arms[u]];
        arm->a += weight_of(units, u) * scores[u];
        arm->b += weight_of(units, u) * below[u];
        arm->weight += weight_of(units, u);
        bases[units->arms[u]] += below[u] != 0;
    }
    for (int64_t u = 0; u < units->count; u++) {
        const sums *arm = &arms[units->arms[u]];
        const double ratio = arm->b != 0 ? arm->a / arm->b : NAN;
        scores[u] = ratio + (scores[u] - ratio * below[u]) * arm->weight / arm->b;
    }
    host->release(host, below);
    return EW_OK;
}

ew_status score_units(const ew_host *host, const unit_set *units, const metric *measured,
                      const int32_t *groups, int32_t group, double *scores, int64_t *bases) {
    sum_to_units(units, measured, measured->numerator, scores);
    for (int64_t u = 0; groups && u < units->count; u++)
        scores[u] = groups[first_row_of(units, u)] == group ? scores[u] : NAN;
    return measured->denominator ? linearise(host, units, measured, scores, bases) : EW_OK;
}
