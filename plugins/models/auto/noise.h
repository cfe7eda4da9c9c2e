/* Noise that differs between rows, or has long tails. Left alone, a few of the noisiest rows would
 * decide each member's fit and its weight. */
#ifndef AUTO_NOISE_H
#define AUTO_NOISE_H

#include <elsewise/model.h>

/* The noise's standard deviation is exp(intercept + slope x max(the fit's prediction, least)). */
typedef struct {
    ew_fit *fit; /* NULL if the noise is about the same everywhere */
    double intercept, slope, least;
    int is_cut; /* whether it has long tails; known only during the fit */
} noise_model;

/* Gives the rows for the members: with outcomes whose long tails are cut, and with weights that are
 * divided by the noise's variance. `pilot` is a quick model that takes weights. */
ew_status make_robust_rows(const ew_host *host, const ew_component *pilot, const ew_rows *rows,
                           int skewed, uint64_t seed, noise_model *noise, ew_rows *robust);

/* Fills one standard deviation for each treatment that the query asks of each row. */
ew_status predict_noise(const ew_host *host, const noise_model *noise, const ew_query *query,
                        double *deviations);

#endif
