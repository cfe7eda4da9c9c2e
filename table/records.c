#include "table/records.h"

#include <csv.h>
#include <elsewise/sdk/memory.h>
#include <string.h>

#include "table/number.h"
#include "table/source.h"
#include "table/words.h"

enum { LONGEST_RECORD = 64 << 20, PARSER_GROWTH = 1 << 16 };

struct ew_splitter {
    const ew_host *host;
    const char *path;
    ew_delimiter delimiter;
    ew_record_sink *sink;
    void *context;
    struct csv_parser parser;
    ew_status status;

    /* The record so far. Its fields lie end to end in `text`. */
    int64_t line, count, extent, blanks, used;
    int quoted_blank;
    char *text, **fields;
    int64_t *starts;
    int64_t text_room, fields_room, starts_room;
};

static ew_status refuse(const ew_splitter *splitter, int64_t field, const char *problem) {
    if (!splitter->path)
        return EW_BAD_INPUT;
    return EW_REFUSE(splitter->host, "%s:%ld: column %ld %s", splitter->path, splitter->line,
                     field + 1, problem);
}

static ew_status refuse_long_field(const ew_splitter *splitter) {
    return refuse(splitter, splitter->count,
                  "holds a field longer than the limit of 1 MiB; shorten it, or close its quote");
}

static ew_status make_room(ew_splitter *splitter) {
    const ew_host *host = splitter->host;
    const int64_t count = splitter->count + 1;
    if (count > EW_MOST_FIELDS)
        return refuse(splitter, splitter->count, "is past the limit of 100,000; remove columns");
    EW_TRY(ew_reserve(host, &splitter->fields, &splitter->fields_room, count, sizeof(char *)));
    return ew_reserve(host, &splitter->starts, &splitter->starts_room, count, sizeof(int64_t));
}

static ew_status add_field(ew_splitter *splitter, const char *field, int64_t length) {
    if (length > EW_LONGEST_FIELD)
        return refuse_long_field(splitter);
    if (splitter->used > LONGEST_RECORD)
        return refuse(splitter, splitter->count,
                      "is past the limit of 64 MiB a row; remove columns");
    if (splitter->count == splitter->starts_room || splitter->count == EW_MOST_FIELDS)
        EW_TRY(make_room(splitter));
    field = ew_trim(field, &length);
    const int64_t start = splitter->used;
    splitter->used += length + 1;
    if (splitter->used > splitter->text_room)
        EW_TRY(
            ew_reserve(splitter->host, &splitter->text, &splitter->text_room, splitter->used, 1));
    *(char *)mempcpy(splitter->text + start, field, length) = 0;
    splitter->starts[splitter->count++] = start;
    if (length > 0)
        splitter->extent = splitter->count;
    return EW_OK;
}

/* libcsv gives NULL for an empty field without quotes. */
static void on_field(void *field, size_t length, void *context) {
    ew_splitter *splitter = context;
    if (splitter->status != EW_OK || (!field && splitter->delimiter.in_runs))
        return;
    splitter->quoted_blank = field && length == 0;
    splitter->status = add_field(splitter, field ? field : "", (int64_t)length);
}

/* Whether the `j`th field, if it were split, would have a number or a missing value in every column
 * where the record has a number. */
static int splits_into_rows(const ew_splitter *splitter, int64_t j) {
    const char ends[] = {splitter->delimiter.letter, '\n', 0};
    int64_t numbers = 0;
    for (const char *at = splitter->fields[j]; *at; j++) {
        char piece[64] = "";
        double value;
        const size_t length = strcspn(at, ends), padding = strspn(at, " ");
        memcpy(piece, at + padding, length - padding < sizeof piece ? length - padding : 0);
        at += length + (at[length] != 0);
        if (!ew_parse_number(splitter->fields[j % splitter->count], &value))
            continue;
        if (!ew_parse_number(piece, &value) && !ew_means_missing(piece))
            return 0;
        numbers += *piece != 0;
    }
    return numbers > 0;
}

/* A stray quote swallows whole rows, up to the next one. Real text of several lines may have a
 * row's worth of delimiters on each, but not its numbers too. */
static ew_status check_quotes(const ew_splitter *splitter) {
    for (int64_t j = 0; !splitter->delimiter.in_runs && j < splitter->count; j++) {
        const char *field = splitter->fields[j];
        const int64_t length = (int64_t)strlen(field), lines = ew_count_byte(field, length, '\n');
        if (lines > 0 && splitter->count > 2 &&
            ew_count_byte(field, length, splitter->delimiter.letter) ==
                lines * (splitter->count - 1) &&
            splits_into_rows(splitter, j))
            return refuse(splitter, j, "opens a quote that takes in the rows below; close it");
    }
    return EW_OK;
}

static ew_status end_record(ew_splitter *splitter) {
    for (int64_t j = 0; j < splitter->count; j++)
        splitter->fields[j] = splitter->text + splitter->starts[j];
    const int64_t breaks = splitter->used ? ew_count_byte(splitter->text, splitter->used, '\n') : 0;
    if (breaks > 0)
        EW_TRY(check_quotes(splitter));
    const ew_record record = {splitter->line, splitter->count, splitter->extent, splitter->blanks,
                              .fields = splitter->fields};
    const int blank = record.extent == 0 && !(record.count == 1 && splitter->quoted_blank);
    splitter->blanks = blank ? splitter->blanks + 1 : 0;
    splitter->line += 1 + breaks;
    splitter->count = splitter->extent = splitter->used = 0;
    return blank ? EW_OK : splitter->sink(splitter->context, &record);
}

static void on_record(int terminator, void *context) {
    (void)terminator;
    ew_splitter *splitter = context;
    if (splitter->status == EW_OK)
        splitter->status = end_record(splitter);
}

ew_splitter *ew_splitter_new(const ew_host *host, const char *path, ew_delimiter delimiter,
                             ew_record_sink *sink, void *context) {
    ew_splitter *splitter = EW_NEW(host, ew_splitter, 1);
    if (!splitter)
        return NULL;
    *splitter = (ew_splitter){host, path, delimiter, sink, context, .line = 1};
    csv_init(&splitter->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&splitter->parser, delimiter.letter);
    csv_set_blk_size(&splitter->parser, PARSER_GROWTH);
    return splitter;
}

void ew_splitter_free(ew_splitter *splitter) {
    if (!splitter)
        return;
    const ew_host *host = splitter->host;
    csv_free(&splitter->parser);
    host->release(host, splitter->text);
    host->release(host, splitter->fields);
    host->release(host, splitter->starts);
    host->release(host, splitter);
}

static ew_status finish(ew_splitter *splitter) {
    struct csv_parser *parser = &splitter->parser;

    /* Strict only now: 5'11" is a fair field, but a quote that never closes is not. */
    csv_set_opts(parser, csv_get_opts(parser) | CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, on_field, on_record, splitter) != 0)
        return refuse(splitter, splitter->count, "opens a quote that never closes; close it");
    return splitter->status;
}

ew_status ew_split_text(ew_splitter *splitter, const char *text, int64_t length) {
    if (length == 0)
        return finish(splitter);
    struct csv_parser *parser = &splitter->parser;
    if (csv_parse(parser, text, length, on_field, on_record, splitter) != (size_t)length &&
        splitter->status == EW_OK)
        return EW_FAIL(splitter->host, "out of memory while splitting a table into fields");
    EW_TRY(splitter->status);
    if (csv_get_buffer_size(parser) > EW_LONGEST_FIELD + 2 * PARSER_GROWTH)
        return refuse_long_field(splitter);
    return EW_OK;
}
