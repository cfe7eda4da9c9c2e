#include "table/frame.h"

#include <elsewise/frame.h>

#include "basics/text.h"

static const char *trimmed(const ew_host *host, const char *text) {
    int64_t length = (int64_t)strlen(text);
    text = ew_trim(text, &length);
    return text[length] ? ew_format(host, "%.*s", (int)length, text) : text;
}

static ew_status fill_row(const ew_host *host, const ew_frame *frame, int64_t row,
                          const char **fields, double *numbers) {
    for (int64_t j = 0; j < frame->column_count; j++) {
        const ew_frame_column *column = ew_frame_column_at(frame, j);
        numbers[j] = column->numbers ? column->numbers[row] : NAN;
        if (column->numbers)
            fields[j] = isnan(numbers[j]) ? "" : isinf(numbers[j]) ? "inf" : NULL;
        else if (!(fields[j] = trimmed(host, column->texts[row] ? column->texts[row] : "")))
            return EW_FAILED;
    }
    return EW_OK;
}

ew_status ew_read_frame(const ew_host *host, ew_table *table, ew_record_sink *sink, void *context) {
    const ew_frame *frame = host->extension(host, EW_HOST_FRAME);
    if (!frame)
        return EW_REFUSE(host, "there are no rows to read; give a file or a frame");
    const char **fields = EW_NEW(host, const char *, frame->column_count);
    double *numbers = EW_NEW(host, double, frame->column_count);
    if (!fields || !numbers)
        return EW_FAILED;
    for (int64_t j = 0; j < frame->column_count; j++)
        fields[j] = ew_frame_column_at(frame, j)->name;
    ew_record record = {
        .count = frame->column_count, .fields = (char *const *)fields, .numbers = numbers};
    EW_TRY(sink(context, &record));
    while (table->row_count < frame->row_count) {
        EW_TRY(fill_row(host, frame, record.line++, fields, numbers));
        EW_TRY(sink(context, &record));
    }
    return EW_OK;
}
