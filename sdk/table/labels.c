#include "table/labels.h"

#include <stdlib.h>

static int by_code(const void *code, const void *label) {
    const double a = *(const double *)code, b = ((const ew_value_label *)label)->code;
    return (a > b) - (a < b);
}

static const ew_value_label *find(const ew_column *column, double code) {
    if (column->label_count == 0 || isnan(code))
        return NULL;
    return bsearch(&code, column->labels, column->label_count, sizeof *column->labels, by_code);
}

const char *ew_label_of(const ew_column *column, double code) {
    const ew_value_label *label = find(column, code);
    return label ? label->text : NULL;
}

const char *ew_as_labelled(const ew_column *column, const char *value) {
    double code;
    const char *label = ew_parse_plain_number(value, &code) ? ew_label_of(column, code) : NULL;
    return label && ew_words_find(&column->words, label) >= 0 &&
                   ew_words_find(&column->words, value) < 0
               ? label
               : value;
}

/* A code labelled "none" is still an amount. */
static int is_gap(const char *label) {
    return ew_means_missing(label) || ew_means_no_answer(label);
}

ew_status ew_replace_codes(const ew_host *host, ew_column *column, int only_gaps) {
    for (int64_t i = 0; i < column->table->row_count && column->label_count > 0; i++) {
        const char *label = ew_label_of(column, ew_cell(column, i));
        double cell;
        if (!label || (only_gaps && !is_gap(label)))
            continue;
        EW_TRY(ew_cell_of_word(host, column, label, &cell));
        ew_set_cell(column, i, cell);
    }
    return EW_OK;
}

ew_status ew_apply_labels(const ew_host *host, ew_column *column, int64_t most) {
    if (column->label_count == 0)
        return EW_OK;
    uint8_t *used = EW_NEW(host, uint8_t, column->label_count);
    if (!used)
        return EW_FAILED;
    int64_t levels = 0, unlabelled = 0;
    for (int64_t i = 0; i < column->table->row_count; i++) {
        const double code = ew_cell(column, i);
        const ew_value_label *label = find(column, code);
        unlabelled += !label && !isnan(code);
        if (label && !used[label - column->labels]) {
            used[label - column->labels] = 1;
            levels += !ew_means_missing(label->text) && !ew_means_unknown(label->text);
        }
    }
    host->release(host, used);
    return ew_replace_codes(host, column, unlabelled > 0 || levels > most);
}
