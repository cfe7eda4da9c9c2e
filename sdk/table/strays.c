#include "table/strays.h"

#include <elsewise/sdk/statistics.h>

#include "basics/text.h"
#include "table/reading.h"

enum { FEWEST_NUMBERS = 20, PROBES = 101, MOST_STRAYS = 70, TAIL = 25, ROWS_NAMED = 5 };
enum { FEWEST_IN_A_PILE = 5, FEWEST_AT_AN_EDGE = 20 };

/* A stray is this many times as far from the middle as any other number. The ratio grows with the
 * length of the tail below it, and is larger among a few values, whose tail shows nothing. */
static const double least_ratio = 5, ratio_among_ties = 8, greatest_ratio = 1000, tail_lengths = 9;

/* As 99, 998, -999 and 8888 do; among dates, the first or last day that some program can hold. */
static int looks_like_code(const ew_column *column, double number) {
    if (column->reading.kind == EW_DATES)
        return number == 0 || number == -3653 || (number >= -25569 && number <= -25567) ||
               number > 2932000;
    for (int digits = 2; digits <= 9; digits++) {
        const double nines = pow(10, digits) - 1, size = fabs(number);
        if (size == trunc(size) && ((size <= nines && size >= nines - 2) || size == nines / 9 * 8 ||
                                    size == nines / 9 * 7))
            return 1;
    }
    return 0;
}

/* Sets the range of the numbers that are no codes, if the codes lie further out than its width. */
static void find_codes(const ew_column *column, const uint8_t *chosen, const ew_profile *profile,
                       ew_strays *strays) {
    if (!looks_like_code(column, profile->low) && !looks_like_code(column, profile->high))
        return;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : NAN;
        if (isfinite(number) && (number < low || number > high) && !looks_like_code(column, number))
            low = fmin(low, number), high = fmax(high, number);
    }
    const int prices = fmod(low, 10) == 9 && fmod(high, 10) == 9; /* as 19, 29 and 99 are */
    int64_t count = 0;
    for (int64_t i = 0; i < column->table->row_count && low < high && !prices; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : NAN;
        count += isfinite(number) && (number < 2 * low - high || number > 2 * high - low);
    }
    const int glaring =
        profile->low < 2 * low - high || profile->high >= 997; /* a lone 99 is not */
    if (count > !glaring && 2 * count < profile->numbers)
        *strays = (ew_strays){count, 2 * low - high, 2 * high - low, .are_codes = count > 1};
}

/* What is only in doubt gives way to what is sure. */
static void add_strays(ew_strays *known, ew_strays more) {
    if (known->count == 0 || known->may_be_true)
        *known = more;
    else if (!more.may_be_true)
        *known = (ew_strays){known->count + more.count, fmax(known->low, more.low),
                             fmin(known->high, more.high),
                             .are_codes = known->are_codes || more.are_codes};
}

/* One end of a column, turned so that it is the upper one. */
typedef struct {
    double edge, below; /* the two highest numbers that are no codes */
    double nearest;     /* the lowest code above them */
    int64_t codes;      /* the cells above them */
} column_end;

/* Surveys also use -1 to -9, and 7 to 9 where the answers take one digit. */
static int may_be_code(const ew_column *column, const ew_profile *profile, double number) {
    const int digit = number == trunc(number) && fabs(number) <= 9;
    return looks_like_code(column, number) ||
           (digit && (number < 0 || (number >= 7 && profile->high == 9)));
}

static column_end end_of(const ew_column *column, const uint8_t *chosen, const ew_profile *profile,
                         double sign) {
    column_end end = {-INFINITY, -INFINITY, INFINITY, 0};
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? sign * ew_cell_number(column, i) : NAN;
        if (!isfinite(number) || number <= end.below || number == end.edge ||
            may_be_code(column, profile, sign * number))
            continue;
        end.below = fmin(number, end.edge);
        end.edge = fmax(number, end.edge);
    }
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? sign * ew_cell_number(column, i) : NAN;
        if (isfinite(number) && number > end.edge)
            end.nearest = fmin(end.nearest, number), end.codes++;
    }
    return end;
}

/* A thin tail below a cap of 99 has empty stretches by chance. */
static int ends_abruptly(const ew_column *column, const uint8_t *chosen, column_end top) {
    int64_t count = 0;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : NAN;
        count += number <= top.edge && number > 2 * top.edge - top.nearest;
    }
    return count >= FEWEST_AT_AN_EDGE;
}

static int is_pile(column_end end, const ew_profile *profile) {
    return isfinite(end.below) && end.codes >= FEWEST_IN_A_PILE && 2 * end.codes < profile->numbers;
}

/* Codes that lie close by show as a pile beyond an empty stretch: 99 among ages, 9 on a scale of 1
 * to 5, or -9 where no other number is negative. A scale such as -7, 0, 7, 14 has no such stretch.
 */
static void find_piles(const ew_column *column, const uint8_t *chosen, const ew_profile *profile,
                       ew_strays *strays) {
    if (profile->high == 9 || profile->high == 99 || profile->high == 999) {
        const column_end top = end_of(column, chosen, profile, 1);
        const double step = top.edge - top.below;
        if (is_pile(top, profile) && step <= 2 && top.nearest - top.edge > 3 * fmax(step, 1) &&
            ends_abruptly(column, chosen, top))
            add_strays(strays, (ew_strays){top.codes, -INFINITY, top.edge, .are_codes = 1});
    }
    if (profile->low < 0 && profile->low != -profile->high &&
        may_be_code(column, profile, profile->low)) {
        const column_end bottom = end_of(column, chosen, profile, -1);
        const double gap = bottom.nearest - bottom.edge;
        const int may_be_loss = column->role != NULL; /* as of an outcome that is a profit */
        if (is_pile(bottom, profile) && bottom.edge <= 0 && gap >= 2 &&
            gap != bottom.edge - bottom.below)
            add_strays(strays, (ew_strays){bottom.codes, -bottom.edge, INFINITY, .are_codes = 1,
                                           .may_be_true = may_be_loss});
    }
}

/* The median of some of the numbers, and the distance from it within which most of them lie. */
static void probe(const ew_column *column, const uint8_t *chosen, int64_t numbers, double *middle,
                  double *reach) {
    double values[PROBES] = {0};
    const int64_t rows = column->table->row_count, step = numbers / PROBES + 1;
    int64_t count = 0;
    for (int64_t i = 0; i < rows && count < PROBES; i++) {
        values[count] = chosen[i] ? ew_cell_number(column, i) : NAN;
        if (isfinite(values[count]))
            count++, i += step - 1;
    }
    ew_sort_numbers(values, count);
    *middle = values[count / 2];
    for (int64_t k = 0; k < count; k++)
        values[k] = fabs(values[k] - *middle);
    ew_sort_numbers(values, count);
    *reach = values[count * 8 / 10];
}

/* The largest distances from `middle` above 0, in falling order. Gives how many there are. */
static int list_farthest(const ew_column *column, const uint8_t *chosen, double middle,
                         const ew_strays *codes, double *distances) {
    int count = 0;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : NAN;
        const double distance = fabs(number - middle);
        if (!(distance > distances[MOST_STRAYS + TAIL]) || isinf(number) ||
            ew_is_stray(codes, number))
            continue;
        int at = count < MOST_STRAYS + TAIL + 1 ? count++ : count - 1;
        for (; at > 0 && distances[at - 1] < distance; at--)
            distances[at] = distances[at - 1];
        distances[at] = distance;
    }
    return count;
}

/* The mean log ratio in a tail is Hill's (1975) estimate of its length. */
static double ratio_needed(const double *tail, int count) {
    if (count < 10)
        return greatest_ratio;
    double length = 0;
    for (int k = 0; k < count - 1; k++)
        length += log(tail[k] / tail[count - 1]) / (count - 1);
    const double least = tail[count / 2] == tail[count - 1] ? ratio_among_ties : least_ratio;
    return fmin(fmax(exp(tail_lengths * length), least), greatest_ratio);
}

static void find_slips(const ew_column *column, const uint8_t *chosen, const ew_profile *profile,
                       ew_strays *strays) {
    double middle, reach, distances[MOST_STRAYS + TAIL + 1] = {0};
    probe(column, chosen, profile->numbers, &middle, &reach);
    if (fmax(profile->high - middle, middle - profile->low) <= least_ratio * reach)
        return;
    const int count = list_farthest(column, chosen, middle, strays, distances);
    const int most =
        (int)fmin(profile->numbers < 60 ? 1 : 3 + profile->numbers / 100.0, MOST_STRAYS);
    const int tail = (int)fmin(fmax(profile->numbers / 5.0, 10), TAIL);
    for (int k = (int)fmin(most, count - 3); k > 0; k--) {
        if (distances[k - 1] <=
            distances[k] * ratio_needed(distances + k, (int)fmin(tail, count - k)))
            continue;
        add_strays(strays,
                   (ew_strays){k, middle - 2 * distances[k], .high = middle + 2 * distances[k]});
        return;
    }
}

ew_status ew_find_strays(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                         const ew_profile *profile, ew_strays *strays) {
    *strays = (ew_strays){0};
    if (profile->numbers < FEWEST_NUMBERS || profile->words > 0 || column->keeping == EW_LABELS)
        return EW_OK;
    find_codes(column, chosen, profile, strays);
    if (column->reading.kind == EW_PLAIN)
        find_piles(column, chosen, profile, strays);
    find_slips(column, chosen, profile, strays);
    if (strays->count == 0)
        return EW_OK;
    ew_strays found = {0, INFINITY, -INFINITY, strays->are_codes,
                       .may_be_true = strays->may_be_true};
    char cells[ROWS_NAMED * (2 * sizeof(ew_excerpt) + 8)] = "";
    for (int64_t i = 0, length = 0; i < column->table->row_count; i++) {
        const double number = chosen[i] ? ew_cell_number(column, i) : NAN;
        if (!isfinite(number))
            continue;
        if (!ew_is_stray(strays, number))
            found.low = fmin(found.low, number), found.high = fmax(found.high, number);
        else if (found.count++ < ROWS_NAMED)
            length +=
                snprintf(cells + length, sizeof cells - length, "%s%s in %s", length ? ", " : "",
                         ew_cell_text(column, i).text, ew_row_text(column->table, i).text);
    }
    const char *more =
        found.count > ROWS_NAMED ? ew_format(host, " and %ld more", found.count - ROWS_NAMED) : "";
    found.story = more ? ew_format(host, "holds %s%s, far from its other values (%s to %s)", cells,
                                   more, ew_amount_text(column, found.low).text,
                                   ew_amount_text(column, found.high).text)
                       : NULL;
    *strays = found;
    return found.story ? EW_OK : EW_FAILED;
}
