/* Weighted residuals, summed over a group of rows. */
#ifndef SDK_NARROW_MOMENTS_H
#define SDK_NARROW_MOMENTS_H

typedef struct {
    double weight, sum;
    double weight_squares, squares; /* of each row's part in those */
} ew_moments;

static inline void ew_moments_add(ew_moments *to, double weight, double weighted_residual) {
    to->weight += weight;
    to->sum += weighted_residual;
    to->weight_squares += weight * weight;
    to->squares += weighted_residual * weighted_residual;
}

#endif
