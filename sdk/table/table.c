#include "table/table.h"

#include "basics/text.h"

enum { NAMES_SHOWN = 12 };

int64_t ew_table_line(const ew_table *table, int64_t row) {
    int64_t at = table->mark_count - 1;
    while (table->marks[at].row > row)
        at--;
    return table->marks[at].line + row - table->marks[at].row;
}

void ew_table_drop_before(const ew_host *host, ew_table *table, int64_t row) {
    while (table->blocks_dropped < row >> table->block_shift)
        host->release(host, table->blocks[table->blocks_dropped++]);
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
    ew_excerpt excerpt = ew_excerpt_of(ew_spell_number(cell).text);
    if (column->keeping == EW_COMPACT && cell != trunc(cell))
        snprintf(excerpt.text, sizeof excerpt.text, "%.7g", cell);
    return excerpt;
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
