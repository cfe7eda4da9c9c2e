#include "noise.h"

#include <cblas.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

enum { BLOCK = 256, MOST_COLUMNS = 2000 };

/* The upper triangle of the products of an intercept, `size - 2` columns and the outcome. Taking
 * the first row from all keeps a column's digits when it lies far from 0. */
static ew_status cross_products(const ew_host *host, const ew_rows *rows, const float *outcomes,
                                int64_t size, double *products) {
    const ew_schema *schema = rows->schema;
    const int64_t features = schema->feature_count;
    double *block = EW_NEW(host, double, BLOCK *size);
    float *dummies = EW_NEW(host, float, ew_dummy_count(schema));
    if (!block || !dummies)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++) {
        double *row = block + i % BLOCK * size;
        ew_dummy_code(schema, rows->treatments + i * ew_treatment_width(schema), dummies);
        row[0] = 1;
        for (int64_t j = 0; j < size - 2; j++)
            row[1 + j] = j < features
                             ? (double)rows->covariates[i * features + j] - rows->covariates[j]
                             : dummies[j - features];
        row[size - 1] = outcomes[i];
        if ((i + 1) % BLOCK == 0 || i + 1 == rows->count)
            cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)size, (int)(i % BLOCK + 1), 1,
                        block, (int)size, 1, products, (int)size);
    }
    host->release(host, block);
    return EW_OK;
}

ew_status linear_noise(const ew_host *host, const ew_rows *rows, const float *outcomes,
                       double *deviation) {
    const int64_t columns = rows->schema->feature_count + ew_dummy_count(rows->schema);
    const int64_t size = 2 + (columns + 1 < rows->count && columns <= MOST_COLUMNS ? columns : 0);
    double *products = EW_NEW(host, double, size *(size + 1));
    if (!products)
        return EW_FAILED;
    EW_TRY(cross_products(host, rows, outcomes, size, products));

    /* Elimination leaves the residual sum of squares in the corner. It passes over a column that
     * the earlier ones explain, such as a category's last level. */
    double *squares = products + size * size;
    cblas_dcopy((int)size, products, (int)size + 1, squares, 1);
    int64_t rank = 0;
    for (int64_t j = 0; j < size - 1; j++) {
        double *pivot = products + j * (size + 1);
        if (*pivot <= 1e-10 * squares[j])
            continue;
        cblas_dsyr(CblasRowMajor, CblasUpper, (int)(size - 1 - j), -1 / *pivot, pivot + 1, 1,
                   pivot + size + 1, (int)size);
        rank++;
    }
    *deviation = sqrt(fmax(products[size * size - 1], 0) / fmax(rows->count - rank, 1));
    host->release(host, products);
    return EW_OK;
}
