#include <elsewise/sdk/dense.h>

#include "nn/kernels.h"

enum { PANEL = 32, STRIP = 288 };

_Static_assert((int)EW_DENSE_SLACK >= (int)EW_SLACK, "the kernels' slack");

/* A strip of the columns by a panel of them at a time, from the diagonal on. */
EW_VECTORISED static void add_gram(const float *columns, int64_t rows, int64_t width,
                                   double *sums) {
    const ew_kernels *kernels = ew_best_kernels();
    _Alignas(64) float part[STRIP * PANEL + EW_SLACK];
    for (int64_t i = 0; i < width; i += PANEL)
        for (int64_t j = i; j < width; j += STRIP) {
            const int64_t down = ew_smaller(PANEL, width - i),
                          across = ew_smaller(STRIP, width - j);
            kernels->product(&(ew_product){across, down, rows, columns + j * rows,
                                           columns + i * rows, .c = part, .b_transposed = 1});
            for (int64_t k = 0; k < across; k++) {
                double *to = sums + (j + k) * width + i;
                const int64_t count = ew_smaller(down, j + k - i + 1);
                if (count == PANEL)
                    for (int m = 0; m < PANEL; m++)
                        to[m] += part[k * PANEL + m];
                else
                    for (int64_t m = 0; m < count; m++)
                        to[m] += part[k * down + m];
            }
        }
}

void ew_add_gram(const float *columns, int64_t rows, int64_t width, double *sums) {
    add_gram(columns, rows, width, sums);
}

void ew_expit_all(const float *log_odds, int64_t count, float *chances) {
    ew_best_kernels()->pointwise(&(ew_pointwise){EW_SIGMOID, count, {log_odds}, .values = chances});
}

void ew_log_loss_all(const float *outcomes, const float *log_odds, int64_t count, float *losses) {
    ew_best_kernels()->pointwise(
        &(ew_pointwise){EW_BERNOULLI_NLL, count, {outcomes, log_odds}, .values = losses});
}
