/* What a column holds, in the rows where `chosen` is not 0. */
#ifndef TABLE_PROFILE_H
#define TABLE_PROFILE_H

#include "table/table.h"

typedef struct {
    int64_t numbers, missing, words; /* cells; a word with a value, such as a date, is a number */
    int64_t first_word_row;
    double low, high, mean, deviation;
    int whole; /* every number is an integer */
} ew_profile;

ew_profile ew_profile_column(const ew_column *column, const uint8_t *chosen);

static inline int ew_is_flag(const ew_profile *profile) {
    return profile->numbers > 0 && profile->whole && profile->low >= 0 && profile->high <= 1;
}

#endif
