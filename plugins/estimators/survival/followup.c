#include "followup.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* At the default horizon, censoring has spared this share of every arm, and each still has this
 * share of its rows at risk, or so many if that is more. */
static const double LEAST_FOLLOWED = 0.25, LEAST_AT_RISK = 0.05, FEWEST_AT_RISK = 10;

enum { MOST_NAMED_ROWS = 3 };

/* The rows that share a fault. */
typedef struct {
    int64_t count, numbers[MOST_NAMED_ROWS];
} culprits;

static void accuse(culprits *found, const ew_split *split, int64_t row) {
    if (found->count < MOST_NAMED_ROWS)
        found->numbers[found->count] = split->row_numbers ? split->row_numbers[row] : row + 1;
    found->count++;
}

static const char *rows_words(writer *out, const culprits *found) {
    const char *text = found->count == 1 ? "row" : "rows";
    for (int64_t k = 0; k < found->count && k < MOST_NAMED_ROWS; k++)
        text = words(out, "%s%s %ld", text, k ? "," : "", (long)found->numbers[k]);
    return found->count > MOST_NAMED_ROWS
               ? words(out, "%s and %ld more", text, (long)(found->count - MOST_NAMED_ROWS))
               : text;
}

static ew_status read_times(writer *out, const followup_settings *chosen, const ew_split *split,
                            double *times) {
    const char *name = out->schema->outcome_column;
    const ew_role_column *start = ew_column_named(split, chosen->start);
    if (out->schema->outcome_kind == EW_OUTCOME_BINARY)
        return EW_REFUSE(out->host,
                         "the outcome '%s' has only two values; name the time as `outcome`, and "
                         "the column that says how it ended as `event`",
                         name);
    if (start && start->kind == EW_VALUES_LABELS)
        return EW_REFUSE(out->host, "the `start` '%s' holds text; name a column of dates or times",
                         start->name);
    culprits negative = {0}, unstarted = {0};
    for (int64_t i = 0; i < split->rows->count; i++) {
        times[i] = split->rows->outcomes[i] - (start ? start->values[i] : 0);
        if (!(times[i] >= 0))
            accuse(isnan(times[i]) ? &unstarted : &negative, split, i);
    }
    if (start && unstarted.count > 0)
        return EW_REFUSE(out->host, "the `start` '%s' is missing in %s; fill it in, or remove them",
                         start->name, rows_words(out, &unstarted));
    if (start && negative.count > 0)
        return EW_REFUSE(out->host,
                         "'%s' is before its `start` '%s' in %s, so the time is negative; correct "
                         "the dates, or remove those rows",
                         name, start->name, rows_words(out, &negative));
    if (negative.count > 0)
        return EW_REFUSE(out->host,
                         "the time '%s' is negative in %s; correct it or, if it is a code for a "
                         "missing value, list it under `missing`",
                         name, rows_words(out, &negative));
    return EW_OK;
}

static const char *value_words(writer *out, const ew_role_column *column, double value) {
    return column->levels ? column->levels[(int64_t)value] : words(out, "%.15g", value);
}

static bool is_value(const ew_role_column *column, double value, const char *text) {
    char *end;
    return column->levels ? strcasecmp(column->levels[(int64_t)value], text) == 0
                          : strtod(text, &end) == value && end != text && !*end;
}

/* Unless the user says, it is the higher number, or the word that sorts last, as "yes" and "true"
 * do. The check of censoring asks where that is in doubt. */
static ew_status find_event_value(writer *out, const followup_settings *chosen,
                                  const ew_split *split, double *value) {
    const ew_role_column *column = ew_column_named(split, chosen->event);
    double low = INFINITY, high = -INFINITY;
    culprits unknown = {0};
    for (int64_t i = 0; i < split->rows->count; i++) {
        low = fmin(low, column->values[i]);
        high = fmax(high, column->values[i]);
        if (isnan(column->values[i]))
            accuse(&unknown, split, i);
    }
    if (unknown.count > 0)
        return EW_REFUSE(out->host,
                         "the event '%s' is missing in %s; write 1 where the time ended in the "
                         "event, and 0 where follow-up ended without it",
                         column->name, rows_words(out, &unknown));
    for (int64_t i = 0; i < split->rows->count; i++)
        if (column->values[i] > low && column->values[i] < high)
            return EW_REFUSE(out->host,
                             "the event '%s' has more than two values, and competing risks are not "
                             "served; write 1 where the time ended in any event, and 0 where "
                             "follow-up ended without one",
                             column->name);
    const bool swapped = column->levels && strcasecmp(column->levels[(int64_t)low],
                                                      column->levels[(int64_t)high]) > 0;
    *value = swapped ? low : high == 0 && low == 0 && !column->levels ? 1 : high;
    if (!chosen->event_value || is_value(column, *value, chosen->event_value))
        return EW_OK;
    *value = swapped ? high : low;
    return is_value(column, *value, chosen->event_value)
               ? EW_OK
               : EW_REFUSE(out->host,
                           "`event_value` is '%s', which the event '%s' never is; check its "
                           "spelling",
                           chosen->event_value, column->name);
}

/* Where only those who had the event are given a time, the others' absence is no accident. */
static ew_status check_untimed(writer *out, const followup_settings *chosen, const ew_data *data,
                               double event_value) {
    const ew_split *split = data->unobserved;
    const ew_role_column *column = split ? ew_column_named(split, chosen->event) : NULL;
    culprits eventless = {0};
    for (int64_t i = 0; column && i < split->rows->count; i++)
        if (column->values[i] != event_value)
            accuse(&eventless, split, i);
    if (!column || eventless.count < EW_LEAST_GROUP || eventless.count < split->rows->count)
        return EW_OK;
    return EW_REFUSE(out->host,
                     "'%s' is missing in %s, none of which had the event, so leaving them out "
                     "would shorten survival; fill in when each was last seen",
                     out->schema->outcome_column, rows_words(out, &eventless));
}

double tick_for(double span) {
    const double power = pow(10, floor(log10(span / 4))), multiple = span / 4 / power;
    return power * (multiple >= 5 ? 5 : multiple >= 2 ? 2 : 1);
}

/* The last time at which the arm is well followed, by the reverse Kaplan-Meier estimate. */
static double reach_of(const followup *seen, int64_t count, int64_t arm) {
    double size = 0, followed = 1, reach = 0;
    for (int64_t i = 0; i < count; i++)
        size += seen->rows->treatments[i] == arm;
    const double fewest = fmax(LEAST_AT_RISK * size, fmin(FEWEST_AT_RISK, size / 2));
    for (int64_t k = seen->rows->count - 1; k >= 0; k--) {
        const int64_t i = seen->order[k].index;
        if (i >= count || seen->rows->treatments[i] != arm)
            continue;
        if (followed < LEAST_FOLLOWED || size < fewest)
            break;
        reach = seen->times[i];
        followed *= 1 - !seen->ended[i] / size--;
    }
    return reach;
}

/* It is rounded down, unless many rows' follow-up stops there, as at the end of a trial. */
static double default_horizon(const followup *seen, int64_t count) {
    double reach = INFINITY, sharing = 0;
    for (int64_t arm = 0; arm < seen->rows->schema->treatment_count; arm++)
        reach = fmin(reach, reach_of(seen, count, arm));
    for (int64_t i = 0; i < count; i++)
        sharing += seen->times[i] == reach;
    if (reach == 0 || sharing >= fmax(EW_LEAST_GROUP, LEAST_AT_RISK * (double)count))
        return reach;
    const double unit = tick_for(reach) / 2;
    return floor(reach / unit) * unit;
}

ew_status read_followup(writer *out, const followup_settings *chosen, const ew_data *data,
                        int64_t training_count, followup *read) {
    const ew_split *split = data->train;
    const int64_t count = split->rows->count;
    const ew_role_column *event = ew_column_named(split, chosen->event);
    const ew_role_column *start = ew_column_named(split, chosen->start);
    double *times = EW_NEW(out->host, double, count), value;
    bool *ended = times ? EW_NEW(out->host, bool, count) : NULL;
    ranked *order = ended ? EW_NEW(out->host, ranked, count) : NULL;
    if (!order)
        return EW_FAILED;
    EW_TRY(read_times(out, chosen, split, times));
    EW_TRY(find_event_value(out, chosen, split, &value));
    EW_TRY(check_untimed(out, chosen, data, value));
    for (int64_t i = 0; i < count; i++) {
        ended[i] = event->values[i] == value;
        order[i] = (ranked){times[i], i};
    }
    sort_ranked(order, count);
    *read = (followup){split->rows, times, ended, order, .time_words = out->schema->outcome_column};
    if (start)
        read->time_words =
            words(out, "%s from %s to %s", start->kind == EW_VALUES_DATES ? "days" : "time",
                  start->name, read->time_words);
    read->event_words = words(out, "%s = %s", event->name, value_words(out, event, value));
    read->horizon = chosen->horizon > 0 ? chosen->horizon : default_horizon(read, training_count);
    return read->horizon > 0 ? written(out)
                             : EW_REFUSE(out->host,
                                         "an arm has almost no time above 0 in '%s'; check that "
                                         "column, or set a `horizon`",
                                         out->schema->outcome_column);
}

int64_t count_at_risk(const followup *seen, int64_t arm, double time) {
    int64_t count = 0;
    for (int64_t i = 0; i < seen->rows->count; i++)
        count += seen->rows->treatments[i] == arm && seen->times[i] >= time;
    return count;
}

ew_status check_arms(writer *out, const followup *seen) {
    const ew_rows *rows = seen->rows;
    for (int64_t arm = 0; arm < out->schema->treatment_count; arm++) {
        double last_event = -1, last_censored = -1, first_event = INFINITY;
        for (int64_t i = 0; i < rows->count; i++) {
            if (rows->treatments[i] != arm)
                continue;
            double *last = seen->ended[i] ? &last_event : &last_censored;
            *last = fmax(*last, seen->times[i]);
            first_event = seen->ended[i] ? fmin(first_event, seen->times[i]) : first_event;
        }
        if (first_event > seen->horizon)
            return EW_REFUSE(out->host,
                             "the arm '%s' has no events (%s)%s, so its survival cannot be "
                             "estimated; %s",
                             arm_words(out, arm), seen->event_words,
                             last_event < 0 ? ""
                                            : words(out, " by the horizon of %g", seen->horizon),
                             last_event < 0 ? "check the event's column, or leave the arm out"
                                            : "set a later `horizon`");
        /* An arm whose last rows all had the event is known from then on. */
        const bool past_all = seen->order->key < seen->horizon;
        if (past_all || (last_censored < seen->horizon && last_censored >= last_event))
            return EW_REFUSE(out->host,
                             "the horizon of %g is past all follow-up%s; set an earlier `horizon`, "
                             "such as %g, in the units of '%s'",
                             seen->horizon,
                             past_all ? "" : words(out, " in the arm '%s'", arm_words(out, arm)),
                             default_horizon(seen, rows->count), seen->time_words);
    }
    return EW_OK;
}
