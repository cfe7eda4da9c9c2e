#include "table/encoder.h"

#include <float.h>

#include "basics/text.h"
#include "table/levels.h"
#include "table/reading.h"

/* A number is far outside the training range once it is this share of that range beyond it. */
static const double far_share = 0.5;

/* A column, and the run of features that are made from it. */
typedef struct {
    const ew_column *column;
    int64_t first, count;
    const ew_feature *value; /* its number or flag, if it is not a category */
    double low, high;        /* of that number in training, if they differ */
    int has_indicator;
    ew_matcher *levels;
    int64_t unseen, first_unseen, unflagged_gaps;
} source;

struct ew_encoder {
    const ew_schema *schema;
    int64_t count;
    source *sources;
};

static ew_status bind_source(const ew_host *host, const ew_table *table, const ew_schema *schema,
                             source *from) {
    ew_column *column;
    EW_TRY(ew_table_column(host, table, ew_feature_at(schema, from->first)->column,
                           "that the model was trained on", &column));
    from->column = column;
    const char **names = EW_NEW(host, const char *, from->count);
    if (!names)
        return EW_FAILED;
    int64_t levels = 0;
    for (int64_t k = 0; k < from->count; k++) {
        const ew_feature *feature = ew_feature_at(schema, from->first + k);
        if (feature->kind == EW_FEATURE_LEVEL)
            names[levels++] = feature->level ? feature->level : "";
        else if (feature->kind == EW_FEATURE_MISSING)
            from->has_indicator = 1;
        else
            from->value = feature;
    }
    const ew_feature first = ew_whole_feature(schema, from->first);
    if (first.kind == EW_FEATURE_NUMBER)
        from->low = first.low, from->high = first.high;
    if (levels > 0)
        EW_TRY(ew_matcher_new(host, column, names, levels, &from->levels));
    host->release(host, names);
    return EW_OK;
}

ew_status ew_encoder_new(const ew_host *host, const ew_table *table, const ew_schema *schema,
                         ew_encoder **encoder) {
    source *sources = EW_NEW(host, source, schema->feature_count);
    *encoder = EW_NEW(host, ew_encoder, 1);
    if (!sources || !*encoder)
        return EW_FAILED;
    int64_t count = 0;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const char *name = ew_feature_at(schema, j)->column;
        if (j == 0 || strcmp(name, ew_feature_at(schema, j - 1)->column) != 0)
            sources[count++].first = j;
        sources[count - 1].count++;
    }
    for (int64_t s = 0; s < count; s++)
        EW_TRY(bind_source(host, table, schema, &sources[s]));
    **encoder = (ew_encoder){schema, count, sources};
    return EW_OK;
}

static ew_status note_unseen(const ew_host *host, source *from, int64_t row, const char **doubt) {
    if (from->unseen++ == 0)
        from->first_unseen = row;
    if (!doubt || *doubt)
        return EW_OK;
    *doubt =
        ew_format(host, "unseen category '%s' in column '%s'", ew_cell_text(from->column, row).text,
                  ew_excerpt_of(from->column->name).text);
    return *doubt ? EW_OK : EW_FAILED;
}

static ew_status refuse_word(const ew_host *host, const ew_column *column, int64_t row) {
    const char *rest = ew_format(host, ", but it held %s in training; correct or empty the cell",
                                 ew_amounts_text(&column->reading).text);
    return rest ? ew_refuse_cell(host, column, row, rest) : EW_FAILED;
}

static ew_status doubt_far_number(const ew_host *host, const source *from, int64_t row,
                                  const char **doubt) {
    const ew_column *column = from->column;
    const double number = ew_cell_number(column, row),
                 margin = far_share * (from->high - from->low);
    if (!(number < from->low - margin || number > from->high + margin))
        return EW_OK;
    *doubt =
        ew_format(host, "%s in column '%s' is far outside the training range of %s to %s",
                  ew_cell_text(column, row).text, ew_excerpt_of(column->name).text,
                  ew_amount_text(column, from->low).text, ew_amount_text(column, from->high).text);
    return *doubt ? EW_OK : EW_FAILED;
}

static ew_status read_number(const ew_host *host, source *from, int64_t row, double *number,
                             const char **doubt) {
    const ew_column *column = from->column;
    const int flag = from->value->kind == EW_FEATURE_FLAG;
    const double cell = ew_cell(column, row);
    *number = ew_cell_number(column, row);
    if (isinf(*number) && isnan(cell)) {
        *number = ew_truth_of(column->words.items[ew_cell_word(cell)]);
        if (!flag || *number < 0)
            return refuse_word(host, column, row);
    }
    *number -= from->value->origin;
    if (fabs(*number) > FLT_MAX)
        return ew_refuse_cell(host, column, row,
                              ", beyond the limit of 3.4e38; correct it, or use larger units");
    if (flag && *number != 0 && *number != 1 && !isnan(*number))
        return note_unseen(host, from, row, doubt);
    return EW_OK;
}

static void write_features(const ew_schema *schema, const source *from, double number,
                           int64_t level, float *features) {
    const int missing = isnan(number) && level < 0;
    for (int64_t j = from->first; j < from->first + from->count; j++) {
        const ew_feature *feature = ew_feature_at(schema, j);
        if (feature->kind == EW_FEATURE_MISSING)
            features[j] = (float)missing;
        else if (missing)
            features[j] = (float)feature->fill;
        else
            features[j] = (float)(feature->kind == EW_FEATURE_LEVEL ? level-- == 0 : number);
    }
}

/* A category that training never saw is encoded as a missing one. */
static ew_status encode_cell(const ew_host *host, const ew_schema *schema, source *from,
                             int64_t row, float *features, const char **doubt) {
    double number = NAN;
    int64_t level = from->levels ? ew_match(from->levels, row) : -1;
    if (from->value)
        EW_TRY(read_number(host, from, row, &number, doubt));
    const int missing = isnan(number) && level < 0;
    if (missing && !from->value && !ew_cell_is_empty(ew_cell(from->column, row)))
        EW_TRY(note_unseen(host, from, row, doubt));
    else
        from->unflagged_gaps += missing && !from->has_indicator;
    write_features(schema, from, number, level, features);
    return EW_OK;
}

static int is_all_missing(const ew_encoder *encoder, int64_t row) {
    for (int64_t s = 0; s < encoder->count; s++) {
        const source *from = &encoder->sources[s];
        if (from->value ? !isnan(ew_cell_number(from->column, row))
                        : !ew_cell_is_empty(ew_cell(from->column, row)))
            return 0;
    }
    return 1;
}

ew_status ew_encode_row(const ew_host *host, ew_encoder *encoder, int64_t row, float *features,
                        const char **doubt) {
    if (doubt && encoder->count > 1 && is_all_missing(encoder, row))
        *doubt = "every covariate is missing";
    for (int64_t s = 0; s < encoder->count; s++) {
        source *from = &encoder->sources[s];
        const int plain = from->count == 1 && from->value && from->value->kind == EW_FEATURE_NUMBER;
        const double number = plain ? ew_cell(from->column, row) - from->value->origin : NAN;
        if (fabs(number) <= FLT_MAX)
            features[from->first] = (float)number; /* the common case, kept short for speed */
        else
            EW_TRY(encode_cell(host, encoder->schema, from, row, features, doubt));
    }
    for (int64_t s = 0; doubt && !*doubt && s < encoder->count; s++)
        if (encoder->sources[s].low < encoder->sources[s].high)
            EW_TRY(doubt_far_number(host, &encoder->sources[s], row, doubt));
    return EW_OK;
}

void ew_encode_row_leniently(const ew_encoder *encoder, int64_t row, float *features) {
    for (const source *from = encoder->sources; from < encoder->sources + encoder->count; from++) {
        const double number =
            from->value ? ew_cell_number(from->column, row) - from->value->origin : NAN;
        write_features(encoder->schema, from, fabs(number) <= FLT_MAX ? number : NAN,
                       from->levels ? ew_match(from->levels, row) : -1, features);
    }
}

void ew_encoder_report(const ew_host *host, const ew_encoder *encoder, int32_t level,
                       const char *rows) {
    for (int64_t s = 0; s < encoder->count; s++) {
        const source *from = &encoder->sources[s];
        const ew_table *table = from->column->table;
        const ew_excerpt name = ew_excerpt_of(from->column->name);
        if (from->unseen > 0)
            ew_log(host, level,
                   "%s: column '%s' has a value that no training row has in %ld of the %s, first "
                   "on line %ld%s",
                   table->path, name.text, from->unseen, rows,
                   ew_table_line(table, from->first_unseen),
                   from->value ? "" : "; such a category is encoded as a missing one");
        if (from->unflagged_gaps > 0)
            ew_log(host, level,
                   "%s: column '%s' is missing in %ld of the %s but in no training row; its %s in "
                   "training stands in",
                   table->path, name.text, from->unflagged_gaps, rows,
                   from->value && from->value->kind == EW_FEATURE_NUMBER ? "mean"
                                                                         : "commonest value");
    }
}
