#include "table/table.h"

#include <elsewise/sdk/memory.h>
#include <strings.h>

enum { NAMES_SHOWN = 12 };

int64_t ew_table_line(const ew_table *table, int64_t row) {
    int64_t at = table->mark_count - 1;
    row = ew_source_row(table, row);
    while (table->marks[at].row > row)
        at--;
    return table->marks[at].line + row - table->marks[at].row;
}

void ew_table_drop_before(const ew_host *host, ew_table *table, int64_t row) {
    while (table->blocks_dropped < row >> table->block_shift)
        host->release(host, table->blocks[table->blocks_dropped++]);
}

void ew_set_cell(const ew_column *column, int64_t row, double cell) {
    const ew_chunk *chunk = &column->chunks[row >> column->block_shift];
    const int64_t at = row & ((1 << column->block_shift) - 1);
    if (chunk->wide)
        ((double *)chunk->cells)[at] = cell;
    else
        ew_narrow_cell(cell, (float *)chunk->cells + at);
}

void *ew_gather_rows(ew_gathering *some, const void *values, int64_t row_bytes) {
    char *copy = values ? some->host->allocate(some->host, some->count, row_bytes) : NULL;
    some->failed |= values && !copy;
    for (int64_t i = 0; copy && i < some->count; i++)
        memcpy(copy + i * row_bytes, (const char *)values + some->rows[i] * row_bytes, row_bytes);
    return copy;
}

static double value_of_word(const char *word) {
    if (ew_is_one_of(word, "true|false"))
        return ew_truth_of(word);
    return ew_is_one_of(word, "-|--|---|?|??|none|\u2013|\u2014") || ew_means_no_answer(word)
               ? NAN
               : INFINITY;
}

static int is_listed_as_missing(const ew_column *column, const char *word) {
    for (int64_t k = 0; k < column->reading.missing.count; k++)
        if (strcasecmp(word, column->reading.missing.items[k]) == 0)
            return 1;
    return 0;
}

ew_status ew_cell_of_word(const ew_host *host, ew_column *column, const char *word, double *cell) {
    int64_t number = ew_words_find(&column->words, word);
    if (number < 0 && !ew_means_missing(word) && !is_listed_as_missing(column, word)) {
        EW_TRY(ew_words_add(host, &column->words, word, &number));
        EW_TRY(ew_reserve(host, &column->values, &column->value_room, number + 1, sizeof(double)));
        column->values[number] = value_of_word(word);
    }
    *cell = ew_word_cell(number);
    return EW_OK;
}

ew_status ew_numbers_to_words(const ew_host *host, ew_column *column) {
    for (int64_t i = 0; i < column->table->row_count; i++) {
        double cell = ew_cell(column, i);
        if (isnan(cell))
            continue;
        EW_TRY(ew_cell_of_word(host, column, ew_cell_text(column, i).text, &cell));
        if (column->words.count >= EW_WORDS_IN_A_FLOAT)
            return ew_refuse_cell(host, column, i, ", but other rows hold dates; write it as one");
        ew_set_cell(column, i, cell);
    }
    return EW_OK;
}

ew_excerpt ew_excerpt_of(const char *text) {
    ew_excerpt excerpt = {{0}};
    const size_t room = sizeof excerpt.text - sizeof "...";
    size_t length = strnlen(text, room);
    while (length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        excerpt.text[i] = (unsigned char)text[i] < ' ' ? ' ' : text[i];
    if (text[length])
        memcpy(excerpt.text + length, "...", sizeof "...");
    return excerpt;
}

ew_excerpt ew_cell_text(const ew_column *column, int64_t row) {
    const double cell = ew_cell(column, row);
    if (isnan(cell))
        return ew_excerpt_of(ew_cell_is_empty(cell) ? "" : column->words.items[ew_cell_word(cell)]);
    const int rounded = column->storage == EW_COMPACT && cell != trunc(cell);
    return ew_excerpt_of((rounded ? ew_round_number(cell, 7) : ew_spell_number(cell)).text);
}

ew_excerpt ew_row_text(const ew_table *table, int64_t row) {
    ew_excerpt place;
    if (table->lines_are_rows)
        snprintf(place.text, sizeof place.text, "row %ld", ew_source_row(table, row) + 1);
    else
        snprintf(place.text, sizeof place.text, "row %ld (line %ld)", ew_source_row(table, row) + 1,
                 ew_table_line(table, row));
    return place;
}

ew_status ew_remark(const ew_host *host, ew_column *column, int32_t level, const char *remark) {
    if (!remark)
        return EW_FAILED;
    if (!*column->name)
        ew_log(host, level, "%s: column %ld %s", column->table->name, column->position, remark);
    else
        ew_log(host, level, "%s: column '%s' %s", column->table->name,
               ew_excerpt_of(column->name).text, remark);
    column->remarks = column->remarks ? ew_format(host, "%s; %s", column->remarks, remark) : remark;
    return column->remarks ? EW_OK : EW_FAILED;
}

ew_status ew_refuse_cell(const ew_host *host, const ew_column *column, int64_t row,
                         const char *rest) {
    const ew_table *table = column->table;
    const ew_excerpt name = ew_excerpt_of(column->name), cell = ew_cell_text(column, row);
    if (!*cell.text)
        return EW_REFUSE(host, "%s:%ld: column %ld, '%s', has no value%s", table->path,
                         ew_table_line(table, row), column->position, name.text, rest);
    return EW_REFUSE(host, "%s:%ld: column %ld, '%s', holds '%s'%s", table->path,
                     ew_table_line(table, row), column->position, name.text, cell.text, rest);
}

ew_status ew_require_number(const ew_host *host, const ew_column *column, int64_t row,
                            double *value) {
    *value = ew_cell_number(column, row);
    return isfinite(*value)
               ? EW_OK
               : ew_refuse_cell(host, column, row, ", but needs a finite number; correct the cell");
}

static ew_status refuse_absent(const ew_host *host, const ew_table *table, const char *name,
                               const char *purpose) {
    char shown[NAMES_SHOWN * (sizeof(ew_excerpt) + 4) + 8] = "";
    int length = 0;
    int64_t numbers = 0;
    for (int64_t j = 0; j < table->column_count && j < NAMES_SHOWN; j++) {
        double value;
        numbers += ew_parse_number(table->names[j], &value) != EW_NOT_A_NUMBER;
        length += snprintf(shown + length, sizeof shown - length, "%s'%s'", j ? ", " : "",
                           ew_excerpt_of(table->names[j]).text);
    }
    const char *closest = ew_closest(name, table->names, table->column_count);
    if (numbers > 1)
        return EW_REFUSE(host,
                         "%s has no column '%s' %s: its first row holds numbers, not names; add a "
                         "header, or name the columns of a training file under `columns`",
                         table->path, name, purpose);
    if (closest && *closest && strlen(name) > 3)
        return EW_REFUSE(host, "%s has no column '%s' %s; did you mean '%s'?", table->path, name,
                         purpose, ew_excerpt_of(closest).text);
    return EW_REFUSE(host, "%s has no column '%s' %s; its columns are %s%s", table->path, name,
                     purpose, shown, table->column_count > NAMES_SHOWN ? " and more" : "");
}

ew_status ew_table_column(const ew_host *host, const ew_table *table, const char *name,
                          const char *purpose, ew_column **column) {
    int64_t position;
    EW_TRY(ew_index_find(host, &table->index, name, &position));
    if (position == EW_AMBIGUOUS)
        return EW_REFUSE(host, "%s has more than one column named '%s'; rename or remove one",
                         table->path, name);
    if (position == EW_ABSENT)
        return refuse_absent(host, table, name, purpose);
    *column = &table->columns[position];
    return EW_OK;
}
