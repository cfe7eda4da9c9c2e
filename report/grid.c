#include "report/grid.h"

#include <stdbool.h>

void grid_row(grid *table) {
    table->rows++;
    table->column = 0;
}

void grid_cell(grid *table, const char *text) {
    if (table->rows <= GRID_MOST_ROWS && table->column < GRID_MOST_COLUMNS)
        table->cells[table->rows][table->column++] = text;
}

/* In characters: UTF-8's continuation bytes take no room. */
static int width_of(const char *text) {
    int width = 0;
    for (; text && *text; text++)
        width += ((unsigned char)*text & 0xC0) != 0x80;
    return width;
}

static void print_text(FILE *file, const char *text) {
    for (const char *letter = text; *letter; letter++)
        fputc((unsigned char)*letter < ' ' ? '?' : *letter, file);
}

static void print_row(FILE *file, const char *const *cells, const int *widths) {
    int gap = 0;
    for (int c = 0; c < GRID_MOST_COLUMNS; c++) {
        if (widths[c] == 0)
            continue;
        if (width_of(cells[c]) > 0) {
            fprintf(file, "%*s", gap, "");
            gap = 0;
            print_text(file, cells[c]);
        }
        gap += widths[c] - width_of(cells[c]) + 2;
    }
    fputc('\n', file);
}

void grid_print(FILE *file, const grid *table, const char *title, const char *rest) {
    const int64_t most = table->most_rows ? table->most_rows : GRID_MOST_ROWS;
    const int64_t shown = table->rows < most ? table->rows : most;
    if (shown == 0)
        return;
    int widths[GRID_MOST_COLUMNS] = {0};
    for (int c = 0; c < GRID_MOST_COLUMNS; c++) {
        for (int64_t r = shown; r >= 0 && (r > 0 || widths[c] > 0); r--) {
            const int width = width_of(table->cells[r][c]);
            widths[c] = width > widths[c] ? width : widths[c];
        }
    }
    fputc('\n', file);
    print_text(file, title);
    fputc('\n', file);
    for (int64_t r = 0; r <= shown; r++)
        print_row(file, table->cells[r], widths);
    if (shown < table->rows)
        fprintf(file, "... and %ld more in %s\n", (long)(table->rows - shown), rest);
}
