/* Each delimiter is tried, with each of the first records as the header. The best reading holds the
 * names that the caller needs, and is as wide as the rows below it. */
#include "table/layout.h"

#include <string.h>

#include "table/number.h"

/* With the wrong delimiter a whole line is one field, which is not worth looking up. */
enum { LONGEST_NAME = 1024 };

typedef struct {
    int64_t line, count, extent, filled;
    int64_t matches;   /* fields that are needed names */
    int64_t first_key; /* numbers the first field's text; -1 if it could not be a row's name */
} shape;

typedef struct {
    const ew_host *host;
    ew_index needed;
    ew_words first_fields;
    int64_t count;
    shape shapes[EW_SAMPLE_RECORDS];
} sample;

static ew_status add_shape(void *context, const ew_record *record) {
    sample *seen = context;
    shape *next = &seen->shapes[seen->count++];
    *next = (shape){record->line, record->count, record->extent, .first_key = -1};
    for (int64_t j = 0; j < record->extent; j++) {
        const char *field = record->fields[j];
        double value;
        int64_t position = EW_ABSENT;
        if (*field && strnlen(field, LONGEST_NAME) < LONGEST_NAME &&
            (seen->count == 1 || !ew_parse_plain_number(field, &value)))
            EW_TRY(ew_index_find(seen->host, &seen->needed, ew_header_name(field, j), &position));
        next->filled += *field != 0;
        next->matches += position != EW_ABSENT;
    }
    if (!strpbrk(record->fields[0], ".,"))
        EW_TRY(ew_words_add(seen->host, &seen->first_fields, record->fields[0], &next->first_key));
    return seen->count == EW_SAMPLE_RECORDS ? EW_CANCELLED : EW_OK;
}

static ew_status take_sample(sample *seen, ew_delimiter delimiter, const char *head, int64_t length,
                             int whole) {
    ew_splitter *splitter = ew_splitter_new(seen->host, NULL, delimiter, add_shape, seen);
    if (!splitter)
        return EW_FAILED;
    seen->count = 0;
    seen->first_fields = (ew_words){0};
    ew_status status = ew_split_text(splitter, head, length);
    if (status == EW_OK && whole)
        status = ew_split_text(splitter, NULL, 0);
    ew_splitter_free(splitter);
    return status == EW_FAILED ? EW_FAILED : EW_OK; /* the real reading reports any flaw */
}

static int64_t usual_width(const sample *seen, int64_t first, int64_t fallback) {
    int64_t width = fallback, most = 0;
    for (int64_t i = first; i < seen->count; i++) {
        int64_t alike = 0;
        for (int64_t k = i; k < seen->count; k++)
            alike += seen->shapes[k].count == seen->shapes[i].count;
        if (alike > most) {
            most = alike;
            width = seen->shapes[i].count;
        }
    }
    return width;
}

/* Whether every row has one field more than the header, and starts with a name of its own. */
static int has_row_names(const sample *seen, int64_t header, char delimiter) {
    const shape *shapes = seen->shapes;
    int64_t full = 0;
    for (int64_t i = header + 1; i < seen->count; i++) {
        if (shapes[i].count != shapes[header].count + 1 ||
            shapes[i].first_key <= (i > header + 1 ? shapes[i - 1].first_key : -1))
            return 0;
        full += shapes[i].extent == shapes[i].count;
    }
    /* In a row or two, the extra field is more likely an unquoted comma. */
    return full > 0 && (delimiter != ',' || seen->count - header > 3);
}

static int rows_fit(const sample *seen, int64_t first, int64_t least, int64_t most) {
    int64_t fitting = 0;
    for (int64_t i = first; i < seen->count; i++)
        fitting += seen->shapes[i].count >= least && seen->shapes[i].extent <= most;
    return 2 * fitting >= seen->count - first;
}

/* Each term outweighs all those after it. */
static int64_t rate_header(const sample *seen, int64_t at, ew_layout *layout) {
    const shape *header = &seen->shapes[at];
    layout->row_width = usual_width(seen, at + 1, header->count);
    layout->row_names = has_row_names(seen, at, layout->delimiter.letter);
    const int fits = rows_fit(seen, at + 1, header->extent, header->count);
    const int plausible = header->matches > 0 || header->extent > 1;
    const int has_rows = at + 1 < seen->count;
    int64_t score = header->matches > 0;
    score = score * 2 + (plausible && has_rows && (fits || layout->row_names));
    score = score * (EW_MOST_FIELDS + 1) + header->matches;
    score = score * 2 + (plausible && fits);
    return score * 2 + (2 * header->filled > header->count);
}

/* Without a header, only a lone cell can be a title. */
static int64_t rate_first_row(const sample *seen, int64_t at, int64_t width, ew_layout *layout) {
    for (int64_t i = 0; i < at; i++)
        if (seen->shapes[i].filled > 1)
            return -1;
    layout->row_width = usual_width(seen, at, width);
    const int several = seen->shapes[at].filled > 1;
    return 2 * rows_fit(seen, at, width, width) + several;
}

/* Where a program has put just one space between fields, two in a row hold an empty field. */
static void check_single_spaces(const sample *seen, ew_layout *layout) {
    const shape *first = seen->shapes, *end = seen->shapes + seen->count;
    while (first < end && first->line < layout->first_line)
        first++;
    if (end - first < 2 || first->filled < first->count)
        return;
    for (const shape *row = first; row < end; row++)
        if (row->count != first->count)
            return;
    *layout = (ew_layout){{.letter = ' '}, layout->first_line, .row_width = first->count};
}

ew_status ew_find_layout(const ew_host *host, const ew_table_request *request, const char *head,
                         int64_t length, int whole, ew_layout *layout) {
    sample seen = {.host = host};
    EW_TRY(ew_index_new(host, request->needed.items, request->needed.count, &seen.needed));
    *layout = (ew_layout){.delimiter = {.letter = ','}, .first_line = 1};
    int64_t best = -1;
    for (const char *letter = ",;\t| "; *letter; letter++) {
        const ew_delimiter delimiter = {*letter, .in_runs = *letter == ' '};
        EW_TRY(take_sample(&seen, delimiter, head, length, whole));
        for (int64_t at = 0; at < seen.count; at++) {
            ew_layout reading = {delimiter, seen.shapes[at].line, 0, 0};
            const int64_t score = request->names.count > 0
                                      ? rate_first_row(&seen, at, request->names.count, &reading)
                                      : rate_header(&seen, at, &reading);
            if (score > best) {
                best = score;
                *layout = reading;
            }
        }
    }
    if (layout->delimiter.in_runs) {
        EW_TRY(take_sample(&seen, (ew_delimiter){.letter = ' '}, head, length, whole));
        check_single_spaces(&seen, layout);
    }
    return EW_OK;
}
