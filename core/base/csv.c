#include "base/csv.h"

#include <math.h>
#include <stdbool.h>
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

void csv_number(FILE *file, double value, char end) {
    if (isfinite(value))
        fprintf(file, "%.10g", value + 0.0); /* the sum turns -0 into 0 */
    putc_unlocked(end, file);
}
