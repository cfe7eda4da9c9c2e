#include "sheets.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "table/dates.h"
#include "table/number.h"

enum { DECLARED_MISSING = -77, TEXT_WIDTH = 24 };

typedef struct {
    const char *ending;
    readstat_error_t (*begin)(readstat_writer_t *writer, void *context, long rows);
    const char *date_format;
    double days_to_1970, ticks_a_day;
    readstat_type_t code_type; /* of its value labels; SAS keeps them in another file */
} program;

static const program stata = {"dta", readstat_begin_writing_dta, "%td", 3653,
                              1,     READSTAT_TYPE_INT32},
                     spss = {"sav", readstat_begin_writing_sav, "ADATE10", 141428,
                             86400, READSTAT_TYPE_DOUBLE},
                     sas = {"sas7bdat",          readstat_begin_writing_sas7bdat, "DATE", 3653, 1,
                            READSTAT_TYPE_STRING},
                     transport = {"xpt", readstat_begin_writing_xport, "DATETIME", 3653,
                                  86400, READSTAT_TYPE_STRING};

const char *const *cycle_texts(const char *list, int rows) {
    const char **cells = EW_NEW(test_host(), const char *, rows), *next = list;
    for (int i = 0; i < rows; i++) {
        const int length = (int)strcspn(next, "|");
        cells[i] = text("%.*s", length, next);
        next = next[length] ? next + length + 1 : list;
    }
    return cells;
}

double *cycle_numbers(const char *list, int rows) {
    const char *const *cells = cycle_texts(list, rows);
    double *numbers = EW_NEW(test_host(), double, rows);
    for (int i = 0; i < rows; i++)
        numbers[i] = strtod(cells[i], NULL);
    return numbers;
}

static const char *cell_text(const variable *of, int row) {
    if (!of->texts && isnan(of->numbers[row]))
        return "";
    const char *code = of->texts     ? of->texts[row]
                       : of->is_date ? text("%s", ew_spell_date(of->numbers[row]).text)
                                     : text("%s", ew_spell_number(of->numbers[row]).text);
    const char *label = of->labels ? strstr(text("|%s", of->labels), text("|%s=", code)) : NULL;
    label = label ? strchr(label, '=') + 1 : code;
    return text("%.*s", (int)strcspn(label, "|"), label);
}

static void write_csv(FILE *file, const sheet *table, int count) {
    for (int i = -1; i < table->rows; i++)
        for (int j = 0; j < count; j++)
            fprintf(file, "\"%s\"%c",
                    i < 0 ? table->variables[j].name : cell_text(&table->variables[j], i),
                    j + 1 < count ? ',' : '\n');
}

static void add_labels(readstat_writer_t *writer, const program *by, const variable *of,
                       readstat_variable_t *made) {
    readstat_label_set_t *set =
        readstat_add_label_set(writer, of->texts ? READSTAT_TYPE_STRING : by->code_type, of->name);
    for (char *rest = text("%s", of->labels), *label; (label = strsep(&rest, "|"));) {
        const char *code = strsep(&label, "=");
        if (of->texts)
            readstat_label_string_value(set, code, label);
        else if (by == &stata)
            readstat_label_int32_value(set, (int32_t)strtol(code, NULL, 10), label);
        else
            readstat_label_double_value(set, strtod(code, NULL), label);
    }
    readstat_variable_set_label_set(made, set);
}

static readstat_variable_t *add_variable(readstat_writer_t *writer, const program *by,
                                         const variable *of) {
    const int is_text = of->texts || (of->labels && by->code_type == READSTAT_TYPE_STRING);
    const readstat_type_t number_type =
        of->is_single && by == &stata ? READSTAT_TYPE_FLOAT : READSTAT_TYPE_DOUBLE;
    readstat_variable_t *made = readstat_add_variable(
        writer, of->name, is_text ? READSTAT_TYPE_STRING : number_type, is_text ? TEXT_WIDTH : 8);
    if (of->description)
        readstat_variable_set_label(made, of->description);
    if (of->is_date)
        readstat_variable_set_format(made, by->date_format);
    if (of->labels && by->code_type != READSTAT_TYPE_STRING)
        add_labels(writer, by, of, made);
    if (of->declares_missing && by == &spss)
        readstat_variable_add_missing_double_value(made, DECLARED_MISSING);
    if (of->is_weight && by == &spss)
        readstat_writer_set_fweight_variable(writer, made);
    return made;
}

static readstat_error_t insert(readstat_writer_t *writer, const program *by, const variable *of,
                               const readstat_variable_t *made, int row) {
    if (made->type == READSTAT_TYPE_STRING)
        return readstat_insert_string_value(writer, made,
                                            made->label_set ? of->texts[row] : cell_text(of, row));
    const double number = of->numbers[row];
    if (isnan(number) && !of->declares_missing)
        return readstat_insert_missing_value(writer, made);
    if (isnan(number))
        return by == &spss
                   ? readstat_insert_double_value(writer, made, DECLARED_MISSING)
                   : readstat_insert_tagged_missing_value(writer, made, by == &stata ? 'a' : 'A');
    if (made->type == READSTAT_TYPE_FLOAT)
        return readstat_insert_float_value(writer, made, (float)number);
    return readstat_insert_double_value(
        writer, made, of->is_date ? (number + by->days_to_1970) * by->ticks_a_day : number);
}

static ssize_t write_out(const void *bytes, size_t count, void *file) {
    return (ssize_t)fwrite(bytes, 1, count, file);
}

static void write_as(const program *by, FILE *file, const sheet *table, int count) {
    readstat_writer_t *writer = readstat_writer_init();
    readstat_variable_t *made[MOST_VARIABLES];
    cr_assert(writer);
    readstat_set_data_writer(writer, write_out);
    readstat_writer_set_compression(writer, table->compression);
    if (table->version)
        readstat_writer_set_file_format_version(writer, table->version);
    for (int j = 0; j < count; j++)
        made[j] = add_variable(writer, by, &table->variables[j]);
    cr_assert_eq(by->begin(writer, file, table->rows), READSTAT_OK);
    for (int i = 0; i < table->rows; i++) {
        int failures = readstat_begin_row(writer) != READSTAT_OK;
        for (int j = 0; j < count; j++)
            failures += insert(writer, by, &table->variables[j], made[j], i) != READSTAT_OK;
        if (failures > 0 || readstat_end_row(writer) != READSTAT_OK)
            cr_assert_fail("row %d cannot be written as .%s", i + 1, by->ending);
    }
    cr_assert_eq(readstat_end_writing(writer), READSTAT_OK);
    readstat_writer_free(writer);
}

const char *save_sheet(const char *name, const sheet *table) {
    const program *const programs[] = {&stata, &spss, &sas, &transport}, *by = NULL;
    for (int k = 0; k < EW_COUNT(programs); k++)
        by = strcasestr(strchr(name, '.'), programs[k]->ending) ? programs[k] : by;
    int count = 0;
    while (count < MOST_VARIABLES && table->variables[count].name)
        count++;
    const char *path = scratch(name);
    FILE *file = fopen(path, "w");
    cr_assert(file);
    if (by)
        write_as(by, file, table, count);
    else
        write_csv(file, table, count);
    cr_assert_eq(fclose(file), 0);
    return path;
}
