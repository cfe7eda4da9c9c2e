#include "table/dates.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "table/number.h"
#include "table/words.h"

enum { SECONDS_A_DAY = 86400 };

static const char digits[] = "0123456789";
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const char separators[] = " ,./-\u00A0\u202F\u5E74\u6708\u65E5";

/* Where the day, the month and the year stand, in each order. */
static const int places[][3] = {{0, 1, 2}, {0, 1, 2}, {1, 0, 2}, {2, 1, 0}};

/* A slash stands for any separator. Those with an order are open: the column may show another. */
static const struct {
    const char *format;
    ew_date_order order;
} formats[] = {
    {"%Y/%m/%d", EW_ORDER_UNKNOWN}, {"%d/%m/%Y", EW_DAY_FIRST},     {"%m/%d/%Y", EW_MONTH_FIRST},
    {"%d/%m/%y", EW_DAY_FIRST},     {"%m/%d/%y", EW_MONTH_FIRST},   {"%y/%m/%d", EW_YEAR_FIRST},
    {"%d/%b/%Y", EW_ORDER_UNKNOWN}, {"%b/%d/%Y", EW_ORDER_UNKNOWN}, {"%Y/%b/%d", EW_ORDER_UNKNOWN},
    {"%d/%b/%y", EW_ORDER_UNKNOWN}, {"%b/%d/%y", EW_ORDER_UNKNOWN}, {"%Y/%d/%b", EW_ORDER_UNKNOWN},
    {"%Y/%m", EW_ORDER_UNKNOWN},    {"%m/%Y", EW_ORDER_UNKNOWN},    {"%b/%Y", EW_ORDER_UNKNOWN},
    {"%Y/%b", EW_ORDER_UNKNOWN},    {"%b/%y", EW_ORDER_UNKNOWN},
};

/* A date without its weekday and its time, spelt as the formats are. */
typedef struct {
    char text[16];
    int length, parts;
    int has_dashed_month; /* Apr-05 is a spreadsheet's month, but Apr 05 may be a day */
} bare_date;

/* These step over one part, and give NULL if it cannot belong to a date. */

static const char *take(const char *text, const char *format, struct tm *read) {
    return strptime_l(text, format, read, ew_c_locale());
}

static const char *take_part(const char *text, int length, bare_date *bare) {
    if (bare->parts == 3 || length > 4)
        return NULL;
    bare->length += snprintf(bare->text + bare->length, sizeof bare->text - bare->length, "%s%.*s",
                             bare->parts ? "/" : "", length, text);
    bare->parts++;
    return text + length;
}

/* The hours may be those of a duration, so they can pass 24. */
static const char *take_clock(const char *text, ew_date *date) {
    struct tm clock = {0};
    char *start;
    date->hours = (double)strtol(text, &start, 10);
    const char *end = take(start, ":%M:%S", &clock);
    date->clock_parts = end ? 3 : 2;
    end = end ? end : take(start, ":%M", &clock);
    if (!end || (size_t)(end - start) != strspn(start, ":0123456789") ||
        end - start != 3L * (date->clock_parts - 1))
        return NULL; /* strptime would take 1:2, a ratio, for a time */
    char fraction[32] = ".";
    if (date->clock_parts == 3 && (*end == '.' || *end == ',')) {
        const int length = (int)strspn(end + 1, digits);
        snprintf(fraction, sizeof fraction, ".%.*s", length < 20 ? length : 20, end + 1);
        end += 1 + length;
    }
    date->hours += clock.tm_min * (1.0 / 60);
    date->hours += (clock.tm_sec + strtod_l(fraction, NULL, ew_c_locale())) * (1.0 / 3600);
    return end;
}

/* As in 20050403T143000. */
static const char *take_compact_clock(const char *text, ew_date *date) {
    struct tm clock = {0};
    const char *end = take(text, "%H%M%S", &clock);
    date->hours = clock.tm_hour + clock.tm_min / 60.0 + clock.tm_sec / 3600.0;
    date->clock_parts = 3;
    return end == text + 6 ? end : NULL;
}

static const char *take_offset(const char *text, ew_date *date) {
    struct tm zone = {0};
    const char *end = take(text, "%z", &zone);
    if (!end && strspn(text + 1, digits) == 1) { /* as in UTC+2 and UTC+5:30 */
        end = take(text + 1, text[2] == ':' ? "%H:%M" : "%H", &zone);
        zone.tm_gmtoff = (*text == '-' ? -60L : 60L) * (60 * zone.tm_hour + zone.tm_min);
    }
    date->offset = (double)zone.tm_gmtoff / 3600;
    date->hours -= date->offset;
    return end;
}

/* Whether `word` is the name that `format` gives, or is cut from it, as Sept and Tues are. */
static int is_name(const char *word, const char *format) {
    struct tm read = {0};
    char name[16];
    return take(word, format, &read) &&
           strftime_l(name, sizeof name, format, &read, ew_c_locale()) &&
           strncasecmp(word, name, strlen(word)) == 0;
}

static const char *take_word(const char *text, bare_date *bare, ew_date *date) {
    char word[16] = "";
    const size_t length = strspn(text, letters);
    if (length >= sizeof word)
        return NULL;
    memcpy(word, text, length);
    if (length >= 3 && is_name(word, "%B")) {
        bare->has_dashed_month = text[length] == '-';
        return take_part(text, 3, bare) ? text + length : NULL;
    }
    if (date->clock_parts && ew_is_one_of(word, "am|pm|a|p"))
        date->hours = fmod(date->hours, 12) + 12 * ew_is_one_of(word, "pm|p");
    else if (!ew_is_one_of(word, "t|at|of|st|nd|rd|th") && !is_name(word, "%A") &&
             !(date->clock_parts && length <= 4))
        return NULL; /* a short word after the time names its zone */
    return text + length;
}

static const char *take_number(const char *text, bare_date *bare, ew_date *date) {
    const int length = (int)strspn(text, digits);
    if (text[length] == ':' && length == 4 && bare->parts == 2 && text[length + 1])
        return take_part(text, length, bare) + 1; /* SAS's 03APR2005:14:30 */
    if (text[length] == ':')
        return date->clock_parts || length > 4 ? NULL : take_clock(text, date);
    if (length == 6 && bare->parts == 3 && !date->clock_parts)
        return take_compact_clock(text, date);
    if (length == 8 && bare->parts == 0)
        return take_part(take_part(take_part(text, 4, bare), 2, bare), 2, bare);
    date->dotted |= bare->parts == 0 && text[length] == '.';
    return length == 3 ? NULL : take_part(text, length, bare);
}

/* strptime also takes a year of one digit, which would make a date of version 1.2.3. A month
 * without a day starts on its first. */
static int fits_format(const bare_date *bare, const char *format, struct tm *read) {
    *read = (struct tm){.tm_mday = 1};
    const char *end = take(bare->text, format, read);
    if (!end || *end)
        return 0;
    if (strchr(format, 'Y'))
        return read->tm_year + 1900 >= 1000;
    return end[-3] == '/' && (bare->parts == 3 || bare->has_dashed_month);
}

static int read_bare_date(const bare_date *bare, ew_date *date) {
    struct tm read;
    int64_t k = 0;
    while (k < EW_COUNT(formats) && !fits_format(bare, formats[k].format, &read))
        k++;
    if (k == EW_COUNT(formats))
        return 0;
    const int *place = places[formats[k].order];
    date->has_date = 1;
    date->open = formats[k].order != EW_ORDER_UNKNOWN;
    date->short_year = strchr(formats[k].format, 'y') != NULL;
    date->parts[place[0]] = read.tm_mday;
    date->parts[place[1]] = read.tm_mon + 1;
    date->parts[place[2]] = date->short_year ? read.tm_year % 100 : read.tm_year + 1900;
    return 1;
}

int ew_parse_date(const char *text, ew_date *date) {
    bare_date bare = {0};
    *date = (ew_date){0};
    if (*text == '-' || !strpbrk(text, digits))
        return 0;
    while (text && *text) {
        if (date->clock_parts && bare.parts > 0 && (*text == '+' || *text == '-'))
            text = take_offset(text, date);
        else if (*text >= '0' && *text <= '9')
            text = take_number(text, &bare, date);
        else if (strchr(separators, *text))
            text++;
        else
            text = strchr(letters, *text) ? take_word(text, &bare, date) : NULL;
    }
    return text && (bare.parts > 0 ? read_bare_date(&bare, date) : date->clock_parts > 0);
}

double ew_days_of(const ew_date *date, ew_date_order order, int first_year) {
    const int *place = places[date->open ? order : EW_DAY_FIRST];
    const int day = date->parts[place[0]], month = date->parts[place[1]];
    int year = date->parts[place[2]];
    if (date->short_year && year < 100)
        year = first_year + (year + 100 - first_year % 100) % 100;
    struct tm calendar = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    const double days = (double)timegm(&calendar) / SECONDS_A_DAY;
    const int exists = calendar.tm_mday == day && calendar.tm_mon == month - 1 && year >= 1000;
    return date->has_date && exists ? days + date->hours / 24 : INFINITY;
}

ew_date_text ew_spell_date(double days) {
    ew_date_text spelt = {""};
    struct tm calendar;
    if (!(days >= -354285 && days < 2932897))
        return spelt;
    const time_t seconds = (time_t)round(days * SECONDS_A_DAY);
    if (gmtime_r(&seconds, &calendar))
        strftime(spelt.text, sizeof spelt.text, seconds % SECONDS_A_DAY ? "%F %T" : "%F",
                 &calendar);
    return spelt;
}
