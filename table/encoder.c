#include "table/encoder.h"

#include <elsewise/sdk/memory.h>
#include <float.h>

#include "table/cycles.h"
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
    int64_t rare_level; /* that stands for any other, or -1 */
    int64_t unseen, first_unseen, unflagged_missing;
} source;

/* A feature that is worked out from a source, if the model has one for it. */
typedef struct {
    const ew_feature *feature;
    int64_t place;
    const source *from;
} derived;

struct ew_encoder {
    const ew_schema *schema;
    int64_t count, derived_count;
    source *sources;
    derived *derived;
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
    from->rare_level = -1;
    for (int64_t k = 0; k < from->count; k++) {
        const ew_feature *feature = ew_feature_at(schema, from->first + k);
        if (feature->derivation == EW_DERIVED_RARE_LEVELS)
            from->rare_level = levels;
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
    ew_encoder *made = *encoder = EW_NEW(host, ew_encoder, 1);
    if (!made)
        return EW_FAILED;
    *made = (ew_encoder){schema, .sources = EW_NEW(host, source, schema->feature_count),
                         .derived = EW_NEW(host, derived, schema->feature_count)};
    if (!made->sources || !made->derived)
        return EW_FAILED;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(schema, j);
        if (ew_is_worked_out(feature)) {
            made->derived[made->derived_count++] = (derived){feature, .place = j};
            continue;
        }
        if (made->count == 0 ||
            strcmp(feature->column, ew_feature_at(schema, j - 1)->column) != 0 ||
            ew_is_worked_out(ew_feature_at(schema, j - 1)))
            made->sources[made->count++].first = j;
        made->sources[made->count - 1].count++;
    }
    for (source *from = made->sources; from < made->sources + made->count; from++) {
        EW_TRY(bind_source(host, table, schema, from));
        for (derived *one = made->derived; one < made->derived + made->derived_count; one++)
            if (one->feature->source &&
                strcmp(one->feature->source, ew_feature_at(schema, from->first)->column) == 0)
                one->from = from;
    }
    return EW_OK;
}

static void work_out_features(const ew_encoder *encoder, int64_t row, float *features) {
    for (const derived *one = encoder->derived; one < encoder->derived + encoder->derived_count;
         one++) {
        const ew_feature *feature = one->feature;
        const int64_t level =
            one->from && one->from->levels ? ew_match(one->from->levels, row) : -1;
        double value = NAN;
        if (feature->derivation == EW_DERIVED_GROUP_MEAN)
            value =
                level >= 0 && level < feature->parameter_count ? feature->parameters[level] : NAN;
        else if (one->from && feature->parameter_count == 2)
            value = ew_phase_of(ew_cell_number(one->from->column, row),
                                (ew_clock){feature->parameters[0], feature->parameters[1]},
                                feature->derivation);
        features[one->place] = (float)(isfinite(value) ? value : feature->fill);
    }
}

static ew_status note_unseen(const ew_host *host, source *from, int64_t row, const char **doubt) {
    if ((doubt || from->rare_level < 0) && from->unseen++ == 0)
        from->first_unseen = row;
    if (!doubt || *doubt)
        return EW_OK;
    *doubt = ew_format(
        host, "%s category '%s' in column '%s'", from->rare_level < 0 ? "unseen" : "rare or unseen",
        ew_cell_text(from->column, row).text, ew_excerpt_of(from->column->name).text);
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

/* A level without a feature is encoded as a rare one or, if there are none, as a missing one. */
static ew_status encode_cell(const ew_host *host, const ew_schema *schema, source *from,
                             int64_t row, float *features, const char **doubt) {
    double number = NAN;
    int64_t level = from->levels ? ew_match(from->levels, row) : -1;
    if (from->value)
        EW_TRY(read_number(host, from, row, &number, doubt));
    const int missing = isnan(number) && level < 0;
    if (missing && !from->value && !ew_cell_is_empty(ew_cell(from->column, row))) {
        EW_TRY(note_unseen(host, from, row, doubt));
        level = from->rare_level;
    } else {
        from->unflagged_missing += missing && !from->has_indicator;
    }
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
    work_out_features(encoder, row, features);
    for (int64_t s = 0; doubt && !*doubt && s < encoder->count; s++)
        if (encoder->sources[s].low < encoder->sources[s].high)
            EW_TRY(doubt_far_number(host, &encoder->sources[s], row, doubt));
    return EW_OK;
}

void ew_encode_row_leniently(const ew_encoder *encoder, int64_t row, float *features) {
    for (const source *from = encoder->sources; from < encoder->sources + encoder->count; from++) {
        const double number =
            from->value ? ew_cell_number(from->column, row) - from->value->origin : NAN;
        int64_t level = from->levels ? ew_match(from->levels, row) : -1;
        if (level < 0 && !ew_cell_is_empty(ew_cell(from->column, row)))
            level = from->rare_level;
        write_features(encoder->schema, from, fabs(number) <= FLT_MAX ? number : NAN, level,
                       features);
    }
    work_out_features(encoder, row, features);
}

void ew_encoder_report(const ew_host *host, const ew_encoder *encoder, int32_t level,
                       const char *rows) {
    for (int64_t s = 0; s < encoder->count; s++) {
        const source *from = &encoder->sources[s];
        const ew_table *table = from->column->table;
        const ew_excerpt name = ew_excerpt_of(from->column->name);
        if (from->unseen > 0)
            ew_log(host, level,
                   "%s: column '%s' has a value that training saw seldom or never in %ld of the "
                   "%s, first on line %ld%s",
                   table->path, name.text, from->unseen, rows,
                   ew_table_line(table, from->first_unseen),
                   from->value || from->rare_level >= 0
                       ? ""
                       : "; such a category is encoded as a missing one");
        if (from->unflagged_missing > 0)
            ew_log(host, level,
                   "%s: column '%s' is missing in %ld of the %s but in no training row; its %s in "
                   "training stands in",
                   table->path, name.text, from->unflagged_missing, rows,
                   from->value && from->value->kind == EW_FEATURE_NUMBER ? "mean"
                                                                         : "commonest value");
    }
}
