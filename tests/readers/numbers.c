#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdlib.h>

#include "support.h"
#include "table/number.h"

Test(numbers, are_read_as_people_write_them) {
    static const struct {
        const char *text;
        ew_spelling spelling;
        double value;
    } cases[] = {
        {"007", EW_NO_MARK, 7},
        {"+1E3", EW_NO_MARK, 1000},
        {"-.5", EW_POINT, -0.5},
        {"5.", EW_POINT, 5},
        {"0,125", EW_COMMA, 0.125},
        {"1,5e-2", EW_COMMA, 0.015},
        {"1.234", EW_MAYBE_POINT, 1.234},
        {"12,345", EW_MAYBE_COMMA, 12.345},
        {"1234,567", EW_COMMA, 1234.567},
        {"1,234,567", EW_POINT, 1234567},
        {"1,234.567", EW_POINT, 1234.567},
        {"1.234,5", EW_COMMA, 1234.5},
        {"1\u202F234,5", EW_COMMA, 1234.5},
        {"1'234", EW_NO_MARK, 1234},
        {"\u22123.5", EW_POINT, -3.5},
        {"-$1,200.50", EW_POINT, -1200.5},
        {"(12.5)", EW_POINT, -12.5},
        {"9,90 \u20AC", EW_COMMA, 9.9},
        {"12.3%", EW_POINT, 0.123},
        {"1e999", EW_NO_MARK, INFINITY},
        {"0e99999999999999999999", EW_NO_MARK, 0},
        {"9007199254740993", EW_NO_MARK, 9007199254740992.0},
    };
    for (int64_t k = 0; k < EW_COUNT(cases); k++) {
        double value = NAN;
        cr_expect_eq(ew_parse_number(cases[k].text, &value), cases[k].spelling, "%s",
                     cases[k].text);
        cr_expect_eq(value, cases[k].value, "%s is read as %.17g", cases[k].text, value);
    }
}

Test(numbers, other_text_is_no_number) {
    static const char *const words[] = {"",       "-",    ".",       "e5",   "1e",         "1.2.3",
                                        "1,23,4", "0x10", "inf",     "12kg", "2024-01-05", "1 2",
                                        "--1",    "(1",   "1.234.5", "$",    "1/2",        "10:30"};
    for (int64_t k = 0; k < EW_COUNT(words); k++) {
        double value;
        cr_expect_eq(ew_parse_number(words[k], &value), EW_NOT_A_NUMBER, "%s", words[k]);
    }
}

Test(numbers, agree_with_strtod_to_the_last_bit) {
    ew_random random = ew_random_from(1);
    for (int trial = 0; trial < 200000; trial++) {
        const double range = trial % 4 ? 8 : 300;
        const double drawn =
            ew_random_normal(&random) * pow(10, range * (2 * ew_random_uniform(&random) - 1));
        char spelt[400];
        snprintf(spelt, sizeof spelt, trial % 3 ? "%.*g" : "%.*f",
                 1 + (int)ew_random_below(&random, 22), drawn);
        double value;
        if (!ew_parse_number(spelt, &value) || value != strtod(spelt, NULL))
            cr_assert_fail("%s is read as %.17g", spelt, value);
        if (trial % 20 == 0 && strtod(ew_spell_number(drawn).text, NULL) != drawn)
            cr_assert_fail("%.17g is spelt %s", drawn, ew_spell_number(drawn).text);
    }
    cr_assert_str_eq(ew_spell_number(0.1).text, "0.1");
}
