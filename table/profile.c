#include "table/profile.h"

ew_profile ew_profile_column(const ew_column *column, const uint8_t *chosen) {
    ew_profile profile = {.low = INFINITY, .high = -INFINITY, .whole = 1};
    double first = 0, sum = 0, squares = 0; /* about the first number, lest an offset swamp them */
    for (int64_t i = 0; i < column->table->row_count; i++) {
        if (!chosen[i])
            continue;
        double number = ew_cell(column, i);
        if (isnan(number)) {
            number = ew_cell_number(column, i);
            if (isinf(number) && profile.words++ == 0)
                profile.first_word_row = i;
            profile.missing += isnan(number) != 0;
            if (!isfinite(number))
                continue;
        }
        if (profile.numbers++ == 0)
            first = number;
        profile.low = number < profile.low ? number : profile.low;
        profile.high = number > profile.high ? number : profile.high;
        profile.whole = profile.whole && number == trunc(number);
        sum += number - first;
        squares += (number - first) * (number - first);
    }
    if (profile.numbers > 0) {
        const double shift = sum / profile.numbers;
        profile.mean = first + shift;
        profile.deviation = sqrt(fmax(squares / profile.numbers - shift * shift, 0));
    }
    return profile;
}
