#include "table/groups.h"

typedef struct {
    uint64_t value;
    int32_t parent, group; /* the second plus 1, so that 0 marks a free slot */
} slot;

/* For each word, the number of its folded form. */
static ew_status fold_words(const ew_host *host, const ew_words *words, int64_t **forms) {
    ew_words folded = {0};
    *forms = EW_NEW(host, int64_t, words->count);
    if (!*forms)
        return EW_FAILED;
    for (int64_t w = 0; w < words->count; w++) {
        const char *form = ew_fold(host, words->items[w], 0);
        EW_TRY(form ? ew_words_add(host, &folded, form, *forms + w) : EW_FAILED);
        host->release(host, form);
    }
    return EW_OK;
}

ew_status ew_divide_groups(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                           ew_groups *groups) {
    const int64_t rows = column->table->row_count;
    int bits = 1;
    while ((int64_t)1 << bits < 2 * rows)
        bits++;
    int64_t *forms;
    slot *slots = EW_NEW(host, slot, (int64_t)1 << bits);
    if (!groups->of_row)
        groups->of_row = EW_NEW(host, int32_t, rows);
    EW_TRY(slots && groups->of_row ? fold_words(host, &column->words, &forms) : EW_FAILED);
    groups->count = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (!chosen[i]) {
            groups->of_row[i] = -1;
            continue;
        }
        double cell = ew_cell(column, i);
        if (isnan(cell) && !ew_cell_is_empty(cell))
            cell = ew_word_cell(forms[ew_cell_word(cell)]);
        slot key = {.parent = groups->of_row[i]};
        memcpy(&key.value, &cell, sizeof cell);
        const uint64_t mixed = key.value ^ key.value >> 32 ^ (uint64_t)key.parent << 20;
        uint64_t at = mixed * 0x9E3779B97F4A7C15U >> (64 - bits);
        while (slots[at].group && (slots[at].value != key.value || slots[at].parent != key.parent))
            at = (at + 1) & (((uint64_t)1 << bits) - 1);
        if (!slots[at].group) {
            key.group = (int32_t)++groups->count;
            slots[at] = key;
        }
        groups->of_row[i] = slots[at].group - 1;
    }
    host->release(host, slots);
    host->release(host, forms);
    return EW_OK;
}
