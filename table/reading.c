#include "table/reading.h"

#include <elsewise/sdk/memory.h>
#include <stdlib.h>

#include "table/calendar.h"
#include "table/marks.h"
#include "table/quantity.h"

/* With more cells than this share beyond a limit, too much of the column is unknown for a note. */
static const double tolerable_limits = 0.1;

/* Bare numbers beside these are in other units, as 950 is beside 1.2k. */
static const char multipliers[] = "k|m|b|mm|mn|bn|mio|thousand|million|billion";

static ew_status take_census(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                             ew_census *census) {
    *census = (ew_census){.cells_of_word = EW_NEW(host, int64_t, column->words.count)};
    if (!census->cells_of_word)
        return EW_FAILED;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double cell = ew_cell(column, i);
        if (chosen && !chosen[i])
            continue;
        if (!isnan(cell)) {
            census->numbers++;
            census->zeros += cell == 0;
        } else if (isinf(ew_cell_number(column, i))) {
            census->words++;
            census->different += census->cells_of_word[ew_cell_word(cell)]++ == 0;
        }
    }
    return EW_OK;
}

/* A model takes a duration in any unit of time. */
static int converts(const ew_reading *reading, const char *unit) {
    return reading->is_saved && reading->unit && ew_seconds_in(reading->unit) > 0 &&
           ew_seconds_in(unit) > 0;
}

static int is_in_unit(const ew_column *column, const ew_quantity *quantity) {
    const ew_reading *reading = &column->reading;
    return quantity->spelling && (reading->limits || !quantity->is_limit) &&
           (!*quantity->unit || (reading->unit && strcmp(quantity->unit, reading->unit) == 0) ||
            converts(reading, quantity->unit));
}

static ew_status read_quantities(const ew_host *host, ew_column *column) {
    ew_spelling mark = column->mark;
    for (int64_t w = 0; w < column->words.count && !mark; w++) {
        const ew_quantity quantity = ew_parse_quantity(column->words.items[w]);
        if (is_in_unit(column, &quantity) && ew_shows_mark(quantity.spelling))
            mark = quantity.spelling;
    }
    for (int64_t w = 0; w < column->words.count; w++) {
        ew_quantity quantity = ew_parse_quantity(column->words.items[w]);
        if (!is_in_unit(column, &quantity))
            continue;
        EW_TRY(ew_marks_apply(host, column, w, mark, quantity.spelling, &quantity.value));
        if (converts(&column->reading, quantity.unit))
            quantity.value *= ew_seconds_in(quantity.unit) / ew_seconds_in(column->reading.unit);
        column->values[w] = quantity.value;
    }
    return EW_OK;
}

/* What the words hold, if they are read in their commonest unit. */
typedef struct {
    const char *unit;
    int64_t in_unit, readable, limits; /* cells */
    const char *common_limit;
} unit_tally;

static ew_status tally_units(const ew_host *host, const ew_column *column, const ew_census *census,
                             unit_tally *tally) {
    ew_words units = {0};
    int64_t *cells = EW_NEW(host, int64_t, column->words.count), bare = 0;
    if (!cells)
        return EW_FAILED;
    *tally = (unit_tally){0};
    for (int64_t w = 0, unit; w < column->words.count; w++) {
        const int64_t count = census->cells_of_word[w];
        const ew_quantity quantity = ew_parse_quantity(column->words.items[w]);
        if (count == 0 || !quantity.spelling)
            continue;
        tally->limits += quantity.is_limit ? count : 0;
        if (quantity.is_limit && count >= EW_FEWEST_TO_QUOTE && !tally->common_limit)
            tally->common_limit = column->words.items[w];
        if (!*quantity.unit) {
            bare += count;
            continue;
        }
        EW_TRY(ew_words_add(host, &units, quantity.unit, &unit));
        if ((cells[unit] += count) > tally->in_unit)
            tally->in_unit = cells[unit], tally->unit = units.items[unit];
    }
    tally->readable = tally->in_unit + bare;
    host->release(host, cells);
    return EW_OK;
}

/* A few values with a limit among them, such as 0, 1, 2 and 3+, lose nothing as a category. */
static int has_many_values(const ew_column *column, const ew_census *census) {
    double seen[EW_FEW_NUMBERS + 1];
    int64_t count = 0;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        int64_t k = 0;
        seen[count] = ew_cell(column, i);
        while (k < count && seen[k] != seen[count])
            k++;
        count += k == count && !isnan(seen[k]);
        if (count + census->different > EW_FEW_NUMBERS)
            return 1;
    }
    return 0;
}

static ew_status learn_quantities(const ew_host *host, ew_column *column, const ew_census *census) {
    unit_tally tally;
    EW_TRY(tally_units(host, column, census, &tally));
    const int64_t bare = census->numbers - census->zeros, cells = census->numbers + census->words;
    const int units_agree = !tally.unit || bare == 0 ||
                            (tally.in_unit > bare && !ew_is_one_of(tally.unit, multipliers));
    if (!ew_is_enough(census, tally.readable) || !units_agree ||
        (tally.limits > 0 && (2 * tally.limits > cells || !has_many_values(column, census))))
        return EW_OK;
    column->reading.unit = tally.unit;
    column->reading.limits = tally.limits > 0;
    EW_TRY(read_quantities(host, column));
    if (tally.unit)
        EW_TRY(ew_remark(host, column, EW_LOG_NOTE,
                         ew_format(host, "is read as numbers, in '%s'", tally.unit)));
    if (tally.limits == 0)
        return EW_OK;
    const int many = tally.limits > tolerable_limits * cells;
    const char *kind = tally.common_limit
                           ? ew_format(host, "such as '%s'", ew_excerpt_of(tally.common_limit).text)
                           : "that give only a limit";
    if (!kind)
        return EW_FAILED;
    return ew_remark(host, column, many ? EW_LOG_WARNING : EW_LOG_NOTE,
                     ew_format(host, "has %ld cells %s, each read as its limit%s", tally.limits,
                               kind,
                               many ? ", so differences among them are lost; give their values, "
                                      "if you can"
                                    : ""));
}

static ew_status tell_of_missing_words(const ew_host *host, ew_column *column,
                                       const uint8_t *chosen) {
    int64_t count = 0, first = 0, like_first = 0, amounts = 0, missing_words = 0;
    for (int64_t w = 0; w < column->words.count; w++)
        missing_words += isnan(column->values[w]) != 0;
    for (int64_t i = 0; i < column->table->row_count && missing_words > 0; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : 0;
        if (isinf(number))
            return EW_OK; /* in a category they are levels */
        amounts += chosen[i] && !isnan(number);
        if (!isnan(number) || ew_cell_is_empty(ew_cell(column, i)))
            continue;
        first = count++ == 0 ? i : first;
        like_first += ew_cell_word(ew_cell(column, i)) == ew_cell_word(ew_cell(column, first));
    }
    if (count == 0 || amounts == 0)
        return EW_OK;
    return ew_remark(
        host, column, EW_LOG_NOTE,
        like_first >= EW_FEWEST_TO_QUOTE
            ? ew_format(host, "has words that are read as missing, such as '%s' (%ld in all)",
                        ew_cell_text(column, first).text, count)
            : ew_format(host, "has words that are read as missing, as in %s (%ld in all)",
                        ew_row_text(column->table, first).text, count));
}

static ew_status check_currency(const ew_host *host, const ew_column *column, const char *expected,
                                const char *where) {
    for (int k = 0; k < 2 && expected; k++) {
        const ew_currency_seen *seen = &column->currencies[k];
        if (seen->symbol && strcmp(seen->symbol, expected) != 0)
            return EW_REFUSE(host,
                             "%s:%ld: column %ld, '%s', holds an amount in %s, but %s in %s; "
                             "convert them to one currency",
                             column->table->path, ew_table_line(column->table, seen->row),
                             column->position, ew_excerpt_of(column->name).text, seen->symbol,
                             where, expected);
    }
    return EW_OK;
}

/* Among 12% and 30%, 0.2 is a share, but 20 has lost its sign. */
static ew_status check_percentages(const ew_host *host, const ew_column *column,
                                   const uint8_t *chosen) {
    const double limit = fmax(1, 2 * column->largest_percentage);
    for (int64_t i = 0; i < column->table->row_count && column->largest_percentage > 0; i++)
        if (chosen[i] && fabs(ew_cell(column, i)) > limit)
            return ew_refuse_cell(
                host, column, i,
                ", but other rows hold percentages; give them all the sign, or none");
    return EW_OK;
}

ew_status ew_learn_reading(const ew_host *host, ew_column *column, const uint8_t *chosen) {
    column->reading.currency = column->currencies[0].symbol;
    EW_TRY(check_currency(host, column, column->reading.currency, "others are"));
    EW_TRY(check_percentages(host, column, chosen));
    if (ew_holds_compact_dates(column, chosen))
        EW_TRY(ew_numbers_to_words(host, column));
    if (column->words.count == 0)
        return EW_OK;
    ew_census census;
    EW_TRY(take_census(host, column, chosen, &census));
    if (census.words > census.numbers)
        EW_TRY(ew_learn_dates(host, column, &census));
    if (census.words > 0 && column->reading.kind == EW_PLAIN)
        EW_TRY(learn_quantities(host, column, &census));
    host->release(host, census.cells_of_word);
    return tell_of_missing_words(host, column, chosen);
}

ew_status ew_follow_reading(const ew_host *host, ew_column *column) {
    const ew_reading *reading = &column->reading;
    EW_TRY(check_currency(host, column, reading->currency, "those in training were"));
    if (reading->kind == EW_PLAIN)
        return reading->unit || reading->limits ? read_quantities(host, column) : EW_OK;
    ew_census census;
    EW_TRY(ew_numbers_to_words(host, column));
    EW_TRY(take_census(host, column, NULL, &census));
    return ew_follow_dates(host, column, &census);
}

static const char *const kind_names[] = {"plain", "dates", "hours"};
static const char *const order_names[] = {"unknown", "day_first", "month_first", "year_first"};

static ew_status add_line(const ew_host *host, const char **text, const char *key,
                          const char *value) {
    const char *before = *text;
    if (!value || strchr(value, '\n'))
        return EW_OK;
    *text = ew_format(host, "%s%s %s\n", before ? before : "", key, value);
    host->release(host, before);
    return *text ? EW_OK : EW_FAILED;
}

ew_status ew_save_reading(const ew_host *host, const ew_reading *reading, const char **text) {
    *text = NULL;
    if (reading->kind != EW_PLAIN)
        EW_TRY(add_line(host, text, "kind", kind_names[reading->kind]));
    if (reading->kind == EW_DATES) {
        EW_TRY(add_line(host, text, "order", order_names[reading->order]));
        EW_TRY(add_line(host, text, "first_year", ew_spell_number(reading->first_year).text));
    }
    EW_TRY(add_line(host, text, "local_time", reading->local_time ? "on" : NULL));
    EW_TRY(add_line(host, text, "unit", reading->unit));
    EW_TRY(add_line(host, text, "currency", reading->currency));
    EW_TRY(add_line(host, text, "limits", reading->limits ? "on" : NULL));
    for (int64_t k = 0; k < reading->missing.count; k++)
        EW_TRY(add_line(host, text, "missing", reading->missing.items[k]));
    return EW_OK;
}

static int position_of(const char *name, const char *const *names, int count) {
    while (--count > 0 && strcmp(name, names[count]) != 0)
        continue;
    return count;
}

ew_status ew_load_reading(const ew_host *host, const char *text, ew_reading *reading) {
    *reading = (ew_reading){.is_saved = 1};
    if (!text)
        return EW_OK;
    char *lines = ew_format(host, "%s", text), *rest;
    const char **missing = EW_NEW(host, const char *, (int64_t)strlen(text) / 8 + 1);
    if (!lines || !missing)
        return EW_FAILED;
    reading->missing.items = missing;
    for (char *value = strtok_r(lines, "\n", &rest); value; value = strtok_r(NULL, "\n", &rest)) {
        const char *key = strsep(&value, " ");
        if (!value)
            continue;
        if (strcmp(key, "kind") == 0)
            reading->kind = position_of(value, kind_names, EW_COUNT(kind_names));
        else if (strcmp(key, "order") == 0)
            reading->order = position_of(value, order_names, EW_COUNT(order_names));
        else if (strcmp(key, "first_year") == 0)
            reading->first_year = (int)(strtoul(value, NULL, 10) % 10000);
        else if (strcmp(key, "unit") == 0)
            reading->unit = value;
        else if (strcmp(key, "currency") == 0)
            reading->currency = value;
        else if (strcmp(key, "missing") == 0)
            missing[reading->missing.count++] = value;
        reading->limits |= strcmp(key, "limits") == 0;
        reading->local_time |= strcmp(key, "local_time") == 0;
    }
    return EW_OK;
}

ew_excerpt ew_amounts_text(const ew_reading *reading) {
    static const char *const kinds[] = {"numbers", "dates", "times"};
    ew_excerpt text;
    snprintf(text.text, sizeof text.text, "%s%s%s", kinds[reading->kind],
             reading->unit ? " in " : "", reading->unit ? reading->unit : "");
    return text;
}

ew_excerpt ew_amount_text(const ew_column *column, double amount) {
    ew_excerpt text =
        ew_excerpt_of(column->reading.kind == EW_DATES ? ew_spell_date(amount).text : "");
    return *text.text ? text : ew_excerpt_of(ew_round_number(amount, 7).text);
}
