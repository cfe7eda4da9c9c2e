#include "study/csv.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_formula(const char *text) {
    const char first = text[strspn(text, " ")];
    if (!first || !strchr("=+-@\t\r\n", first))
        return false;
    char *end;
    const double number = strtod(text, &end);
    return end == text || *end || !isfinite(number);
}

void csv_text(FILE *file, const char *text, char end) {
    /* Some spreadsheets also split at semicolons and tabs. */
    const bool quoted = strpbrk(text, ",;\t\"\r\n");
    if (quoted)
        fputc('"', file);
    if (is_formula(text))
        fputc('\'', file);
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            putc_unlocked('"', file);
        putc_unlocked(*c, file);
    }
    if (quoted)
        fputc('"', file);
    putc_unlocked(end, file);
}

/* The ten digits of a size from 1e-4 to 1e10, and how many of them are decimals. False outside
 * that range, or if the product's own rounding leaves the last digit in doubt. */
static bool ten_digits(double size, int64_t *digits, int *decimals) {
    double power = 1;
    for (*decimals = 0; size * power < 1e9 && *decimals < 13; ++*decimals)
        power *= 10;
    const double scaled = size * power;
    if (scaled < 1e9 || scaled >= 1e10 - 1)
        return false;
    const int64_t below = (int64_t)scaled;
    *digits = below + (scaled - below > 0.5);
    return fabs(scaled - below - 0.5) > 1e-4;
}

/* As printf's %.10g, which would take most of the time that writing predictions does. */
static void print_number(FILE *file, double value) {
    int64_t digits;
    int decimals;
    if (!ten_digits(fabs(value), &digits, &decimals)) {
        fprintf(file, "%.10g", value + 0.0); /* the sum turns -0 into 0 */
        return;
    }
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[24], *first = text + sizeof text;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals > 0)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    if (value < 0)
        *--first = '-';
    fwrite_unlocked(first, 1, text + sizeof text - first, file);
}

void csv_number(FILE *file, double value, char end) {
    if (isfinite(value))
        print_number(file, value);
    putc_unlocked(end, file);
}
