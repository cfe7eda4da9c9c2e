/* Deciding whether 1,234 is near one or over a thousand: by the other numbers in its column, or
 * else by those in the rest of the file. */
#ifndef TABLE_MARKS_H
#define TABLE_MARKS_H

#include "table/table.h"

typedef struct {
    int64_t count, first_row;
    ew_excerpt first;
} ew_sighting;

typedef struct {
    int64_t row;
    ew_spelling spelling;
} ew_open_cell;

/* What one column has shown. Starts zeroed, but for `column`. */
typedef struct {
    ew_column *column;
    ew_spelling shown; /* EW_POINT or EW_COMMA, once a number has left no doubt */
    ew_sighting seen[EW_MAYBE_COMMA + 1];
    ew_open_cell *open; /* the doubtful cells from before that */
    int64_t open_count, open_room;
} ew_marks;

/* Takes a number with a mark, and corrects `value` if that mark is known to set thousands apart. */
ew_status ew_marks_note(const ew_host *host, ew_marks *marks, ew_spelling spelling, int64_t row,
                        const char *field, double *value);

/* Corrects the open cells of every column, or refuses if the file leaves their meaning in doubt. */
ew_status ew_marks_settle(const ew_host *host, ew_table *table, const ew_marks *marks,
                          int64_t count, int32_t decimal);

/* The same for the number within one of a column's words. `mark` is the column's, or 0. */
ew_status ew_marks_apply(const ew_host *host, const ew_column *column, int64_t word,
                         ew_spelling mark, ew_spelling spelling, double *value);

static inline int ew_shows_mark(ew_spelling spelling) {
    return spelling == EW_POINT || spelling == EW_COMMA;
}

#endif
