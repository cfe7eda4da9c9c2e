/* Reading the words of a column as amounts: dates, times, and numbers with a unit or a limit sign.
 * Training learns how, and saves it with the model, so that prediction reads them the same way. */
#ifndef TABLE_READING_H
#define TABLE_READING_H

#include "table/table.h"

/* Sets the column's reading from the chosen rows, and with it the values of its words. */
ew_status ew_learn_reading(const ew_host *host, ew_column *column, const uint8_t *chosen);

/* The same from a reading that was learned before. */
ew_status ew_follow_reading(const ew_host *host, ew_column *column);

/* For ew_feature.reading: a line of "key value" for each fact, or NULL if there are none. */
ew_status ew_save_reading(const ew_host *host, const ew_reading *reading, const char **text);
ew_status ew_load_reading(const ew_host *host, const char *text, ew_reading *reading);

/* What the amounts are, as in "dates" or "numbers in kg". */
ew_excerpt ew_amounts_text(const ew_reading *reading);

/* One of the column's amounts, for a message. */
ew_excerpt ew_amount_text(const ew_column *column, double amount);

#endif
