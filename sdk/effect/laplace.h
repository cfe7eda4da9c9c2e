/* The Laplace approximation to the posterior of a linear layer's weights (MacKay 1992): a Gaussian
 * whose precision is the prior's plus, for each row, its Fisher information times f f', where f
 * holds the row's features. */
#ifndef SDK_EFFECT_LAPLACE_H
#define SDK_EFFECT_LAPLACE_H

#include <elsewise/host.h>

typedef struct {
    int64_t width;
    double rows, information; /* totals over the rows observed */
    double *matrix;           /* lower triangle: the precision, and then its Cholesky factor */
} ew_laplace;

/* NULL if there is no memory. */
ew_laplace *ew_laplace_new(const ew_host *host, int64_t width);

void ew_laplace_observe(ew_laplace *laplace, const double *features, double information);

/* Adds a prior precision for each weight, and factorises. */
ew_status ew_laplace_finish(const ew_host *host, ew_laplace *laplace, const double *prior);

/* Fills draws x width deviations from the fitted weights. They come in opposite pairs, so they add
 * spread without moving a mean. */
void ew_laplace_draw(const ew_laplace *laplace, uint64_t seed, int64_t draws, double *deviations);

#endif
