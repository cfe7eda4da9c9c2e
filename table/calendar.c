#include "table/calendar.h"

#include <elsewise/sdk/memory.h>

enum { ORDERS = EW_YEAR_FIRST + 1, USUAL_FIRST_YEAR = 1950, LAST_LIKELY_YEAR = 2049 };

/* What the words show. Counts are of cells. */
typedef struct {
    int64_t valid[ORDERS], times[4]; /* by order; by the number of parts */
    uint8_t seen[3][100];            /* the values at each place of an open date */
    uint8_t short_years[100];        /* of the other dates */
    int has_open, dotted;
    int doubtful; /* some date's day and month could change places */
} evidence;

static int is_compact_date(double number) {
    if (number < 19000101 || number > 20991231 || number != trunc(number))
        return 0;
    const int digits = (int)number;
    const ew_date date = {1, .parts = {digits % 100, digits / 100 % 100, digits / 10000}};
    return isfinite(ew_days_of(&date, EW_DAY_FIRST, 0));
}

int ew_holds_compact_dates(const ew_column *column, const uint8_t *chosen) {
    double low = INFINITY, high = 0;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : NAN;
        if (!isnan(number) && !is_compact_date(number))
            return 0;
        low = fmin(low, number), high = fmax(high, number);
    }
    return high - low > 31; /* within one month, the numbers count days as they are */
}

static evidence weigh(const ew_column *column, const ew_census *census) {
    evidence found = {0};
    for (int64_t w = 0; w < column->words.count; w++) {
        ew_date date;
        const int64_t cells = census->cells_of_word[w];
        if (cells == 0 || !ew_parse_date(column->words.items[w], &date))
            continue;
        found.times[date.clock_parts] += date.has_date ? 0 : cells;
        for (int order = EW_DAY_FIRST, valid = 0; order < ORDERS; order++) {
            if (order == EW_DAY_FIRST || date.open)
                valid = isfinite(ew_days_of(&date, order, USUAL_FIRST_YEAR));
            found.valid[order] += valid * cells;
        }
        for (int k = 0; k < 3 && date.open; k++)
            found.seen[k][date.parts[k] % 100] = 1;
        found.short_years[date.parts[2] % 100] |= date.short_year && !date.open;
        found.has_open |= date.open;
        found.dotted |= date.open && date.dotted;
        found.doubtful |= date.open && date.parts[0] != date.parts[1];
    }
    return found;
}

static int count_seen(const uint8_t *seen) {
    int count = 0;
    for (int value = 0; value < 100; value++)
        count += seen[value];
    return count;
}

/* EW_ORDER_UNKNOWN if the day and the month could change places in every cell. */
static ew_date_order order_shown(const evidence *found) {
    const int64_t *valid = found->valid;
    const int64_t best =
        valid[valid[EW_MONTH_FIRST] > valid[EW_DAY_FIRST] ? EW_MONTH_FIRST : EW_DAY_FIRST];
    const int ends_in_days = count_seen(found->seen[2]) > 24 && count_seen(found->seen[0]) < 16;
    if (valid[EW_YEAR_FIRST] > best || (valid[EW_YEAR_FIRST] == best && ends_in_days))
        return EW_YEAR_FIRST;
    if (valid[EW_DAY_FIRST] != valid[EW_MONTH_FIRST])
        return valid[EW_DAY_FIRST] == best ? EW_DAY_FIRST : EW_MONTH_FIRST;
    return found->dotted ? EW_DAY_FIRST : EW_ORDER_UNKNOWN;
}

/* Two-digit years lie on a circle, which is cut in the middle of its widest gap. */
static int first_year_of(const evidence *found, ew_date_order order) {
    const uint8_t *open_years = found->seen[order == EW_YEAR_FIRST ? 0 : 2];
    int widest = 0, end = 0;
    for (int year = 0, gap = 0; year < 200; year++) {
        gap = open_years[year % 100] || found->short_years[year % 100] ? 0 : gap + 1;
        if (gap > widest)
            widest = gap, end = year;
    }
    if (widest == 0 || widest >= 100)
        return USUAL_FIRST_YEAR;
    const int latest = LAST_LIKELY_YEAR - (LAST_LIKELY_YEAR - (end - widest)) % 100;
    return latest + widest / 2 - 99;
}

static int parse_by_clock(const char *text, const ew_reading *reading, ew_date *date) {
    const int parsed = ew_parse_date(text, date);
    date->hours += reading->local_time ? date->offset : 0;
    return parsed;
}

static ew_status read_dates(const ew_host *host, ew_column *column, ew_date_order order) {
    EW_TRY(ew_numbers_to_words(host, column));
    for (int64_t w = 0; w < column->words.count; w++) {
        ew_date date;
        if (!parse_by_clock(column->words.items[w], &column->reading, &date))
            continue;
        if (column->reading.kind == EW_DATES)
            column->values[w] = ew_days_of(&date, order, column->reading.first_year);
        else if (!date.has_date)
            column->values[w] = date.hours;
    }
    return EW_OK;
}

static void take_typed_values(ew_column *column) {
    column->reading.kind = column->typed_kind;
    memcpy(column->values, column->typed_values, column->words.count * sizeof(double));
}

/* Monthly dates all share their day. */
static ew_status guess_order(const ew_host *host, ew_column *column, const evidence *found,
                             const char *remedy, ew_date_order *order) {
    *order = count_seen(found->seen[1]) == 1 ? EW_MONTH_FIRST : EW_DAY_FIRST;
    return ew_remark(host, column, EW_LOG_WARNING,
                     ew_format(host,
                               "has dates whose day and month are ambiguous, and they "
                               "are read with the %s first; %s",
                               *order == EW_DAY_FIRST ? "day" : "month", remedy));
}

static ew_status tell_of_reading(const ew_host *host, ew_column *column) {
    static const char *const orders[] = {"", ", with the day first", ", with the month first",
                                         ", with the year first"};
    return ew_remark(host, column, EW_LOG_NOTE,
                     column->reading.kind == EW_HOURS
                         ? "is read as times, in hours"
                         : ew_format(host, "is read as dates%s, in days since 1970",
                                     orders[column->reading.order]));
}

ew_status ew_learn_dates(const ew_host *host, ew_column *column, const ew_census *census) {
    ew_reading *reading = &column->reading;
    const evidence found = column->typed_kind ? (evidence){0} : weigh(column, census);
    reading->local_time |= found.valid[EW_DAY_FIRST] || found.has_open;
    if (census->different <= EW_FEW_NUMBERS && census->words >= 5 * census->different &&
        !column->wants_amounts)
        return EW_OK; /* a few waves or shifts lose nothing as a category */
    if (column->typed_kind) {
        reading->first_year = USUAL_FIRST_YEAR;
        take_typed_values(column);
        return tell_of_reading(host, column);
    }

    /* Beside 1:02:03, 59:30 may be minutes or hours. */
    if (ew_is_enough(census, found.times[2] + found.times[3]) &&
        !found.times[2] != !found.times[3]) {
        reading->kind = EW_HOURS;
        EW_TRY(read_dates(host, column, EW_ORDER_UNKNOWN));
        return tell_of_reading(host, column);
    }
    ew_date_order order = order_shown(&found);
    const ew_date_order asked = column->table->date_order;
    if (asked && found.valid[asked] >= found.valid[order])
        order = asked;
    if (!ew_is_enough(census, found.valid[order ? order : EW_DAY_FIRST]))
        return EW_OK;
    if (!order && found.doubtful)
        EW_TRY(
            guess_order(host, column, &found, "set `dates` to day_first or month_first", &order));
    reading->kind = EW_DATES;
    reading->order = found.has_open ? order : EW_ORDER_UNKNOWN;
    reading->first_year = first_year_of(&found, order);
    EW_TRY(read_dates(host, column, order));
    return tell_of_reading(host, column);
}

ew_status ew_follow_dates(const ew_host *host, ew_column *column, const ew_census *census) {
    if (column->typed_kind && column->words.count > 0) {
        take_typed_values(column);
        return EW_OK;
    }
    const evidence found = weigh(column, census);
    const ew_date_order trained = column->reading.order;
    ew_date_order order = order_shown(&found);
    if (trained && found.valid[trained] >= found.valid[order])
        order = trained;
    if (!order && found.doubtful && column->reading.kind == EW_DATES)
        EW_TRY(guess_order(host, column, &found, "write them as 2005-04-03", &order));
    return read_dates(host, column, order);
}

/* The one order in which all the dates exist, or EW_ORDER_UNKNOWN. */
static ew_date_order only_order(ew_texts texts) {
    int day_first = 1, month_first = 1;
    for (int64_t k = 0; k < texts.count; k++) {
        ew_date date;
        if (!ew_parse_date(texts.items[k], &date) || !date.open)
            continue;
        day_first &= isfinite(ew_days_of(&date, EW_DAY_FIRST, USUAL_FIRST_YEAR)) != 0;
        month_first &=
            !date.dotted && isfinite(ew_days_of(&date, EW_MONTH_FIRST, USUAL_FIRST_YEAR));
    }
    return day_first == month_first ? EW_ORDER_UNKNOWN : day_first ? EW_DAY_FIRST : EW_MONTH_FIRST;
}

double *ew_moments_of(const ew_host *host, const ew_reading *reading, ew_texts texts) {
    double *moments = EW_NEW(host, double, texts.count);
    const ew_date_order order = only_order(texts);
    for (int64_t k = 0; moments && k < texts.count; k++) {
        ew_date date;
        moments[k] = NAN;
        if (!parse_by_clock(texts.items[k], reading, &date) || (date.open && !order))
            continue;
        const double hours =
            date.has_date ? 24 * ew_days_of(&date, order, USUAL_FIRST_YEAR) : date.hours;
        if (isfinite(hours))
            moments[k] = floor(3600 * hours + 1e-4); /* rounding may leave it just short */
    }
    return moments;
}
