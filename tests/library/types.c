/* A frame's columns may state their types. The packages' tests try each of them. */
#include "people.h"
#include "support/support.h"

#include <math.h>

enum { ROWS = 300, AGE = 0, HOUR = 3600 };

static const char pipeline[] = ON_PEOPLE "models: {a: linear}";
static people study;
static ew_typed_column columns[4];

static ew_frame typed_people(void) {
    test_host();
    make_people(&study, ROWS);
    for (int j = 0; j < 4; j++)
        columns[j] = (ew_typed_column){.cells = study.columns[j]};
    return (ew_frame){sizeof(ew_frame), sizeof *columns, ROWS, 4, &columns->cells};
}

static uint64_t predicted(ew_analysis *analysis, const ew_frame *rows) {
    const ew_frame *result;
    cr_assert_eq(ew_analysis_predict(analysis, rows, NULL, NULL, &result), EW_OK, "%s",
                 ew_analysis_error(analysis));
    return frame_hash(result);
}

static ew_analysis *fitted(const ew_frame *rows) {
    ew_analysis *analysis = ew_analysis_new(NULL);
    cr_assert_eq(ew_analysis_fit(analysis, pipeline, rows), EW_OK, "%s",
                 ew_analysis_error(analysis));
    return analysis;
}

Test(types, dates_are_read_by_their_local_clock) {
    const ew_frame frame = typed_people();
    const char *local[ROWS], *with_offset[ROWS], *in_utc[ROWS];
    double seconds[ROWS], offsets[ROWS];
    for (int i = 0; i < ROWS; i++) {
        const int day = i % 28, hour = 2 + i % 11;
        local[i] = text("1970-01-%02d %02d:00", day + 1, hour);
        with_offset[i] = text("%s+02:00", local[i]);
        in_utc[i] = text("1970-01-%02dT%02d:00Z", day + 1, hour - 2);
        seconds[i] = (24 * day + hour - 2) * HOUR;
        offsets[i] = 2 * HOUR;
    }
    const ew_typed_column typed = {
        {"age", .numbers = seconds}, EW_COLUMN_DATES, .utc_offsets = offsets};
    const char **spellings[] = {local, with_offset, in_utc};
    for (int k = 0; k < EW_COUNT(spellings); k++) {
        columns[AGE] = (ew_typed_column){.cells = {"age", .texts = spellings[k]}};
        ew_analysis *analysis = fitted(&frame);
        columns[AGE].cells.texts = local;
        const uint64_t expected = predicted(analysis, &frame);
        columns[AGE].cells.texts = in_utc;
        cr_assert_neq(predicted(analysis, &frame), expected, "%s", spellings[k][0]);
        columns[AGE].cells.texts = with_offset;
        cr_assert_eq(predicted(analysis, &frame), expected, "%s", spellings[k][0]);
        columns[AGE] = typed;
        cr_assert_eq(predicted(analysis, &frame), expected, "%s", spellings[k][0]);
        ew_analysis_free(analysis);
    }
}

static void assert_refused(const ew_frame *frame, const char *message) {
    ew_analysis *analysis = ew_analysis_new(NULL);
    cr_assert_eq(ew_analysis_fit(analysis, pipeline, frame), EW_BAD_INPUT);
    assert_contains(ew_analysis_error(analysis), message);
    ew_analysis_free(analysis);
}

Test(types, a_column_that_cannot_be_read_is_named) {
    const ew_frame frame = typed_people();
    columns[AGE].type = 99;
    assert_refused(&frame, "'age' of the frame has the type 99");
    columns[AGE] = (ew_typed_column){{"age", .texts = study.town}, .type = EW_COLUMN_DATES};
    assert_refused(&frame, "give it numbers");
    columns[AGE] = (ew_typed_column){study.columns[AGE], .problem = "holds maps"};
    assert_refused(&frame, "column 'age' holds maps");

    for (int i = 0; i < ROWS; i++)
        study.age[i] = i == 4 ? INFINITY : i * HOUR;
    for (int type = EW_COLUMN_DATES; type <= EW_COLUMN_TIMES; type++) {
        columns[AGE] = (ew_typed_column){study.columns[AGE], .type = type};
        assert_refused(&frame, "the data:5: column 1, 'age', holds");
    }
}
