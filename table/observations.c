#include "table/observations.h"

#include "table/levels.h"
#include <elsewise/sdk/memory.h>

/* Sums of squares of anything smaller stay finite. */
static const double largest_amount = 1e100;

static const char *const zero_and_one[] = {"0", "1"};

/* Writes which of `names` each row holds, `stride` apart. With `open`, any other value gives -1. */
static ew_status read_choices(const ew_host *host, const ew_column *column, ew_texts names,
                              int open, const uint8_t *chosen, int32_t *choices, int64_t stride) {
    ew_matcher *matcher;
    EW_TRY(ew_matcher_new(host, column, names.items, names.count, &matcher));
    for (int64_t i = 0; i < column->table->row_count; i++) {
        if (chosen && !chosen[i])
            continue;
        choices[i * stride] = (int32_t)ew_match(matcher, i);
        if (choices[i * stride] >= 0 || (open && !ew_cell_is_empty(ew_cell(column, i))))
            continue;
        if (names.items == zero_and_one && ew_cell(column, i) == 2)
            return ew_refuse_cell(host, column, i,
                                  ", but must be '0' or '1'. Codes of 1 and 2 do "
                                  "not show which is yes; recode them, or label them Yes and No "
                                  "in Stata or SPSS");
        const char *known = ew_join(host, names.items, names.count, "' or '");
        const char *rest = known ? ew_format(host, ", but must be %s'%s'; correct the cell",
                                             open ? "a value such as " : "", known)
                                 : NULL;
        return rest ? ew_refuse_cell(host, column, i, rest) : EW_FAILED;
    }
    return EW_OK;
}

ew_status ew_read_treatments(const ew_host *host, const ew_table *table, const ew_schema *schema,
                             const uint8_t *chosen, uint8_t *optional, const int32_t **treatments) {
    const int bundle = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    const int64_t width = ew_treatment_width(schema);
    const ew_texts values = bundle ? (ew_texts){2, zero_and_one}
                                   : (ew_texts){schema->treatment_count, schema->treatment_names};
    int32_t *read = EW_NEW(host, int32_t, table->row_count * width);
    if (!read)
        return EW_FAILED;
    for (int64_t k = 0; k < width; k++) {
        const char *name = bundle ? schema->treatment_names[k] : schema->treatment_column;
        ew_column *column;
        EW_TRY(ew_table_column(host, table, name, "for the treatment", &column));
        EW_TRY(read_choices(host, column, values, 0, chosen, read + k, width));
        if (optional)
            EW_TRY(read_choices(host, column, values, 1, optional, read + k, width));
        for (int64_t i = 0; optional && i < table->row_count; i++)
            optional[i] &= read[i * width + k] >= 0;
    }
    *treatments = read;
    return EW_OK;
}

static ew_status read_binary(const ew_host *host, const ew_column *column, const ew_schema *schema,
                             const uint8_t *chosen, double *outcomes) {
    const int named = schema->outcome_positive != NULL;
    const char *const names[] = {named ? schema->outcome_positive : "1",
                                 named ? schema->outcome_negative : "0"};
    int32_t *choices = EW_NEW(host, int32_t, column->table->row_count);
    if (!choices)
        return EW_FAILED;
    EW_TRY(read_choices(host, column, (ew_texts){names[1] ? 2 : 1, names}, !names[1], chosen,
                        choices, 1));
    for (int64_t i = 0; i < column->table->row_count; i++) {
        outcomes[i] = (!chosen || chosen[i]) && choices[i] == 0;
        /* Any other text counts as 0, but a 1 in a new file was surely meant as the event. */
        if (!chosen && !names[1] && choices[i] != 0 && ew_cell(column, i) == 1 &&
            column->words.count == 0)
            return ew_refuse_cell(host, column, i,
                                  ", but the model was fitted to an outcome in words; write them "
                                  "as in its training file");
    }
    host->release(host, choices);
    return EW_OK;
}

ew_status ew_read_amount(const ew_host *host, const ew_column *column, int64_t row,
                         double *amount) {
    EW_TRY(ew_require_number(host, column, row, amount));
    return fabs(*amount) > largest_amount
               ? ew_refuse_cell(host, column, row,
                                ", beyond the limit of 1e100; correct it, or use larger units")
               : EW_OK;
}

ew_status ew_read_outcomes(const ew_host *host, const ew_table *table, const ew_schema *schema,
                           const uint8_t *chosen, const double **outcomes) {
    ew_column *column;
    EW_TRY(ew_table_column(host, table, schema->outcome_column, "for the outcome", &column));
    double *read = EW_NEW(host, double, table->row_count);
    if (!read)
        return EW_FAILED;
    *outcomes = read;
    if (schema->outcome_kind == EW_OUTCOME_BINARY)
        return read_binary(host, column, schema, chosen, read);
    for (int64_t i = 0; i < table->row_count; i++) {
        if (!chosen || chosen[i])
            EW_TRY(ew_read_amount(host, column, i, &read[i]));
    }
    return EW_OK;
}
