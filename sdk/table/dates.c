#include "table/dates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "table/words.h"

enum { SECONDS_A_DAY = 86400, MONTHS = 12 };

static const char digits[] = "0123456789";
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const char separators[] = " ,./-\u00A0\u202F\u5E74\u6708\u65E5";

static const char *const calendar_names[] = {
    "january",   "february",  "march",   "april",    "may",      "june",   "july",
    "august",    "september", "october", "november", "december", "monday", "tuesday",
    "wednesday", "thursday",  "friday",  "saturday", "sunday"};

/* The parts of a date, as they were written. */
typedef struct {
    int count, numbers[3], lengths[3];
    int month;          /* if it was named */
    int month_and_year; /* as a spreadsheet writes Apr-05 */
} date_fields;

/* These step over one part, and give NULL if it cannot belong to a date. */

static const char *take_clock(const char *text, ew_date *date) {
    char *end;
    date->hours = (double)strtol(text, &end, 10);
    double unit = 1;
    for (date->clock_parts = 1; *end == ':' && date->clock_parts < 3; date->clock_parts++) {
        if (strspn(end + 1, digits) != 2 || end[1] > '5')
            return NULL;
        unit /= 60;
        date->hours += unit * (double)strtol(end + 1, &end, 10);
    }
    if (date->clock_parts == 3 && (*end == '.' || *end == ','))
        for (end++; *end >= '0' && *end <= '9'; end++) {
            unit /= 10;
            date->hours += unit * (*end - '0');
        }
    return end;
}

static const char *take_offset(const char *text, ew_date *date) {
    char *end;
    const size_t length = strspn(text + 1, digits);
    if (length == 0 || length > 4)
        return NULL;
    long hours = strtol(text + 1, &end, 10), minutes = 0;
    if (length > 2)
        minutes = hours % 100, hours /= 100;
    else if (*end == ':' && strspn(end + 1, digits) == 2)
        minutes = strtol(end + 1, &end, 10);
    date->hours -= (*text == '-' ? -1 : 1) * ((double)hours + (double)minutes / 60);
    return end;
}

static const char *take_word(const char *text, date_fields *fields, ew_date *date) {
    char word[16] = "";
    const size_t length = strspn(text, letters);
    if (length >= sizeof word)
        return NULL;
    memcpy(word, text, length);
    for (int k = 0; k < EW_COUNT(calendar_names) && length >= 3; k++) {
        if (strncasecmp(word, calendar_names[k], length) != 0)
            continue;
        if (k < MONTHS && fields->month)
            return NULL;
        fields->month = k < MONTHS ? k + 1 : fields->month;
        fields->month_and_year = k < MONTHS && fields->count == 0 && text[length] == '-';
        return text + length;
    }
    if (date->clock_parts && ew_is_one_of(word, "am|pm"))
        date->hours = fmod(date->hours, 12) + 12 * ew_is_one_of(word, "pm");
    else if (!ew_is_one_of(word, "t|at|of|st|nd|rd|th") && !(date->clock_parts && length <= 4))
        return NULL; /* a short word after the time names its zone */
    return text + length;
}

static const char *take_number(const char *text, date_fields *fields, ew_date *date) {
    const int length = (int)strspn(text, digits);
    if (text[length] == ':')
        return date->clock_parts || length > 4 ? NULL : take_clock(text, date);
    const int number = length <= 8 ? (int)strtol(text, NULL, 10) : 0;
    if (fields->count == 3 && length == 6 && !date->clock_parts) { /* as in 20050403T143000 */
        const div_t hours = div(number, 10000), minutes = div(hours.rem, 100);
        date->hours = hours.quot + minutes.quot / 60.0 + minutes.rem / 3600.0;
        date->clock_parts = 3;
        return hours.quot < 24 && minutes.quot < 60 ? text + length : NULL;
    }
    if (fields->count == 3)
        return NULL;
    if (length == 8 && fields->count == 0) {
        *fields = (date_fields){3,
                                {number / 10000, number / 100 % 100, number % 100},
                                {4, 2, 2},
                                .month = fields->month};
        return text + length;
    }
    date->dotted |= fields->count == 0 && text[length] == '.';
    fields->numbers[fields->count] = number;
    fields->lengths[fields->count++] = length;
    return length <= 2 || length == 4 ? text + length : NULL;
}

/* A month without a day starts on its first. */
static int arrange(const date_fields *fields, ew_date *date) {
    const int count = fields->count, named = fields->month != 0, full = count + named == 3;
    if (count + named < 2 || count + named > 3)
        return 0;
    const int year_leads = fields->lengths[0] == 4, year_at = year_leads ? 0 : count - 1;
    const int *others = fields->numbers + year_leads;
    date->has_date = 1;
    date->short_year = fields->lengths[year_at] == 2;
    date->open = count == 3 && !year_leads;
    date->parts[0] = !full ? 1 : others[count == 3 && year_leads];
    date->parts[1] = named ? fields->month : others[date->open];
    date->parts[2] = fields->numbers[year_at];
    return fields->lengths[year_at] == 4 || (date->short_year && (full || fields->month_and_year));
}

int ew_parse_date(const char *text, ew_date *date) {
    date_fields fields = {0};
    *date = (ew_date){0};
    if (*text == '-' || !strpbrk(text, digits))
        return 0;
    while (text && *text) {
        if (date->clock_parts && fields.count > 0 && (*text == '+' || *text == '-'))
            text = take_offset(text, date);
        else if (*text >= '0' && *text <= '9')
            text = take_number(text, &fields, date);
        else if (strchr(separators, *text))
            text++;
        else
            text = strchr(letters, *text) ? take_word(text, &fields, date) : NULL;
    }
    if (text && fields.count == 0 && !fields.month)
        return date->clock_parts > 0;
    return text && arrange(&fields, date);
}

double ew_days_of(const ew_date *date, ew_date_order order, int first_year) {
    static const int places[][3] = {{0, 1, 2}, {0, 1, 2}, {1, 0, 2}, {2, 1, 0}};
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
