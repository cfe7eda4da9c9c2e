/* The marginal likelihood as a function of the surfaces' hyperparameters. */
#ifndef GP_LENGTHS_H
#define GP_LENGTHS_H

#include "training.h"

/* A point holds logarithms: the shared surface's inverse length scales, those that the arms' own
 * surfaces have in common, the noise, and each surface's variance. */
typedef struct {
    gp_training *training;
    int64_t surface_count, count;
    double *point;
    double *prior;   /* the centre of a normal prior on the point */
    double *scratch; /* room for gp_length_loss */
} gp_lengths;

/* Adds the surfaces as the model's last terms, with a few inducing points each. */
ew_status gp_lengths_new(gp_training *training, gp_lengths *lengths);

/* Gives the model the hyperparameters in `point`. */
ew_status gp_lengths_apply(const gp_lengths *lengths, const double *point);

/* The negative log posterior of `point`, and its gradient: a gp_objective of a gp_lengths. */
ew_status gp_length_loss(void *context, const double *point, double *value, double *gradient);

/* Fills a surface's points from the first rows of its arm, in their random order. */
void gp_sample_points(gp_training *training, int64_t arm, const gp_surface *surface);

#endif
