#include "table/number.h"

#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WITH_COMMA = 1024, LONGEST_FORMATTED = 64 };

static int is_digit(char letter) {
    return (unsigned char)(letter - '0') < 10;
}

static int is_mark(char letter) {
    return letter == '.' || letter == ',';
}

static size_t digit_run(const char *text) {
    size_t length = 0;
    while (is_digit(text[length]))
        length++;
    return length;
}

ew_spelling ew_parse_plain_number(const char *text, double *value) {
    const char *digits = text + (*text == '-' || *text == '+'), *mark = digits + digit_run(digits);
    const int marked = is_mark(*mark);
    const size_t whole = mark - digits, decimals = marked ? digit_run(mark + 1) : 0;
    const char *exponent = mark + marked + decimals;
    if (whole + decimals == 0 || (*exponent && *exponent != 'e' && *exponent != 'E'))
        return EW_NOT_A_NUMBER;

    char pointed[LONGEST_WITH_COMMA], *end;
    if (*mark == ',') {
        if (!memccpy(pointed, text, 0, sizeof pointed))
            return EW_NOT_A_NUMBER;
        pointed[mark - text] = '.';
        text = pointed;
    }
    const double number = strtod_l(text, &end, ew_c_locale());
    if (*end)
        return EW_NOT_A_NUMBER;
    *value = number + 0.0; /* the sum turns -0 into 0 */

    if (!marked)
        return EW_NO_MARK;
    if (decimals == 3 && whole >= 1 && whole <= 3 && *digits != '0' && !*exponent)
        return *mark == '.' ? EW_MAYBE_POINT : EW_MAYBE_COMMA;
    return *mark == '.' ? EW_POINT : EW_COMMA;
}

static const char *const minus_signs[] = {"-", "\u2212", "\u2013", NULL};
static const char *const currencies[] = {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9", NULL};
static const char *const spaces[] = {" ", "\u00A0", "\u202F", "\u2009", NULL};
static const char *const group_marks[] = {",",      ".",      "'",      "\u2019", " ",
                                          "\u00A0", "\u202F", "\u2009", NULL};

/* Steps over one of `symbols`, and gives it, or NULL if `text` starts with none. */
static const char *take(const char **text, const char *const *symbols) {
    for (; *symbols; symbols++) {
        if (**text == **symbols && strncmp(*text, *symbols, strlen(*symbols)) == 0) {
            *text += strlen(*symbols);
            return *symbols;
        }
    }
    return NULL;
}

static int take_byte(const char **text, char byte) {
    const int found = **text == byte;
    *text += found;
    return found;
}

static char *copy_run(char *out, const char **text, size_t length) {
    memcpy(out, *text, length);
    *text += length;
    return out + length;
}

/* Copies digits and decimals, without the marks between thousands. Gives that mark, or 0. A lone
 * point or comma stays, since it may be the decimal mark. */
static char copy_ungrouped(const char **text, char **out) {
    const size_t first = digit_run(*text);
    const int may_group = first >= 1 && first <= 3 && **text != '0';
    const char *group_mark = NULL;
    *out = copy_run(*out, text, first);
    for (const char *next = *text; may_group; next = *text) {
        const char *mark = take(&next, group_marks);
        if (!mark || digit_run(next) != 3 || (group_mark && mark != group_mark) ||
            (!group_mark && is_mark(*mark) && !is_mark(next[3])))
            break;
        group_mark = mark;
        *text = next;
        *out = copy_run(*out, text, 3);
    }
    if (is_mark(**text) && (!group_mark || **text != *group_mark))
        *out = copy_run(*out, text, 1 + digit_run(*text + 1));
    return group_mark ? *group_mark : 0;
}

static ew_spelling parse_formatted(const char *text, double *value) {
    char plain[LONGEST_FORMATTED + 8], *out = plain;
    if (strnlen(text, LONGEST_FORMATTED) == LONGEST_FORMATTED)
        return EW_NOT_A_NUMBER;
    const char *start = text;
    text += *text == '+';
    int bracketed = take_byte(&text, '(');
    int negative = bracketed || take(&text, minus_signs);
    if (take(&text, currencies)) {
        while (take(&text, spaces))
            continue;
        bracketed = bracketed || (!negative && take_byte(&text, '('));
        if (!negative && !bracketed && take(&text, minus_signs)) {
            negative = 1;
            text = *text ? text : "0"; /* as accounts write nothing */
        }
        negative |= bracketed;
    }
    *out++ = negative ? '-' : '+';
    const char group_mark = copy_ungrouped(&text, &out);
    if (*text == 'e' || *text == 'E')
        out = copy_run(out, &text, 1 + strspn(text + 1, "+-0123456789"));
    const int closed = bracketed && take_byte(&text, ')');
    take(&text, spaces);
    const int percent = take_byte(&text, '%');
    take(&text, currencies);
    if (!negative && strpbrk(start, ".,") && take_byte(&text, '-'))
        *plain = '-';
    if (strcmp(text, bracketed && !closed ? ")" : "") != 0)
        return EW_NOT_A_NUMBER;
    strcpy(out, percent ? "e-2" : ""); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    const ew_spelling spelling = ew_parse_plain_number(plain, value);
    if (spelling == EW_NOT_A_NUMBER || !is_mark(group_mark))
        return spelling;
    return group_mark == ',' ? EW_POINT : EW_COMMA;
}

ew_spelling ew_parse_number(const char *text, double *value) {
    const ew_spelling spelling = ew_parse_plain_number(text, value);
    if (spelling != EW_NOT_A_NUMBER || (*text >= 'A' && *text <= 'z'))
        return spelling;
    return parse_formatted(text, value);
}

const char *ew_currency_in(const char *text) {
    for (; *text; text++) {
        const char *at = text, *symbol = is_digit(*text) ? NULL : take(&at, currencies);
        if (symbol)
            return symbol;
    }
    return NULL;
}

double ew_widen(float value) {
    if (value == truncf(value) || !(fabsf(value) > 1e-15F))
        return value;
    const int magnitude = (int)floorf(log10f(fabsf(value)));
    for (int decimals = FLT_DIG - 1 - magnitude; decimals <= FLT_DIG - magnitude; decimals++) {
        const double scale = pow(10, fmax(decimals, 0));
        const double decimal = round(value * scale) / scale;
        if ((float)decimal == value)
            return decimal;
    }
    return value;
}

ew_number_text ew_round_number(double value, int digits) {
    ew_number_text number;
    snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    char *comma = strchr(number.text, ',');
    if (comma)
        *comma = '.';
    return number;
}

ew_number_text ew_spell_number(double value) {
    for (int digits = DBL_DIG;; digits++) {
        const ew_number_text number = ew_round_number(value, digits);
        double read;
        if (digits == DBL_DECIMAL_DIG ||
            (ew_parse_plain_number(number.text, &read) && read == value))
            return number;
    }
}
