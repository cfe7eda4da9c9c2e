#include "table/marks.h"

#include <elsewise/sdk/memory.h>

static int sets_thousands_apart(ew_spelling spelling, ew_spelling mark) {
    return spelling == (mark == EW_POINT ? EW_MAYBE_COMMA : EW_MAYBE_POINT);
}

ew_status ew_marks_note(const ew_host *host, ew_marks *marks, ew_spelling spelling, int64_t row,
                        const char *field, double *value) {
    ew_sighting *seen = &marks->seen[spelling];
    if (seen->count++ == 0)
        *seen = (ew_sighting){1, row, ew_excerpt_of(field)};
    if (marks->shown) {
        if (sets_thousands_apart(spelling, marks->shown))
            *value = round(*value * 1000);
    } else if (ew_shows_mark(spelling)) {
        marks->shown = spelling;
    } else {
        EW_TRY(ew_reserve(host, &marks->open, &marks->open_room, marks->open_count + 1,
                          sizeof(ew_open_cell)));
        marks->open[marks->open_count++] = (ew_open_cell){row, spelling};
    }
    return EW_OK;
}

static ew_status refuse(const ew_host *host, const ew_marks *marks, ew_spelling spelling,
                        const char *problem) {
    const ew_column *column = marks->column;
    const ew_sighting *seen = &marks->seen[spelling];
    return EW_REFUSE(host, "%s:%ld: column %ld, '%s', holds '%s', %s", column->table->path,
                     ew_table_line(column->table, seen->first_row), column->position,
                     ew_excerpt_of(column->name).text, seen->first.text, problem);
}

static ew_spelling other_than(ew_spelling mark) {
    return mark == EW_POINT ? EW_COMMA : EW_POINT;
}

/* Numbers among many words, such as section numbers in notes, say nothing about the marks. */
static int is_mostly_numbers(const ew_marks *marks) {
    return marks->column->words.count <= EW_FEW_NUMBERS;
}

/* The mark that the columns agree on, or 0. */
static ew_spelling mark_of_file(const ew_marks *marks, int64_t count) {
    ew_spelling mark = 0;
    for (int64_t k = 0; k < count; k++) {
        if (!marks[k].shown || !is_mostly_numbers(&marks[k]))
            continue;
        if (mark && mark != marks[k].shown)
            return 0;
        mark = marks[k].shown;
    }
    return mark;
}

static const char doubt[] =
    "and no other number shows whether that mark starts decimals or sets thousands apart; remove "
    "the mark or add a fourth decimal, or for a training file set `decimal` to point or comma";

/* With nothing else to go by, a semicolon delimits because the comma is taken. */
static ew_spelling usual_mark(char delimiter) {
    return delimiter == ';' ? EW_COMMA : EW_POINT;
}

static ew_status assume_mark(const ew_host *host, const ew_marks *marks, char delimiter,
                             ew_spelling *mark) {
    *mark = usual_mark(delimiter);
    const ew_spelling doubtful = *mark == EW_COMMA ? EW_MAYBE_POINT : EW_MAYBE_COMMA;
    if (marks->seen[doubtful].count == 0 || !is_mostly_numbers(marks))
        return EW_OK;
    return refuse(host, marks, doubtful, doubt);
}

static ew_status check_consistent(const ew_host *host, const ew_marks *marks, ew_spelling asked) {
    if (!marks->shown || !is_mostly_numbers(marks))
        return EW_OK;
    if (asked && asked != marks->shown)
        return refuse(host, marks, marks->shown,
                      "which does not have the mark that `decimal` names; correct either");
    const ew_sighting *first = &marks->seen[marks->shown];
    if (marks->seen[other_than(marks->shown)].count == 0)
        return EW_OK;
    char problem[256];
    snprintf(problem, sizeof problem,
             "but line %ld holds '%s', with the other decimal mark; use one mark in the column",
             ew_table_line(marks->column->table, first->first_row), first->first.text);
    return refuse(host, marks, other_than(marks->shown), problem);
}

static void correct_open_cells(const ew_marks *marks, ew_spelling mark) {
    const ew_column *column = marks->column;
    for (int64_t i = 0; i < marks->open_count; i++) {
        if (!sets_thousands_apart(marks->open[i].spelling, mark))
            continue;
        const int64_t row = marks->open[i].row;
        ew_set_cell(column, row, round(ew_cell(column, row) * 1000)); /* six digits fit a float */
    }
}

static void tell_of_thousands(const ew_host *host, const ew_marks *marks, ew_spelling mark) {
    const ew_column *column = marks->column;
    const ew_sighting *seen = &marks->seen[mark == EW_POINT ? EW_MAYBE_COMMA : EW_MAYBE_POINT];
    if (seen->count > 0)
        ew_log(host, EW_LOG_NOTE, "%s:%ld: in column '%s', a %s is read as setting thousands apart",
               column->table->path, ew_table_line(column->table, seen->first_row),
               ew_excerpt_of(column->name).text, mark == EW_POINT ? "comma" : "point");
}

ew_status ew_marks_settle(const ew_host *host, ew_table *table, const ew_marks *marks,
                          int64_t count, int32_t decimal) {
    static const ew_spelling by_option[] = {0, EW_POINT, EW_COMMA};
    const ew_spelling asked = by_option[decimal];
    table->mark = asked ? asked : mark_of_file(marks, count);
    for (int64_t k = 0; k < count; k++) {
        EW_TRY(check_consistent(host, &marks[k], asked));
        ew_spelling mark = marks[k].shown ? marks[k].shown : table->mark;
        marks[k].column->mark = marks[k].shown;
        if (!mark)
            EW_TRY(assume_mark(host, &marks[k], table->delimiter, &mark));
        correct_open_cells(&marks[k], mark);
        if (!asked)
            tell_of_thousands(host, &marks[k], mark);
        host->release(host, marks[k].open);
    }
    return EW_OK;
}

ew_status ew_marks_apply(const ew_host *host, const ew_column *column, int64_t word,
                         ew_spelling mark, ew_spelling spelling, double *value) {
    const ew_table *table = column->table;
    mark = mark ? mark : table->mark;
    const int other_mark = mark && spelling == other_than(mark);
    if (!other_mark && (mark || !sets_thousands_apart(spelling, usual_mark(table->delimiter)))) {
        *value = mark && sets_thousands_apart(spelling, mark) ? round(*value * 1000) : *value;
        return EW_OK;
    }
    int64_t row = 0;
    while (row < table->row_count - 1 &&
           !(isnan(ew_cell(column, row)) && ew_cell_word(ew_cell(column, row)) == word))
        row++;
    const char *rest = ew_format(
        host, ", %s",
        other_mark ? "but other rows have the other decimal mark; use one mark in the column"
                   : doubt);
    return rest ? ew_refuse_cell(host, column, row, rest) : EW_FAILED;
}
