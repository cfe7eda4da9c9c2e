/* Numbers as people write them, whatever the locale. */
#ifndef TABLE_NUMBER_H
#define TABLE_NUMBER_H

#include <locale.h>
#include <math.h>

/* The C library keeps one such object for everybody, so this neither fails nor needs freeing. */
static inline locale_t ew_c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", NULL);
}

/* What a number's spelling shows about the decimal mark. */
typedef enum {
    EW_NOT_A_NUMBER,
    EW_NO_MARK,     /* 12 */
    EW_POINT,       /* 1.5 and 1,234,567 */
    EW_COMMA,       /* 1,5 and 1.234.567 */
    EW_MAYBE_POINT, /* 1.234, which may be a thousand times its value as a decimal */
    EW_MAYBE_COMMA, /* 1,234 */
} ew_spelling;

/* A sign, digits, one mark and an exponent. The value is correctly rounded, and may be infinite. */
ew_spelling ew_parse_plain_number(const char *text, double *value);

/* The same as a spreadsheet shows it: with thousands set apart, a currency, a percent sign (which
 * divides by 100), or brackets or a last dash for a minus. */
ew_spelling ew_parse_number(const char *text, double *value);

/* The currency's symbol in such a number, as a constant, or NULL. */
const char *ew_currency_in(const char *text);

/* The short decimal that a float was made from, such as 0.1, or else its own value. */
double ew_widen(float value);

/* Whether `cell` is what single precision makes of the fraction `typed`, as in a file that has
 * passed through Stata. */
static inline int ew_is_rounding_of(double cell, double typed) {
    return cell == (float)typed && cell != trunc(cell);
}

typedef struct {
    char text[32];
} ew_number_text;

ew_number_text ew_round_number(double value, int digits);

/* The shortest text that is read back as `value`. */
ew_number_text ew_spell_number(double value);

#endif
