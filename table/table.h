/* A file or a frame, read once into columns of numbers and words. */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H

#include <elsewise/plugin.h>
#include <elsewise/sheet.h>
#include <math.h>
#include <string.h>

#include "table/dates.h"
#include "table/number.h"
#include "table/words.h"

/* How a column is kept. */
typedef enum {
    EW_SKIPPED,
    EW_COMPACT, /* numbers may be rounded to floats, where that loses nothing that a model sees */
    EW_EXACT,
    EW_LABELS, /* exact, and only plain numbers are numbers: 10% stays a word */
} ew_storage;

/* A column with more different numbers than this is never taken for a category unasked. */
enum { EW_FEW_NUMBERS = 20 };

typedef struct ew_table ew_table;

typedef struct {
    void *cells;
    int wide; /* doubles, not floats */
} ew_chunk;

typedef enum { EW_PLAIN, EW_DATES, EW_HOURS } ew_amount_kind;

/* How a column's words stand for amounts; see reading.h. */
typedef struct {
    ew_amount_kind kind;
    ew_date_order order;
    int first_year; /* that two digits can mean */
    int local_time; /* a date with a zone is read by its own clock, and not in UTC */
    int is_saved;   /* it comes from a model, and is not to be learned */
    const char *unit, *currency;
    int limits;       /* <0.5 is read as 0.5 */
    ew_texts missing; /* the user's further spellings, which must be set before rows are read */
} ew_reading;

typedef struct {
    double code;
    const char *text;
} ew_value_label;

typedef struct {
    const char *symbol;
    int64_t row;
} ew_currency_seen;

typedef struct {
    const ew_table *table;
    const char *name; /* empty if the header gives none */
    int64_t position; /* from 1 */
    ew_storage storage;
    const char *role;  /* such as "outcome", once the reader's caller has given it one */
    int is_outcome;    /* the study's, or a further one */
    uint32_t uses;     /* those of EW_USE_ that `role` does not give */
    int wants_amounts; /* even if it holds only a few dates */
    ew_words words;
    double *values; /* of each word, as ew_cell_number gives it */
    ew_reading reading;
    ew_spelling mark;               /* the decimal one, if its numbers show it */
    ew_currency_seen currencies[2]; /* the first two */
    double largest_percentage;      /* as a share; 0 if no cell has the sign */
    const char *remarks;            /* on how it was read, or NULL */

    const char *description;      /* these three are from a statistics file */
    const ew_value_label *labels; /* by rising code */
    int64_t label_count;
    int is_single; /* its numbers were kept in single precision */

    int is_category;           /* its source has types, and this is its type */
    ew_amount_kind typed_kind; /* the same for dates and times, whose words only name them */
    double *typed_values;      /* of each such word, for when the column is read as amounts */

    ew_chunk *chunks; /* one for each block of the table */
    int block_shift;
    int64_t chunk_room, value_room;
} ew_column;

typedef struct {
    int64_t row, line;
} ew_line_mark;

struct ew_table {
    const char *path;
    const char *name; /* the end of the path, for remarks that reach a report */
    int64_t row_count, column_count;
    ew_column *columns;
    const char **names;
    ew_index index;
    int lines_are_rows;  /* it is not from text */
    const char *weights; /* the column that the file itself names for them, or NULL */
    char delimiter;
    ew_spelling mark;         /* the decimal one, if the user or all the columns agree on it */
    ew_date_order date_order; /* if the user gave one */
    int64_t *total_rows;      /* those with a word such as "Total" in a leading cell */
    int64_t total_count, total_room;
    const int64_t *source_rows; /* if rows were repeated, the one that each came from */
    int64_t source_count;       /* and how many there were */

    void **blocks; /* for each 2^block_shift rows, the memory to free once they are done */
    int block_shift;
    int64_t block_count, block_room, blocks_dropped;
    ew_line_mark *marks; /* wherever a row is not on the line after the last */
    int64_t mark_count, mark_room;
};

enum { EW_DECIMAL_AUTO, EW_DECIMAL_POINT, EW_DECIMAL_COMMA };

typedef struct {
    const char *path; /* NULL for the caller's frame; see EW_HOST_FRAME */
    ew_texts needed;  /* names that the header should hold, which help to find it */
    ew_texts names;   /* of every column, if the file has no header */
    int32_t decimal;
    ew_date_order date_order;
    const char *encoding; /* NULL unless the user names one */

    /* Called once the header is known, to set each column's keeping, which starts as EW_SKIPPED.
     * Without it, every column is EW_EXACT. */
    ew_status (*choose)(const ew_host *host, ew_table *table, void *context);
    void *context;
    int may_be_empty;
} ew_table_request;

/* Refuses a table without rows, unless it `may_be_empty`. */
ew_status ew_table_read(const ew_host *host, const ew_table_request *request, ew_table **table);

/* Refuses a name that no column has, or that two have. `purpose` is as in "for the outcome". */
ew_status ew_table_column(const ew_host *host, const ew_table *table, const char *name,
                          const char *purpose, ew_column **column);

/* Frees the rows before `row`, as far as whole blocks allow. */
void ew_table_drop_before(const ew_host *host, ew_table *table, int64_t row);

static inline int64_t ew_source_row(const ew_table *table, int64_t row) {
    return table->source_rows ? table->source_rows[row] : row;
}

int64_t ew_table_line(const ew_table *table, int64_t row);

/* numpy writes "# " before the first name. */
static inline const char *ew_header_name(const char *field, int64_t index) {
    return index == 0 && field[0] == '#' && field[1] == ' ' ? field + 2 : field;
}

/* A cell is a number, or a NaN whose payload is 0 if it is empty and else its word's number + 1. */
static const uint64_t ew_wide_nan = 0x7FF8000000000000U;
static const uint32_t ew_narrow_nan = 0x7FC00000U;

static inline double ew_word_cell(int64_t word) {
    const uint64_t bits = ew_wide_nan | (uint64_t)(word + 1);
    double cell;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* The number of a cell's word, or -1 if the cell is empty. The cell must not be a number. */
static inline int64_t ew_cell_word(double cell) {
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return (int64_t)(bits ^ ew_wide_nan) - 1;
}

enum { EW_WORDS_IN_A_FLOAT = (1 << 22) - 1 };

static inline void ew_narrow_cell(double cell, float *narrow) {
    if (isnan(cell)) {
        const uint32_t bits = ew_narrow_nan | (uint32_t)(ew_cell_word(cell) + 1);
        memcpy(narrow, &bits, sizeof bits);
    } else {
        *narrow = (float)cell;
    }
}

static inline int ew_cell_is_empty(double cell) {
    return isnan(cell) && ew_cell_word(cell) < 0;
}

static inline double ew_cell(const ew_column *column, int64_t row) {
    const ew_chunk *chunk = &column->chunks[row >> column->block_shift];
    const int64_t at = row & ((1 << column->block_shift) - 1);
    if (chunk->wide)
        return ((const double *)chunk->cells)[at];
    const float narrow = ((const float *)chunk->cells)[at];
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return isnan(narrow) ? ew_word_cell((int64_t)(bits ^ ew_narrow_nan) - 1) : narrow;
}

/* A cell in a column of numbers: NaN if it is missing, and infinite if it is a stray word. */
static inline double ew_cell_number(const ew_column *column, int64_t row) {
    const double cell = ew_cell(column, row);
    return isnan(cell) && ew_cell_word(cell) >= 0 ? column->values[ew_cell_word(cell)] : cell;
}

/* A float must be able to hold `cell`, as it can any word or missing value. */
void ew_set_cell(const ew_column *column, int64_t row, double cell);

/* The cell for some text, which becomes one of the column's words unless it means a missing value.
 */
ew_status ew_cell_of_word(const ew_host *host, ew_column *column, const char *word, double *cell);

/* Makes a word of each number, in a column where numbers are not amounts. */
ew_status ew_numbers_to_words(const ew_host *host, ew_column *column);

/* Copies some rows out of arrays that have a value for each of a table's. */
typedef struct {
    const ew_host *host;
    const int64_t *rows;
    int64_t count;
    int failed; /* for lack of memory */
} ew_gathering;

/* NULL if `values` is. */
void *ew_gather_rows(ew_gathering *some, const void *values, int64_t row_bytes);

typedef struct {
    char text[64];
} ew_excerpt;

/* The start of a user's text, on one line, for a message. */
ew_excerpt ew_excerpt_of(const char *text);
ew_excerpt ew_cell_text(const ew_column *column, int64_t row);

/* As in "row 18 (line 19)". */
ew_excerpt ew_row_text(const ew_table *table, int64_t row);

/* Notes and warnings reach the report, so they quote no cell that fewer rows share. */
enum { EW_FEWEST_TO_QUOTE = 5 };

/* Logs "FILE: column 'age' REMARK", and adds it to the column's remarks. NULL means no memory. */
ew_status ew_remark(const ew_host *host, ew_column *column, int32_t level, const char *remark);

/* Refuses with "FILE:LINE: column 3, 'age', holds 'old'" and then `rest`. */
ew_status ew_refuse_cell(const ew_host *host, const ew_column *column, int64_t row,
                         const char *rest);

/* A cell that must be a finite number. */
ew_status ew_require_number(const ew_host *host, const ew_column *column, int64_t row,
                            double *value);

#endif
