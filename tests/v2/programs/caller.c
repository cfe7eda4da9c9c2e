/* A program on every call of elsewise.h. usage: caller STORED_RESULTS NEW_ROWS.csv NEW_FOLDER */
#include <elsewise/elsewise.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(fact) expect(fact, #fact)

enum { ROWS = 200 };

static const char pipeline[] = "version: 1\n"
                               "dataset: {use: csv, with: {treatment: arm, outcome: score}}\n"
                               "aipw: {outcome: linear, propensity: linear}\n"
                               "models: {mine: linear}\n";

static ew_analysis *analysis;

static void expect(int fact, const char *claim) {
    if (fact)
        return;
    fprintf(stderr, "not so: %s\n%s\n", claim, analysis ? ew_analysis_error(analysis) : "");
    _Exit(1);
}

static const ew_frame_column *column(const ew_frame *frame, const char *name) {
    int64_t j = 0;
    while (j < frame->column_count && strcmp(ew_frame_column_at(frame, j)->name, name) != 0)
        j++;
    expect(j < frame->column_count, name);
    return ew_frame_column_at(frame, j);
}

typedef struct {
    int cancel, notes;
} listener;

static ew_status progress(void *context, const char *stage, double done) {
    EXPECT(stage && done >= 0 && done <= 1);
    return ((listener *)context)->cancel ? EW_CANCELLED : EW_OK;
}

static void message(void *context, int32_t level, const char *text) {
    ((listener *)context)->notes += level == EW_LOG_NOTE && *text;
}

/* The effect is a twentieth of the age. */
static ew_status fit(void) {
    double age[ROWS], score[ROWS];
    const char *arm[ROWS];
    for (int i = 0; i < ROWS; i++) {
        age[i] = 20 + i * 17 % 41;
        arm[i] = i % 2 ? "drug" : "placebo";
        score[i] = age[i] / 10 + i % 2 * age[i] / 20 + i * 7 % 11 / 50.0;
    }
    const ew_frame_column columns[] = {
        {"age", .numbers = age}, {"arm", .texts = arm}, {"score", .numbers = score}};
    return ew_analysis_fit(analysis, pipeline,
                           &(ew_frame){sizeof(ew_frame), sizeof *columns, ROWS, 3, columns});
}

int main(int count, char **words) {
    listener heard = {.cancel = 1};
    analysis = ew_analysis_new(&(ew_setup){sizeof(ew_setup), 2, progress, message, &heard});
    EXPECT(count == 4 && analysis && strchr(ew_version(), '.'));
    EXPECT(fit() == EW_CANCELLED);
    heard.cancel = 0;
    EXPECT(fit() == EW_OK && heard.notes > 0);

    const ew_frame *result;
    EXPECT(ew_analysis_estimate(analysis, &result) == EW_OK);
    int64_t line = 0;
    while (line < result->row_count &&
           strcmp(column(result, "quantity")->texts[line], "effect") != 0)
        line++;
    EXPECT(line < result->row_count && fabs(column(result, "estimate")->numbers[line] - 2) < 0.1);

    EXPECT(ew_analysis_save(analysis, words[3]) == EW_OK);
    EXPECT(ew_analysis_load(analysis, words[3], NULL) == EW_OK);
    const ew_frame_column ages = {"age", .numbers = (const double[]){20, 60}};
    const ew_frame two = {sizeof two, sizeof ages, 2, 1, &ages};
    EXPECT(ew_analysis_predict(analysis, &two, NULL, "{cost: [drug=2], gamma: 2}", &result) ==
           EW_OK);
    EXPECT(fabs(column(result, "effect")->numbers[1] - 3) < 0.2);
    EXPECT(column(result, "bound_low")->numbers[1] < column(result, "effect")->numbers[1]);
    EXPECT(strcmp(column(result, "recommendation")->texts[0], "placebo") == 0);

    EXPECT(ew_analysis_load(analysis, words[1], "absent") == EW_BAD_INPUT);
    EXPECT(strstr(ew_analysis_error(analysis), "xlearner") != NULL);
    EXPECT(ew_analysis_load(analysis, words[1], "auto") == EW_OK);
    EXPECT(ew_analysis_predict(analysis, NULL, words[2], NULL, &result) == EW_OK);
    EXPECT(result->row_count == 4);
    ew_analysis_free(analysis);
    return 0;
}
