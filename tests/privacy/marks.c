#include "marks.h"

#include "store/tensors.h"

#include <ctype.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdlib.h>

enum { OUTCOME = MARKED_COLUMNS - 1, COVARIATES = 3 };
enum { AS_IT_IS, STANDARDISED, TWO_PART_CEILING, LOG_LINK_CEILING, FORM_COUNT };

static double marks[FORM_COUNT][MARKED_COLUMNS][PEOPLE]; /* each column is sorted */

static void derive_forms(int column) {
    double *values = marks[AS_IT_IS][column];
    ew_sort_numbers(values, PEOPLE);
    const ew_sample_mean mean = ew_mean_of(values, PEOPLE);
    for (int i = 0; i < PEOPLE; i++) {
        marks[STANDARDISED][column][i] =
            (values[i] - mean.mean) / (mean.standard_error * sqrt(PEOPLE - 1));
        marks[TWO_PART_CEILING][column][i] = log(values[i]) + 1;
        marks[LOG_LINK_CEILING][column][i] = log(1 + 2 * values[i] / mean.mean);
    }
}

void plant_marks(void) {
    FILE *file = fopen(scratch("people.csv"), "w");
    cr_assert_not_null(file);
    fputs("a,b,c,d,y,t\n", file);
    static uint64_t planted;
    ew_random random = ew_random_from(++planted);
    for (int i = 0; i < PEOPLE; i++) {
        double z[MARKED_COLUMNS];
        for (int j = 0; j < MARKED_COLUMNS; j++)
            z[j] = ew_random_normal(&random);
        const int treated = z[0] + 2 * ew_random_normal(&random) > 0;
        z[OUTCOME] = z[OUTCOME] / 3 + sin(z[0] * z[1]) + z[3] / 2 + treated * z[2];
        for (int j = 0; j < MARKED_COLUMNS; j++) {
            marks[AS_IT_IS][j][i] = (float)(50000 * exp(0.4 * z[j]));
            fprintf(file, "%.17g,", marks[AS_IT_IS][j][i]);
        }
        fprintf(file, "%d\n", treated);
    }
    cr_assert_eq(fclose(file), 0);
    for (int j = 0; j < MARKED_COLUMNS; j++)
        derive_forms(j);
}

/* The mark's rank in its column, or -1 if the number is none. */
static int rank_of_mark(double number, int forms, double relative_error) {
    const double error = relative_error * fabs(number);
    for (int list = 0; list < forms * MARKED_COLUMNS && isfinite(number); list++) {
        const double *sorted = marks[list / MARKED_COLUMNS][list % MARKED_COLUMNS];
        int first = 0;
        for (int step = 256; step > 0; step /= 2)
            first += first + step <= PEOPLE && sorted[first + step - 1] < number - error ? step : 0;
        if (first < PEOPLE && sorted[first] <= number + error)
            return first;
    }
    return -1;
}

int marks_in_text(const char *content) {
    int found = 0;
    while (*content) {
        char *end = (char *)content + 1;
        const double number = isdigit((unsigned char)*content) ? strtod(content, &end) : 0;
        const double half_digit = pow(10, floor(log10(number)) - 5) / 2;
        /* A whole number is a count, or was rounded. */
        if (number != round(number) && rank_of_mark(number, 1, half_digit / number) >= 0) {
            cr_log_warn("%.*s is someone's", (int)(end - content), content);
            found++;
        }
        content = end;
    }
    return found;
}

static void look_at(double number, double relative_error, int *found, int *extremes) {
    const int rank = rank_of_mark(number, FORM_COUNT, relative_error);
    *found += rank >= 0;
    *extremes += rank == 0 || rank == PEOPLE - 1;
}

/* A surface of gp has its inverse length scales, and then its points times those. */
static void look_at_surface(const ew_archive *archive, marks_found *found) {
    static const char name[] = "sampler/fit0/surface.0";
    const int64_t size = archive->count(archive, name), points = size / COVARIATES - 1;
    if (size < 0)
        return;
    double *surface = EW_NEW(test_host(), double, size);
    cr_assert_eq(archive->read(archive, name, EW_F64, size, surface), EW_OK);
    for (int64_t i = 0; i < points * COVARIATES; i++)
        look_at(surface[COVARIATES + i] / surface[i / points], 1e-12, &found->doubles,
                &found->extremes);
}

marks_found marks_in_model(const char *path) {
    size_t size;
    uint64_t header;
    const char *bytes = read_file(path, &size);
    memcpy(&header, bytes, sizeof header);
    marks_found found = {.doubles =
                             marks_in_text(text("%.*s", (int)header, bytes + sizeof header))};
    for (size_t at = sizeof header + header; at + sizeof(double) <= size; at += sizeof(float)) {
        double wide;
        float narrow;
        memcpy(&wide, bytes + at, sizeof wide);
        memcpy(&narrow, bytes + at, sizeof narrow);
        look_at(wide, 1e-12, &found.doubles, &found.extremes);
        look_at(narrow, 0x1p-24, &found.floats, &found.extremes);
    }
    tensor_file *file;
    cr_assert_eq(tensors_read(test_host(), path, &file), EW_OK);
    look_at_surface(tensors_archive(file), &found);
    return found;
}
