#include "noise.h"

#include <elsewise/sdk/regression.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

enum { MOST_COLUMNS = 2000 };

typedef struct {
    const ew_rows *rows;
    const float *outcomes;
    int64_t columns;
} regression;

/* Taking the first row from all keeps a column's digits when it lies far from 0. */
static double fill_row(void *context, int64_t row, double *design, double *target) {
    const regression *model = context;
    const ew_rows one = ew_rows_slice(model->rows, row, 1);
    const int64_t features = one.schema->feature_count;
    design[0] = 1;
    for (int64_t j = 0; j < model->columns; j++)
        design[1 + j] = j < features ? (double)one.covariates[j] - model->rows->covariates[j]
                                     : ew_dummy_of(one.schema, one.treatments, j - features);
    *target = model->outcomes[row];
    return 1;
}

ew_status linear_noise(const ew_host *host, const ew_rows *rows, const float *outcomes,
                       double *deviation) {
    const int64_t columns = rows->schema->feature_count + ew_dummy_count(rows->schema);
    regression model = {rows, outcomes,
                        columns + 1 < rows->count && columns <= MOST_COLUMNS ? columns : 0};
    const ew_regression_problem problem = {rows->count, 1 + model.columns, .row = fill_row, &model};
    double squares;
    int64_t rank;
    EW_TRY(ew_least_squares(host, &problem, &squares, &rank));
    *deviation = sqrt(squares / fmax(rows->count - rank, 1));
    return EW_OK;
}
