/* The different values in a column, and telling which of them a cell holds. */
#ifndef TABLE_LEVELS_H
#define TABLE_LEVELS_H

#include "table/table.h"

enum { EW_FEW_LEVELS = 40, EW_MOST_LEVELS = 1000 };

typedef struct {
    const char *name;
    double number; /* NaN for text */
    int64_t count, first_row;
} ew_level;

typedef struct {
    int64_t count;           /* over EW_MOST_LEVELS if there are too many to list */
    ew_level *items;         /* numbers in rising order, then text in alphabetical order */
    int64_t missing;         /* empty cells */
    const char *merged_into; /* a level with spellings that differ only in form, or NULL */
} ew_levels;

/* Counts over the rows where `chosen` is not 0. Spellings that ew_fold makes equal are one level,
 * under the commonest. */
ew_status ew_count_levels(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                          int keep_case, ew_levels *levels);

/* "'a' (12 rows), 'b' (1 row)", cut short if there are many. */
typedef struct {
    char text[1024];
} ew_level_list;

ew_level_list ew_list_levels(const ew_levels *levels);

/* 2 if the name means "no treatment", 1 if it starts or ends as if it did, and otherwise 0. */
int ew_likeness_to_control(const char *name);

/* The level that the others are compared with, unless the user says otherwise. */
int64_t ew_usual_control(const ew_column *column, const ew_levels *arms);

/* Matches a column's cells to names: text in any case, and numbers and dates in any spelling. */
typedef struct ew_matcher ew_matcher;

ew_status ew_matcher_new(const ew_host *host, const ew_column *column, const char *const *names,
                         int64_t count, ew_matcher **matcher);
ew_status ew_matcher_of_levels(const ew_host *host, const ew_column *column,
                               const ew_levels *levels, ew_matcher **matcher);

/* Which name the row holds, or -1 if it holds none of them or is empty. */
int64_t ew_match(const ew_matcher *matcher, int64_t row);

/* The same for a value given in an option. */
ew_status ew_match_text(const ew_host *host, const ew_matcher *matcher, const char *text,
                        int64_t *match);

#endif
