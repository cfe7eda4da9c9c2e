#include "table/encoding.h"

#include "table/encoder.h"
#include "table/observations.h"

/* The columns that the file must have. */
typedef struct {
    int64_t count;
    const char **names;
    ew_keeping *keeping;
} wants;

static void want(wants *wanted, const char *name, ew_keeping keeping) {
    if (!name || (wanted->count > 0 && strcmp(wanted->names[wanted->count - 1], name) == 0))
        return;
    wanted->names[wanted->count] = name;
    wanted->keeping[wanted->count++] = keeping;
}

static ew_status list_wants(const ew_host *host, const ew_schema *schema, unsigned parts,
                            wants *wanted) {
    const int64_t most = schema->feature_count + schema->treatment_count + 2;
    *wanted = (wants){0, EW_NEW(host, const char *, most), EW_NEW(host, ew_keeping, most)};
    if (!wanted->names || !wanted->keeping)
        return EW_FAILED;
    for (int64_t j = 0; parts & EW_READ_COVARIATES && j < schema->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(schema, j);
        const ew_keeping as_numbers = feature->origin != 0 ? EW_EXACT : EW_COMPACT;
        want(wanted, feature->column, feature->kind == EW_FEATURE_LEVEL ? EW_LABELS : as_numbers);
    }
    const int bundle = schema->treatment_kind == EW_TREATMENT_BUNDLE;
    for (int64_t k = 0; parts & EW_READ_TREATMENTS && k < ew_treatment_width(schema); k++)
        want(wanted, bundle ? schema->treatment_names[k] : schema->treatment_column, EW_LABELS);
    if (parts & EW_READ_OUTCOMES)
        want(wanted, schema->outcome_column, schema->outcome_positive ? EW_LABELS : EW_EXACT);
    return EW_OK;
}

static ew_status keep_wanted(const ew_host *host, ew_table *table, void *context) {
    const wants *wanted = context;
    const char **taken_by = EW_NEW(host, const char *, table->column_count);
    if (!taken_by)
        return EW_FAILED;
    for (int64_t k = 0; k < wanted->count; k++) {
        ew_column *column;
        EW_TRY(ew_table_column(host, table, wanted->names[k], "that the model needs", &column));
        /* One column must not serve for two names that differ only in case. */
        const char **taken = &taken_by[column->position - 1];
        if (*taken && strcmp(*taken, wanted->names[k]) != 0)
            return EW_REFUSE(host,
                             "%s has one column, '%s', but the model needs both '%s' and '%s'",
                             table->path, column->name, *taken, wanted->names[k]);
        *taken = wanted->names[k];
        column->keeping = wanted->keeping[k];
    }
    return EW_OK;
}

static ew_status read_covariates(const ew_host *host, ew_table *table, ew_rows *rows,
                                 const char **doubts) {
    const int64_t width = rows->schema->feature_count;
    float *covariates = EW_NEW(host, float, rows->count *width);
    ew_encoder *encoder;
    EW_TRY(covariates ? ew_encoder_new(host, table, rows->schema, &encoder) : EW_FAILED);
    for (int64_t i = 0; i < rows->count; i++) {
        ew_table_drop_before(host, table, i);
        EW_TRY(ew_encode_row(host, encoder, i, covariates + i * width, &doubts[i]));
    }
    ew_encoder_report(host, encoder, "rows");
    rows->covariates = covariates;
    return EW_OK;
}

ew_status ew_encode_file(const ew_host *host, const char *path, const ew_schema *schema,
                         unsigned parts, ew_encoded *encoded) {
    wants wanted;
    EW_TRY(list_wants(host, schema, parts, &wanted));
    const ew_table_request request = {path, .needed = {wanted.count, wanted.names},
                                      .choose = keep_wanted, .context = &wanted};
    ew_table *table;
    EW_TRY(ew_table_read(host, &request, &table));

    const char **doubts = EW_NEW(host, const char *, table->row_count);
    if (!doubts)
        return EW_FAILED;
    *encoded = (ew_encoded){{sizeof(ew_rows), .schema = schema, .count = table->row_count}, doubts};
    if (parts & EW_READ_TREATMENTS)
        EW_TRY(ew_read_treatments(host, table, schema, NULL, NULL, &encoded->rows.treatments));
    if (parts & EW_READ_OUTCOMES)
        EW_TRY(ew_read_outcomes(host, table, schema, NULL, &encoded->rows.outcomes));
    return parts & EW_READ_COVARIATES ? read_covariates(host, table, &encoded->rows, doubts)
                                      : EW_OK;
}
