/* Calling Elsewise from your own program: fit to rows in memory, then estimate and predict.
 *
 *     cc embed.c $(pkg-config --cflags --libs libelsewise) -lm -o embed && ./embed
 */
#include <elsewise/elsewise.h>

#include <math.h>
#include <stdio.h>

enum { ROWS = 2000 };

static const char pipeline[] =
    "version: 1\n"
    "dataset: {use: csv, with: {treatment: course, control: none, outcome: wage}}\n"
    "models: {mine: linear}\n";

/* Evenly spread from 0 to 1, in an order that looks random. */
static double scatter(int row, double step) {
    return fmod(row * step, 1);
}

static void print_frame(const ew_frame *frame) {
    for (int64_t row = -1; row < frame->row_count; row++) {
        for (int64_t j = 0; j < frame->column_count; j++) {
            const ew_frame_column *column = ew_frame_column_at(frame, j);
            const char *text = row < 0 ? column->name : column->texts ? column->texts[row] : NULL;
            if (row >= 0 && column->numbers)
                printf("%s%.3g", j ? "\t" : "", column->numbers[row]);
            else
                printf("%s%s", j ? "\t" : "", text ? text : "");
        }
        putchar('\n');
    }
}

static void print_message(void *context, int32_t level, const char *text) {
    fprintf(context, "%s: %s\n", level == EW_LOG_WARNING ? "warning" : "note", text);
}

/* Older people take the course more often, and gain more from it: 1 at 20, and 3 at 60. */
static ew_status fit(ew_analysis *analysis) {
    double age[ROWS], wage[ROWS];
    const char *course[ROWS];
    for (int i = 0; i < ROWS; i++) {
        age[i] = 20 + 40 * scatter(i, sqrt(2));
        const int taken = scatter(i, sqrt(3)) < age[i] / 80;
        course[i] = taken ? "taken" : "none";
        wage[i] = age[i] / 4 + taken * age[i] / 20 + 2 * scatter(i, sqrt(5));
    }
    const ew_frame_column columns[] = {
        {"age", .numbers = age}, {"course", .texts = course}, {"wage", .numbers = wage}};
    const ew_frame people = {sizeof people, sizeof *columns, ROWS, EW_COUNT(columns), columns};
    return ew_analysis_fit(analysis, pipeline, &people);
}

static ew_status analyse(ew_analysis *analysis) {
    const ew_frame *result;
    EW_TRY(fit(analysis));
    EW_TRY(ew_analysis_estimate(analysis, &result));
    print_frame(result);

    const ew_frame_column ages = {"age", .numbers = (const double[]){20, 60}};
    const ew_frame two_more = {sizeof two_more, sizeof ages, 2, 1, &ages};
    EW_TRY(ew_analysis_predict(analysis, &two_more, NULL, NULL, &result));
    print_frame(result);
    return EW_OK;
}

int main(void) {
    const ew_setup setup = {sizeof setup, .message = print_message, .context = stderr};
    ew_analysis *analysis = ew_analysis_new(&setup);
    if (!analysis)
        return 1;
    const ew_status status = analyse(analysis);
    if (status != EW_OK)
        fprintf(stderr, "error: %s\n", ew_analysis_error(analysis));
    ew_analysis_free(analysis);
    return status;
}
