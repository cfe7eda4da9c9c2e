/* Deciding, from a whole column, whether it holds dates or times, and in which order. */
#ifndef TABLE_CALENDAR_H
#define TABLE_CALENDAR_H

#include "table/table.h"

/* A column's cells. Its words here are those that have no value yet. */
typedef struct {
    int64_t *cells_of_word;
    int64_t numbers, zeros, words, different;
} ew_census;

/* Whether a reading that suits this many of the words is the column's. It must suit them all,
 * unless the column could not be a category: the rest are then refused by name. */
static inline int ew_is_enough(const ew_census *census, int64_t readable) {
    const int varied = census->different > EW_FEW_NUMBERS && 10 * census->different > census->words;
    return readable == census->words ||
           (3 * readable > census->words && (varied || census->numbers > census->words));
}

/* Whether every number is a date such as 20050403. */
int ew_holds_compact_dates(const ew_column *column, const uint8_t *chosen);

/* See ew_learn_reading and ew_follow_reading. */
ew_status ew_learn_dates(const ew_host *host, ew_column *column, const ew_census *census);
ew_status ew_follow_dates(const ew_host *host, ew_column *column, const ew_census *census);

/* For comparing labels that are dates or times: the whole seconds of each since 1970 or midnight.
 * Any other text, or a date whose order is in doubt, gives NaN. NULL means no memory. */
double *ew_moments_of(const ew_host *host, const ew_reading *reading, ew_texts texts);

#endif
