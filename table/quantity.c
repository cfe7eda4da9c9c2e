#include "table/quantity.h"

#include <string.h>

#include "table/words.h"

enum { LONGEST_QUANTITY = 64 };

static const char digits[] = "0123456789";

static int is_letter(char byte) {
    return (unsigned char)((byte | ' ') - 'a') < 26;
}

static const char *after_limit_sign(const char *text) {
    static const char *const signs[] = {"<=", ">=", "<", ">", "\u2264", "\u2265"};
    for (int64_t k = 0; k < EW_COUNT(signs); k++)
        if (strncmp(text, signs[k], strlen(signs[k])) == 0)
            return text + strlen(signs[k]) + (text[strlen(signs[k])] == ' ');
    return text;
}

/* The end of the digits that start at `text`, with the marks and the exponent among them. */
static const char *end_of_number(const char *text) {
    for (;;) {
        text += strspn(text, digits);
        const size_t between =
            strspn(text, *text == 'e' || *text == 'E' ? "eE+-" : ".,' \u00A0\u202F");
        if (between == 0 || !strspn(text + between, digits))
            return text + (*text == ')');
        text += between;
    }
}

static int set_unit(const char *text, int64_t length, ew_quantity *quantity) {
    text = ew_trim(text, &length);
    length -= length > 1 && text[length - 1] == '.';
    length -= length > 2 && (text[length - 1] | ' ') == 's';
    if (length >= (int64_t)sizeof quantity->unit)
        return 0;
    for (int64_t i = 0; i < length; i++)
        quantity->unit[i] = is_letter(text[i]) ? (char)(text[i] | ' ') : text[i];
    const int dash = strncmp(text, "\u2013", 3) == 0;
    return length == 0 || is_letter(*text) || ((*text & 0x80) && !dash) ||
           (length == 1 && strchr("\"'", *text)) || (*text == '/' && is_letter(text[1]));
}

/* Only a currency goes before its number: other letters there make a label, such as v12. */
static int is_currency_code(const char *unit) {
    return ew_is_one_of(unit, "usd|eur|gbp|chf|jpy|cny|rmb|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|"
                              "brl|mxn|zar|krw|sgd|hkd|rub|kes|ngn|kr|rs|rp|fr|ksh|us$|r$|a$|c$|"
                              "au$|ca$|nz$|hk$|s$|\u20A9|\u20BD|\u20BA|\u20A6|\u20B1|\u20AA");
}

ew_quantity ew_parse_quantity(const char *text) {
    ew_quantity quantity = {0}, none = {0};
    char number[LONGEST_QUANTITY] = "";
    const char *start = after_limit_sign(text), *first_digit = strpbrk(start, digits);
    if (!first_digit || strnlen(text, LONGEST_QUANTITY) == LONGEST_QUANTITY)
        return none;
    const size_t sign = strspn(start, "-("), code = strcspn(start + sign, "0123456789-( ");
    const char *end = end_of_number(first_digit), *rest = start + sign;
    if (code > 0 && set_unit(rest, (int64_t)code, &quantity) && is_currency_code(quantity.unit) &&
        !*end)
        rest += code + (rest[code] == ' ');
    else
        quantity = none;
    end += *end == '%';
    memcpy(number, start, sign);
    memcpy(number + sign, rest, end - rest);
    quantity.is_limit = start != text || *end == '+';
    end += *end == '+';
    if (*end && !set_unit(end, (int64_t)strlen(end), &quantity))
        return none;
    quantity.spelling = ew_parse_number(number, &quantity.value);
    return quantity;
}

double ew_seconds_in(const char *unit) {
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"s|sec|second", 1},
                 {"min|minute", 60},
                 {"h|hr|hour", 3600},
                 {"d|day", 86400},
                 {"wk|week", 604800}};
    for (int64_t k = 0; k < EW_COUNT(units); k++)
        if (ew_is_one_of(unit, units[k].names))
            return units[k].seconds;
    return 0;
}
