/* The matrix product wherever we have no kernel of our own. */
#include "nn/kernels.h"

#include <cblas.h>
#include <string.h>

void ew_portable_product(const ew_product *p) {
    const size_t row_size = p->columns * sizeof *p->c;
    for (int64_t i = 0; i < p->rows && !p->accumulate; i++) {
        if (p->bias)
            memcpy(p->c + i * p->columns, p->bias, row_size);
        else
            memset(p->c + i * p->columns, 0, row_size);
    }
    if (p->rows == 0 || p->columns == 0 || p->depth == 0)
        return;
    cblas_sgemm(CblasRowMajor, p->a_transposed ? CblasTrans : CblasNoTrans,
                p->b_transposed ? CblasTrans : CblasNoTrans, p->rows, p->columns, p->depth, 1, p->a,
                p->a_transposed ? p->rows : p->depth, p->b, p->b_transposed ? p->depth : p->columns,
                1, p->c, p->columns);
}
