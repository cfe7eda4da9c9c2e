#include "table/groups.h"

typedef struct {
    uint64_t value;
    int32_t parent, group; /* the second plus 1, so that 0 marks a free slot */
} slot;

typedef struct {
    ew_words folded;
    int64_t *of_word; /* the number of its folded form plus 1, or 0 until it is needed */
    int keep_case;
} word_forms;

static int has_inner_capital(const char *word) {
    for (; *word; word++)
        if (*word >= 'a' && *word <= 'z' && word[1] >= 'A' && word[1] <= 'Z')
            return 1;
    return 0;
}

int ew_case_matters(const ew_column *column) {
    int64_t count = 0;
    for (int64_t w = 0; w < column->words.count; w++)
        count += has_inner_capital(column->words.items[w]);
    return count > EW_FEW_NUMBERS && 5 * count > column->words.count;
}

static ew_status fold_cell(const ew_host *host, const ew_column *column, word_forms *forms,
                           double *cell) {
    const int64_t word = ew_cell_word(*cell);
    if (!forms->of_word[word]) {
        const char *form = ew_fold(host, column->words.items[word], forms->keep_case);
        EW_TRY(form ? ew_words_add(host, &forms->folded, form, &forms->of_word[word]) : EW_FAILED);
        forms->of_word[word]++;
        host->release(host, form);
    }
    *cell = ew_word_cell(forms->of_word[word]);
    return EW_OK;
}

ew_status ew_divide_groups(const ew_host *host, const ew_column *column, ew_groups *groups) {
    int bits = 1;
    while ((int64_t)1 << bits < 2 * groups->row_count)
        bits++;
    word_forms forms = {.of_word = EW_NEW(host, int64_t, column->words.count),
                        .keep_case = ew_case_matters(column)};
    slot *slots = EW_NEW(host, slot, (int64_t)1 << bits);
    if (!groups->of_row)
        groups->of_row = EW_NEW(host, int32_t, groups->row_count);
    if (!forms.of_word || !slots || !groups->of_row)
        return EW_FAILED;
    groups->count = 0;
    for (int64_t i = 0; i < groups->row_count; i++) {
        double cell = ew_cell(column, groups->rows ? groups->rows[i] : i);
        if (isnan(cell) && !ew_cell_is_empty(cell))
            EW_TRY(fold_cell(host, column, &forms, &cell));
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
    host->release(host, forms.of_word);
    return EW_OK;
}

void ew_single_out_missing(const ew_column *column, ew_groups *groups) {
    for (int64_t i = 0; i < groups->row_count; i++)
        if (ew_cell_is_empty(ew_cell(column, groups->rows ? groups->rows[i] : i)))
            groups->of_row[i] = (int32_t)groups->count++;
}
