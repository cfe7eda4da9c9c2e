#include "table/counts.h"

enum { MOST_PEOPLE = 10000000, ONE_BLOCK = 30 };

static ew_status count_people(const ew_host *host, const ew_column *counts, int64_t *people) {
    double total = 0;
    for (int64_t i = 0; i < counts->table->row_count; i++) {
        const double count = ew_cell_number(counts, i);
        if (!(count >= 0) || isinf(count) || count != trunc(count))
            return ew_refuse_cell(host, counts, i,
                                  ", but `counts` must be whole numbers, and not negative; correct "
                                  "the cell, or name the column as `weights`");
        total += count;
    }
    if (total == 0 || total > MOST_PEOPLE)
        return EW_REFUSE(host,
                         "%s: the `counts` in column '%s' add up to %.0f people, and must be from "
                         "1 to 10,000,000; name another column, or take a sample",
                         counts->table->path, counts->name, total);
    *people = (int64_t)total;
    return EW_OK;
}

static ew_status repeat_cells(const ew_host *host, ew_column *column, const int64_t *sources,
                              int64_t people) {
    double *cells = EW_NEW(host, double, people);
    if (!cells)
        return EW_FAILED;
    for (int64_t i = 0; i < people; i++)
        cells[i] = ew_cell(column, sources[i]);
    column->chunks[0] = (ew_chunk){cells, .wide = 1};
    column->block_shift = ONE_BLOCK;
    return EW_OK;
}

ew_status ew_repeat_rows(const ew_host *host, ew_table *table, const char *counts) {
    ew_column *column;
    int64_t people = 0;
    EW_TRY(ew_table_column(host, table, counts, "for `counts`", &column));
    EW_TRY(count_people(host, column, &people));
    int64_t *sources = EW_NEW(host, int64_t, people), *totals = EW_NEW(host, int64_t, people);
    if (!sources || !totals)
        return EW_FAILED;
    int64_t total_count = 0;
    for (int64_t i = 0, at = 0, next = 0; i < table->row_count; i++) {
        const int is_total = next < table->total_count && table->total_rows[next] == i;
        next += is_total;
        for (int64_t copy = (int64_t)ew_cell_number(column, i); copy > 0; copy--) {
            if (is_total)
                totals[total_count++] = at;
            sources[at++] = i;
        }
    }
    for (int64_t j = 0; j < table->column_count; j++)
        if (table->columns[j].storage != EW_SKIPPED)
            EW_TRY(repeat_cells(host, &table->columns[j], sources, people));
    ew_log(host, EW_LOG_NOTE, "by `counts`, the %ld rows stand for %ld people", table->row_count,
           people);
    table->source_count = table->row_count;
    table->row_count = people;
    table->block_shift = ONE_BLOCK;
    table->source_rows = sources;
    table->total_rows = totals;
    table->total_count = total_count;
    return EW_OK;
}
