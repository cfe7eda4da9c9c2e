/* Rows gather as doubles until they fill a block, whose columns are then packed as floats where
 * they can be. That halves the memory of a large file. */
#include "table/store.h"

#include <float.h>

#include "basics/text.h"
#include "table/marks.h"

enum {
    CELLS_IN_BLOCK = 1 << 17,
    SLAB_DOUBLES = 1 << 20,
    LONGEST_BLOCK_SHIFT = 12,
    STAGGER = 8, /* keeps the columns off each other's cache lines */
    WORDS_IN_A_FLOAT = (1 << 22) - 1,
};

struct ew_store {
    const ew_host *host;
    ew_table *table;
    int32_t decimal;
    char delimiter;
    int64_t count; /* of the columns that are kept */
    ew_column **columns;
    ew_marks *marks;
    double *staged; /* count x stride */
    int64_t stride, staged_rows, next_line;
    int64_t slab_size, slab_used;
};

ew_store *ew_store_new(const ew_host *host, ew_table *table, int32_t decimal, char delimiter) {
    ew_store *store = EW_NEW(host, ew_store, 1);
    ew_column **columns = EW_NEW(host, ew_column *, table->column_count);
    if (!store || !columns)
        return NULL;
    *store = (ew_store){host, table, decimal, delimiter, .columns = columns};
    for (int64_t j = 0; j < table->column_count; j++)
        if (table->columns[j].keeping != EW_SKIPPED)
            columns[store->count++] = &table->columns[j];
    table->block_shift = LONGEST_BLOCK_SHIFT;
    while (table->block_shift > 6 && store->count << table->block_shift > CELLS_IN_BLOCK)
        table->block_shift--;
    store->stride = (1 << table->block_shift) + STAGGER;
    store->staged = EW_NEW(host, double, store->count * store->stride);
    store->marks = EW_NEW(host, ew_marks, store->count);
    if (!store->staged || !store->marks)
        return NULL;
    for (int64_t k = 0; k < store->count; k++) {
        columns[k]->block_shift = table->block_shift;
        store->marks[k].column = columns[k];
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
    if (column->words.count >= WORDS_IN_A_FLOAT)
        return 0;
    return exact || (column->keeping == EW_COMPACT && size > 1e-20 && size < 1 << FLT_MANT_DIG &&
                     size < 100 * (high - low) && has_many_numbers(cells, count));
}

static void narrow(const double *cells, int64_t count, float *floats) {
    for (int64_t i = 0; i < count; i++) {
        if (isnan(cells[i])) {
            const uint32_t bits = ew_narrow_nan | (uint32_t)(ew_cell_word(cells[i]) + 1);
            memcpy(&floats[i], &bits, sizeof bits);
        } else {
            floats[i] = (float)cells[i];
        }
    }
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
            narrow(cells, rows, chunk->cells);
        memory += chunk->wide ? rows : pairs;
    }
    store->staged_rows = 0;
    return EW_OK;
}

static ew_word_sense sense_of(const char *word) {
    if (ew_is_one_of(word, "true|false"))
        return ew_truth_of(word) ? EW_WORD_TRUE : EW_WORD_FALSE;
    return ew_is_one_of(word, "-|--|?|none|\u2013|\u2014") ? EW_WORD_GAP : EW_WORD_STRAY;
}

static ew_status add_word(const ew_host *host, ew_column *column, const char *field, double *cell) {
    int64_t word = ew_words_find(&column->words, field);
    if (word < 0 && !ew_means_missing(field)) {
        EW_TRY(ew_words_add(host, &column->words, field, &word));
        EW_TRY(ew_reserve(host, &column->senses, &column->sense_room, word + 1, 1));
        column->senses[word] = (uint8_t)sense_of(field);
    }
    *cell = ew_word_cell(word);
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

ew_status ew_store_row(ew_store *store, const ew_record *record) {
    ew_table *table = store->table;
    EW_TRY(mark_line(store, record->line));
    for (int64_t k = 0; k < store->count; k++) {
        ew_column *column = store->columns[k];
        const char *field = record->fields[column->position - 1];
        double *cell = &store->staged[k * store->stride + store->staged_rows];
        if (!field) {
            *cell = record->numbers[column->position - 1];
            continue;
        }
        const ew_spelling spelling =
            column->keeping == EW_LABELS ? parse_label(field, cell) : ew_parse_number(field, cell);
        if (spelling == EW_NOT_A_NUMBER)
            EW_TRY(add_word(store->host, column, field, cell));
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
    return ew_marks_settle(store->host, store->marks, store->count, store->decimal,
                           store->delimiter);
}
