#include "table/statistics_file.h"

#include <elsewise/sdk/memory.h>
#include <readstat.h>
#include <stdlib.h>
#include <strings.h>

#include "table/decoder.h"
#include "table/extent.h"

enum { SECONDS_A_DAY = 86400, DAYS_FROM_1960 = 3653, DAYS_FROM_1582 = 141428 };
enum { ROWS_BETWEEN_REPORTS = 1024, TEXTS_REMEMBERED = 1 << 16 };

/* How a program stores a date: its display formats start with one of `prefixes`. */
typedef struct {
    const char *prefixes;
    double ticks_a_day, days_to_1970;
} date_storage;

static const date_storage stata_dates[] = {{"%tc|%-tc", 1000.0 * SECONDS_A_DAY, DAYS_FROM_1960},
                                           {"%td|%-td|%d|%-d", 1, DAYS_FROM_1960},
                                           {0}};
static const date_storage spss_dates[] = {
    {"date|adate|edate|jdate|sdate|ymdhms|moyr|qyr|wkyr", SECONDS_A_DAY, DAYS_FROM_1582}, {0}};
static const date_storage sas_dates[] = {
    {"datetime|dateampm|e8601dt|b8601dt|is8601dt", SECONDS_A_DAY, DAYS_FROM_1960},
    {"date|ddmmyy|mmddyy|yymmdd|monyy|weekdat|worddat|e8601da|b8601da|is8601da", 1, DAYS_FROM_1960},
    {0}};

typedef struct {
    const char *ending, *program;
    readstat_error_t (*parse)(readstat_parser_t *parser, const char *path, void *context);
    const date_storage *dates;
    ew_extent_finder *find_extent; /* NULL where ReadStat needs no help */
} file_format;

static const file_format formats[] = {
    {".dta", "Stata", readstat_parse_dta, stata_dates, NULL},
    {".sav", "SPSS", readstat_parse_sav, spss_dates, ew_spss_extent},
    {".zsav", "SPSS", readstat_parse_sav, spss_dates, ew_spss_extent},
    {".sas7bdat", "SAS", readstat_parse_sas7bdat, sas_dates, ew_sas_extent},
    {".xpt", "SAS transport", readstat_parse_xport, sas_dates, ew_transport_extent},
};

typedef struct {
    const char *label;
    int64_t label_set; /* -1 for none */
    const date_storage *date;
    int is_single, is_weight;
    ew_words codes_seen, labels_seen; /* in a treatment whose codes are text */
    char *text;                       /* of its cell in the row so far */
    int64_t text_room;
} variable;

typedef struct {
    ew_value_label label;
    int64_t set;
} set_member;

typedef struct {
    const ew_host *host;
    ew_table *table;
    const file_format *format;
    ew_record_sink *sink;
    void *context;
    ew_status status;

    ew_extent extent;
    int64_t count, next;         /* of the variables; `next` is the one whose value is due */
    int64_t rows, rows_promised; /* with any that were deleted */
    variable *variables;
    char **fields;
    double *numbers;
    ew_words set_names;
    set_member *members;
    int64_t member_count, member_room;

    ew_words text_codes;      /* each as "SET CODE" */
    const char **text_labels; /* by their numbers */
    char *key;
    int64_t text_label_room, key_room;

    ew_decoder *decoder;
    ew_words raw_texts;
    const char **texts; /* the same, decoded */
    int64_t text_room;
} parsing;

static const file_format *format_of(const char *path) {
    const char *ending = strrchr(path, '.');
    for (int64_t k = 0; ending && k < EW_COUNT(formats); k++)
        if (strcasecmp(ending, formats[k].ending) == 0)
            return &formats[k];
    return NULL;
}

int ew_is_statistics_file(const char *path) {
    return format_of(path) != NULL;
}

static ew_status refuse(const parsing *in, const char *cause) {
    return EW_REFUSE(in->host,
                     "%s is cut short or damaged, or is no %s file (%s); copy or save it again",
                     in->table->path, in->format->program, cause);
}

static ew_status refuse_text(const parsing *in, const char *encoding) {
    return EW_REFUSE(in->host,
                     "%s holds text that is not in %s; set `encoding`, or save it again from %s "
                     "in UTF-8",
                     in->table->path, encoding, in->format->program);
}

/* Each text may have its own encoding. Finding that is slow, so the first ones, which include the
 * levels of categories, are remembered. The new text lasts until the next call. */
static ew_status decode(parsing *in, const char **text) {
    const char *raw = *text ? *text : "";
    int64_t known = ew_words_find(&in->raw_texts, raw);
    if (known >= 0) {
        *text = in->texts[known];
        return EW_OK;
    }
    ew_decoded decoded;
    EW_TRY(ew_decode(in->decoder, raw, (int64_t)strlen(raw), 1, &decoded));
    if (decoded.broken)
        return refuse_text(in, decoded.broken);
    *text = decoded.text;
    if (in->raw_texts.count == TEXTS_REMEMBERED)
        return EW_OK;
    EW_TRY(ew_words_add(in->host, &in->raw_texts, raw, &known));
    EW_TRY(ew_reserve(in->host, &in->texts, &in->text_room, known + 1, sizeof *text));
    in->texts[known] = ew_format(in->host, "%s", *text);
    return in->texts[known] ? EW_OK : EW_FAILED;
}

static const date_storage *date_storage_of(const date_storage *storage, const char *display) {
    for (; display && storage->prefixes; storage++)
        for (const char *prefix = storage->prefixes; *prefix; prefix += *prefix == '|') {
            const size_t length = strcspn(prefix, "|");
            if (strncasecmp(display, prefix, length) == 0)
                return storage;
            prefix += length;
        }
    return NULL;
}

static ew_status take_size(parsing *in, readstat_metadata_t *metadata) {
    in->count = readstat_get_var_count(metadata);
    in->rows_promised = readstat_get_row_count(metadata);
    if (in->rows_promised < 0)
        in->rows_promised = in->extent.rows;
    if (in->rows_promised != in->extent.rows) /* a later ReadStat leaves them out itself */
        in->extent.deleted = NULL;
    if (in->count < 1 || in->count > EW_MOST_FIELDS)
        return refuse(in, "it has no variables, or over 100,000");
    in->variables = EW_NEW(in->host, variable, in->count);
    in->fields = EW_NEW(in->host, char *, in->count);
    in->numbers = EW_NEW(in->host, double, in->count);
    return in->variables && in->fields && in->numbers ? EW_OK : EW_FAILED;
}

static ew_status set_text(parsing *in, const char *text) {
    variable *to = &in->variables[in->next];
    int64_t length = (int64_t)strlen(text);
    text = ew_trim(text, &length);
    EW_TRY(ew_reserve(in->host, &to->text, &to->text_room, length + 1, 1));
    in->fields[in->next] = memcpy(to->text, text, length);
    to->text[length] = 0;
    return EW_OK;
}

static ew_status give_record(const parsing *in, int64_t line) {
    return in->sink(in->context, &(ew_record){line, in->count, in->count, .fields = in->fields,
                                              .numbers = in->numbers});
}

static ew_status end_row(parsing *in) {
    const int64_t row = in->rows++;
    in->next = 0;
    if (in->rows % ROWS_BETWEEN_REPORTS == 0)
        EW_TRY(in->host->progress(
            in->host, in->rows_promised > 0 ? (double)in->rows / in->rows_promised : NAN));
    const int deleted = in->extent.deleted && row < in->extent.rows && in->extent.deleted[row];
    return deleted ? EW_OK : give_record(in, in->table->row_count + 1);
}

/* The names wait for the first row, since the file names its weight after them. */
static ew_status end_names(parsing *in) {
    if (in->next < in->count || in->count == 0)
        return refuse(in, "it has fewer variables than it says");
    in->next = 0;
    EW_TRY(give_record(in, 0));
    if (!in->table->columns)
        return EW_FAIL(in->host, "%s: its columns were not made", in->table->path);
    for (int64_t j = 0; j < in->count; j++)
        in->table->columns[j].is_single = in->variables[j].is_single;
    return EW_OK;
}

static ew_status take_variable(parsing *in, readstat_variable_t *about, const char *label_set) {
    if (in->next >= in->count || in->table->columns)
        return refuse(in, "it has more variables than it says");
    variable *made = &in->variables[in->next];
    const char *name = readstat_variable_get_name(about),
               *label = readstat_variable_get_label(about);
    made->is_single = readstat_variable_get_type(about) == READSTAT_TYPE_FLOAT;
    made->date = date_storage_of(in->format->dates, readstat_variable_get_format(about));
    made->label_set = -1;
    if (label_set)
        EW_TRY(ew_words_add(in->host, &in->set_names, label_set, &made->label_set));
    EW_TRY(decode(in, &label));
    if (*label && !(made->label = ew_format(in->host, "%s", label)))
        return EW_FAILED;
    EW_TRY(decode(in, &name));
    EW_TRY(set_text(in, name));
    in->next++;
    return EW_OK;
}

static ew_status take_weight(parsing *in, const readstat_variable_t *about) {
    const int64_t j = readstat_variable_get_index(about);
    if (j < 0 || j >= in->next || in->table->columns)
        return refuse(in, "its weight is none of its variables");
    in->variables[j].is_weight = 1;
    in->table->weights = ew_format(in->host, "%s", in->fields[j]);
    return in->table->weights ? EW_OK : EW_FAILED;
}

static ew_status spell_key(parsing *in, int64_t set, const char *code) {
    EW_TRY(ew_reserve(in->host, &in->key, &in->key_room, (int64_t)strlen(code) + 24, 1));
    snprintf(in->key, in->key_room, "%ld %s", (long)set, code);
    return EW_OK;
}

/* The cell keeps only the label, so two codes that share one would become one arm. */
static ew_status check_arm(parsing *in, int64_t code) {
    const ew_column *column = &in->table->columns[in->next];
    variable *of = &in->variables[in->next];
    const char *label = in->text_labels[code];
    if (!column->role || strcmp(column->role, "treatment") != 0 || ew_means_missing(label) ||
        ew_means_no_answer(label))
        return EW_OK;
    int64_t ignored;
    EW_TRY(ew_words_add(in->host, &of->codes_seen, in->key, &ignored));
    EW_TRY(ew_words_add(in->host, &of->labels_seen, label, &ignored));
    if (of->codes_seen.count == of->labels_seen.count)
        return EW_OK;
    return EW_REFUSE(in->host,
                     "%s: the treatment '%s' has two codes with the label '%s'; give each its own "
                     "label, or recode them as one",
                     in->table->path, ew_excerpt_of(column->name).text, ew_excerpt_of(label).text);
}

/* Only SPSS labels text, and its labels come before its rows. */
static ew_status set_labelled_text(parsing *in, const char *code) {
    const int64_t set = in->variables[in->next].label_set;
    if (in->table->columns[in->next].storage == EW_SKIPPED)
        return set_text(in, code ? code : "");
    EW_TRY(decode(in, &code));
    if (set < 0)
        return set_text(in, code);
    EW_TRY(spell_key(in, set, code));
    const int64_t found = ew_words_find(&in->text_codes, in->key);
    if (found < 0)
        return set_text(in, code);
    EW_TRY(check_arm(in, found));
    return set_text(in, in->text_labels[found]);
}

static ew_status add_text_label(parsing *in, int64_t set, const char *code, const char *label) {
    int64_t number;
    EW_TRY(decode(in, &code));
    EW_TRY(spell_key(in, set, code));
    EW_TRY(ew_words_add(in->host, &in->text_codes, in->key, &number));
    EW_TRY(ew_reserve(in->host, &in->text_labels, &in->text_label_room, number + 1, sizeof label));
    in->text_labels[number] = label;
    return EW_OK;
}

static ew_status take_value(parsing *in, readstat_variable_t *about, readstat_value_t value) {
    if (!in->table->columns)
        EW_TRY(end_names(in));
    if (readstat_variable_get_index(about) != in->next)
        return refuse(in, "a row lacks a value");
    const variable *of = &in->variables[in->next];
    const date_storage *date = of->date;
    const int is_text = readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING;
    const double number = is_text         ? 0
                          : of->is_single ? ew_widen(readstat_float_value(value))
                                          : readstat_double_value(value);
    const int missing = readstat_value_is_missing(value, about) || !isfinite(number);
    in->fields[in->next] = NULL;
    in->numbers[in->next] = number;
    if (of->is_weight && (missing || number < 0))
        in->numbers[in->next] = 0; /* SPSS leaves such a row out */
    else if (missing)
        EW_TRY(set_text(in, ""));
    else if (is_text)
        EW_TRY(set_labelled_text(in, readstat_string_value(value)));
    else if (date) {
        const ew_date_text spelt = ew_spell_date(number / date->ticks_a_day - date->days_to_1970);
        EW_TRY(*spelt.text ? set_text(in, spelt.text) : EW_OK);
    }
    return ++in->next < in->count ? EW_OK : end_row(in);
}

static ew_status take_label(parsing *in, const char *set, readstat_value_t code, const char *text) {
    EW_TRY(decode(in, &text));
    int64_t length = (int64_t)strlen(text);
    text = ew_trim(text, &length);
    if (!set || length == 0)
        return EW_OK;
    set_member member = {
        .label = {readstat_double_value(code), ew_format(in->host, "%.*s", (int)length, text)}};
    EW_TRY(member.label.text ? ew_words_add(in->host, &in->set_names, set, &member.set)
                             : EW_FAILED);
    if (readstat_value_type_class(code) == READSTAT_TYPE_CLASS_STRING)
        return add_text_label(in, member.set, readstat_string_value(code), member.label.text);
    EW_TRY(
        ew_reserve(in->host, &in->members, &in->member_room, in->member_count + 1, sizeof member));
    if (!isnan(member.label.code))
        in->members[in->member_count++] = member;
    return EW_OK;
}

static int proceed(void *context, ew_status status) {
    ((parsing *)context)->status = status;
    return status == EW_OK ? READSTAT_HANDLER_OK : READSTAT_HANDLER_ABORT;
}

static int on_metadata(readstat_metadata_t *metadata, void *context) {
    return proceed(context, take_size(context, metadata));
}

static int on_variable(int index, readstat_variable_t *about, const char *labels, void *context) {
    (void)index;
    return proceed(context, take_variable(context, about, labels));
}

static int on_weight(readstat_variable_t *about, void *context) {
    return proceed(context, take_weight(context, about));
}

static int on_value(int row, readstat_variable_t *about, readstat_value_t value, void *context) {
    (void)row;
    return proceed(context, take_value(context, about, value));
}

static int on_label(const char *set, readstat_value_t code, const char *text, void *context) {
    return proceed(context, take_label(context, set, code, text));
}

static int by_set_and_code(const void *first, const void *second) {
    const set_member *a = first, *b = second;
    if (a->set != b->set)
        return a->set > b->set ? 1 : -1;
    return (a->label.code > b->label.code) - (a->label.code < b->label.code);
}

static ew_status attach_labels(const parsing *in, ew_table *table) {
    ew_value_label *labels = EW_NEW(in->host, ew_value_label, in->member_count);
    int64_t *starts = EW_NEW(in->host, int64_t, in->set_names.count + 1);
    if (!labels || !starts)
        return EW_FAILED;
    if (in->member_count > 0)
        qsort(in->members, in->member_count, sizeof *in->members, by_set_and_code);
    for (int64_t k = 0; k < in->member_count; k++) {
        labels[k] = in->members[k].label;
        starts[in->members[k].set + 1]++;
    }
    for (int64_t set = 0; set < in->set_names.count; set++)
        starts[set + 1] += starts[set];
    for (int64_t j = 0; j < table->column_count; j++) {
        const int64_t set = in->variables[j].label_set;
        table->columns[j].description = in->variables[j].label;
        table->columns[j].labels = set < 0 ? NULL : labels + starts[set];
        table->columns[j].label_count = set < 0 ? 0 : starts[set + 1] - starts[set];
    }
    return EW_OK;
}

static ew_status parse(parsing *in, const char *encoding) {
    EW_TRY(ew_decoder_open(in->host, in->table->path, encoding, &in->decoder));
    readstat_parser_t *parser = readstat_parser_init();
    if (!parser)
        return EW_FAIL(in->host, "out of memory while opening %s", in->table->path);
    readstat_set_metadata_handler(parser, on_metadata);
    readstat_set_variable_handler(parser, on_variable);
    readstat_set_fweight_handler(parser, on_weight);
    readstat_set_value_handler(parser, on_value);
    readstat_set_value_label_handler(parser, on_label);
    if (in->extent.is_unstated) /* else it reads none */
        readstat_set_row_limit(parser, in->extent.rows);

    /* ReadStat converts only from an encoding that the file states, and Stata's files state none.
     */
    if (encoding || in->format->parse == readstat_parse_dta)
        readstat_set_handler_character_encoding(parser, NULL);
    const readstat_error_t error = in->format->parse(parser, in->table->path, in);
    readstat_parser_free(parser);
    EW_TRY(in->status);
    if (error == READSTAT_ERROR_CONVERT_BAD_STRING)
        return refuse_text(in, "the encoding that it states");
    if (error != READSTAT_OK)
        return refuse(in, readstat_error_message(error));
    if (!in->table->columns)
        EW_TRY(end_names(in));
    if (in->next != 0 || in->rows < in->rows_promised)
        return refuse(in, "it has fewer rows than it says");
    return attach_labels(in, in->table);
}

ew_status ew_read_statistics_file(const ew_host *host, ew_table *table, const char *encoding,
                                  ew_record_sink *sink, void *context) {
    parsing in = {host, table, format_of(table->path), sink, .context = context};
    if (!in.format)
        return EW_FAIL(host, "%s is not named as a Stata, SPSS or SAS file", table->path);
    EW_TRY(ew_find_extent(host, table->path, in.format->find_extent, &in.extent));
    const ew_status status = in.extent.flaw ? refuse(&in, in.extent.flaw) : parse(&in, encoding);
    ew_decoder_close(in.decoder);
    return status;
}
