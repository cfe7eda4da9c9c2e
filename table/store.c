/* Rows gather as doubles until they fill a block, whose columns are then packed as floats where
 * they can be. That halves the memory of a large file. */
#include "table/store.h"

#include <elsewise/sdk/memory.h>
#include <float.h>

#include "table/marks.h"

enum {
    CELLS_IN_BLOCK = 1 << 17,
    SLAB_DOUBLES = 1 << 20,
    LONGEST_BLOCK_SHIFT = 12,
    STAGGER = 8,       /* keeps the columns off each other's cache lines */
    LEADING_CELLS = 4, /* where a row of totals says that it is one */
};

struct ew_store {
    const ew_host *host;
    ew_table *table;
    int32_t decimal;
    int64_t count; /* of the columns that are kept */
    ew_column **columns;
    ew_marks *marks;
    const double **missing_codes; /* for each, the numbers in its reading's list, up to a NaN */
    double *staged;               /* count x stride */
    int64_t stride, staged_rows, next_line;
    int64_t slab_size, slab_used;
};

static const double *numbers_among(const ew_host *host, const ew_texts *texts) {
    double *numbers = EW_NEW(host, double, texts->count + 1);
    int64_t count = 0;
    for (int64_t k = 0; numbers && k < texts->count; k++)
        count += ew_parse_number(texts->items[k], &numbers[count]) != EW_NOT_A_NUMBER;
    if (numbers)
        numbers[count] = NAN;
    return numbers;
}

ew_store *ew_store_new(const ew_host *host, ew_table *table, int32_t decimal) {
    ew_store *store = EW_NEW(host, ew_store, 1);
    ew_column **columns = EW_NEW(host, ew_column *, table->column_count);
    if (!store || !columns)
        return NULL;
    *store = (ew_store){host, table, decimal, .columns = columns};
    for (int64_t j = 0; j < table->column_count; j++)
        if (table->columns[j].storage != EW_SKIPPED)
            columns[store->count++] = &table->columns[j];
    table->block_shift = LONGEST_BLOCK_SHIFT;
    while (table->block_shift > 6 && store->count << table->block_shift > CELLS_IN_BLOCK)
        table->block_shift--;
    store->stride = (1 << table->block_shift) + STAGGER;
    store->staged = EW_NEW(host, double, store->count * store->stride);
    store->marks = EW_NEW(host, ew_marks, store->count);
    store->missing_codes = EW_NEW(host, const double *, store->count);
    if (!store->staged || !store->marks || !store->missing_codes)
        return NULL;
    for (int64_t k = 0; k < store->count; k++) {
        columns[k]->block_shift = table->block_shift;
        store->marks[k].column = columns[k];
        const ew_texts *missing = &columns[k]->reading.missing;
        if (missing->count > 0 && !(store->missing_codes[k] = numbers_among(host, missing)))
            return NULL;
    }
    return store;
}

static int has_many_numbers(const double *cells, int64_t count) {
    double seen[EW_FEW_NUMBERS];
    int64_t different = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t k = 0;
        while (k < different && seen[k] != cells[i])
            k++;
        if (k < different || isnan(cells[i]))
            continue;
        if (different == EW_FEW_NUMBERS)
            return 1;
        seen[different++] = cells[i];
    }
    return 0;
}

/* Rounding must not touch what may be a level or an id, nor detail that rides on a large offset. */
static int fits_floats(const ew_column *column, const double *cells, int64_t count) {
    double low = INFINITY, high = -INFINITY;
    int exact = 1;
    for (int64_t i = 0; i < count; i++) {
        low = cells[i] < low ? cells[i] : low;
        high = cells[i] > high ? cells[i] : high;
        exact &= isnan(cells[i]) | (fabs(cells[i]) <= FLT_MAX && (float)cells[i] == cells[i]);
    }
    const double size = fmax(-low, high);
    if (column->words.count >= EW_WORDS_IN_A_FLOAT)
        return 0;
    return exact || (column->storage == EW_COMPACT && size > 1e-20 && size < 1 << FLT_MANT_DIG &&
                     size < 100 * (high - low) && has_many_numbers(cells, count));
}

/* Blocks of a large file share slabs, since only a large allocation goes back to the system when it
 * is freed. A slab belongs to its last block. */
static ew_status add_block(ew_store *store, int64_t size, double **memory) {
    ew_table *table = store->table;
    const int64_t block = table->block_count++;
    EW_TRY(ew_reserve(store->host, &table->blocks, &table->block_room, block + 1, sizeof(void *)));
    if (block == 0 || store->slab_used + size > store->slab_size) {
        store->slab_size = block < 2 || size > SLAB_DOUBLES ? size : SLAB_DOUBLES;
        store->slab_used = 0;
        table->blocks[block] = EW_NEW(store->host, double, store->slab_size);
        if (!table->blocks[block])
            return EW_FAILED;
    } else {
        table->blocks[block] = table->blocks[block - 1];
        table->blocks[block - 1] = NULL;
    }
    *memory = (double *)table->blocks[block] + store->slab_used;
    store->slab_used += size;
    return EW_OK;
}

static ew_status pack_block(ew_store *store) {
    const ew_host *host = store->host;
    ew_table *table = store->table;
    const int64_t block = table->block_count, rows = store->staged_rows, pairs = (rows + 1) / 2;
    int64_t size = 0;
    for (int64_t k = 0; k < store->count; k++) {
        ew_column *column = store->columns[k];
        EW_TRY(ew_reserve(host, &column->chunks, &column->chunk_room, block + 1, sizeof(ew_chunk)));
        column->chunks[block].wide = !fits_floats(column, store->staged + k * store->stride, rows);
        size += column->chunks[block].wide ? rows : pairs;
    }
    double *memory;
    EW_TRY(add_block(store, size, &memory));
    for (int64_t k = 0; k < store->count; k++) {
        ew_chunk *chunk = &store->columns[k]->chunks[block];
        const double *cells = store->staged + k * store->stride;
        chunk->cells = memory;
        if (chunk->wide)
            memcpy(memory, cells, rows * sizeof *cells);
        else
            for (int64_t i = 0; i < rows; i++)
                ew_narrow_cell(cells[i], (float *)chunk->cells + i);
        memory += chunk->wide ? rows : pairs;
    }
    store->staged_rows = 0;
    return EW_OK;
}

/* A label with more digits than a double holds stays a word, so that no two become one. */
static ew_spelling parse_label(const char *field, double *value) {
    const ew_spelling spelling = ew_parse_plain_number(field, value);
    return spelling && fabs(*value) >= 0x1p53 ? EW_NOT_A_NUMBER : spelling;
}

static ew_status mark_line(ew_store *store, int64_t line) {
    ew_table *table = store->table;
    if (line != store->next_line) {
        EW_TRY(ew_reserve(store->host, &table->marks, &table->mark_room, table->mark_count + 1,
                          sizeof(ew_line_mark)));
        table->marks[table->mark_count++] = (ew_line_mark){table->row_count, line};
    }
    store->next_line = line + 1;
    return EW_OK;
}

static ew_spelling parse_amount(ew_column *column, const char *field, double *value) {
    ew_spelling spelling = ew_parse_plain_number(field, value);
    if (spelling || !(spelling = ew_parse_number(field, value)))
        return spelling;
    if (strchr(field, '%'))
        column->largest_percentage = fmax(column->largest_percentage, fabs(*value));
    const char *symbol = ew_currency_in(field);
    ew_currency_seen *seen = column->currencies;
    seen += seen->symbol && seen->symbol != symbol;
    if (symbol && !seen->symbol)
        *seen = (ew_currency_seen){symbol, column->table->row_count};
    return spelling;
}

static int is_among(const ew_column *column, double number, const double *codes) {
    for (; !isnan(*codes); codes++)
        if (number == *codes || ew_is_rounding_of(number, *codes) ||
            (column->is_single && (float)number == (float)*codes))
            return 1;
    return 0;
}

/* As "Total", "Grand total" and "North subtotal" do. */
static int names_a_total(const char *field) {
    static const char *const totals =
        "total|totals|subtotal|subtotals|sum|mean|average|overall|gesamt|summe";
    if (!field || *field < 'A' || !strpbrk(field, "tTmMvV"))
        return 0;
    ew_excerpt words = ew_excerpt_of(field);
    char *rest;
    for (const char *word = strtok_r(words.text, " :-", &rest); word;
         word = strtok_r(NULL, " :-", &rest))
        if (ew_is_one_of(word, totals))
            return 1;
    return 0;
}

static ew_status note_total(ew_store *store, const ew_record *record) {
    ew_table *table = store->table;
    for (int64_t j = 0; j < table->column_count && j < LEADING_CELLS; j++) {
        if (!names_a_total(record->fields[j]))
            continue;
        EW_TRY(ew_reserve(store->host, &table->total_rows, &table->total_room,
                          table->total_count + 1, sizeof(int64_t)));
        table->total_rows[table->total_count++] = table->row_count;
        break;
    }
    return EW_OK;
}

ew_status ew_store_row(ew_store *store, const ew_record *record) {
    ew_table *table = store->table;
    EW_TRY(mark_line(store, record->line));
    EW_TRY(note_total(store, record));
    for (int64_t k = 0; k < store->count; k++) {
        ew_column *column = store->columns[k];
        const char *field = record->fields[column->position - 1];
        double *cell = &store->staged[k * store->stride + store->staged_rows];
        ew_spelling spelling = EW_NO_MARK;
        if (!field)
            *cell = record->numbers[column->position - 1] + 0.0;
        else
            spelling = column->storage == EW_LABELS ? parse_label(field, cell)
                                                    : parse_amount(column, field, cell);
        if (spelling == EW_NOT_A_NUMBER)
            EW_TRY(ew_cell_of_word(store->host, column, field, cell));
        else if (store->missing_codes[k] && is_among(column, *cell, store->missing_codes[k]))
            *cell = ew_word_cell(-1);
        else if (spelling != EW_NO_MARK && spelling != store->marks[k].shown)
            EW_TRY(ew_marks_note(store->host, &store->marks[k], spelling, table->row_count, field,
                                 cell));
    }
    table->row_count++;
    return ++store->staged_rows == 1 << table->block_shift ? pack_block(store) : EW_OK;
}

ew_status ew_store_finish(ew_store *store) {
    if (store->staged_rows > 0)
        EW_TRY(pack_block(store));
    store->host->release(store->host, store->staged);
    return ew_marks_settle(store->host, store->table, store->marks, store->count, store->decimal);
}
